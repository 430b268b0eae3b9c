//! The few driver calls that tell whether a driver works. Results stay numbers: a newer driver
//! returns codes that no enum knows.

use std::ffi::{CStr, c_char, c_int, c_void};

use serde::Serialize;

use crate::os::Mapped;
use crate::version::Release;

/// A GPU, as the driver describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// The compute capability, as in `sm_86`.
    pub sm: u32,
    /// In bytes.
    pub memory: u64,
    /// `default`, `exclusive` or `prohibited`.
    pub mode: &'static str,
}

/// Why a call gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    Absent(&'static str),
    Returned(&'static str, u32),
}

/// Calls a driver function, given the type of each argument.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $kind:ty)*) => {{
        // SAFETY: each use below spells the function's signature in cuda.h, and passes pointers to
        // live locals of the size that the function writes. The library is borrowed throughout.
        let result = unsafe {
            $library.function::<unsafe extern "system" fn($($kind),*) -> u32>($name)
                .map(|function| function($($argument),*))
        };
        match result {
            Some(0) => Ok(()),
            Some(result) => Err(Failure::Returned($name, result)),
            None => Err(Failure::Absent($name)),
        }
    }};
}

/// The newest CUDA release that the driver supports. Works without a GPU.
pub(super) fn ceiling(library: &Mapped) -> Result<Release, Failure> {
    let mut packed = 0;
    call!(library, "cuDriverGetVersion", &raw mut packed => *mut u32)?;
    Ok(Release::from_packed(packed))
}

/// Initialises the driver and lists its GPUs, of which there is at least one.
pub(super) fn start(library: &Mapped) -> Result<Vec<Gpu>, Failure> {
    call!(library, "cuInit", 0 => u32)?;
    let mut count = 0;
    call!(library, "cuDeviceGetCount", &raw mut count => *mut u32)?;
    if count == 0 {
        return Err(Failure::Returned("cuDeviceGetCount", super::results::NO_DEVICE));
    }
    (0..count).map(|ordinal| describe(library, ordinal)).collect()
}

fn device(library: &Mapped, ordinal: u32) -> Result<c_int, Failure> {
    let mut device = 0;
    call!(library, "cuDeviceGet", &raw mut device => *mut c_int, ordinal => u32)?;
    Ok(device)
}

fn describe(library: &Mapped, ordinal: u32) -> Result<Gpu, Failure> {
    const COMPUTE_MODE: u32 = 20;
    const CAPABILITY_MAJOR: u32 = 75;
    const CAPABILITY_MINOR: u32 = 76;
    let device = device(library, ordinal)?;
    let attribute = |which: u32| {
        let mut value = 0;
        call!(library, "cuDeviceGetAttribute", &raw mut value => *mut u32, which => u32, device => c_int)
            .map(|()| value)
    };
    let sm = attribute(CAPABILITY_MAJOR)?.saturating_mul(10) + attribute(CAPABILITY_MINOR)? % 10;

    // The rest is only shown, so a driver that withholds it is still usable.
    let (mut name, mut memory) = ([0u8; 256], 0);
    let to = name.as_mut_ptr().cast();
    let _ = call!(library, "cuDeviceGetName", to => *mut c_char, 255 => c_int, device => c_int);
    let _ = call!(library, "cuDeviceTotalMem_v2", &raw mut memory => *mut usize, device => c_int);
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let mode = match attribute(COMPUTE_MODE) {
        Ok(1 | 3) => "exclusive",
        Ok(2) => "prohibited",
        _ => "default",
    };
    Ok(Gpu { ordinal, name, sm, memory: memory as u64, mode })
}

/// Takes and releases the GPU's primary context: only that shows whether the GPU is free.
pub(super) fn try_context(library: &Mapped, ordinal: u32) -> Result<(), Failure> {
    let device = device(library, ordinal)?;
    let mut context = std::ptr::null_mut();
    call!(library, "cuDevicePrimaryCtxRetain", &raw mut context => *mut *mut c_void, device => c_int)?;
    let _ = call!(library, "cuDevicePrimaryCtxRelease_v2", device => c_int);
    Ok(())
}
