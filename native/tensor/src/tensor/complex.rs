//! The primitives between complex tensors and their parts. Kernels move complex elements, and few
//! compute with them, so ops work on the parts.

use std::sync::Arc;

use tenon_backend::kernel::{BinaryOp, Fft};
use tenon_backend::{DType, Kernel, MAX_RANK, Result, Scalar, Shape, ensure, invalid};

use super::Tensor;
use super::fused::can_fuse;
use super::step::Step;
use super::trace::{record, record_view};

impl Tensor {
    /// A view of a complex tensor as real numbers, with a new last axis for the two parts.
    pub fn pairs(&self) -> Result<Self> {
        ensure!(
            self.rank() < MAX_RANK,
            "a complex tensor needs one of its {MAX_RANK} axes to spare"
        );
        Ok(self.pairs_view())
    }

    fn pairs_view(&self) -> Self {
        if self.has_trace() {
            return record_view(Step::Pairs, self, Self::pairs_view);
        }
        Self(Arc::new(self.0.array.pairs().into()))
    }

    /// The reverse of [`Self::pairs`], for a working float. It copies if the parts lie apart.
    pub fn paired(&self) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Paired, &[self], |x| x[0].paired());
        }
        match self.0.array.paired() {
            Some(array) => Ok(Self(Arc::new(array.into()))),
            None => self.copy()?.paired(),
        }
    }

    /// The real and the imaginary part of a complex tensor, as views.
    pub fn parts(&self) -> Result<[Self; 2]> {
        let pairs = self.pairs()?;
        let part = |i| pairs.slice(self.rank(), i, 1, 1).reshape(self.shape());
        Ok([part(0)?, part(1)?])
    }

    /// From two real tensors of one shape.
    pub fn from_parts([re, im]: [&Self; 2], dtype: DType) -> Result<Self> {
        let shape: Shape = re.shape().iter().copied().chain([1]).collect();
        Self::concat(&[re.reshape(&shape)?, im.reshape(&shape)?], re.rank(), dtype.real())?.paired()
    }

    pub(super) fn full_complex(
        device: &'static dyn tenon_backend::Backend,
        dtype: DType,
        shape: &[usize],
        value: Scalar,
    ) -> Result<Self> {
        Self::full(device, dtype.real(), &[], value)?
            .convert_complex(dtype)?
            .broadcast(shape)?
            .copy()
    }

    /// A cast from or to a complex dtype. It drops no imaginary part.
    pub(super) fn convert_complex(&self, dtype: DType) -> Result<Self> {
        if !self.dtype().is_complex() {
            let zero = Self::full(self.backend(), dtype.real(), &[], Scalar::Int(0))?;
            Self::from_parts([self, &*zero.broadcast(self.shape())?], dtype)
        } else if dtype.is_complex() {
            self.pairs()?.cast(dtype.real())?.paired()
        } else if dtype == DType::Bool {
            let [re, im] = self.parts()?;
            re.cast(dtype)?.map_binary(BinaryOp::LogicalOr, &*im.cast(dtype)?)
        } else {
            let own = self.dtype();
            Err(invalid!("{dtype} can't hold {own}; take real(), imag() or abs() first"))
        }
    }

    /// Whether [`Self::map_binary`] may be given this op for complex operands.
    pub(crate) fn has_complex_kernel(&self, op: BinaryOp) -> bool {
        can_fuse(&Kernel::Binary(op), &[self.detached(); 2])
    }

    /// Along the last axis, into `size` elements of `dtype`.
    pub fn fft(&self, options: Fft, dtype: DType, size: usize) -> Result<Self> {
        if self.has_trace() {
            let step = Step::Fft { options, size: self.shape()[self.rank() - 1] };
            return record(step, &[self], |x| x[0].fft(options, dtype, size));
        }
        Self::compute(&Kernel::Fft(options), &[self], dtype, &self.shape_ending_in(size))
    }
}
