//! Norms of vectors and matrices, and the trace.

use super::axes::Axes;
use super::{linalg, reduce, views};
use crate::kernel::BinaryOp::{Divide, Greater, LogicalAnd, Multiply, Pow};
use crate::kernel::UnaryOp;
use crate::tensor::step::Step;
use crate::tensor::trace::record;
use crate::{DType, Result, Scalar, Tensor, ensure, invalid};

pub fn trace(x: &Tensor, offset: i64) -> Result<Tensor> {
    reduce::sum(&views::diagonal(x, offset)?, Axes::one(-1))
}

pub fn vector_norm(x: &Tensor, axes: Axes, order: f64) -> Result<Tensor> {
    ensure!(!order.is_nan(), "the order must not be NaN");
    if x.dtype().is_complex() {
        return vector_norm(&x.unary(UnaryOp::Abs)?, axes, order);
    }
    let (dtype, shape) = (x.dtype().or_float64(), axes.reduce(x.shape())?);
    if x.is_empty() && order > f64::NEG_INFINITY {
        // A sum of no powers is 0, and a negative root of that is infinite.
        let norm = if order < 0.0 { f64::INFINITY } else { 0.0 };
        return Tensor::full(x.backend(), dtype, &shape, Scalar::Float(norm));
    }
    if x.is_traced() && order.is_finite() && order != 0.0 && order != 1.0 {
        let wide = x.working_float()?;
        let kept = |x: &[&Tensor]| vector_norm(x[0], axes.kept(), order);
        return record(Step::VectorNorm(order), &[&wide], kept)?.reshape(&shape)?.into_dtype(dtype);
    }
    // To see whether the plain way held, a GPU would have to be waited for, and a fused function
    // traced again.
    if order == 2.0
        && !x.is_captured()
        && x.backend().is_host()
        && let Some(norm) = plain_euclidean(x, &axes)?
    {
        return norm.into_dtype(dtype);
    }
    let (sizes, kept) = (x.working_float()?.unary(UnaryOp::Abs)?, axes.kept());
    let extreme = if order > 0.0 { reduce::max } else { reduce::min };
    let norm = if order == 0.0 {
        reduce::count_nonzero(&sizes, kept)?
    } else if order == 1.0 {
        reduce::sum(&sizes, kept)?
    } else if order.is_infinite() {
        extreme(&sizes, kept)?
    } else {
        // With the dominant element scaled to 1, no power that matters overflows or underflows.
        let scale = extreme(&sizes, kept.clone())?;
        let usable = scale.unary(UnaryOp::IsFinite)?;
        let usable = usable.binary(LogicalAnd, &scale.binary_float(Greater, 0.0)?)?;
        let scale = scale.or_number(&usable, 1.0)?;
        let total = reduce::sum(&sizes.binary(Divide, &scale)?.binary_float(Pow, order)?, kept)?;
        let root = match order {
            2.0 => total.unary(UnaryOp::Sqrt)?,
            // Only the product with the scale is sure to fit in a narrower type.
            _ => total.cast(DType::F64)?.binary_float(Pow, order.recip())?,
        };
        root.binary(Multiply, &scale)?
    };
    norm.reshape(&shape)?.into_dtype(dtype)
}

/// The root of the sum of squares, unless one that matters has overflowed or underflowed.
fn plain_euclidean(x: &Tensor, axes: &Axes) -> Result<Option<Tensor>> {
    let total = reduce::wide_sum(&x.working_float()?.unary(UnaryOp::Square)?, axes)?;
    let floor = if total.dtype().computes_in_f32() { 1e-18 } else { 1e-270 };
    let least = reduce::min(&total, Axes::ALL)?.item::<f64>()?;
    let is_safe = least > floor && reduce::max(&total, Axes::ALL)?.item::<f64>()?.is_finite();
    is_safe.then(|| total.unary(UnaryOp::Sqrt)).transpose()
}

pub fn frobenius_norm(x: &Tensor) -> Result<Tensor> {
    views::matrix_shape(x)?;
    vector_norm(x, Axes::of([-2, -1]), 2.0)
}

pub fn nuclear_norm(x: &Tensor) -> Result<Tensor> {
    reduce::sum(&linalg::svdvals(x)?, Axes::one(-1))
}

/// The greatest, or for a negative order the least, column sum, singular value or row sum.
pub fn matrix_norm(x: &Tensor, order: f64) -> Result<Tensor> {
    views::matrix_shape(x)?;
    let values = match order.abs() {
        1.0 => vector_norm(x, Axes::one(-2), 1.0)?,
        2.0 => linalg::svdvals(x)?,
        f64::INFINITY => vector_norm(x, Axes::one(-1), 1.0)?,
        _ => {
            return Err(invalid!(
                "the order must be 1, 2, infinity or minus one of these, not {order}"
            ));
        }
    };
    vector_norm(&values, Axes::one(-1), f64::INFINITY.copysign(order))
}
