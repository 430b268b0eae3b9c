//! `MutableNatives`: a mutable tensor crosses as the id of its handle.

use std::sync::{Mutex, PoisonError};

use tenon_tensor::ops::subscript::Item;
use tenon_tensor::{MAX_RANK, MutableTensor, Tensor, ensure};

use crate::failure::Result;
use crate::handles::{self, operand, operands};
use crate::ops::arguments::{Argument, Arguments, to_scalar};
use crate::ops::{in_op, to_dtype};
use crate::{data, devices};

crate::natives! {
    "copyOf" = copy_of(x: Tensor) -> i64;
    "describe" = describe(id: i64) -> Vec<i64>;
    "snapshot" = snapshot(id: i64) -> Tensor;
    "get" = get(id: i64, tensors: Vec<i64>, words: Vec<i64>) -> Tensor;
    "update" = update(id: i64, tensors: Vec<i64>, words: Vec<i64>, add: bool) -> ();
    "setRow" = set_row(id: i64, values: i64, position: i64) -> ();
    "append" = append(id: i64, values: i64, axis: i32) -> ();
    "truncate" = truncate(id: i64, axis: i32, size: i64) -> ();
    "element" = element(id: i64, dtype: i32, index: Vec<i64>) -> i64;
    "setElement" = set_element(id: i64, dtype: i32, bits: i64, index: Vec<i64>) -> ();
}

/// Calls `body` under the tensor's lock. Freeing a handle doesn't take that lock, so memory may be
/// reserved meanwhile.
fn with<T>(
    id: i64,
    op: &str,
    operands: &[Tensor],
    body: impl FnOnce(&mut MutableTensor) -> tenon_tensor::Result<T>,
) -> Result<T> {
    let shared = handles::object::<Mutex<MutableTensor>>(id, "the mutable tensor")?;
    // A change is whole or not begun, whatever fails.
    let mut tensor = shared.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(body(&mut tensor).map_err(|error| {
        in_op(
            error,
            op,
            [tensor.describe()].into_iter().chain(operands.iter().map(Tensor::describe)),
        )
    })?)
}

fn copy_of(x: Tensor) -> Result<i64> {
    let copy =
        MutableTensor::copy_of(&x).map_err(|error| in_op(error, "mutableCopy", [x.describe()]))?;
    handles::insert_object(Mutex::new(copy))
}

/// The dtype, the device, and the shape.
fn describe(id: i64) -> Result<Vec<i64>> {
    let (dtype, device, shape) =
        with(id, "shape", &[], |x| Ok((x.dtype(), x.backend(), x.shape().to_vec())))?;
    let sizes = shape.into_iter().map(|size| size as i64);
    Ok([dtype as i64, devices::number_of(device)? as i64].into_iter().chain(sizes).collect())
}

fn snapshot(id: i64) -> Result<Tensor> {
    with(id, "snapshot", &[], |x| Ok(x.snapshot()))
}

fn get(id: i64, ids: Vec<i64>, words: Vec<i64>) -> Result<Tensor> {
    let tensors = operands(&ids, "get")?;
    let mut arguments = Arguments { tensors: &tensors, words: &words };
    with(id, "get", &tensors, |x| x.get(Vec::<Item>::read(&mut arguments)?))
}

fn update(id: i64, ids: Vec<i64>, words: Vec<i64>, add: bool) -> Result<()> {
    let op = if add { "scatterAdd" } else { "set" };
    let tensors = operands(&ids, op)?;
    let mut arguments = Arguments { tensors: &tensors, words: &words };
    with(id, op, &tensors, |x| {
        let values = <&Tensor>::read(&mut arguments)?;
        x.update(&Vec::<Item>::read(&mut arguments)?, values, add)
    })
}

fn set_row(id: i64, values: i64, position: i64) -> Result<()> {
    let values = [operand(values, || "set")?];
    with(id, "set", &values, |x| x.update(&[Item::Integer(position)], &values[0], false))
}

fn append(id: i64, values: i64, axis: i32) -> Result<()> {
    let values = [operand(values, || "append")?];
    with(id, "append", &values, |x| x.append(&values[0], axis.into()))
}

fn truncate(id: i64, axis: i32, size: i64) -> Result<()> {
    with(id, "truncate", &[], |x| x.truncate(axis.into(), size))
}

fn element(id: i64, dtype: i32, index: Vec<i64>) -> Result<i64> {
    let dtype = to_dtype(dtype)?;
    let op = if dtype.is_float() { "getDouble" } else { "getLong" };
    with(id, op, &[], |x| x.element(&index, |element| data::bits(element, dtype)))
}

fn set_element(id: i64, dtype: i32, bits: i64, index: Vec<i64>) -> Result<()> {
    let op = if to_dtype(dtype)?.is_float() { "setDouble" } else { "setLong" };
    with(id, op, &[], |x| {
        ensure!(index.len() <= MAX_RANK, "the index has {} positions", index.len());
        ensure!(
            index.len() == x.shape().len(),
            "the index {index:?} needs a position on each axis"
        );
        let value = Tensor::scalar(x.backend(), x.dtype(), to_scalar(dtype.into(), bits)?)?;
        x.update(&Vec::from_iter(index.iter().copied().map(Item::Integer)), &value, false)
    })
}
