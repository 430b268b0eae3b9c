//! Softmax and normalisation: a few passes over each row, while it is in the cache.

use tenon_backend::kernel::Softmax;
use tenon_backend::{Array, Output, Result};

use crate::arrays;
use crate::math::{self, Real, number};
use crate::simd::{Isa, widest};
use crate::storage::{self, with_real};
use crate::{lanes, threads};

/// Calls `body`, compiled for each SIMD level, with each row's number, the row, and its results.
#[inline(always)]
pub fn for_rows<T: Real>(
    x: &Array,
    out: &mut Output,
    work: usize,
    body: impl Fn(usize, &[T], &mut [T], Isa) + Sync,
) -> Result<()> {
    let x = arrays::contiguous(x)?;
    let (source, size) = (storage::run_of::<T>(&x)?, x.shape()[x.rank() - 1]);
    threads::for_chunks(storage::target(out), size, work * (size + 32), |first, chunk| {
        widest(
            #[inline(always)]
            |isa| {
                for (number, out) in (first..).zip(chunk.chunks_exact_mut(size)) {
                    body(number, &source[number * size..][..size], out, isa);
                }
            },
        );
        Ok(())
    })
}

/// Blocks are summed in lanes, and their sums in `float64`.
#[inline(always)]
pub fn sum<T: Real>(row: &[T], map: impl Fn(T) -> T + Copy) -> f64 {
    let mut total = 0.0;
    for block in row.chunks(2048) {
        total += lanes::fold(block, number(0.0), map, |a, b| a + b).cast::<f64>();
    }
    total
}

pub fn softmax(kind: Softmax, x: &Array, out: &mut Output) -> Result<()> {
    with_real!(out.dtype, T => {
        for_rows::<T>(x, out, 6, #[inline(always)] |_, row, out, isa| softmax_row(kind, row, out, isa))
    })
}

#[inline(always)]
fn softmax_row<T: Real>(kind: Softmax, row: &[T], out: &mut [T], isa: Isa) {
    let least = number::<T>(f64::NEG_INFINITY);
    // This may pass over a NaN, which then spoils the sum instead.
    let peak = lanes::fold(row, least, |x| x, |a, b| if a > b { a } else { b });
    if kind == Softmax::Masked && row[0] == least && row.iter().all(|&x| x == least) {
        return out.fill(number(0.0));
    }
    for (slot, &x) in out.iter_mut().zip(row) {
        *slot = math::exp_flushed(x - peak, isa);
    }
    let total = sum(out, |x| x);
    if kind == Softmax::Log {
        let log = number::<T>(total.ln());
        for (slot, &x) in out.iter_mut().zip(row) {
            *slot = (x - peak) - log;
        }
    } else {
        let scale = number::<T>(total.recip());
        for slot in out {
            *slot = *slot * scale;
        }
    }
}

pub fn norm(epsilon: f64, center: bool, inputs: &[&Array], out: &mut Output) -> Result<()> {
    let (weight, bias) = (arrays::contiguous(inputs[1])?, arrays::contiguous(inputs[2])?);
    with_real!(out.dtype, T => {
        let (weight, bias) = (storage::run_of::<T>(&weight)?, storage::run_of::<T>(&bias)?);
        for_rows::<T>(inputs[0], out, 3, #[inline(always)] |_, row, out, isa| {
            let count = row.len() as f64;
            let mean = number::<T>(if center { sum(row, |x| x) / count } else { 0.0 });
            let variance = sum(row, |x| (x - mean) * (x - mean)) / count;
            let scale = number::<T>((variance + epsilon).sqrt().recip());
            for ((slot, &x), (&weight, &bias)) in out.iter_mut().zip(row).zip(weight.iter().zip(bias)) {
                *slot = Real::mul_add((x - mean) * scale, weight, bias, isa);
            }
        })
    })
}
