//! `TensorNatives`: calls through the op table, and what a tensor says of itself.

use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::axes;
use tenon_tensor::table::{self, OPS, Results};
use tenon_tensor::{Args, Backend, DType, Scalar, Tensor, to_shape};

use crate::failure::{Failure, Result};
use crate::handles::{self, operand};
use crate::{devices, natives};

natives! {
    "unary" = unary(op: i32, x: i64) -> Tensor;
    "binary" = binary(op: i32, a: i64, b: i64) -> Tensor;
    "binaryScalar" = binary_scalar(op: i32, a: i64, dtype: i32, bits: i64) -> Tensor;
    "call" = call(op: i32, tensors: Vec<i64>, words: Vec<i64>) -> Tensor;
    "callForMany" = call_for_many(op: i32, tensors: Vec<i64>, words: Vec<i64>) -> Vec<Tensor>;
    "opName" = op_name(op: i32) -> String;
    "free" = free(x: i64) -> ();
    "shape" = shape(x: Tensor) -> Vec<i64>;
    "rank" = rank(x: Tensor) -> i32;
    "length" = length(x: Tensor) -> i64;
    "size" = size(x: Tensor, axis: i32) -> i64;
    "dtype" = dtype(x: Tensor) -> i32;
    "device" = device(x: Tensor) -> i32;
    "text" = text(x: Tensor) -> String;
    "promote" = promote(a: i32, b: i32) -> i32;
    "broadcastShapes" = broadcast_shapes(a: Vec<i64>, b: Vec<i64>) -> Vec<i64>;
    "memory" = memory(device: i32) -> Vec<i64>;
    "synchronize" = synchronize(device: i32) -> ();
}

pub fn to_dtype(code: i32) -> Result<DType> {
    DType::from_code(code.into()).ok_or_else(|| Failure::Internal(format!("dtype {code}")))
}

fn to_device(number: i32) -> Result<&'static dyn Backend> {
    devices::by_number(number.into()).ok_or_else(|| Failure::Internal(format!("device {number}")))
}

#[inline]
fn unary(op: i32, x: i64) -> Result<Tensor> {
    Ok(table::call_unary(op as usize, &operand(x, || UnaryOp::ALL[op as usize].name())?)?)
}

#[inline]
fn binary(op: i32, a: i64, b: i64) -> Result<Tensor> {
    let name = || BinaryOp::ALL[op as usize].name();
    Ok(table::call_binary(op as usize, &operand(a, name)?, &operand(b, name)?)?)
}

#[inline]
fn binary_scalar(op: i32, a: i64, dtype: i32, bits: i64) -> Result<Tensor> {
    let a = operand(a, || BinaryOp::ALL[op as usize].name())?;
    Ok(table::call_binary_scalar(op as usize, &a, Scalar::from_words(dtype.into(), bits)?)?)
}

fn run(op: i32, ids: &[i64], words: &[i64]) -> Result<Results> {
    let operands = ids.iter().map(|&id| operand(id, || OPS[op as usize].name));
    let operands = operands.collect::<Result<Vec<_>>>()?;
    Ok(table::call(op as usize, Args::new(&operands, words, devices::by_number))?)
}

fn call(op: i32, ids: Vec<i64>, words: Vec<i64>) -> Result<Tensor> {
    let results = run(op, &ids, &words)?.into_inner();
    results.map(|[only]| only).map_err(|all| Failure::Internal(format!("{} results", all.len())))
}

fn call_for_many(op: i32, ids: Vec<i64>, words: Vec<i64>) -> Result<Vec<Tensor>> {
    Ok(run(op, &ids, &words)?.into_vec())
}

fn op_name(op: i32) -> Result<String> {
    Ok(OPS[op as usize].name.to_owned())
}

fn free(x: i64) -> Result<()> {
    handles::remove(x);
    Ok(())
}

fn to_longs(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

fn shape(x: Tensor) -> Result<Vec<i64>> {
    Ok(to_longs(x.shape()))
}

fn rank(x: Tensor) -> Result<i32> {
    Ok(x.rank() as i32)
}

fn length(x: Tensor) -> Result<i64> {
    Ok(x.len() as i64)
}

fn size(x: Tensor, axis: i32) -> Result<i64> {
    let axis = axes::resolve_axis(axis.into(), x.rank());
    Ok(x.shape()[axis.map_err(|error| table::in_op(error, "size", [x.describe()]))?] as i64)
}

fn dtype(x: Tensor) -> Result<i32> {
    Ok(x.dtype() as i32)
}

fn device(x: Tensor) -> Result<i32> {
    Ok(devices::number_of(x.backend())? as i32)
}

fn text(x: Tensor) -> Result<String> {
    Ok(x.to_text()?)
}

fn promote(a: i32, b: i32) -> Result<i32> {
    Ok(to_dtype(a)?.promote(to_dtype(b)?) as i32)
}

fn broadcast_shapes(a: Vec<i64>, b: Vec<i64>) -> Result<Vec<i64>> {
    let both = || axes::broadcast_shapes(&to_shape(&a)?, &to_shape(&b)?);
    Ok(to_longs(&both().map_err(|error| table::in_op(error, "broadcastShapes", []))?))
}

fn memory(device: i32) -> Result<Vec<i64>> {
    let usage = to_device(device)?.usage();
    Ok(to_longs(&[usage.held, usage.pooled, usage.limit]))
}

fn synchronize(device: i32) -> Result<()> {
    Ok(to_device(device)?.synchronize()?)
}
