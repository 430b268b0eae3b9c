//! The one wrapper around every native method: no error or panic gets past it.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::objects::JClass;
use jni::sys::{JNIEnv, jclass};
use jni::{AttachGuard, Env};

use crate::failure::{Failure, Result};
use crate::{exceptions, logging};

thread_local! {
    /// The native method that is running on this thread, if any.
    static CURRENT: Cell<Option<(*mut JNIEnv, jclass)>> = const { Cell::new(None) };
}

/// Runs the body of a native method. `None` means that a Java exception is now pending.
///
/// An [`Env`] costs more than a small op does, so none is made until [`with_java`] asks.
///
/// # Safety
/// `env` and `class` are the first two arguments of the static native method that is running, and
/// `class` is or extends `Natives`.
#[inline(always)]
pub unsafe fn run<T>(
    env: *mut JNIEnv,
    class: jclass,
    body: impl FnOnce() -> Result<T>,
) -> Option<T> {
    let outer = CURRENT.replace(Some((env, class)));
    let outcome = contain(body);
    if logging::has_records() {
        // A logger that fails must not fail the call that logged.
        let _ = contain(logging::deliver);
    }
    let value = outcome.map_err(throw).ok();
    CURRENT.set(outer);
    value
}

/// Calls `body` with the environment and the class of the native method running on this thread.
/// Rust's own threads get an error: attaching one would keep the JVM from exiting.
pub fn with_java<T>(body: impl FnOnce(&mut Env, &JClass) -> Result<T>) -> Result<T> {
    let (env, class) =
        CURRENT.get().ok_or_else(|| Failure::Internal("no Java call on this thread".into()))?;
    // SAFETY: `CURRENT` is set only while the native method that owns `env` runs on this thread.
    let mut guard = unsafe { AttachGuard::from_unowned(env) };
    let env = guard.borrow_env_mut();
    // SAFETY: the class is a local reference of that same method, and `JClass` never deletes it.
    let class = unsafe { JClass::from_raw(env, class) };
    body(env, &class)
}

/// Runs `body`, turning a panic into a failure.
#[inline(always)]
pub fn contain<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| Err(panic_failure(payload)))
}

#[cold]
fn panic_failure(payload: Box<dyn Any + Send>) -> Failure {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or(payload.downcast_ref::<String>().map(String::as_str)).map(str::to_owned);
    if text.is_none() {
        // Dropping a payload of unknown type could panic again, with nothing left to catch it.
        std::mem::forget(payload);
    }
    Failure::Internal(format!("panic: {}", text.as_deref().unwrap_or("no message")))
}

#[cold]
fn throw(failure: Failure) {
    let report = |failure: &Failure| contain(|| with_java(|env, class| failure.throw(env, class)));
    let reported = report(&failure).or_else(|why| match why {
        Failure::HeapFull => report(&why),
        other => Err(other),
    });
    if reported.is_err() {
        // Returning with nothing pending would pass the placeholder result off as real.
        let _ = with_java(|env, _| {
            let message = c"Tenon could not report a failure";
            exceptions::ensure_pending(env, c"java/lang/RuntimeException", message);
            Ok(())
        });
    }
}
