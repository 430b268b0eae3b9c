//! What a test in the same process can ask of the double.

use std::ffi::{CStr, c_char};

use crate::driver::{CONTEXT_STACK, Driver, lock};

/// Adds settings to the pose. With `reset`, everything else is forgotten first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn driverDoublePose(settings: *const c_char, reset: bool) {
    let mut driver = lock();
    if reset {
        *driver = Driver::default();
        CONTEXT_STACK.with_borrow_mut(Vec::clear);
    }
    // SAFETY: the caller passes a C string.
    let settings = unsafe { CStr::from_ptr(settings) }.to_string_lossy();
    driver.pose.apply(&settings).expect("a valid pose");
}

/// The latest fault caught, or null.
#[unsafe(no_mangle)]
pub extern "C" fn driverDoubleLastFault() -> *const c_char {
    lock().faults.last().map_or(std::ptr::null(), |(_, text)| text.as_ptr())
}

/// How often a driver function has been called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn driverDoubleCalls(function: *const c_char) -> u64 {
    // SAFETY: the caller passes a C string.
    let function = unsafe { CStr::from_ptr(function) }.to_string_lossy();
    lock().calls.get(&*function).copied().unwrap_or(0)
}
