//! The rules of the steps between real and complex tensors.
//!
//! Within a pass, the cotangent of `x + iy` is `dL/dx - i dL/dy`. With that, the rule of a linear
//! or a holomorphic step is the same as for real numbers. Callers see its conjugate, as in PyTorch.

use crate::kernel::Fft;
use crate::ops::complex::{conj, real};
use crate::ops::fft::fitted;
use crate::{DType, Result, Tensor};

pub fn pairs(g: &Tensor) -> Result<Tensor> {
    conj(&g.paired()?)
}

pub fn paired(g: &Tensor) -> Result<Tensor> {
    conj(g)?.pairs()
}

/// The input had `size` elements of `dtype` on its last axis. A transform's matrix is symmetric.
pub fn fft(options: Fft, dtype: DType, size: usize, g: &Tensor) -> Result<Tensor> {
    let last = g.rank() - 1;
    if g.dtype() == dtype {
        return g.fft(options, dtype, size);
    } else if g.dtype().is_complex() {
        return real(&fitted(g, last, size)?.fft(options, g.dtype(), size)?);
    }
    // Each element of half a spectrum stands for its mirror image too, unless it is that image.
    let length = g.shape()[last];
    let count = |i: usize| if i == 0 || 2 * i == length { 1f32 } else { 2.0 };
    let half = g.fft(Fft { is_inverse: false, ..options }, dtype, size)?;
    (&conj(&half)? * Tensor::from_fn(g.backend(), size, count)).get()
}
