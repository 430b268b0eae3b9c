//! Brings the operands of a matrix product into a form that [`gemm`] reads well.

use std::borrow::Cow;

use tenon_tensor::ops::views::{matrix_shape, matrix_transpose};
use tenon_tensor::{DType, Output, Result, Tensor};

use crate::cursor::Cursor;
use crate::gemm::{self, Bias, Matrix, Method, Number, Product, Right};
use crate::{copy, storage};

pub fn matmul(inputs: &[&Tensor], out: &mut Output) -> Result<()> {
    match out.dtype {
        DType::F32 => typed::<f32>(inputs, out),
        DType::F64 => typed::<f64>(inputs, out),
        DType::I32 => typed::<i32>(inputs, out),
        _ => typed::<i64>(inputs, out),
    }
}

/// The strides of the last two axes. That of an axis of size 1 is free, and given as 1.
fn strides(x: &Tensor) -> [isize; 2] {
    let stride = |axis: usize| if x.shape()[axis] == 1 { 1 } else { x.layout().strides()[axis] };
    [stride(x.rank() - 2), stride(x.rank() - 1)]
}

fn typed<T: Number>(inputs: &[&Tensor], out: &mut Output) -> Result<()> {
    let (a, b) = (inputs[0], inputs[1]);
    let bias = inputs.get(2).map(|bias| bias.contiguous()).transpose()?;
    let bias = bias.as_deref().map(storage::run_of::<T>).transpose()?;
    let (m, n) = (matrix_shape(a)?.1, matrix_shape(b)?.2);
    // The left operand is read in place and the right one is copied, so a large one goes left if it
    // lies the right way for that: the transposes, multiplied in the other order.
    let swap = (n == 1 && m > 1)
        || (n <= 6 && m > 4 * n && strides(a)[1] != 1)
        || ((3..=64).contains(&m) && n >= 4 * m && strides(b)[0] == 1);
    if !swap {
        return products(a, b, bias.map_or(Bias::None, Bias::Columns), storage::target(out));
    }
    let (left, right) = (matrix_transpose(b)?, matrix_transpose(a)?);
    let bias = bias.map_or(Bias::None, Bias::Rows);
    if n == 1 {
        return products(&left, &right, bias, storage::target(out));
    }
    let shape = [matrix_shape(a)?.0, &[n, m]].concat();
    let mut transposed = Tensor::allocate(a.backend(), out.dtype, &shape)?;
    let room = bytemuck::cast_slice_mut(storage::bytes_mut(transposed.storage_mut()?));
    products(&left, &right, bias, room)?;
    copy::copy(&matrix_transpose(&transposed)?, out)
}

/// A copy in which matrices that a batch only repeats stay one.
fn compact_matrices(x: &Tensor) -> Result<Tensor> {
    let repeats = |&axis: &usize| x.layout().strides()[axis] == 0;
    let distinct =
        (0..x.rank() - 2).filter(repeats).fold(x.clone(), |x, axis| x.narrow(axis, 0, 1));
    Ok(distinct.copy()?.broadcast(x.shape())?.into_owned())
}

fn products<T: Number>(a: &Tensor, b: &Tensor, bias: Bias<T>, out: &mut [T]) -> Result<()> {
    let readable = |x, as_it_is: bool| match as_it_is {
        true => Ok(Cow::Borrowed(x)),
        false => compact_matrices(x).map(Cow::Owned),
    };
    let (a, b) = (readable(a, strides(a)[1] == 1)?, readable(b, strides(b).contains(&1))?);
    let ((batch, m, k), n) = (matrix_shape(&a)?, matrix_shape(&b)?.2);
    let walk = Cursor::new(batch, [&a, &b].map(|x| &x.layout().strides()[..batch.len()]));
    let origins = [&a, &b].map(|x| x.layout().offset());
    let [a, b] =
        [&a, &b].map(|x| Matrix { elements: storage::whole(x), start: 0, strides: strides(x) });
    let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
        let [left, right] = walk.offsets_at(origins, number);
        let b = Right::Stored(Matrix { start: right, ..b });
        run(Product { a: Matrix { start: left, ..a }, b, bias });
    };
    gemm::multiply([m, k, n], Method::for_stored::<T>([m, k, n], b.strides), &product, out)
}
