//! Statistics, built from reductions and elementwise ops. Half types are computed in `float32`.

use std::borrow::Cow;

use super::axes::{Axes, non_negative, resolve_axis};
use super::{complex, elementwise, products, reduce, views};
use crate::kernel::BinaryOp::{Add, Divide, NotEqual, Subtract};
use crate::kernel::UnaryOp;
use crate::{DType, Result, Scalar, Tensor, ensure};

fn wide_mean(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    // Integers that can't overflow their 64-bit sum needn't be converted first.
    let bits = 8 * x.dtype().size() as u32 + axes.count(x.shape())?.max(1).ilog2();
    let x =
        if bits >= 63 && !x.dtype().is_inexact() { x.cast(DType::F64)? } else { Cow::Borrowed(x) };
    reduce::wide_sum(&x, axes)?.binary_float(Divide, axes.count(x.shape())? as f64)
}

pub fn mean(x: &Tensor, axes: Axes) -> Result<Tensor> {
    wide_mean(x, &axes)?.into_dtype(x.dtype().or_float64())
}

fn wide_var(x: &Tensor, axes: &Axes, correction: f64) -> Result<Tensor> {
    let x = x.working_float()?;
    let squares = x.binary(Subtract, &wide_mean(&x, &axes.kept())?)?.squared_size()?;
    let freedom = (axes.count(x.shape())? as f64 - correction).max(0.0);
    reduce::wide_sum(&squares, axes)?.binary_float(Divide, freedom)
}

pub fn var(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    wide_var(x, &axes, correction)?.into_dtype(x.dtype().real().or_float64())
}

pub fn std(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    deviation(wide_var(x, &axes, correction)?)?.into_dtype(x.dtype().real().or_float64())
}

pub(crate) fn deviation(mut variance: Tensor) -> Result<Tensor> {
    if variance.is_traced() {
        // The root's slope is infinite at 0, where the deviation is to have none.
        variance = variance.or_number(&variance.binary_float(NotEqual, 0.0)?, 0.0)?;
    }
    variance.unary(UnaryOp::Sqrt)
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

/// Between variables whose values lie along `axis`, in `float64` as NumPy's are. One variable
/// gives a result with no axes.
pub fn cov(x: &Tensor, axis: i64, correction: f64) -> Result<Tensor> {
    ensure!(matches!(x.rank(), 1 | 2), "needs a vector, or a matrix of several variables");
    ensure!(!correction.is_nan(), "the correction must not be NaN");
    let rows =
        x.with_last(&[resolve_axis(axis, x.rank())?]).into_dtype(x.dtype().promote(DType::F64))?;
    let rows = if x.rank() == 1 { rows.with_new_axis(0)? } else { rows };
    let centered = rows.binary(Subtract, &wide_mean(&rows, &Axes::one(1).kept())?)?;
    let freedom = (rows.shape()[1] as f64 - correction).max(0.0);
    let products = products::matmul(&centered, &views::adjoint(&centered)?)?;
    views::squeeze(&products.binary_float(Divide, freedom)?, Axes::ALL)
}

pub fn corrcoef(x: &Tensor, axis: i64) -> Result<Tensor> {
    let covariances = cov(x, axis, 1.0)?;
    if covariances.rank() == 0 {
        return covariances.binary(Divide, &covariances);
    }
    let deviations = complex::real(&views::diagonal(&covariances, 0)?)?.unary(UnaryOp::Sqrt)?;
    let scaled = (&covariances / deviations.with_new_axis(1) / &deviations).get()?;
    let clipped =
        |x: &Tensor| elementwise::clip_numbers(x, Scalar::Float(-1.0), Scalar::Float(1.0));
    if scaled.dtype().is_complex() { scaled.map_parts(clipped) } else { clipped(&scaled) }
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
