//! A GPU's primary context, the one stream in it, and what becomes of their errors.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudarc::driver::sys::{CUctx_st, CUdevice_attribute, CUstream, CUstream_flags, CUstream_st};
use tenon_backend::{Error, Result};
use tenon_report::{Finding, Report, code};
use tenon_resolve::{Driver, Gpu, is_sticky};

use crate::driver::{Api, Failed, OUT_OF_MEMORY, Shared};

/// Lives as long as the process, as the library does.
pub struct Context {
    pub api: &'static Api,
    pub driver: &'static Driver,
    pub multiprocessors: usize,
    /// The most shared memory that a block can have, if its kernel asks for it.
    pub most_shared: u32,
    ordinal: u32,
    handle: Shared<CUctx_st>,
    stream: Shared<CUstream_st>,
    /// The error that ended the context.
    lost: OnceLock<Finding>,
    last_user_kernel: Mutex<Option<Arc<str>>>,
}

pub fn failure(report: impl Into<Report>) -> Error {
    Error::Backend(std::sync::Arc::new(report.into()))
}

/// Whether a driver call may succeed once memory has been freed.
pub fn is_shortage(error: &Error) -> bool {
    let Error::Backend(inner) = error else { return false };
    inner.downcast_ref::<Report>().is_some_and(|report| report.find(code::DEVICE_BUSY).is_some())
}

fn explain(api: &Api, driver: &Driver, ordinal: u32, failed: Failed) -> Finding {
    let Failed { call, result } = failed;
    if result == OUT_OF_MEMORY {
        return Finding::error(code::DEVICE_BUSY, format!("cuda:{ordinal} has no memory left"))
            .evidence("system", format!("{call} returned {result} (CUDA_ERROR_OUT_OF_MEMORY)"))
            .fix("close tensors, or end a process that holds the memory (nvidia-smi lists them)");
    }
    let finding = driver.finding(call, result).evidence("device", format!("cuda:{ordinal}"));
    match api.describe(result) {
        Some(text) => finding.evidence("meaning", text),
        None => finding,
    }
}

impl Context {
    /// Takes the primary context, which other libraries in the process share.
    pub fn open(driver: &'static Driver, gpu: &Gpu) -> std::result::Result<Self, Finding> {
        let api = Api::of(driver)?;
        let explained = |failed| explain(api, driver, gpu.ordinal, failed);
        let (mut device, mut multiprocessors, mut most_shared) = (0, 0, 0);
        let (mut handle, mut stream) = (null_mut(), null_mut());
        let count = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let shared = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        // Other libraries' work on the default stream must neither hold ours up nor wait for it.
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the driver has started, each call writes one local, and the context is retained
        // while it is used.
        unsafe {
            api.cuDeviceGet(&mut device, gpu.ordinal as i32).map_err(explained)?;
            api.cuDeviceGetAttribute(&mut multiprocessors, count, device).map_err(explained)?;
            api.cuDeviceGetAttribute(&mut most_shared, shared, device).map_err(explained)?;
            api.cuDevicePrimaryCtxRetain(&mut handle, device).map_err(explained)?;
            let created = api.cuCtxPushCurrent_v2(handle).and_then(|()| {
                let created = api.cuStreamCreate(&mut stream, flags);
                api.cuCtxPopCurrent_v2(&mut null_mut()).and(created)
            });
            if let Err(failed) = created {
                let _ = api.cuDevicePrimaryCtxRelease_v2(device);
                return Err(explained(failed));
            }
        }
        Ok(Self {
            api,
            driver,
            multiprocessors: multiprocessors.max(1) as usize,
            most_shared: most_shared as u32,
            ordinal: gpu.ordinal,
            handle: Shared(handle),
            stream: Shared(stream),
            lost: OnceLock::new(),
            last_user_kernel: Mutex::new(None),
        })
    }

    /// Makes this the thread's context for a while. What another library had there comes back.
    pub fn enter(&self) -> Result<Current<'_>> {
        if let Some(first) = self.lost.get() {
            return Err(failure(first.clone()));
        }
        // SAFETY: the context is retained for good.
        unsafe { self.api.cuCtxPushCurrent_v2(self.handle.0) }.map_err(|f| self.error(f))?;
        Ok(Current { context: self, on_this_thread: PhantomData })
    }

    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    pub fn finding(&self, failed: Failed) -> Finding {
        let finding = || explain(self.api, self.driver, self.ordinal, failed);
        if !is_sticky(failed.result) {
            return finding();
        }
        let first = self.lost.get_or_init(|| {
            match &*self.last_user_kernel.lock().unwrap_or_else(PoisonError::into_inner) {
                Some(name) => finding().evidence("launched", format!("your kernel {name}, last")),
                None => finding(),
            }
        });
        first.clone()
    }

    pub fn error(&self, failed: Failed) -> Error {
        failure(self.finding(failed))
    }

    /// Launches don't wait, so a kernel's fault shows in some later call, which then names it.
    pub fn note_user_kernel(&self, name: Arc<str>) {
        *self.last_user_kernel.lock().unwrap_or_else(PoisonError::into_inner) = Some(name);
    }
}

/// Shows that the context is this thread's.
pub struct Current<'a> {
    pub context: &'a Context,
    on_this_thread: PhantomData<*const ()>,
}

impl Current<'_> {
    /// Makes driver calls, with the stream at hand.
    pub fn call(
        &self,
        calls: impl FnOnce(&Api, CUstream) -> std::result::Result<(), Failed>,
    ) -> Result<()> {
        calls(self.context.api, self.context.stream.0).map_err(|f| self.context.error(f))
    }

    pub fn stream(&self) -> CUstream {
        self.context.stream.0
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        self.call(|api, stream| unsafe { api.cuStreamSynchronize(stream) })
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed a context on this thread. An error would show in the next call too.
        let _ = unsafe { self.context.api.cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}
