//! The commonest chain that ends in a sum: the dot products of many pairs of rows. It stores no
//! product, even in the cache.

use std::ops::{Add, Mul, Range};

use bytemuck::cast_slice;
use tenon_backend::chain::{Chain, Link, Reduction};

use tenon_backend::kernel::{BinaryOp, ReduceOp};
use tenon_backend::{Array, DType, Element, Output, Result};

use super::halves;
use super::source::LINE;
use crate::cursor::Cursor;
use crate::simd::widest;
use crate::{lanes, storage, threads};

/// Whole rows go to the threads, so there must be many. Short ones are faster end to end.
const LEAST_ROWS: usize = 256;
const LEAST_DEPTH: usize = 32;

pub fn suits(chain: &Chain, reduction: &Reduction, inputs: &[&Array]) -> bool {
    let ([a, b, product], &[x, y]) = (&chain.steps[..], inputs) else {
        return false;
    };
    let Reduction { op, axes, layout } = reduction;
    let depth = x.shape().last().copied().unwrap_or(1);
    [a.link, b.link] == [Link::Input(0), Link::Input(1)]
        && product.link == Link::Binary(BinaryOp::Multiply)
        && product.operands[0] != product.operands[1]
        && matches!(product.dtype, DType::F32 | DType::F64)
        && (*op, *axes) == (ReduceOp::Sum, 1)
        && (layout.shape(), layout.offset(), layout.is_contiguous()) == (x.shape(), 0, true)
        && (depth >= LEAST_DEPTH && layout.len() / depth >= LEAST_ROWS)
        && [x, y].iter().all(|x| x.layout().strides().last() == Some(&1))
}

pub fn run<T>(factors: [&Array; 2], out: &mut Output) -> Result<()>
where
    T: Element + Add<Output = T> + Mul<Output = T>,
{
    let (&depth, rows) = factors[0].shape().split_last().expect("there is an axis to sum");
    let walk = Cursor::new(rows, factors.map(|x| &x.layout().strides()[..rows.len()]));
    let origins = factors.map(|x| x.layout().offset());
    let [a, b] = factors.map(|x| cast_slice::<u8, T>(storage::bytes(x.storage())));
    threads::for_chunks(storage::target::<T>(out), 1, 2 * depth, |first, totals| {
        let mut walk = walk.clone();
        walk.seek(origins, first);
        for total in totals {
            *total = dot(&a[walk.offsets[0]..], &b[walk.offsets[1]..], 0..depth);
            walk.advance(1);
        }
        Ok(())
    })
}

/// Sums in the order that the stored products would be summed in.
fn dot<T: Element + Add<Output = T> + Mul<Output = T>>(a: &[T], b: &[T], part: Range<usize>) -> T {
    if part.len() > LINE {
        let [low, high] = halves(part);
        return dot(a, b, low) + dot(a, b, high);
    }
    let (a, b) = (&a[part.clone()], &b[part]);
    widest(
        #[inline(always)]
        |_| lanes::fold_pairs::<T, T, true>(a, b, T::default(), T::mul, T::add),
    )
}
