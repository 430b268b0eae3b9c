//! Statistics, built from reductions and elementwise ops. Half types are computed in `float32`.

use std::borrow::Cow;

use super::axes::{Axes, non_negative, resolve_axis};
use super::{elementwise, reduce, sorting};
use crate::kernel::BinaryOp::{Add, Divide, Multiply, NotEqual, Subtract};
use crate::kernel::UnaryOp;
use crate::{DType, Result, Scalar, Tensor, ensure};

fn wide_mean(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    // Integers that can't overflow their 64-bit sum needn't be converted first.
    let bits = 8 * x.dtype().size() as u32 + axes.count(x.shape())?.max(1).ilog2();
    let x =
        if bits >= 63 && !x.dtype().is_float() { x.cast(DType::F64)? } else { Cow::Borrowed(x) };
    reduce::wide_sum(&x, axes)?.binary_float(Divide, axes.count(x.shape())? as f64)
}

pub fn mean(x: &Tensor, axes: Axes) -> Result<Tensor> {
    wide_mean(x, &axes)?.into_dtype(x.dtype().or_float64())
}

fn wide_var(x: &Tensor, axes: &Axes, correction: f64) -> Result<Tensor> {
    let x = x.working_float()?;
    let squares = x.binary(Subtract, &wide_mean(&x, &axes.kept())?)?.unary(UnaryOp::Square)?;
    let freedom = (axes.count(x.shape())? as f64 - correction).max(0.0);
    reduce::wide_sum(&squares, axes)?.binary_float(Divide, freedom)
}

pub fn var(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    wide_var(x, &axes, correction)?.into_dtype(x.dtype().or_float64())
}

pub fn std(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    let mut variance = wide_var(x, &axes, correction)?;
    if variance.is_traced() {
        // The root's slope is infinite at 0, where the deviation is to have none.
        variance = variance.or_number(&variance.binary_float(NotEqual, 0.0)?, 0.0)?;
    }
    variance.unary(UnaryOp::Sqrt)?.into_dtype(x.dtype().or_float64())
}

pub fn log_sum_exp(x: &Tensor, axes: Axes) -> Result<Tensor> {
    let (dtype, shape) = (x.dtype().or_float64(), axes.reduce(x.shape())?);
    if x.is_empty() {
        return Tensor::full(x.backend(), dtype, &shape, Scalar::Float(f64::NEG_INFINITY));
    }
    let x = x.working_float()?;
    let peak = reduce::max(x.detached(), axes.kept())?;
    let peak = peak.or_number(&peak.unary(UnaryOp::IsFinite)?, 0.0)?;
    let total = reduce::sum(&x.binary(Subtract, &peak)?.unary(UnaryOp::Exp)?, axes.kept())?;
    total.unary(UnaryOp::Log)?.binary(Add, &peak)?.reshape(&shape)?.into_dtype(dtype)
}

/// Interpolates linearly between the two nearest values, as NumPy does by default.
pub fn quantile(x: &Tensor, q: f64, axes: Axes) -> Result<Tensor> {
    ensure!((0.0..=1.0).contains(&q), "the quantile must be from 0 to 1, but is {q}");
    let count = axes.count(x.shape())?;
    ensure!(count > 0, "an axis is empty, so there is no result");
    let sorted = sorting::sort(&reduce::merged_last(x, &axes)?, -1, false)?;
    let ranked = |rank: usize| -> Result<Tensor> {
        Ok(sorted.at(sorted.rank() - 1, rank.min(count - 1))?.working_float()?.into_owned())
    };
    let position = q * (count - 1) as f64;
    let (below, fraction) = (ranked(position as usize)?, position.fract());
    let value = if fraction == 0.0 {
        below
    } else {
        let above = ranked(position as usize + 1)?;
        let gap = above.binary(Subtract, &below)?;
        // Starting from the nearer end keeps the result between the two.
        let (from, share) =
            if fraction < 0.5 { (&below, fraction) } else { (&above, fraction - 1.0) };
        let between = from.binary(Add, &gap.binary_float(Multiply, share)?)?;
        // The gap is no number beside an infinity, and overflows between the greatest floats.
        let weighted = below.binary_float(Multiply, 1.0 - fraction)?;
        let weighted = weighted.binary(Add, &above.binary_float(Multiply, fraction)?)?;
        elementwise::select(&gap.unary(UnaryOp::IsFinite)?, &between, &weighted)?
    };
    let greatest = ranked(count - 1)?;
    let value = elementwise::select(&greatest.unary(UnaryOp::IsNan)?, &greatest, &value)?;
    value.reshape(&axes.reduce(x.shape())?)?.into_dtype(x.dtype().or_float64())
}

pub fn diff(x: &Tensor, axis: i64, order: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x.rank())?;
    let op = if x.dtype() == DType::Bool { NotEqual } else { Subtract };
    let steps = non_negative(order, "the order")?.min(x.shape()[axis]);
    if x.is_empty() || steps == x.shape()[axis] {
        return Ok(x.narrow(axis, 0, x.shape()[axis] - steps));
    }
    (0..steps).try_fold(x.clone(), |x, _| {
        let count = x.shape()[axis] - 1;
        x.narrow(axis, 1, count).binary(op, &x.narrow(axis, 0, count))
    })
}
