//! Asks the JVM to collect garbage.

use std::ffi::c_void;

use jni::sys::{JNI_OK, jint};
use jni::{JValue, jni_sig, jni_str};

use crate::failure::Result;
use crate::java::with_java;
use crate::{exceptions, handles, headroom};

/// The [`tenon_tensor::memory::Collector`]. It declines on Rust's own threads.
pub fn collect(growth: Option<usize>) -> bool {
    headroom::release();
    let collected = with_java(|env, natives| {
        if env.exception_check() {
            return Ok(false);
        }
        let request = [JValue::Bool(growth.is_none()), JValue::Long(growth.unwrap_or(0) as i64)];
        let answer =
            env.call_static_method(natives, jni_str!("collect"), jni_sig!("(ZJ)Z"), &request);
        // With the stack or the heap too full to collect, the op can still succeed without.
        Ok(answer.inspect_err(|_| exceptions::dismiss(env))?.z()?)
    });
    if growth.is_none() {
        handles::drop_spares();
    }
    // A collection frees what it borrowed into the C heap, where tensors would take it. Once little
    // headroom is left, callers must stop retrying, or the next collection would end the JVM.
    headroom::take_back() && collected.unwrap_or(false)
}

/// Collects through the JVM tool interface, which `-XX:+DisableExplicitGC` binds only under
/// Shenandoah.
pub fn force() -> Result<()> {
    const JVMTI_VERSION_1_0: jint = 0x3001_0000;
    /// Functions of the interface, which its specification numbers from 1.
    const FORCE_GARBAGE_COLLECTION: usize = 108;
    type Tools = *const *const unsafe extern "system" fn(*const c_void) -> jint;
    /// The address of the one environment, which serves all threads and is never disposed of.
    static TOOLS: once_cell::sync::OnceCell<usize> = once_cell::sync::OnceCell::new();

    let vm = with_java(|env, _| Ok(env.get_java_vm()?.get_raw()))?;
    let tools = TOOLS.get_or_try_init(|| {
        let mut tools = std::ptr::null_mut();
        // SAFETY: `vm` is the running JVM, and this thread is attached to it.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut tools, JVMTI_VERSION_1_0) };
        if status == JNI_OK { Ok(tools.expose_provenance()) } else { Err(status) }
    });
    match tools {
        Ok(&address) => {
            let tools: Tools = std::ptr::with_exposed_provenance(address);
            // SAFETY: an environment points to its table of functions, and this one takes only the
            // environment, in any live phase and with no capability.
            unsafe { (*(*tools).add(FORCE_GARBAGE_COLLECTION - 1))(tools.cast()) };
        }
        Err(status) => log::debug!("can't force a collection: no tool interface (status {status})"),
    }
    Ok(())
}
