//! The views and copies with which a kernel brings an input into a form that it reads well.

use std::borrow::Cow;

use tenon_backend::{Array, Result, Shape};

use crate::{copy, storage};

/// The same elements in compact storage of their own.
pub fn compact(x: &Array) -> Result<Array> {
    let mut result = Array::allocate(x.storage().backend(), x.dtype(), x.shape())?;
    if !x.is_empty() {
        copy::copy(x, &mut storage::output(&mut result))?;
    }
    Ok(result)
}

/// The array itself if its elements are one row-major run, else a copy.
pub fn contiguous(x: &Array) -> Result<Cow<'_, Array>> {
    if x.layout().is_contiguous() { Ok(Cow::Borrowed(x)) } else { compact(x).map(Cow::Owned) }
}

/// As [`contiguous`], but broadcast axes stay broadcast. It pays where an element is read often.
pub fn without_gaps(x: &Array) -> Result<Array> {
    broadcast(&*contiguous(&x.view(x.layout().without_repeats()))?, x.shape())
}

pub fn broadcast(x: &Array, shape: &[usize]) -> Result<Array> {
    Ok(x.view(x.layout().broadcast(shape)?))
}

/// The leading axes, the rows and the columns of a stack of matrices.
pub fn matrix_shape(x: &Array) -> (&[usize], usize, usize) {
    let (batch, matrix) = x.shape().split_at(x.rank() - 2);
    (batch, matrix[0], matrix[1])
}

pub fn matrix_transpose(x: &Array) -> Array {
    let mut order: Shape = (0..x.rank()).collect();
    order.swap(x.rank() - 2, x.rank() - 1);
    x.view(x.layout().permute(&order))
}

/// Each as it is if its last axis is contiguous, else a copy.
pub fn with_contiguous_rows<'a>(inputs: &[&'a Array]) -> Result<Vec<Cow<'a, Array>>> {
    let each = |&x: &&'a Array| match (x.shape()[x.rank() - 1], x.layout().strides()[x.rank() - 1])
    {
        (1, _) | (_, 1) => Ok(Cow::Borrowed(x)),
        (_, 0) => compact(x).map(Cow::Owned),
        _ => without_gaps(x).map(Cow::Owned),
    };
    inputs.iter().map(each).collect()
}
