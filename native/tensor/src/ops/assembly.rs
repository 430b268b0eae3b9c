//! Ops that copy pieces of tensors into a new one.

use super::axes::{Axes, joined, non_negative, resized, resolve_axis};
use super::elementwise::common_dtype;
use super::views::each_of;
use super::{gather, reduce, sorting};
use crate::kernel::{BinaryOp, ReduceOp};
use crate::tensor::MemoryOrder;
use crate::{DType, Result, Scalar, Shape, Tensor, ensure, invalid};

fn overflow() -> crate::Error {
    invalid!("the size of the result overflows")
}

pub fn concat(parts: &[Tensor], axis: i64) -> Result<Tensor> {
    let dtype = common_dtype(parts)?;
    let first = &parts[0];
    let axis = resolve_axis(axis, first.rank())?;
    let mut total = 0usize;
    for (i, part) in parts.iter().enumerate() {
        let fits = part.rank() == first.rank()
            && resized(part.shape(), axis, 0) == resized(first.shape(), axis, 0);
        let (found, wanted) = (part.shape(), first.shape());
        ensure!(
            fits,
            "tensor {i} has shape {found:?}, which differs from {wanted:?} off axis {axis}"
        );
        total = total.checked_add(part.shape()[axis]).ok_or_else(overflow)?;
    }
    if let Some(order) = MemoryOrder::of(parts) {
        let turned = each_of(parts, |_, part| Ok(order.apply(part)))?;
        return Ok(order.undo(&Tensor::concat(&turned, order.place(axis), dtype)?));
    }
    Tensor::concat(parts, axis, dtype)
}

pub fn stack(parts: &[Tensor], axis: i64) -> Result<Tensor> {
    let raise = |i: usize, part: &Tensor| {
        let (found, wanted) = (part.shape(), parts[0].shape());
        ensure!(found == wanted, "tensor {i} has shape {found:?}, but the first has {wanted:?}");
        part.with_new_axis(resolve_axis(axis, part.rank() + 1)?)
    };
    concat(&each_of(parts, raise)?, axis)
}

pub fn tile(x: &Tensor, counts: Shape) -> Result<Tensor> {
    let rank = x.rank().max(counts.len());
    let padded = |sizes: &[usize]| joined(&Shape::from_elem(1, rank - sizes.len()), sizes);
    if counts.contains(&0) || x.is_empty() {
        let (sizes, counts) = (padded(x.shape()), padded(&counts));
        let sizes = sizes.iter().zip(&counts).map(|(size, &count)| size.checked_mul(count));
        let shape = sizes.collect::<Option<Shape>>().ok_or_else(overflow)?;
        return Tensor::zeros(x.backend(), x.dtype(), &shape);
    }
    let mut tiled = x.reshape(&padded(x.shape()))?;
    for (axis, &count) in padded(&counts).iter().enumerate().rev().filter(|(_, n)| **n != 1) {
        tiled = repeat_beside(&tiled, axis, axis, count)?;
    }
    Ok(tiled)
}

/// Multiplies `axis` by `count`, through a broadcast axis put at `new_axis`, just before or after.
fn repeat_beside(x: &Tensor, axis: usize, new_axis: usize, count: usize) -> Result<Tensor> {
    let size = x.shape()[axis].checked_mul(count).ok_or_else(overflow)?;
    let raised = x.without_gaps()?.with_new_axis(new_axis)?;
    let repeated = raised.broadcast(&resized(raised.shape(), new_axis, count))?.copy()?;
    repeated.reshape(&resized(x.shape(), axis, size))
}

/// `counts` holds one count for all positions of the axis, or one for each.
pub fn repeat(x: &Tensor, counts: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x.rank())?;
    let size = x.shape()[axis];
    ensure!(counts.dtype().is_integer(), "counts must be integers, not {}", counts.dtype());
    let fits = counts.rank() <= 1 && (counts.len() == 1 || counts.len() == size);
    ensure!(fits, "needs one count, or one for each of the {size} positions of axis {axis}");
    if counts.is_empty() {
        return Ok(x.clone());
    }
    let counts = counts.cast(DType::I64)?.to_device(x.backend())?;
    let least = non_negative(counts.extreme(ReduceOp::Min)?, "a count")?;
    if counts.distinct().len() == 1 {
        return repeat_beside(x, axis, axis + 1, least);
    }
    let rough_total = reduce::sum(&*counts.cast(DType::F64)?, Axes::ALL)?.item::<f64>()?;
    ensure!(rough_total < 2f64.powi(60), "{}", overflow());
    let ends = reduce::cumulative_sum(&counts, 0, false)?;
    let total = ends.at(0, size - 1)?.item::<i64>()? as usize;
    // Short rows go in pieces, since a position takes eight bytes whatever it picks.
    let row_bytes = x.len() / size * x.dtype().size();
    let is_whole = row_bytes >= LONG_ROW || x.is_traced();
    let step = if is_whole { total.max(1) } else { PIECE_BYTES / row_bytes.max(8) };
    if total <= step && total > 0 && !x.is_empty() {
        return gather::take_checked(x, &sources(&ends, 0, total)?, axis);
    }
    let mut result = Tensor::zeros(x.backend(), x.dtype(), &resized(x.shape(), axis, total))?;
    for start in (0..if x.is_empty() { 0 } else { total }).step_by(step) {
        let count = (total - start).min(step);
        let piece = gather::take_checked(x, &sources(&ends, start, count)?, axis)?;
        let window = result.narrow(axis, start, count);
        result = result.update(window, piece)?;
    }
    Ok(result)
}

const PIECE_BYTES: usize = 8 << 20;
/// Beside a row of this many bytes, its position takes little room.
const LONG_ROW: usize = 256;

/// For `count` positions from `start`, how many of the sorted `ends` are at or before each.
fn sources(ends: &Tensor, start: usize, count: usize) -> Result<Tensor> {
    let number = |value| Tensor::scalar(ends.backend(), DType::I64, Scalar::Int(value));
    let passed_at = |position: usize| -> Result<usize> {
        Ok(sorting::searchsorted(ends, &number(position as i64)?, true)?.item::<i64>()? as usize)
    };
    let (before, after) = (passed_at(start)?, passed_at(start + count - 1)?);
    let steps =
        ends.narrow(0, before, after - before).binary_int(BinaryOp::Subtract, start as i64)?;
    let ones = number(1)?.broadcast(steps.shape())?.into_owned();
    let marks = gather::scatter(&*number(0)?.broadcast(&[count])?, 0, &steps, &ones, true)?;
    reduce::cumulative_sum(&marks, 0, false)?.binary_int(BinaryOp::Add, before as i64)
}

/// With no axis, rolls the flattened tensor. One shift serves for all axes.
pub fn roll(x: &Tensor, shifts: &[i64], axes: &[i64]) -> Result<Tensor> {
    if axes.is_empty() {
        return roll(&x.flattened()?, shifts, &[0])?.reshape(x.shape());
    }
    let paired = shifts.len() == 1 || shifts.len() == axes.len();
    ensure!(paired, "shifts {shifts:?} and axes {axes:?} differ in length");
    axes.iter().zip(shifts.iter().cycle()).try_fold(x.clone(), |x, (&axis, &shift)| {
        let a = resolve_axis(axis, x.rank())?;
        let size = x.shape()[a];
        let moved = shift.rem_euclid(size.max(1) as i64) as usize;
        concat(&[x.narrow(a, size - moved, moved), x.narrow(a, 0, size - moved)], axis)
    })
}

/// What the border of a padded tensor holds, as in `numpy.pad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PadMode {
    Constant,
    Edge,
    Reflect,
    Symmetric,
    Wrap,
}

/// `widths` holds a pair, before and after, for each axis or one for all.
pub fn pad(x: &Tensor, widths: &[i64], mode: PadMode, value: Scalar) -> Result<Tensor> {
    let (count, rank) = (widths.len(), x.rank());
    ensure!(count == 2 || count == 2 * rank, "needs 2 widths or {}, not {count}", 2 * rank);
    let width =
        |axis: usize, side: usize| non_negative(widths[(2 * axis + side) % count], "a width");
    let mut shape = Shape::from_slice(x.shape());
    for (axis, size) in shape.iter_mut().enumerate() {
        *size = size.checked_add(width(axis, 0)? + width(axis, 1)?).ok_or_else(overflow)?;
    }
    if let Some(order) = MemoryOrder::of([x]) {
        let mut turned = vec![0; 2 * rank];
        for (axis, side) in (0..rank).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            turned[2 * order.place(axis) + side] = widths[(2 * axis + side) % count];
        }
        return Ok(order.undo(&pad(&order.apply(x), &turned, mode, value)?));
    }
    let source: fn(i64, i64) -> i64 = match mode {
        PadMode::Constant => {
            let result = Tensor::full(x.backend(), x.dtype(), &shape, value)?;
            let window = (0..rank).try_fold(result.clone(), |window, axis| {
                width(axis, 0).map(|start| window.narrow(axis, start, x.shape()[axis]))
            })?;
            return result.update(window, x.clone());
        }
        PadMode::Edge => |i, size| i.clamp(0, size - 1),
        PadMode::Reflect => |i, size| mirrored(i, (2 * size - 2).max(1), 2 * size - 2),
        PadMode::Symmetric => |i, size| mirrored(i, 2 * size, 2 * size - 1),
        PadMode::Wrap => i64::rem_euclid,
    };
    let grown = (0..rank).rev().filter(|&axis| shape[axis] != x.shape()[axis]);
    grown.into_iter().try_fold(x.clone(), |padded, axis| {
        let (size, before) = (x.shape()[axis] as i64, width(axis, 0)? as i64);
        ensure!(size > 0, "axis {axis} is empty, so it can only be padded with a constant");
        let border = |first: i64, count: usize| {
            let sources = Tensor::from_fn(x.backend(), count, |i| source(first + i as i64, size))?;
            gather::take_checked(&padded, &sources, axis)
        };
        let (low, high) = (border(-before, before as usize)?, border(size, width(axis, 1)?)?);
        Tensor::concat(&[low, padded, high], axis, x.dtype())
    })
}

fn mirrored(position: i64, period: i64, top: i64) -> i64 {
    position.rem_euclid(period).min(top - position.rem_euclid(period))
}
