//! The driver functions that the backend calls. Driver 470 has them all.
//!
//! They come from the file that the resolver opened, and cudarc supplies only their types. Its wrappers return a closed enum, for which a
//! code from a newer driver is undefined behaviour, so the functions are called as returning a
//! number. The compiler checks each signature against cudarc's.

use std::ffi::{c_char, c_int, c_uint, c_void};

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUjit_option, CUmodule, CUstream,
};
use once_cell::sync::OnceCell;
use tenon_report::Finding;
use tenon_resolve::Driver;

pub const OUT_OF_MEMORY: u32 = 2;
pub const INVALID_PTX: u32 = 218;

/// A driver call that failed.
#[derive(Clone, Copy, Debug)]
pub struct Failed {
    pub call: &'static str,
    pub result: u32,
}

macro_rules! driver_functions {
    ($(fn $name:ident($($argument:ident: $of:ty),* $(,)?);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $($name: unsafe extern "C" fn($($of),*) -> u32,)*
            describe: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
        }

        /// Each function asks of its caller what NVIDIA's documents ask.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Api {
            fn load(driver: &Driver) -> Result<Self, Finding> {
                $(let _: unsafe fn($($of),*) -> sys::CUresult = sys::$name;)*
                // SAFETY: the types are those that cudarc declares, but for the result's.
                unsafe {
                    Ok(Self {
                        $($name: driver.symbol(stringify!($name))?,)*
                        describe: driver.symbol("cuGetErrorString")?,
                    })
                }
            }

            $(pub unsafe fn $name(&self, $($argument: $of),*) -> Result<(), Failed> {
                // SAFETY: passed on to the caller.
                match unsafe { (self.$name)($($argument),*) } {
                    0 => Ok(()),
                    result => Err(Failed { call: stringify!($name), result }),
                }
            })*
        }
    };
}

driver_functions! {
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    fn cuCtxPushCurrent_v2(context: CUcontext);
    fn cuCtxPopCurrent_v2(context: *mut CUcontext);
    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventSynchronize(event: CUevent);
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, size: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemHostAlloc(pointer: *mut *mut c_void, size: usize, flags: c_uint);
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, size: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, size: usize, stream: CUstream);
    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, size: usize, stream: CUstream);
    fn cuMemsetD8Async(to: CUdeviceptr, value: u8, size: usize, stream: CUstream);
    fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    );
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    fn cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        shared: c_uint,
        stream: CUstream,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    );
}

impl Api {
    pub fn of(driver: &Driver) -> Result<&'static Self, Finding> {
        // A process has one driver, for good.
        static API: OnceCell<Api> = OnceCell::new();
        API.get_or_try_init(|| Self::load(driver))
    }

    /// The driver's own words for a result.
    pub fn describe(&self, result: u32) -> Option<String> {
        let mut text = std::ptr::null();
        // SAFETY: the driver takes any number, and gives null or a C string that it keeps.
        unsafe {
            (self.describe)(result, &mut text);
            (!text.is_null()).then(|| std::ffi::CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}

/// One of the driver's handles, which may be used from any thread.
#[derive(Clone, Copy)]
pub struct Shared<T>(pub *mut T);

// SAFETY: a handle is opaque, so only the driver looks behind it, and that is thread-safe.
// cuBLAS's handle is not, and is kept under a mutex.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}
