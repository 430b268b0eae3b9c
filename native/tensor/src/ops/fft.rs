//! Discrete Fourier transforms, as the array API standard has them.

use super::axes::{Axes, resized, resolve_axes};
use super::{assembly, complex};
use crate::kernel::BinaryOp::Divide;
use crate::kernel::Fft;
use crate::{Backend, DType, Result, Scalar, Tensor, ensure};

type Device = &'static dyn Backend;

/// Which direction is divided by the length. With `Ortho`, each is divided by its root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    Backward,
    Ortho,
    Forward,
}

/// The axes of a transform, each with the length of its signal.
struct Lengths(Vec<(usize, usize)>);

impl Lengths {
    /// With no axes given, they are the last of `x`: as many as the sizes, or else all. If
    /// `is_half`, the last holds half a spectrum.
    fn new(x: &Tensor, options: Options, is_half: bool) -> Result<Self> {
        let Options { sizes, axes, is_single, .. } = options;
        ensure!(
            !is_single || sizes.len().max(axes.len()) <= 1,
            "takes one axis and one size; for more, use the transform whose name ends in n"
        );
        let count = if is_single {
            1
        } else if sizes.is_empty() {
            x.rank()
        } else {
            sizes.len()
        };
        ensure!(x.rank() > 0, "needs at least one axis");
        let last = Vec::from_iter(-(count as i64)..0);
        let axes = resolve_axes(if axes.is_empty() { &last } else { axes }, x.rank())?;
        let (wanted, given) = (axes.len(), sizes.len());
        ensure!(
            given == 0 || given == wanted,
            "needs a size for each of {wanted} axes, not {given}"
        );
        let length = |(i, &axis): (usize, &usize)| {
            let own = x.shape()[axis] as i64;
            let length = match sizes.get(i) {
                Some(&-1) if !is_single => own,
                Some(&size) => size,
                None if is_half && i + 1 == wanted => 2 * (own - 1),
                None => own,
            };
            ensure!(length > 0, "the length along axis {axis} must be at least 1, but is {length}");
            Ok((axis, length as usize))
        };
        axes.iter().enumerate().map(length).collect::<Result<_>>().map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub sizes: &'a [i64],
    pub axes: &'a [i64],
    pub norm: Norm,
    /// Whether it is a transform over one axis, and not one whose name ends in `n`.
    pub is_single: bool,
}

/// Cuts `axis` to `size`, or pads its end with zeros.
pub(crate) fn fitted(x: &Tensor, axis: usize, size: usize) -> Result<Tensor> {
    let Some(missing @ 1..) = size.checked_sub(x.shape()[axis]) else {
        return Ok(x.narrow(axis, 0, size));
    };
    let zero = Tensor::zeros(x.backend(), x.dtype(), &[])?;
    let zeros = zero.broadcast(&resized(x.shape(), axis, missing))?.into_owned();
    Tensor::concat(&[x.clone(), zeros], axis, x.dtype())
}

/// One transform, into `dtype`. It is a real one if that, or the dtype of `x`, is real.
fn along(
    x: &Tensor,
    (axis, length): (usize, usize),
    is_inverse: bool,
    norm: Norm,
    dtype: DType,
) -> Result<Tensor> {
    let scale = match (norm, is_inverse) {
        (Norm::Backward, false) | (Norm::Forward, true) => 1.0,
        (Norm::Backward, true) | (Norm::Forward, false) => (length as f64).recip(),
        (Norm::Ortho, _) => (length as f64).sqrt().recip(),
    };
    let size = |other_side: DType| if other_side.is_complex() { length } else { length / 2 + 1 };
    x.along(axis as i64, |x| {
        fitted(x, x.rank() - 1, size(dtype))?.fft(Fft { is_inverse, scale }, dtype, size(x.dtype()))
    })
}

/// Integers give `complex128`, and the half types `complex64`.
fn spectrum_dtype(x: &Tensor) -> DType {
    x.dtype().or_float64().promote(DType::C64)
}

fn complex_passes(
    x: Tensor,
    axes: &[(usize, usize)],
    is_inverse: bool,
    norm: Norm,
) -> Result<Tensor> {
    axes.iter().rev().try_fold(x, |x, &axis| along(&x, axis, is_inverse, norm, x.dtype()))
}

fn complex_to_complex(x: &Tensor, options: Options, is_inverse: bool) -> Result<Tensor> {
    let Lengths(axes) = Lengths::new(x, options, false)?;
    complex_passes(x.clone().into_dtype(spectrum_dtype(x))?, &axes, is_inverse, options.norm)
}

pub fn fft(x: &Tensor, options: Options) -> Result<Tensor> {
    complex_to_complex(x, options, false)
}

pub fn ifft(x: &Tensor, options: Options) -> Result<Tensor> {
    complex_to_complex(x, options, true)
}

pub fn rfft(x: &Tensor, options: Options) -> Result<Tensor> {
    let (dtype, Lengths(axes)) = (spectrum_dtype(x), Lengths::new(x, options, false)?);
    ensure!(!x.dtype().is_complex(), "needs a real signal; for a complex one, use fft or ifft");
    let (others, last) = (&axes[..axes.len() - 1], axes[axes.len() - 1]);
    let half = along(&*x.cast(dtype.real())?, last, false, options.norm, dtype)?;
    complex_passes(half, others, false, options.norm)
}

pub fn irfft(x: &Tensor, options: Options) -> Result<Tensor> {
    let (dtype, Lengths(axes)) = (spectrum_dtype(x), Lengths::new(x, options, true)?);
    let (others, last) = (&axes[..axes.len() - 1], axes[axes.len() - 1]);
    let half = complex_passes(x.clone().into_dtype(dtype)?, others, true, options.norm)?;
    along(&half, last, true, options.norm, dtype.real())
}

impl Options<'_> {
    /// For a transform that is computed by the kernel of the other direction.
    fn reversed(self) -> Self {
        let norm = match self.norm {
            Norm::Backward => Norm::Forward,
            Norm::Ortho => Norm::Ortho,
            Norm::Forward => Norm::Backward,
        };
        Self { norm, ..self }
    }
}

pub fn hfft(x: &Tensor, options: Options) -> Result<Tensor> {
    irfft(&complex::conj(x)?, options.reversed())
}

pub fn ihfft(x: &Tensor, options: Options) -> Result<Tensor> {
    complex::conj(&rfft(x, options.reversed())?)
}

pub fn fftfreq(device: Device, dtype: DType, length: i64, spacing: f64) -> Result<Tensor> {
    frequencies(device, dtype, length, spacing, false)
}

pub fn rfftfreq(device: Device, dtype: DType, length: i64, spacing: f64) -> Result<Tensor> {
    frequencies(device, dtype, length, spacing, true)
}

/// The frequency of each element of a spectrum, or if `is_half` of a real signal's.
fn frequencies(
    device: Device,
    dtype: DType,
    length: i64,
    spacing: f64,
    is_half: bool,
) -> Result<Tensor> {
    ensure!(dtype.is_float(), "needs a real float dtype, not {dtype}");
    ensure!(length > 0, "the length must be at least 1, but is {length}");
    ensure!(spacing != 0.0, "the spacing must not be zero");
    let run = |start: i64, count: i64| {
        Tensor::range(device, DType::F64, count as usize, [start, 1].map(Scalar::Int))
    };
    let (positive, negative) = (length - length / 2, length / 2);
    let turns = match is_half {
        true => run(0, negative + 1)?,
        false => Tensor::concat(&[run(0, positive)?, run(-negative, negative)?], 0, DType::F64)?,
    };
    turns.binary_float(Divide, length as f64 * spacing)?.into_dtype(dtype)
}

pub fn fftshift(x: &Tensor, axes: Axes) -> Result<Tensor> {
    shift(x, axes, false)
}

pub fn ifftshift(x: &Tensor, axes: Axes) -> Result<Tensor> {
    shift(x, axes, true)
}

/// Moves frequency 0 to the middle of each axis, or if `back` to the start again.
fn shift(x: &Tensor, axes: Axes, back: bool) -> Result<Tensor> {
    axes.resolve(x.rank())?.iter().try_fold(x.clone(), |x, &axis| {
        let half = (x.shape()[axis] / 2) as i64;
        assembly::roll(&x, &[if back { -half } else { half }], &[axis as i64])
    })
}
