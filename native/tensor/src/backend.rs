//! What a device must provide.

use std::any::Any;
use std::sync::Arc;

use crate::memory::Usage;
use crate::{DType, Kernel, Layout, Result, Tensor};

/// Bytes on one device, aligned for any dtype. A backend downcasts to its own type through `Any`.
pub trait Storage: Any + Send + Sync {
    fn backend(&self) -> &'static dyn Backend;

    /// The size that was asked of [`Backend::allocate`].
    fn size(&self) -> usize;

    /// The bytes, if they are in the host's memory.
    fn host(&self) -> Option<&[u8]> {
        None
    }

    fn host_mut(&mut self) -> Option<&mut [u8]> {
        None
    }
}

/// Where a kernel writes. The layout is compact at offset 0, except for [`Kernel::Copy`].
pub struct Output<'a> {
    pub storage: &'a mut dyn Storage,
    pub layout: &'a Layout,
    pub dtype: DType,
}

/// A device. Any thread may call it.
///
/// Work may be asynchronous, but takes effect in the order of the calls; only
/// [`download`](Self::download) and [`synchronize`](Self::synchronize) must wait for it. Storage
/// may be dropped as soon as a call returns, so it must be reused in that same order.
pub trait Backend: Send + Sync {
    /// `cpu`, `cuda:0`.
    fn name(&self) -> &str;

    /// The backend whose storage is in the host's memory; for the CPU, itself.
    fn host(&self) -> &'static dyn Backend;

    /// Storage with unspecified contents and no other owner, counted in this device's budget.
    fn allocate(&'static self, bytes: usize) -> Result<Arc<dyn Storage>>;

    /// Fills the start of `to`. The bytes may be freed as soon as this returns.
    fn upload(&self, from: &[u8], to: &mut dyn Storage) -> Result<()>;

    /// Fills `to` with the bytes that start at `offset`.
    fn download(&self, from: &dyn Storage, offset: usize, to: &mut [u8]) -> Result<()>;

    /// Whether [`run`](Self::run) takes this call. If not, it goes through [`Self::host`].
    fn supports(&self, kernel: &Kernel, inputs: &[&Tensor]) -> bool;

    /// The arguments are checked, are on this device, and keep to what [`Kernel`] documents.
    /// Inputs may have any strides. At least one output has elements.
    fn run(&self, kernel: &Kernel, inputs: &[&Tensor], outputs: &mut [Output]) -> Result<()>;

    /// Waits for all work so far, and reports its errors.
    fn synchronize(&self) -> Result<()>;

    fn usage(&self) -> Usage;
}

impl dyn Backend {
    #[inline]
    pub fn is(&self, other: &dyn Backend) -> bool {
        std::ptr::addr_eq(self, other)
    }

    pub fn is_host(&self) -> bool {
        self.is(self.host())
    }
}
