//! Matrix products, and the contractions that come down to them.

use std::borrow::Cow;

use super::axes::{Axes, broadcast_shapes, joined, other_axes, resolve_axes, resolve_axis};
use super::complex::{conj, totals};
use super::{assembly, reduce, views};
use crate::kernel::BinaryOp;
use crate::{DType, Result, Shape, Tensor, ensure};

pub fn matmul(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    matmul_bias(a, b, None)
}

/// `a @ b`, summed in and given as `dtype`.
pub fn matmul_as(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    for own in [a.dtype(), b.dtype()] {
        ensure!(own.promote(dtype) == dtype, "{dtype} doesn't hold every value of {own}");
    }
    product(a, b, None, dtype)
}

/// `a @ b`, plus a bias with one element for each column.
pub(crate) fn matmul_bias(a: &Tensor, b: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    product(a, b, bias, a.dtype().promote(b.dtype()).promote(bias.unwrap_or(a).dtype()))
}

/// An operand of a product that sums in `working`, converted only if the kernel can't read it.
fn factor(x: &Tensor, working: DType) -> Result<Cow<'_, Tensor>> {
    let is_byte = matches!(x.dtype(), DType::I8 | DType::U8);
    let is_read = x.dtype().widened() == working || is_byte && working == DType::I32;
    if is_read { Ok(Cow::Borrowed(x)) } else { x.cast(working) }
}

fn product(a: &Tensor, b: &Tensor, bias: Option<&Tensor>, dtype: DType) -> Result<Tensor> {
    ensure!(a.rank() > 0 && b.rank() > 0, "each tensor needs at least one axis");
    // Wrapping arithmetic has the same low bits at any width and in either signedness.
    let working = match dtype {
        // A sum of ones may be rounded, but never to zero.
        DType::Bool => DType::F32,
        DType::I64 | DType::U64 => DType::I64,
        DType::I8 | DType::I16 | DType::I32 | DType::U8 | DType::U16 | DType::U32 => DType::I32,
        DType::F16 | DType::BF16 | DType::F32 | DType::F64 => dtype.widened(),
        DType::C64 | DType::C128 => dtype,
    };
    let left = if a.rank() == 1 { a.with_new_axis(0)? } else { a.clone() };
    let right = if b.rank() == 1 { b.with_new_axis(1)? } else { b.clone() };
    let (left_batch, m, k) = views::matrix_shape(&left)?;
    let (right_batch, inner, n) = views::matrix_shape(&right)?;
    ensure!(k == inner, "the inner sizes {k} and {inner} differ");
    let batch = broadcast_shapes(left_batch, right_batch)?;
    let mut shape = batch.clone();
    shape.extend((a.rank() > 1).then_some(m).into_iter().chain((b.rank() > 1).then_some(n)));
    if k == 0 {
        let zeros = Tensor::zeros(a.backend(), dtype, &shape)?;
        return bias.map_or(Ok(zeros.clone()), |bias| zeros.binary(BinaryOp::Add, bias));
    }
    let (left, right) = (factor(&left, working)?, factor(&right, working)?);
    if dtype.is_complex() {
        return totals::matmul([&left, &right], matmul)?.reshape(&shape);
    }
    let (left, right) = if right_batch.iter().all(|&size| size == 1) {
        // One tall product reads `b` once, where a batch would read it each time.
        (left.reshape(&[left.len() / k, k])?, right.reshape(&[k, n])?)
    } else {
        let left = left.broadcast(&joined(&batch, &[m, k]))?.into_owned();
        (left, right.broadcast(&joined(&batch, &[k, n]))?.into_owned())
    };
    let bias = bias.map(|bias| bias.cast(working)).transpose()?;
    left.matmul(&right, bias.as_deref())?.reshape(&shape)?.into_dtype(dtype)
}

/// Sums products over `axes[0]` of `a` and `axes[1]` of `b`, pair by pair, for each position of the
/// `batch` axes. The result has the batch axes, then the rest of `a`'s, then the rest of `b`'s.
/// Its `dtype` holds both operands.
pub(crate) fn contract(
    [a, b]: [&Tensor; 2],
    batch: [&[usize]; 2],
    axes: [&[usize]; 2],
    dtype: DType,
) -> Result<Tensor> {
    let sizes = |x: &Tensor, axes: &[usize]| axes.iter().map(|&a| x.shape()[a]).collect::<Shape>();
    let (summed, other) = (sizes(a, axes[0]), sizes(b, axes[1]));
    ensure!(summed == other, "the contracted sizes {summed:?} and {other:?} differ");
    let rows = other_axes(&joined(batch[0], axes[0]), a.rank());
    let columns = other_axes(&joined(batch[1], axes[1]), b.rank());
    let stacked = |x: &Tensor, groups: [&[usize]; 3]| {
        let merged = groups[1..].iter().map(|group| sizes(x, group).iter().product());
        let shape: Shape = sizes(x, groups[0]).into_iter().chain(merged).collect();
        x.permute(&groups.concat()).reshape(&shape)
    };
    let left = stacked(a, [batch[0], &rows, axes[0]])?;
    let right = stacked(b, [batch[1], axes[1], &columns])?;
    let is_dense = |x: &Tensor| x.dtype().is_float() && x.layout().is_contiguous();
    let sums = if rows.is_empty() && columns.is_empty() && !(is_dense(&left) && is_dense(&right)) {
        // A batch of single dot products would be copied or converted, only to be read once.
        dot(&*left.cast(dtype)?, &views::matrix_transpose(&right)?, -1)?
    } else {
        product(&left, &right, None, dtype)?
    };
    sums.reshape(&joined(&sizes(a, &joined(batch[0], &rows)), &sizes(b, &columns)))
}

pub fn tensordot(a: &Tensor, b: &Tensor, a_axes: &[i64], b_axes: &[i64]) -> Result<Tensor> {
    let axes = [resolve_axes(a_axes, a.rank())?, resolve_axes(b_axes, b.rank())?];
    contract([a, b], [&[], &[]], [&axes[0], &axes[1]], a.dtype().promote(b.dtype()))
}

/// Over the last `count` axes of `a` and the first of `b`.
pub fn tensordot_last(a: &Tensor, b: &Tensor, count: i64) -> Result<Tensor> {
    let most = a.rank().min(b.rank()) as i64;
    ensure!((0..=most).contains(&count), "can contract from 0 to {most} axes, not {count}");
    tensordot(a, b, &Vec::from_iter(-count..0), &Vec::from_iter(0..count))
}

/// Moves `axis` of each to the end, where the sizes must agree.
fn vectors(a: &Tensor, b: &Tensor, axis: i64) -> Result<[Tensor; 2]> {
    let (i, j) = (resolve_axis(axis, a.rank())?, resolve_axis(axis, b.rank())?);
    let (first, second) = (a.shape()[i], b.shape()[j]);
    ensure!(first == second, "the sizes {first} and {second} of axis {axis} differ");
    Ok([a.with_last(&[i]), b.with_last(&[j])])
}

/// Of the conjugate of `a`, and `b`.
pub fn vecdot(a: &Tensor, b: &Tensor, axis: i64) -> Result<Tensor> {
    dot(&conj(a)?, b, axis)
}

fn dot(a: &Tensor, b: &Tensor, axis: i64) -> Result<Tensor> {
    let dtype = a.dtype().promote(b.dtype());
    let [a, b] = vectors(a, b, axis)?;
    let shape = broadcast_shapes(a.shape(), b.shape())?;
    let both = [a.broadcast(&shape)?, b.broadcast(&shape)?];
    if let Some(sums) = Tensor::sums_of_products([&both[0], &both[1]], dtype.widened()) {
        return sums?.into_dtype(dtype);
    }
    let products = a.cast(dtype.widened())?.binary(BinaryOp::Multiply, &b)?;
    reduce::wide_sum(&products, &Axes::one(-1))?.into_dtype(dtype)
}

pub fn outer(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    ensure!(a.rank() == 1 && b.rank() == 1, "each tensor must have one axis");
    a.with_new_axis(1)?.binary(BinaryOp::Multiply, b)
}

pub fn cross(a: &Tensor, b: &Tensor, axis: i64) -> Result<Tensor> {
    let dtype = a.dtype().promote(b.dtype());
    let [a, b] = vectors(&*a.cast(dtype.widened())?, b, axis)?;
    ensure!(a.shape().last() == Some(&3), "axis {axis} must have size 3");
    let term = |i: usize, j: usize| {
        a.at(a.rank() - 1, i % 3)?.binary(BinaryOp::Multiply, &b.at(b.rank() - 1, j % 3)?)
    };
    let component = |i: usize| term(i + 1, i + 2)?.binary(BinaryOp::Subtract, &term(i + 2, i + 1)?);
    assembly::stack(&[component(0)?, component(1)?, component(2)?], axis)?.into_dtype(dtype)
}
