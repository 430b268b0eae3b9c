//! Running sums and products.

use tenon_backend::{Array, Element, Kind, Output, Result};

use crate::arrays;
use crate::reader::BLOCK;
use crate::storage::{self, with_real};
use crate::threads;

pub fn scan(product: bool, axis: usize, x: &Array, out: &mut Output) -> Result<()> {
    let x = arrays::contiguous(x)?;
    let shape = [x.shape()[axis], x.shape()[axis + 1..].iter().product()];
    match (out.dtype.kind(), product) {
        (Kind::Signed | Kind::Unsigned, false) => {
            run::<u64, u64>(&x, shape, out, u64::wrapping_add)
        }
        (Kind::Signed | Kind::Unsigned, true) => run::<u64, u64>(&x, shape, out, u64::wrapping_mul),
        (Kind::Float, false) => {
            with_real!(out.dtype, T => run::<T, f64>(&x, shape, out, |a, b| a + b))
        }
        (Kind::Float, true) => {
            with_real!(out.dtype, T => run::<T, f64>(&x, shape, out, |a, b| a * b))
        }
        (Kind::Bool | Kind::Complex, _) => unreachable!("bool accumulates nothing"),
    }
}

/// Runs down the columns of each `[length, columns]` matrix, keeping the totals as `A`.
fn run<T: Element, A: Element>(
    x: &Array,
    [length, columns]: [usize; 2],
    out: &mut Output,
    combine: impl Fn(A, A) -> A + Sync,
) -> Result<()> {
    let (source, size) = (storage::run_of::<T>(x)?, length * columns);
    threads::for_chunks(storage::target::<T>(out), size, 8 * size, |first, chunk| {
        let mut totals = Vec::new();
        for (out, matrix) in chunk.chunks_mut(size).zip(source[first * size..].chunks(size)) {
            if columns == 1 {
                let mut total = matrix[0].cast();
                out[0] = matrix[0];
                for (slot, value) in out.iter_mut().zip(matrix).skip(1) {
                    total = combine(total, value.cast());
                    *slot = total.cast();
                }
                continue;
            }
            out[..columns].copy_from_slice(&matrix[..columns]);
            for start in (0..columns).step_by(4 * BLOCK) {
                totals.clear();
                totals.extend(matrix[start..columns].iter().take(4 * BLOCK).map(|x| x.cast::<A>()));
                for (out, row) in out.chunks_mut(columns).zip(matrix.chunks(columns)).skip(1) {
                    for ((total, slot), value) in
                        totals.iter_mut().zip(&mut out[start..]).zip(&row[start..])
                    {
                        *total = combine(*total, value.cast());
                        *slot = total.cast();
                    }
                }
            }
        }
        Ok(())
    })
}
