//! Ops that only change the layout, and so share their input's storage.

use super::axes::{Axes, broadcast_shapes, non_negative, other_axes, resolve_axes, resolve_axis};
use super::complex::conj;
use crate::{MAX_RANK, Result, Shape, Tensor, checked_len, ensure, invalid};

/// Each part is a Java object too, which the memory limit doesn't count.
const MAX_PARTS: usize = 1 << 22;
/// About what a view takes of the heap.
const VIEW_BYTES: usize = 160;

impl Tensor {
    /// Applies `op`, which works along the last axis, along `axis`.
    pub(crate) fn along(&self, axis: i64, op: impl FnOnce(&Self) -> Result<Self>) -> Result<Self> {
        let axis = resolve_axis(axis, self.rank())?;
        let last = self.rank() - 1;
        Ok(op(&self.swap_axes(axis, last))?.swap_axes(axis, last))
    }
}

/// The leading axes, the rows and the columns of a stack of matrices.
pub fn matrix_shape(x: &Tensor) -> Result<(&[usize], usize, usize)> {
    match x.shape() {
        [batch @ .., rows, columns] => Ok((batch, *rows, *columns)),
        _ => Err(invalid!("needs at least 2 axes, but {} has {}", x.describe(), x.rank())),
    }
}

/// One size may be -1, and is inferred.
pub fn reshape(x: &Tensor, sizes: &[i64]) -> Result<Tensor> {
    let unknown = sizes.iter().position(|&size| size == -1);
    let valid = sizes.iter().enumerate().all(|(axis, &size)| size >= 0 || Some(axis) == unknown);
    ensure!(valid, "shape {sizes:?} may have one size of -1, and no other negative size");
    let mut shape: Shape = sizes.iter().map(|size| size.unsigned_abs() as usize).collect();
    if let Some(axis) = unknown {
        let (known, len) = (checked_len(&shape)?, x.len());
        ensure!(known > 0 && len.is_multiple_of(known), "{len} elements don't fit shape {sizes:?}");
        shape[axis] = len / known;
    }
    x.reshape(&shape)
}

pub fn permute_dims(x: &Tensor, order: &[i64]) -> Result<Tensor> {
    ensure!(order.len() == x.rank(), "{order:?} must list each of the {} axes", x.rank());
    Ok(x.permute(&resolve_axes(order, x.rank())?))
}

pub fn matrix_transpose(x: &Tensor) -> Result<Tensor> {
    let rows = matrix_shape(x)?.0.len();
    Ok(x.swap_axes(rows, rows + 1))
}

/// The conjugate transpose, which for real matrices is a view.
pub(crate) fn adjoint(x: &Tensor) -> Result<Tensor> {
    matrix_transpose(&conj(x)?)
}

/// Reverses the order of the axes.
pub fn transpose(x: &Tensor) -> Result<Tensor> {
    Ok(x.permute(&(0..x.rank()).rev().collect::<Shape>()))
}

pub fn moveaxis(x: &Tensor, source: &[i64], destination: &[i64]) -> Result<Tensor> {
    ensure!(source.len() == destination.len(), "{source:?} and {destination:?} differ in length");
    let (source, destination) =
        (resolve_axes(source, x.rank())?, resolve_axes(destination, x.rank())?);
    let mut order = other_axes(&source, x.rank());
    let mut moves: Vec<_> = destination.into_iter().zip(source).collect();
    moves.sort_unstable();
    moves.into_iter().for_each(|(to, from)| order.insert(to, from));
    Ok(x.permute(&order))
}

/// The axes are positions in the result.
pub fn expand_dims(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    let rank = x.rank() + axes.len();
    ensure!(rank <= MAX_RANK, "{rank} axes are more than the {MAX_RANK} that a tensor can have");
    let mut shape = Shape::from_slice(x.shape());
    Axes::of(axes.iter().copied()).resolve(rank)?.iter().for_each(|&axis| shape.insert(axis, 1));
    x.reshape(&shape)
}

pub fn squeeze(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if axes.listed.is_none() {
        return x.reshape(&x.shape().iter().copied().filter(|&size| size != 1).collect::<Shape>());
    }
    for axis in axes.resolve(x.rank())? {
        ensure!(x.shape()[axis] == 1, "axis {axis} has size {}, not 1", x.shape()[axis]);
    }
    x.reshape(&axes.reduce(x.shape())?)
}

pub fn flip(x: &Tensor, axes: Axes) -> Result<Tensor> {
    Ok(axes.resolve(x.rank())?.iter().fold(x.clone(), |x, &axis| {
        let size = x.shape()[axis];
        x.slice(axis, size.saturating_sub(1), size, -1)
    }))
}

pub fn broadcast_to(x: &Tensor, shape: Shape) -> Result<Tensor> {
    Ok(x.broadcast(&shape)?.into_owned())
}

pub fn broadcast_arrays(tensors: &[Tensor]) -> Result<Vec<Tensor>> {
    let shape =
        tensors.iter().try_fold(Shape::new(), |all, x| broadcast_shapes(&all, x.shape()))?;
    each_of(tensors, |_, x| broadcast_to(x, shape.clone()))
}

/// Of the last two axes. A positive offset is above the main diagonal.
pub fn diagonal(x: &Tensor, offset: i64) -> Result<Tensor> {
    let (batch, rows, columns) = matrix_shape(x)?;
    let skipped = offset.unsigned_abs() as usize;
    let (row, column) = if offset < 0 { (skipped, 0) } else { (0, skipped) };
    let count = rows.saturating_sub(row).min(columns.saturating_sub(column));
    let axis = batch.len();
    let square = x.narrow(axis, row, count).narrow(axis + 1, column, count);
    Ok(square.diagonal(axis, axis + 1))
}

pub fn unstack(x: &Tensor, axis: i64) -> Result<Vec<Tensor>> {
    let axis = resolve_axis(axis, x.rank())?;
    parts(x, x.shape()[axis], |position| x.at(axis, position))
}

/// Into `count` parts of one size.
pub fn split(x: &Tensor, count: i64, axis: i64) -> Result<Vec<Tensor>> {
    let axis = resolve_axis(axis, x.rank())?;
    let (size, count) = (x.shape()[axis], non_negative(count, "the number of parts")?);
    let equal = count > 0 && size.is_multiple_of(count);
    ensure!(equal, "axis {axis} of size {size} doesn't split into {count} equal parts");
    parts(x, count, |part| Ok(x.narrow(axis, part * (size / count), size / count)))
}

/// Into parts of `size` positions, but for the last, which has the rest.
pub fn split_by_size(x: &Tensor, size: i64, axis: i64) -> Result<Vec<Tensor>> {
    ensure!(size > 0, "the size of a part must be at least 1, but is {size}");
    let (axis, size) = (resolve_axis(axis, x.rank())?, size as usize);
    let total = x.shape()[axis];
    parts(x, total.div_ceil(size), |i| Ok(x.narrow(axis, i * size, size.min(total - i * size))))
}

/// Into the slices between `cuts`, which are clamped as slice bounds are.
pub fn split_at(x: &Tensor, cuts: &[i64], axis: i64) -> Result<Vec<Tensor>> {
    let axis = resolve_axis(axis, x.rank())?;
    let size = x.shape()[axis];
    let bound = |i: usize| match cuts.get(i) {
        Some(&cut) if cut < 0 => size.saturating_sub(cut.unsigned_abs() as usize),
        Some(&cut) => size.min(cut as usize),
        None => size,
    };
    parts(x, cuts.len() + 1, |i| {
        let start = i.checked_sub(1).map_or(0, bound);
        Ok(x.narrow(axis, start, bound(i).saturating_sub(start)))
    })
}

fn parts(x: &Tensor, count: usize, part: impl Fn(usize) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    ensure!(count <= MAX_PARTS, "{count} parts are more than the {MAX_PARTS} that one call gives");
    many(x, count, &part)
}

/// A view of each of as many tensors as a caller chose.
pub(crate) fn each_of(
    tensors: &[Tensor],
    view: impl Fn(usize, &Tensor) -> Result<Tensor>,
) -> Result<Vec<Tensor>> {
    let Some(first) = tensors.first() else { return Ok(Vec::new()) };
    many(first, tensors.len(), &|i| view(i, &tensors[i]))
}

/// Views have no storage that could be refused, so this asks for their memory itself.
fn many(x: &Tensor, count: usize, view: &dyn Fn(usize) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    let budget = x.backend().host().budget();
    let _counted = budget.reserve_with(0, count * VIEW_BYTES)?;
    let mut views = budget.with_capacity(count)?;
    for i in 0..count {
        budget.check_heap(VIEW_BYTES)?;
        views.push(view(i)?);
    }
    Ok(views)
}
