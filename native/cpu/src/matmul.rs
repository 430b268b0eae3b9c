//! Brings the operands of a matrix product into a form that [`gemm`] reads well.

use std::borrow::Cow;

use tenon_backend::{Array, DType, Output, Result};

use crate::arrays::{self, matrix_shape, matrix_transpose};
use crate::cursor::Cursor;
use crate::gemm::{self, Bias, Elements, Matrix, Method, Number, Product, Right};
use crate::{copy, storage};

/// With up to this many rows, each element of the other operand is used too seldom to repay packing.
const DOT_ROWS: usize = 2;
/// Each dot ends with a sum of its lanes. With more rows, this much depth for each must pay for it.
const DEPTH_PER_ROW: usize = 12;
/// From this depth on, dots of bytes are faster than tiles for any number of rows.
const BYTES_DEPTH: usize = 64;
/// So few columns fit in the rows of one tile, but would leave most of its width empty.
const THIN: usize = 6;
/// With up to this many rows on the left, packing the right operand takes much of the time.
const FEW_ROWS: usize = 64;
/// Swapping the operands costs a transposed copy of the result, which pays from this ratio on.
const LOPSIDED: usize = 4;
/// From this depth on, a copy of a thin operand costs less than the padding of its tiles.
const LONG: usize = 1024;

pub fn matmul(inputs: &[&Array], out: &mut Output) -> Result<()> {
    match out.dtype {
        DType::F32 => typed::<f32>(inputs, out),
        DType::F64 => typed::<f64>(inputs, out),
        DType::I32 => typed::<i32>(inputs, out),
        DType::I64 => typed::<i64>(inputs, out),
        DType::Bool
        | DType::I8
        | DType::I16
        | DType::U8
        | DType::U16
        | DType::U32
        | DType::U64
        | DType::F16
        | DType::BF16
        | DType::C64
        | DType::C128 => unreachable!("products are not computed in {}", out.dtype),
    }
}

/// The strides of the last two axes. That of an axis of size 1 is free, and given as 1.
fn strides(x: &Array) -> [isize; 2] {
    let stride = |axis: usize| if x.shape()[axis] == 1 { 1 } else { x.layout().strides()[axis] };
    [stride(x.rank() - 2), stride(x.rank() - 1)]
}

fn typed<T: Number>(inputs: &[&Array], out: &mut Output) -> Result<()> {
    let (a, b) = (inputs[0], inputs[1]);
    let bias = inputs.get(2).map(|bias| arrays::contiguous(bias)).transpose()?;
    let bias = bias.as_deref().map(storage::run_of::<T>).transpose()?;
    let ((_, m, k), n) = (matrix_shape(a), matrix_shape(b).2);
    let by_columns = bias.map_or(Bias::None, Bias::Columns);
    let is_shallow = k < gemm::lanes::<T>() && m > DOT_ROWS;
    if !(is_shallow && suits_masks::<T>(a, b)) && suits_dots::<T>(a, b) {
        let columns = matrix_transpose(&*with_contiguous_rows(&matrix_transpose(b))?);
        return products(a, &columns, by_columns, Some(Method::Dots), storage::target(out));
    }
    // Tiles read the left operand in place and pack a large right one, so that one goes left if it
    // lies the right way for that: the transposes, multiplied in the other order.
    let swap = (n == 1 && m > 1 && strides(a)[1] != 1)
        || (n <= THIN && m > LOPSIDED * n && strides(a)[1] != 1)
        || (m <= FEW_ROWS && k >= LOPSIDED * FEW_ROWS && n >= LOPSIDED * m && strides(b)[0] == 1);
    if !swap {
        return products(a, b, by_columns, None, storage::target(out));
    }
    let (left, right) = (matrix_transpose(b), matrix_transpose(a));
    let bias = bias.map_or(Bias::None, Bias::Rows);
    if n == 1 {
        return products(&left, &right, bias, None, storage::target(out));
    }
    let shape = [matrix_shape(a).0, &[n, m]].concat();
    let mut transposed = Array::allocate(a.storage().backend(), out.dtype, &shape)?;
    products(&left, &right, bias, None, storage::target(&mut storage::output(&mut transposed)))?;
    copy::copy(&matrix_transpose(&transposed), out)
}

/// A copy in which matrices that a batch only repeats stay one.
fn compact_matrices(x: &Array) -> Result<Array> {
    let repeats = |&axis: &usize| x.layout().strides()[axis] == 0;
    let distinct = (0..x.rank() - 2)
        .filter(repeats)
        .fold(x.layout().clone(), |layout, axis| layout.slice(axis, 0, 1, 1));
    arrays::broadcast(&arrays::compact(&x.view(distinct))?, x.shape())
}

fn with_contiguous_rows(x: &Array) -> Result<Cow<'_, Array>> {
    if strides(x)[1] == 1 { Ok(Cow::Borrowed(x)) } else { compact_matrices(x).map(Cow::Owned) }
}

/// Whether one side is so short that tiles would be mostly padding, or mostly packing.
fn suits_dots<T: Number>(a: &Array, b: &Array) -> bool {
    let ((_, m, k), n) = (matrix_shape(a), matrix_shape(b).2);
    let (few, many) = (m.min(n), m.max(n));
    let lies_along_depth = if m <= n { strides(b)[0] == 1 } else { strides(a)[1] == 1 };
    let pays = if a.dtype().size() == 1 && b.dtype().size() == 1 {
        // Only dots multiply bytes in pairs.
        few <= DOT_ROWS || k >= BYTES_DEPTH
    } else {
        few <= DOT_ROWS || few <= gemm::tile_width::<T>() / 2 && k >= DEPTH_PER_ROW * few
    };
    pays && lies_along_depth || many <= THIN && k >= LONG
}

fn suits_masks<T: Number>(a: &Array, b: &Array) -> bool {
    [a.dtype(), b.dtype()] == [T::DTYPE; 2] && gemm::can_mask::<T>(matrix_shape(b).2)
}

/// With no `method`, one that uses masks or tiles is chosen.
fn products<T: Number>(
    a: &Array,
    b: &Array,
    bias: Bias<T>,
    method: Option<Method>,
    out: &mut [T],
) -> Result<()> {
    let method = method.or(suits_masks::<T>(a, b).then_some(Method::Masked));
    let is_masked = method == Some(Method::Masked);
    // With few rows, each cache line of a transposed `a` is used up while it is near.
    let takes_a = is_masked && matrix_shape(a).1 <= FEW_ROWS && strides(a)[0] == 1;
    let takes_b = !is_masked && strides(b).contains(&1);
    let a = if takes_a { Cow::Borrowed(a) } else { with_contiguous_rows(a)? };
    let b = if takes_b { Cow::Borrowed(b) } else { with_contiguous_rows(b)? };
    let ((batch, m, k), n) = (matrix_shape(&a), matrix_shape(&b).2);
    let walk = Cursor::new(batch, [&a, &b].map(|x| &x.layout().strides()[..batch.len()]));
    let origins = [&a, &b].map(|x| x.layout().offset());
    let [a, b] =
        [&a, &b].map(|x| Matrix { elements: Elements::of(x), start: 0, strides: strides(x) });
    let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
        let [left, right] = walk.offsets_at(origins, number);
        let b = Right::Stored(Matrix { start: right, ..b });
        run(Product { a: Matrix { start: left, ..a }, b, bias });
    };
    let method = method.unwrap_or_else(|| Method::for_tiles::<T>([m, k, n], b.strides));
    gemm::multiply([m, k, n], method, &product, out)
}
