//! Calls through the op table. Its elementwise rows are with the kernels, in `tenon-backend`.

pub mod arguments;
mod results;
pub mod table;

use arguments::{Arguments, drift, to_scalar};
use results::Results;
use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::complex;
use tenon_tensor::{DType, Error, Tensor, invalid};

use crate::failure::{Failure, Result};
use crate::handles::{apply, operands};

#[inline]
fn known<T>(row: Option<T>, code: i32) -> Result<T> {
    row.ok_or_else(|| Failure::Internal(format!("no row of the table has the code {code}")))
}

pub fn to_dtype(code: i32) -> Result<DType> {
    known(DType::from_code(code.into()), code)
}

pub fn name(code: i32) -> Result<String> {
    Ok(known(table::op(code), code)?.name.to_owned())
}

#[inline]
pub fn unary(code: i32, x: i64) -> Result<i64> {
    let op = known(UnaryOp::from_code(code), code)?;
    apply(
        [x],
        || op.name(),
        |[x]| Ok(Some(x.unary(op).map_err(|error| in_op(error, op.name(), [x.describe()]))?)),
    )
}

#[inline]
pub fn binary(code: i32, a: i64, b: i64) -> Result<i64> {
    let op = known(BinaryOp::from_code(code), code)?;
    apply(
        [a, b],
        || op.name(),
        |[a, b]| {
            let result = a.binary(op, b);
            Ok(Some(result.map_err(|error| in_op(error, op.name(), [a.describe(), b.describe()]))?))
        },
    )
}

#[inline]
pub fn binary_scalar(code: i32, a: i64, dtype: i32, bits: i64) -> Result<i64> {
    let (op, b) = (known(BinaryOp::from_code(code), code)?, to_scalar(dtype.into(), bits)?);
    apply(
        [a],
        || op.name(),
        |[a]| {
            let result = a.binary_scalar(op, b);
            Ok(Some(
                result.map_err(|error| in_op(error, op.name(), [a.describe(), b.to_string()]))?,
            ))
        },
    )
}

fn run(code: i32, ids: &[i64], words: &[i64]) -> Result<Results> {
    let op = known(table::op(code), code)?;
    let tensors = operands(ids, op.name)?;
    let mut arguments = Arguments { tensors: &tensors, words };
    let results = match tensors.iter().find(|x| x.dtype().is_complex() && !op.takes_complex) {
        Some(z) => Err(complex::undefined(z.dtype())),
        None => (op.run)(&mut arguments),
    };
    let results = results.and_then(|results| {
        let is_all_read = arguments.tensors.is_empty() && arguments.words.is_empty();
        if is_all_read { Ok(results) } else { Err(drift()) }
    });
    Ok(results.map_err(|error| in_op(error, op.name, tensors.iter().map(Tensor::describe)))?)
}

pub fn call(code: i32, ids: Vec<i64>, words: Vec<i64>) -> Result<Tensor> {
    match run(code, &ids, &words)? {
        Results::One(tensor) => Ok(tensor),
        Results::Many(_) => Err(drift().into()),
    }
}

pub fn call_for_many(code: i32, ids: Vec<i64>, words: Vec<i64>) -> Result<Vec<Tensor>> {
    match run(code, &ids, &words)? {
        Results::Many(tensors) => Ok(tensors),
        Results::One(_) => Err(drift().into()),
    }
}

/// Names the op and its first few operands in front of a caller's mistake.
#[cold]
pub fn in_op(error: Error, op: &str, operands: impl IntoIterator<Item = String>) -> Error {
    const SHOWN: usize = 6;
    let Error::Invalid(text) = error else { return error };
    let mut operands: Vec<_> = operands.into_iter().take(SHOWN + 1).collect();
    if let Some(extra) = operands.get_mut(SHOWN) {
        *extra = "..".into();
    }
    if operands.is_empty() {
        invalid!("{op}: {text}")
    } else {
        invalid!("{op}({}): {text}", operands.join(", "))
    }
}
