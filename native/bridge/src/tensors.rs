//! `TensorNatives`: calls through the op table, and what a tensor says of itself.

use tenon_tensor::ops::axes;
use tenon_tensor::{Backend, DType, Style, Tensor, to_shape};

use crate::failure::{Failure, Result};
use crate::ops::{self, in_op};
use crate::{devices, handles, natives};

natives! {
    "unary" = ops::unary(op: i32, x: i64) -> i64;
    "binary" = ops::binary(op: i32, a: i64, b: i64) -> i64;
    "binaryScalar" = ops::binary_scalar(op: i32, a: i64, dtype: i32, bits: i64) -> i64;
    "call" = ops::call(op: i32, tensors: Vec<i64>, words: Vec<i64>) -> Tensor;
    "callForMany" = ops::call_for_many(op: i32, tensors: Vec<i64>, words: Vec<i64>) -> Vec<Tensor>;
    "opName" = ops::name(op: i32) -> String;
    "free" = free(x: i64) -> i64;
    "describeFreed" = describe_freed(summary: i64) -> Option<String>;
    "shape" = shape(x: Tensor) -> Vec<i64>;
    "rank" = rank(x: Tensor) -> i32;
    "length" = length(x: Tensor) -> i64;
    "size" = size(x: Tensor, axis: i32) -> i64;
    "dtype" = dtype(x: Tensor) -> i32;
    "device" = device(x: Tensor) -> i32;
    "text" = text(x: Tensor, precision: i32, width: i32, threshold: i32) -> String;
    "promote" = promote(dtypes: Vec<i64>) -> i32;
    "broadcastShapes" = broadcast_shapes(a: Vec<i64>, b: Vec<i64>) -> Vec<i64>;
    "memory" = memory(device: i32) -> Vec<i64>;
    "synchronize" = synchronize(device: i32) -> ();
}

fn to_device(number: i32) -> Result<&'static dyn Backend> {
    devices::by_number(number.into()).ok_or_else(|| Failure::Internal(format!("device {number}")))
}

fn free(x: i64) -> Result<i64> {
    Ok(handles::remove(x))
}

fn describe_freed(summary: i64) -> Result<Option<String>> {
    Ok(handles::summary::describe(summary))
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
    Ok(x.shape()[axis.map_err(|error| in_op(error, "size", [x.describe()]))?] as i64)
}

fn dtype(x: Tensor) -> Result<i32> {
    Ok(x.dtype() as i32)
}

fn device(x: Tensor) -> Result<i32> {
    Ok(devices::number_of(x.backend())? as i32)
}

fn text(x: Tensor, precision: i32, width: i32, threshold: i32) -> Result<String> {
    let [precision, width, threshold] = [precision, width, threshold].map(|n| n.max(0) as usize);
    Ok(x.to_text(Style { precision, width, threshold })?)
}

fn promote(codes: Vec<i64>) -> Result<i32> {
    let all = DType::promote_all(codes.iter().filter_map(|&code| DType::from_code(code)));
    Ok(all.ok_or_else(|| Failure::Argument("resultType: needs at least one dtype".into()))? as i32)
}

fn broadcast_shapes(a: Vec<i64>, b: Vec<i64>) -> Result<Vec<i64>> {
    let both = || axes::broadcast_shapes(&to_shape(&a)?, &to_shape(&b)?);
    Ok(to_longs(&both().map_err(|error| in_op(error, "broadcastShapes", []))?))
}

fn memory(device: i32) -> Result<Vec<i64>> {
    handles::drop_spares();
    let usage = to_device(device)?.usage();
    Ok(to_longs(&[usage.held, usage.pooled, usage.limit]))
}

fn synchronize(device: i32) -> Result<()> {
    Ok(to_device(device)?.synchronize()?)
}
