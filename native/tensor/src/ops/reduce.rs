//! Reductions and running totals that a backend computes in one kernel.

use super::axes::{Axes, joined, resized, resolve_axis};
use super::complex::totals;
use super::elementwise::select;
use crate::kernel::{BinaryOp, ReduceOp, UnaryOp};
use crate::{DType, Result, Scalar, Tensor, ensure};

/// The dtype of a sum or a product.
fn total_dtype(dtype: DType) -> DType {
    if dtype.is_inexact() { dtype } else { dtype.accumulator() }
}

/// The result is left in the dtype that the kernel gives. `empty` is the result for no elements.
fn reduce(x: &Tensor, axes: &Axes, op: ReduceOp, empty: Option<i64>) -> Result<Tensor> {
    let (shape, reduced) = (axes.reduce(x.shape())?, axes.resolve(x.rank())?);
    if let Some(axis) = reduced.iter().find(|&&axis| x.shape()[axis] == 0) {
        ensure!(empty.is_some(), "axis {axis} is empty, so there is no result");
        return Tensor::full(
            x.backend(),
            op.gives(x.dtype()),
            &shape,
            Scalar::Int(empty.unwrap_or(0)),
        );
    }
    if x.dtype().is_complex() && op == ReduceOp::Sum {
        return x.map_parts(|part| reduce(part, axes, op, empty));
    } else if x.dtype().is_complex() {
        return totals::product(&merged_last(x, axes)?)?.reshape(&shape);
    }
    x.with_last(&reduced).reduce(op, reduced.len(), &shape)
}

/// Half types give `float32`.
pub(crate) fn wide_sum(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    reduce(x, axes, ReduceOp::Sum, Some(0))
}

pub fn sum(x: &Tensor, axes: Axes) -> Result<Tensor> {
    wide_sum(x, &axes)?.into_dtype(total_dtype(x.dtype()))
}

pub fn prod(x: &Tensor, axes: Axes) -> Result<Tensor> {
    let mut product = reduce(x, &axes, ReduceOp::Prod, Some(1))?;
    if x.dtype().is_float() && !x.is_empty() {
        // A part may overflow or underflow where the running product never does, as in 2, 0.5, 2, ..
        let in_range = product.unary(UnaryOp::IsFinite)?.binary(BinaryOp::LogicalAnd, &product)?;
        if !holds(&in_range)? {
            let running =
                cumulative_prod(&merged_last(&*x.cast(product.dtype())?, &axes)?, -1, false)?;
            let last = running.narrow(running.rank() - 1, axes.count(x.shape())? - 1, 1);
            product = select(&in_range, &product, &last.reshape(product.shape())?)?;
        }
    }
    product.into_dtype(total_dtype(x.dtype()))
}

pub(crate) fn extreme(x: &Tensor, axes: &Axes, op: ReduceOp) -> Result<Tensor> {
    reduce(x, axes, op, None)?.into_dtype(x.dtype())
}

pub fn max(x: &Tensor, axes: Axes) -> Result<Tensor> {
    extreme(x, &axes, ReduceOp::Max)
}

pub fn min(x: &Tensor, axes: Axes) -> Result<Tensor> {
    extreme(x, &axes, ReduceOp::Min)
}

pub fn all(x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(&*x.cast(DType::Bool)?, &axes, ReduceOp::Min, Some(1))
}

/// Whether all of a tensor is true. A GPU is waited for.
pub(crate) fn holds(test: &Tensor) -> Result<bool> {
    Ok(all(test, Axes::ALL)?.item::<u8>()? != 0)
}

pub fn any(x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(&*x.cast(DType::Bool)?, &axes, ReduceOp::Max, Some(0))
}

pub fn count_nonzero(x: &Tensor, axes: Axes) -> Result<Tensor> {
    sum(&*x.cast(DType::Bool)?, axes)
}

pub fn argmax(x: &Tensor, axes: Axes) -> Result<Tensor> {
    locate(x, &axes, ReduceOp::ArgMax)
}

pub fn argmin(x: &Tensor, axes: Axes) -> Result<Tensor> {
    locate(x, &axes, ReduceOp::ArgMin)
}

/// Over several axes, the position is the row-major one within them.
fn locate(x: &Tensor, axes: &Axes, op: ReduceOp) -> Result<Tensor> {
    if axes.resolve(x.rank())?.len() == 1 {
        return reduce(x, axes, op, None);
    }
    ensure!(axes.count(x.shape())? > 0, "an axis is empty, so there is no result");
    reduce(&merged_last(x, axes)?, &Axes::one(-1), op, None)?.reshape(&axes.reduce(x.shape())?)
}

/// Moves `axes` to the end, and merges them into one.
pub(crate) fn merged_last(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    let reduced = axes.resolve(x.rank())?;
    let moved = x.with_last(&reduced);
    let kept = &moved.shape()[..x.rank() - reduced.len()];
    moved.reshape(&joined(kept, &[axes.count(x.shape())?]))
}

pub fn cumulative_sum(x: &Tensor, axis: i64, include_initial: bool) -> Result<Tensor> {
    scan(x, axis, include_initial, false)
}

pub fn cumulative_prod(x: &Tensor, axis: i64, include_initial: bool) -> Result<Tensor> {
    scan(x, axis, include_initial, true)
}

fn scan(x: &Tensor, axis: i64, include_initial: bool, product: bool) -> Result<Tensor> {
    let (axis, dtype) = (resolve_axis(axis, x.rank())?, total_dtype(x.dtype()));
    let totals = match (dtype.is_complex(), product) {
        (false, _) => x.cast(x.dtype().accumulator())?.scan(product, axis)?.into_dtype(dtype)?,
        (true, false) => x.pairs()?.scan(false, axis)?.paired()?,
        (true, true) => totals::running_product(x, axis)?,
    };
    if !include_initial {
        return Ok(totals);
    }
    let shape = resized(x.shape(), axis, 1);
    let initial = Tensor::full(x.backend(), dtype, &shape, Scalar::Bool(product))?;
    Tensor::concat(&[initial, totals], axis, dtype)
}
