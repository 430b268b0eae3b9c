//! Loads PTX or machine code, and launches its kernels.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{CUfunc_st, CUfunction_attribute, CUjit_option};
use smallvec::SmallVec;
use tenon_backend::{Result, invalid};

use crate::compiling::contained;
use crate::context::{Context, Current, failure};
use crate::driver::{INVALID_PTX, Shared};
use crate::signature::{Parameter, Signature};

/// How many threads a launch has, and how much shared memory it asks for beyond the kernel's own.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
}

/// A kernel. Its module is never unloaded.
pub struct Function {
    handle: Shared<CUfunc_st>,
    pub parameters: Vec<Parameter>,
    pub has_run: AtomicBool,
}

pub type Functions = HashMap<String, Function>;

/// Whose fault it is if the code is invalid.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Tenon,
    User,
}

/// # Safety
/// `image` is a whole cubin or NUL-terminated PTX, with kernels of these signatures.
pub unsafe fn load(
    context: &Context,
    image: &[u8],
    kernels: Vec<Signature>,
    author: Author,
) -> Result<Functions> {
    contained(|| {
        let current = context.enter()?;
        let mut module = null_mut();
        let mut log = [0u8; 4096];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
        let (image, options, values) = (image.as_ptr(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the caller vouches for the image, and the two options describe `log`.
        unsafe { context.api.cuModuleLoadDataEx(&mut module, image.cast(), 2, options, values) }
            .map_err(|failed| {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                if failed.result == INVALID_PTX && author == Author::User {
                    return invalid!("the driver can't compile the PTX:\n{}", log.trim_end());
                }
                let finding = context.finding(failed);
                failure(log.lines().fold(finding, |so_far, line| so_far.evidence("compiler", line)))
            })?;
        let function = |Signature { name, parameters }| {
            let c_name = CString::new(&*name).map_err(|_| invalid!("a kernel's name has a NUL"))?;
            let mut handle = null_mut();
            // SAFETY: the module is loaded, and the call writes one local.
            current.call(|api, _| unsafe {
                api.cuModuleGetFunction(&mut handle, module, c_name.as_ptr())
            })?;
            Ok((name, Function { handle: Shared(handle), parameters, has_run: false.into() }))
        };
        kernels.into_iter().map(function).collect()
    })
}

impl Function {
    pub fn attribute(&self, current: &Current, attribute: CUfunction_attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function's module is loaded, and the call writes one local.
        current.call(|api, _| unsafe {
            api.cuFuncGetAttribute(&mut value, attribute, self.handle.0)
        })?;
        Ok(value as u32)
    }

    /// Lets launches ask for more shared memory than the 48 KiB that any kernel may have.
    pub fn allow_shared(&self, current: &Current, bytes: u32) -> Result<()> {
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        current.call(|api, _| unsafe {
            api.cuFuncSetAttribute(self.handle.0, attribute, bytes as i32)
        })
    }

    /// Queues a launch. Each argument starts a new word; the host is little-endian, as GPUs are.
    ///
    /// # Safety
    /// With these arguments, the kernel touches only memory of this device that is allocated now.
    pub unsafe fn launch(
        &self,
        current: &Current,
        geometry: Geometry,
        words: &[u64],
    ) -> Result<()> {
        let mut rest = words;
        let mut arguments = SmallVec::<[*mut c_void; 12]>::new();
        for parameter in &self.parameters {
            let argument = rest.split_off(..parameter.size.div_ceil(8));
            arguments.push(argument.expect("an argument for each parameter").as_ptr() as _);
        }
        assert!(rest.is_empty(), "more arguments than parameters");
        let Geometry { grid: [x, y, z], block: [width, height, depth], shared } = geometry;
        let (function, arguments) = (self.handle.0, arguments.as_mut_ptr());
        // SAFETY: each parameter has a pointer to enough bytes, which the driver only reads, and
        // copies before it returns. The caller vouches for what the kernel does with them.
        current.call(|api, stream| unsafe {
            let none = null_mut();
            api.cuLaunchKernel(
                function, x, y, z, width, height, depth, shared, stream, arguments, none,
            )
        })?;
        self.has_run.store(true, Ordering::Relaxed);
        Ok(())
    }
}
