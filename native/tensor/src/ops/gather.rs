//! Reading and writing at positions that a tensor gives. Indices are checked here, not in kernels.

use std::ops::Range;

use super::axes::{Axes, broadcast_shapes, joined, resized, resolve_axis};
use super::reduce;
use crate::kernel::BinaryOp;
use crate::{DType, Kind, Result, Shape, Tensor, ensure, invalid};

/// The least or the greatest of some integers, if it is not `valid`.
fn stray(indices: &Tensor, valid: Range<i128>) -> Result<Option<i128>> {
    let dtype = indices.dtype();
    ensure!(dtype.is_integer(), "indices must be integers, not {dtype}");
    if indices.is_captured() {
        return indices.observe(move |indices| stray(indices, valid.clone()));
    }
    let outside = |extent: [i128; 2]| extent.into_iter().find(|end| !valid.contains(end));
    if indices.is_empty() || indices.known_extent().is_some_and(|known| outside(known).is_none()) {
        return Ok(None);
    }
    Ok(outside(indices.extent()?))
}

/// `int64` indices from `-size` up to `size`.
pub fn checked_indices(indices: &Tensor, axis: usize, size: usize) -> Result<Tensor> {
    if let Some(index) = stray(indices, -(size as i128)..size as i128)? {
        return Err(invalid!("index {index} is out of range for axis {axis} of size {size}"));
    }
    Ok(indices.cast(DType::I64)?.into_owned())
}

/// `int64` labels from 0 up to `count`: a negative one is a mistake, not a count from the end.
pub fn checked_labels(labels: &Tensor, count: usize) -> Result<Tensor> {
    if let Some(label) = stray(labels, 0..count as i128)? {
        return Err(invalid!("index {label} is out of range for size {count}"));
    }
    Ok(labels.cast(DType::I64)?.into_owned())
}

pub fn take(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x.rank())?;
    // As in NumPy, indices that are applied to no row needn't be in range.
    if x.shape()[..axis].contains(&0) && indices.dtype().is_integer() {
        let shape = joined(&joined(&x.shape()[..axis], indices.shape()), &x.shape()[axis + 1..]);
        return Tensor::zeros(x.backend(), x.dtype(), &shape);
    }
    take_checked(x, &checked_indices(indices, axis, x.shape()[axis])?, axis)
}

/// The axes of `indices` take the place of `axis`.
pub(crate) fn take_checked(x: &Tensor, indices: &Tensor, axis: usize) -> Result<Tensor> {
    let count = indices.len();
    let upright = indices.reshape(&resized(&Shape::from_elem(1, x.rank()), axis, count))?;
    let taken = gather_checked(x, &upright, axis)?;
    let (before, after) = (&x.shape()[..axis], &x.shape()[axis + 1..]);
    taken.reshape(&joined(&joined(before, indices.shape()), after))
}

pub fn take_along_axis(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    ensure!(x.rank() == indices.rank(), "the indices must have as many axes as the tensor");
    let axis = resolve_axis(axis, x.rank())?;
    gather_checked(x, &checked_indices(indices, axis, x.shape()[axis])?, axis)
}

/// The two have one rank, and broadcast on the other axes.
pub(crate) fn gather_checked(x: &Tensor, indices: &Tensor, axis: usize) -> Result<Tensor> {
    let shape = broadcast_shapes(&resized(x.shape(), axis, 1), indices.shape())?;
    let source = x.broadcast(&resized(&shape, axis, x.shape()[axis]))?;
    source.gather(axis, &*indices.broadcast(&shape)?)
}

/// A copy of `x` with `values`, of its dtype, put or added at a vector of positions along `axis`.
pub(crate) fn scatter(
    x: &Tensor,
    axis: usize,
    positions: &Tensor,
    values: &Tensor,
    add: bool,
) -> Result<Tensor> {
    let dtype = match x.dtype().kind() {
        Kind::Bool if add => DType::I64,
        Kind::Float if add => x.dtype().widened(),
        Kind::Bool | Kind::Signed | Kind::Unsigned | Kind::Float | Kind::Complex => x.dtype(),
    };
    let upright = resized(&Shape::from_elem(1, x.rank()), axis, positions.len());
    let positions = positions.reshape(&upright)?.broadcast(values.shape())?.into_owned();
    let target = x.cast(dtype)?.into_owned();
    target.scatter(axis, &positions, &*values.cast(dtype)?, add)?.into_dtype(x.dtype())
}

/// The row-major positions of the elements that are not zero.
pub(crate) fn flat_nonzero(x: &Tensor) -> Result<Tensor> {
    let mask = x.cast(DType::Bool)?;
    let distinct = mask.distinct();
    let repeats = mask.len() / distinct.len().max(1);
    let count = reduce::sum(&distinct, Axes::ALL)?.item::<i64>()? as usize * repeats;
    mask.nonzero(count)
}

/// For each axis, the indices of the elements that are not zero.
pub fn nonzero(x: &Tensor) -> Result<Vec<Tensor>> {
    ensure!(x.rank() > 0, "needs at least one axis");
    let mut rest = flat_nonzero(x)?;
    let mut indices = Vec::new();
    for &size in x.shape()[1..].iter().rev() {
        indices.push(rest.binary_int(BinaryOp::Remainder, size as i64)?);
        rest = rest.binary_int(BinaryOp::FloorDivide, size as i64)?;
    }
    indices.push(rest);
    indices.reverse();
    Ok(indices)
}
