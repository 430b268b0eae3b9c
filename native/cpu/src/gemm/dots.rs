//! The innermost loops for a few rows: their dot products with many others, which are read once.

use std::array::from_fn;

use super::matrix::Rows;
use super::vectors::{Lane, Load, Vector};
use crate::simd::prefetch;

/// So many of the many rows are read side by side.
pub const GROUP: usize = 4;
/// The most factors in a vector, at any level.
pub const LONGEST_STEP: usize = 32;

/// Adds the dot product of each of a few rows with each of `count` others to `c`.
#[derive(Clone, Copy)]
pub struct Dots<T> {
    pub depth: usize,
    pub few: Rows,
    pub many: Rows,
    pub count: usize,
    /// With its strides for the few rows, and for the many.
    pub c: (*mut T, [isize; 2]),
    /// How many elements ahead of those that it reads the loop asks for more.
    pub ahead: isize,
}

/// Each sum has the same order, whatever `R` is and wherever its row is among the many.
///
/// # Safety
/// The CPU has `V`'s instructions, and the depth is at least its step. `R` rows of `A` and `count`
/// rows of `B` are readable, and `c` is writable for each pair.
#[inline(always)]
pub unsafe fn dots<V: Load<A> + Load<B>, A, B, const R: usize>(dots: &Dots<V::Lane>) {
    let Dots { depth, few, many, count, c: (c, [down, across]), ahead } = *dots;
    let a: [_; R] = from_fn(|row| few.0.cast::<A>().wrapping_offset(row as isize * few.1));
    let whole = depth / V::STEP * V::STEP;
    // Memory is fastest when asked for in order. So a later group is fetched as one run, or where
    // its rows lie apart, as one after another.
    let per_run = if many.1 == depth as isize { depth } else { depth.div_ceil(GROUP) };
    for first in (0..count).step_by(GROUP) {
        // A last group repeats its last row.
        let row = |i: usize| (first + i).min(count - 1) as isize;
        let b: [_; GROUP] = from_fn(|i| many.0.cast::<B>().wrapping_offset(row(i) * many.1));
        // SAFETY: each step ends within the depth, and only the results of real rows are written.
        unsafe {
            let mut sums = [[V::splat(Default::default()); GROUP]; R];
            let (mut at, mut run) = (0, b[0].wrapping_offset(ahead));
            while at < whole {
                let (mut later, end) = (run, whole.min(at + per_run));
                while at < end {
                    for line in 0..(GROUP * V::STEP * size_of::<B>()).div_ceil(64) {
                        prefetch(later.wrapping_byte_add(64 * line));
                    }
                    add_step(&mut sums, a, b, at, 0);
                    (at, later) = (at + V::STEP, later.wrapping_add(GROUP * V::STEP));
                }
                run = run.wrapping_offset(many.1);
            }
            if whole < depth {
                add_step(&mut sums, a, b, depth - V::STEP, whole + V::STEP - depth);
            }
            for (row, sums) in (0..).zip(sums) {
                let (c, totals) = (c.offset(row * down + first as isize * across), totals(sums));
                if across == 1 && first + GROUP <= count {
                    let c = c.cast::<[V::Lane; GROUP]>();
                    *c = totals.add(*c);
                } else {
                    for (i, total) in (0..).zip(totals).take(count - first) {
                        *c.offset(i * across) = total.plus(*c.offset(i * across));
                    }
                }
            }
        }
    }
}

/// Adds the products of one vector from each row, but for the first `skipped` factors.
///
/// # Safety
/// The CPU has `V`'s instructions, and a step from `at` on is readable in each row.
#[inline(always)]
unsafe fn add_step<V: Load<A> + Load<B>, A, B, const R: usize>(
    sums: &mut [[V; GROUP]; R],
    a: [*const A; R],
    b: [*const B; GROUP],
    at: usize,
    skipped: usize,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let mut factors = [V::splat(Default::default()); R];
        for row in 0..R {
            factors[row] = cleared(V::load(a[row].add(at)), skipped);
        }
        for (i, b) in b.into_iter().enumerate() {
            // Both sides are cleared, since zero times infinity is NaN.
            let other = cleared(V::load(b.add(at)), skipped);
            for row in 0..R {
                sums[row][i] = sums[row][i].add_product(factors[row], other);
            }
        }
    }
}

/// The vector with zeros for its first `count` factors.
#[inline(always)]
fn cleared<V: Vector>(mut vector: V, count: usize) -> V {
    static MASKS: [[u8; 64]; 2] = [[0; 64], [0xff; 64]];
    if count > 0 {
        let mask = &MASKS.as_flattened()[64 - count * size_of::<V>() / V::STEP..][..size_of::<V>()];
        // SAFETY: a vector is an array of numbers, of which any bytes are valid.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut((&raw mut vector).cast::<u8>(), mask.len()) };
        bytes.iter_mut().zip(mask).for_each(|(byte, mask)| *byte &= mask);
    }
    vector
}

/// The sum of the lanes of each vector. Together, four take half the instructions.
///
/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
unsafe fn totals<V: Vector>([a, b, c, d]: [V; GROUP]) -> [V::Lane; GROUP] {
    /// Sums neighbouring lanes, so that each 16 bytes hold parts of both vectors, in turn.
    #[inline(always)]
    unsafe fn merged<V: Vector>(a: V, b: V) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            let [low, high] = a.zip(b);
            low.add(high)
        }
    }
    /// Sums the runs of `N` lanes that make up a vector.
    #[inline(always)]
    fn folded<V: Vector, const N: usize>(vector: V) -> [V::Lane; N] {
        // SAFETY: a vector is an array of lanes.
        let lanes: &[V::Lane] =
            unsafe { std::slice::from_raw_parts((&raw const vector).cast(), V::LANES) };
        from_fn(|i| (1..V::LANES / N).fold(lanes[i], |sum, run| sum.plus(lanes[run * N + i])))
    }
    // SAFETY: passed on from the caller.
    unsafe {
        if V::LANES == 1 {
            [a, b, c, d].map(|vector| folded::<V, 1>(vector)[0])
        } else if size_of::<V::Lane>() == 4 {
            folded(merged(merged(a, c), merged(b, d)))
        } else {
            let ([a, b], [c, d]) = (folded(merged(a, b)), folded(merged(c, d)));
            [a, b, c, d]
        }
    }
}
