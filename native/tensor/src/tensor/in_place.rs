//! The primitives that write into a tensor that exists, for [`crate::MutableTensor`]. A window is
//! the layout of a view of that tensor, and repeats no element.

use std::sync::Arc;

use tenon_backend::{Backend, DType, Kernel, Layout, Result};

use super::Tensor;

impl Tensor {
    /// Compact, with unspecified elements, none of which may be read before it is written.
    pub(crate) fn reserved(
        device: &'static dyn Backend,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        Self::allocate(device, dtype, shape)
    }

    /// Whether any other tensor has this storage.
    pub(crate) fn is_shared(&mut self) -> bool {
        self.output().is_err()
    }

    /// As [`tenon_backend::Array::grow`].
    pub(crate) fn grow(&mut self, shape: &[usize]) -> Result<bool> {
        Arc::get_mut(&mut self.0).map_or(Ok(false), |inner| inner.array.grow(shape))
    }

    /// This tensor must not be shared.
    pub(crate) fn copy_into(&mut self, window: &Layout, values: &Self) -> Result<()> {
        self.write(&Kernel::Copy, &[values], Some(window))
    }

    /// Writes a short contiguous run from element `start` of the storage on. Returns false, and does
    /// nothing, unless both tensors are on the host and this one is not shared.
    #[inline]
    pub(crate) fn copy_run(&mut self, start: usize, values: &Self) -> bool {
        /// A longer run gains from the kernel's threads.
        const LONGEST: usize = 256 << 10;
        let start = start * values.dtype().size();
        let is_run = values.backend().is(self.backend()) && values.layout().is_contiguous();
        let to = self.output().ok().and_then(|output| output.storage.host_mut()).filter(|_| is_run);
        match to.map(|to| (to, values.host_bytes())) {
            Some((to, Ok(from))) if from.len() <= LONGEST => {
                to[start..][..from.len()].copy_from_slice(from);
                true
            }
            _ => false,
        }
    }

    /// As [`Self::copy_into`], at `indices` along an axis. No stride of the window is negative.
    pub(crate) fn scatter_into(
        &mut self,
        window: &Layout,
        (axis, indices): (usize, &Self),
        values: &Self,
        add: bool,
    ) -> Result<()> {
        self.write(&Kernel::Scatter { axis, add }, &[indices, values], Some(window))
    }

    /// As [`Self::copy_into`] for a tensor that is shared. Returns false if the device can't.
    ///
    /// # Safety
    /// As for [`Backend::copy_beside`].
    pub(crate) unsafe fn copy_beside(&self, window: Layout, values: &Self) -> Result<bool> {
        assert!(values.backend().is(self.backend()) && values.dtype() == self.dtype());
        assert!(values.shape() == window.shape());
        // SAFETY: passed on from the caller.
        unsafe { self.backend().copy_beside(&values.0.array, &self.0.array.view(window)) }
    }
}
