//! Java's exceptions, where the stack or the heap may be too full to run any Java code.
//!
//! The `jni` crate clears an exception in order to classify it, so here JNI is called directly.

use std::ffi::CStr;

use jni::Env;
use jni::exceptions::*;
use jni::refs::{LoaderContext, Reference};

use crate::failure::Result;

/// Has the `jni` crate look up now the classes by which it tells why a lookup failed. Without
/// them, a lookup that overflows the stack starts another, until the process ends.
pub fn prepare(env: &Env) -> Result<()> {
    let context = LoaderContext::default();
    JSecurityException::lookup_class(env, &context)?;
    JClassNotFoundException::lookup_class(env, &context)?;
    JNoClassDefFoundError::lookup_class(env, &context)?;
    JClassFormatError::lookup_class(env, &context)?;
    JClassCircularityError::lookup_class(env, &context)?;
    JExceptionInInitializerError::lookup_class(env, &context)?;
    JLinkageError::lookup_class(env, &context)?;
    JNoSuchMethodError::lookup_class(env, &context)?;
    JOutOfMemoryError::lookup_class(env, &context)?;
    Ok(())
}

/// Leaves an exception pending, whatever fails: the one that is, this one, or what prevented it.
pub fn ensure_pending(env: &Env, class: &CStr, message: &CStr) {
    if env.exception_check() {
        return;
    }
    let raw = env.get_raw();
    // SAFETY: `raw` is this thread's environment, no exception is pending, and the names are C
    // strings. A null class means that one now is.
    unsafe {
        let class = ((**raw).v1_1.FindClass)(raw, class.as_ptr());
        if !class.is_null() {
            ((**raw).v1_1.ThrowNew)(raw, class, message.as_ptr());
        }
    }
}

/// Drops the pending exception of a callback whose failure doesn't matter. A `ThreadDeath` stays:
/// it is how a REPL stops a loop.
pub fn dismiss(env: &Env) {
    let raw = env.get_raw();
    // SAFETY: `raw` is this thread's environment. Each reference is a local one, used only if it is
    // not null, and only calls that allow it are made with an exception pending.
    unsafe {
        let jni = &(**raw).v1_1;
        let thrown = (jni.ExceptionOccurred)(raw);
        if thrown.is_null() {
            return;
        }
        (jni.ExceptionClear)(raw);
        let stop = (jni.FindClass)(raw, c"java/lang/ThreadDeath".as_ptr());
        if stop.is_null() {
            (jni.ExceptionClear)(raw);
        } else if (jni.IsInstanceOf)(raw, thrown, stop) {
            (jni.Throw)(raw, thrown);
        }
        (jni.DeleteLocalRef)(raw, stop);
        (jni.DeleteLocalRef)(raw, thrown);
    }
}
