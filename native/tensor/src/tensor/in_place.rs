//! The primitives that write into a tensor that exists, for [`crate::MutableTensor`]. A window is
//! the layout of a view of that tensor, and repeats no element.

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

    /// This tensor must not be shared.
    pub(crate) fn copy_into(&mut self, window: &Layout, values: &Self) -> Result<()> {
        self.write(&Kernel::Copy, &[values], Some(window))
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
