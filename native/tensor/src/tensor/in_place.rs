//! The primitives that write into a tensor that exists, for [`crate::MutableTensor`] and for AdamW. A
//! window is the layout of a view of that tensor, and repeats no element.

use tenon_backend::kernel::AdamW;
use tenon_backend::{Backend, DType, Kernel, Layout, Result, unshared};

use super::fused::can_fuse;
use super::{Tensor, launch};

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

    /// Whether [`Self::adam_w_in_place`] may be given these, which have one shape.
    pub(crate) fn can_update(factors: AdamW, state: &mut [Self; 3], gradient: &Self) -> bool {
        let is_own = |x: &mut Self| {
            let is_whole =
                x.layout().is_contiguous() && x.storage_bytes() == x.len() * x.dtype().size();
            let is_plain = !x.is_traced() && !x.is_captured();
            is_whole
                && is_plain
                && x.dtype() == gradient.dtype()
                && x.backend().is(gradient.backend())
                && !x.is_shared()
        };
        state.iter_mut().all(is_own)
            && !gradient.is_captured()
            && can_fuse(&Kernel::AdamW(factors), &[gradient])
    }

    /// The state is the parameter and its two running means.
    pub(crate) fn adam_w_in_place(
        factors: AdamW,
        state: &mut [Self; 3],
        gradient: &Self,
    ) -> Result<()> {
        let [x, mean, square] = state;
        launch(
            &Kernel::AdamW(factors),
            &[gradient],
            &mut [x.output()?, mean.output()?, square.output()?],
        )
    }

    /// As [`tenon_backend::Array::grow`].
    pub(crate) fn grow(&mut self, shape: &[usize]) -> Result<bool> {
        unshared(&mut self.0).map_or(Ok(false), |inner| inner.array.grow(shape))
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
