//! The C functions that find and preload CUDA.

use std::ffi::{CStr, c_char};

use tenon_resolve::Settings;

use super::{TENON_FOUND_ERROR, TENON_OK, answer};
use crate::failure::{Failure, Result};
use crate::resolve::Order;

/// Lists the CUDA toolkit libraries on this machine, loading none. The output is a report in JSON
/// whose field "installs" holds them. Like the other CUDA functions, it reads TENON_CUDA_PATH,
/// TENON_CUDA_DRIVER and TENON_CUDA_VERSION anew at each call.
///
/// # Safety
/// `output` is NULL or may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenon_cuda_installs(output: *mut *mut c_char) -> i32 {
    let body = || {
        let report = tenon_resolve::installs(&Settings::from_env());
        Ok((if report.has_errors() { TENON_FOUND_ERROR } else { TENON_OK }, report.to_json()))
    };
    // SAFETY: the caller vouches for `output`.
    unsafe { answer(output, body) }
}

/// Loads one coherent set of CUDA libraries for good, so that libraries loaded later find them.
/// `components` is a list such as "cublas,cudnn:9"; `versions` is a range of CUDA releases such as
/// ">=11.8,<13", or NULL for any. The output is a report in JSON: on TENON_OK its field "loaded"
/// holds the files, and on TENON_FOUND_ERROR its findings say why nothing was loaded.
///
/// # Safety
/// Each string is NULL or ends in NUL. `output` is NULL or may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenon_cuda_preload(
    components: *const c_char,
    versions: *const c_char,
    output: *mut *mut c_char,
) -> i32 {
    let body = || {
        // SAFETY: the caller vouches for the string.
        let components = unsafe { text(components, "components") }?;
        // SAFETY: likewise.
        let versions = (!versions.is_null()).then(|| unsafe { text(versions, "versions") });
        let components = components.split(',').map(str::to_owned).collect();
        preload(&Order { file: None, components, versions: versions.transpose()? })
    };
    // SAFETY: the caller vouches for `output`.
    unsafe { answer(output, body) }
}

/// Like tenon_cuda_preload, for the CUDA libraries that the native library at `path` needs.
/// That library itself is only read.
///
/// # Safety
/// `path` is NULL or ends in NUL. `output` is NULL or may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenon_cuda_preload_for(
    path: *const c_char,
    output: *mut *mut c_char,
) -> i32 {
    let body = || {
        // SAFETY: the caller vouches for the string.
        let file = unsafe { text(path, "path") }?;
        preload(&Order { file: Some(file.into()), ..Order::default() })
    };
    // SAFETY: the caller vouches for `output`.
    unsafe { answer(output, body) }
}

fn preload(order: &Order) -> Result<(i32, String)> {
    Ok((TENON_OK, order.preload(&Settings::from_env())?))
}

/// # Safety
/// `string` is null or ends in NUL.
unsafe fn text(string: *const c_char, name: &str) -> Result<String> {
    // SAFETY: the pointer is not null, so by the caller's promise it is a C string.
    let string = (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) });
    let text = string.ok_or("NULL").and_then(|string| string.to_str().map_err(|_| "not UTF-8"));
    text.map(str::to_owned).map_err(|fault| Failure::Argument(format!("{name} is {fault}")))
}
