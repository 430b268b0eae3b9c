//! Sorting, searching, and the set functions that rest on them.

use super::axes::{non_negative, resolve_axis};
use super::gather::{flat_nonzero, gather_checked, scatter, take_checked};
use super::{creation, reduce};
use crate::kernel::{BinaryOp, ReduceOp, UnaryOp};
use crate::{DType, Result, Scalar, Shape, Tensor, ensure};

pub fn sort(x: &Tensor, axis: i64, descending: bool) -> Result<Tensor> {
    x.along(axis, |x| x.sort(descending))
}

pub fn argsort(x: &Tensor, axis: i64, descending: bool) -> Result<Tensor> {
    first_positions(x, x.shape()[resolve_axis(axis, x.rank())?], axis, descending)
}

fn first_positions(x: &Tensor, count: usize, axis: i64, descending: bool) -> Result<Tensor> {
    x.along(axis, |x| x.argsort(descending, count))
}

/// The values and their positions, best first.
pub fn top_k(x: &Tensor, k: i64, axis: i64, largest: bool) -> Result<[Tensor; 2]> {
    let (resolved, k) = (resolve_axis(axis, x.rank())?, non_negative(k, "k")?);
    let size = x.shape()[resolved];
    ensure!(k <= size, "k is {k}, but axis {resolved} has size {size}");
    let positions = first_positions(x, k, axis, largest)?;
    Ok([gather_checked(x, &positions, resolved)?, positions])
}

pub fn searchsorted(sorted: &Tensor, values: &Tensor, right: bool) -> Result<Tensor> {
    ensure!(sorted.rank() == 1, "the sorted tensor must have one axis");
    let dtype = sorted.dtype().promote(values.dtype());
    sorted.cast(dtype)?.search_sorted(&*values.cast(dtype)?, right)
}

/// Whether each element of a sorted vector differs from the one before. Each NaN does.
fn run_starts(sorted: &Tensor) -> Result<Tensor> {
    let shape = Shape::from_slice(&[sorted.len().min(1)]);
    let rest = sorted.len() - shape[0];
    let changes =
        sorted.narrow(0, 1, rest).binary(BinaryOp::NotEqual, &sorted.narrow(0, 0, rest))?;
    let first = Tensor::full(sorted.backend(), DType::Bool, &shape, Scalar::Bool(true))?;
    Tensor::concat(&[first, changes], 0, DType::Bool)
}

/// As NumPy orders them: by the real part and then the other, with all that hold a NaN last.
fn complex_order(z: &Tensor) -> Result<Tensor> {
    let [re, im] = z.parts()?;
    let keys = [im.clone(), re.clone(), im.unary(UnaryOp::IsNan)?, re.unary(UnaryOp::IsNan)?];
    keys.iter().try_fold(creation::positions(z.backend(), z.len())?, |order, key| {
        take_checked(&order, &argsort(&take_checked(key, &order, 0)?, 0, false)?, 0)
    })
}

pub fn unique_values(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() {
        return unique_all(x).map(|[values, ..]| values);
    }
    let sorted = sort(&x.flattened()?, 0, false)?;
    take_checked(&sorted, &flat_nonzero(&run_starts(&sorted)?)?, 0)
}

/// The sorted distinct values, where each first occurs, which one each element is, and the counts.
pub fn unique_all(x: &Tensor) -> Result<[Tensor; 4]> {
    let flat = x.flattened()?;
    let order =
        if x.dtype().is_complex() { complex_order(&flat) } else { argsort(&flat, 0, false) }?;
    let sorted = take_checked(&flat, &order, 0)?;
    let is_start = run_starts(&sorted)?;
    let starts = flat_nonzero(&is_start)?;
    let runs = reduce::cumulative_sum(&is_start, 0, false)?.binary_int(BinaryOp::Subtract, 1)?;
    let end = Tensor::from_slice(x.backend(), &[x.len() as i64], &[1])?;
    let ends = Tensor::concat(&[starts.clone(), end], 0, DType::I64)?.narrow(0, 1, starts.len());
    Ok([
        take_checked(&sorted, &starts, 0)?,
        take_checked(&order, &starts, 0)?,
        scatter(&order, 0, &order, &runs, false)?.reshape(x.shape())?,
        ends.binary(BinaryOp::Subtract, &starts)?,
    ])
}

pub fn isin(x: &Tensor, members: &Tensor) -> Result<Tensor> {
    if members.is_empty() {
        return Tensor::zeros(x.backend(), DType::Bool, x.shape());
    }
    let members = &members.distinct();
    if x.dtype().is_complex() || members.dtype().is_complex() {
        let [_, _, numbers, _] = unique_all(&Tensor::concat(
            &[x.flattened()?, members.flattened()?],
            0,
            x.dtype().promote(members.dtype()),
        )?)?;
        let own = numbers.narrow(0, 0, x.len()).reshape(x.shape())?;
        return isin(&own, &numbers.narrow(0, x.len(), members.len()));
    }
    by_table(x, members)?.map_or_else(|| by_search(x, members), Ok)
}

/// Looks integers up in a table of the members' range, if that is short.
fn by_table(x: &Tensor, members: &Tensor) -> Result<Option<Tensor>> {
    if x.dtype().is_float() || members.dtype().is_float() {
        return Ok(None);
    }
    let numbers = members.cast(DType::I64)?.flattened()?;
    let least = numbers.extreme::<i64>(ReduceOp::Min)?;
    let greatest = numbers.extreme::<i64>(ReduceOp::Max)?;
    let wraps = least < 0 && [x.dtype(), members.dtype()].contains(&DType::U64);
    let span = greatest.abs_diff(least);
    if wraps || span > 4 * (x.len() + members.len()) as u64 {
        return Ok(None);
    }
    // Without a sign, all that is out of range is beyond the end, where the table has a false.
    let places = |x: &Tensor| -> Result<Tensor> {
        let offsets = x.cast(DType::I64)?.binary_int(BinaryOp::Subtract, least)?;
        let bounded = offsets.bitcast(DType::U64).binary_int(BinaryOp::Minimum, span as i64 + 1)?;
        Ok(bounded.bitcast(DType::I64))
    };
    let none = Tensor::zeros(x.backend(), DType::Bool, &[span as usize + 2])?;
    let yes = Tensor::scalar(x.backend(), DType::Bool, Scalar::Bool(true))?;
    let table = scatter(&none, 0, &places(&numbers)?, &*yes.broadcast(numbers.shape())?, false)?;
    take_checked(&table, &places(&*x.contiguous()?)?, 0).map(Some)
}

fn by_search(x: &Tensor, members: &Tensor) -> Result<Tensor> {
    // Wrapping keeps 64-bit integers of mixed signs apart, as `float64` wouldn't; the comparison
    // at the end is of the true values.
    let integers = x.dtype().is_integer() && members.dtype().is_integer();
    let promoted = x.dtype().promote(members.dtype());
    let dtype = if integers && promoted.is_float() { DType::I64 } else { promoted };
    let sorted = sort(&members.cast(dtype)?.flattened()?, 0, false)?;
    let places = searchsorted(&sorted, &*x.cast(dtype)?, false)?;
    let places = places.binary_int(BinaryOp::Minimum, sorted.len() as i64 - 1)?;
    let own = if integers { members.dtype() } else { dtype };
    take_checked(&sorted, &places, 0)?.into_dtype(own)?.binary(BinaryOp::Equal, x)
}
