//! Random tensors. Each is a pure function of a seed and a stream number.

use super::axes::{joined, non_negative};
use super::sorting;
use crate::kernel::BinaryOp::{Add, Divide, Multiply};
use crate::kernel::{Distribution, Random, UnaryOp};
use crate::{Backend, DType, Result, Scalar, Shape, Tensor, ensure};

type Device = &'static dyn Backend;

fn source(seed: i64, stream: i64, distribution: Distribution) -> Random {
    Random { seed: seed as u64, stream: stream as u64, distribution }
}

pub fn uniform(
    device: Device,
    seed: i64,
    stream: i64,
    dtype: DType,
    shape: Shape,
) -> Result<Tensor> {
    ensure!(dtype.is_float(), "needs a real float dtype, not {dtype}");
    let source = source(seed, stream, Distribution::Uniform);
    let values = Tensor::random(device, dtype.widened(), &shape, source)?;
    if !dtype.is_half() {
        return Ok(values);
    }
    // Rounding to nearest could give 1.
    let levels = if dtype == DType::F16 { 2048.0 } else { 256.0 };
    let level = values.binary_float(Multiply, levels)?.unary(UnaryOp::Floor)?;
    level.binary_float(Divide, levels)?.into_dtype(dtype)
}

/// By the Box-Muller transform.
pub fn normal(
    device: Device,
    seed: i64,
    stream: i64,
    dtype: DType,
    shape: Shape,
) -> Result<Tensor> {
    let pairs = uniform(device, seed, stream, dtype.widened(), joined(&shape, &[2]))?;
    let part = |i| pairs.narrow(shape.len(), i, 1).reshape(&shape);
    let above_zero = part(0)?.binary_float(Multiply, -1.0)?.binary_float(Add, 1.0)?;
    let radius = above_zero.unary(UnaryOp::Log)?.binary_float(Multiply, -2.0)?;
    let angle = part(1)?.binary_float(Multiply, std::f64::consts::TAU)?;
    radius.unary(UnaryOp::Sqrt)?.binary(Multiply, &angle.unary(UnaryOp::Cos)?)?.into_dtype(dtype)
}

/// From `low` up to, but not including, `high`.
pub fn integers(
    device: Device,
    seed: i64,
    stream: i64,
    dtype: DType,
    shape: Shape,
    low: i64,
    high: i64,
) -> Result<Tensor> {
    ensure!(dtype.is_integer(), "needs an integer dtype, not {dtype}");
    ensure!(low < high, "there is no integer from {low} up to {high}");
    let fits = Scalar::Int(low).fits(dtype) && Scalar::Int(high - 1).fits(dtype);
    ensure!(fits, "{low} up to {high} is out of range for {dtype}");
    let source = source(seed, stream, Distribution::Below(high.abs_diff(low)));
    let offsets = Tensor::random(device, DType::U64, &shape, source)?;
    offsets.bitcast(DType::I64).binary_int(Add, low)?.into_dtype(dtype)
}

pub fn permutation(device: Device, seed: i64, stream: i64, count: i64) -> Result<Tensor> {
    let source = source(seed, stream, Distribution::Below(u64::MAX));
    let keys = Tensor::random(device, DType::U64, &[non_negative(count, "the count")?], source)?;
    sorting::argsort(&keys, 0, false)
}
