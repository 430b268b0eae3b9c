//! Folds over a slice in independent lanes, which the compiler turns into vector code. The order is
//! fixed, so the result is the same at every SIMD level.

use std::hint::{black_box, select_unpredictable};

use tenon_backend::Element;

use crate::cursor::copy_short;
use crate::simd::prefetch;

/// Memory is asked for this many bytes before it is needed.
pub const AHEAD: usize = 4096;

const LANES: usize = 16;
/// So many lines are finished together.
pub const BATCH: usize = 8;

/// A store that spans two cache lines may not reach the next load in time.
#[repr(align(64))]
struct Aligned<T>(T);

/// `combine`s `map` of each element, starting each lane from `identity`.
#[inline(always)]
pub fn fold<T: Copy, A: Copy>(
    values: &[T],
    identity: A,
    map: impl Fn(T) -> A,
    combine: impl Fn(A, A) -> A,
) -> A {
    fold_pairs::<T, A, false>(values, values, identity, |x, _| map(x), combine)
}

/// As [`fold`], over the pairs of elements of two slices, or without `BOTH` over the first alone.
#[inline(always)]
pub fn fold_pairs<T: Copy, A: Copy, const BOTH: bool>(
    values: &[T],
    others: &[T],
    identity: A,
    map: impl Fn(T, T) -> A,
    combine: impl Fn(A, A) -> A,
) -> A {
    if values.len() < LANES {
        return values.iter().zip(others).fold(identity, |all, (&a, &b)| combine(all, map(a, b)));
    }
    let mut partial = Aligned(partial::<T, A, BOTH>(values, others, identity, map, &combine));
    // Without this, the compiler shapes the loops after the sums below, in short vectors.
    black_box(&mut partial);
    let [a, b, c, d, e, f, g, h] = neighbours(&partial.0, &combine);
    combine(combine(combine(a, b), combine(c, d)), combine(combine(e, f), combine(g, h)))
}

/// Sets each total to what [`fold`] gives for the line of that number. The lines have one length.
/// Those of a batch are finished together, so that none waits for the one before.
#[inline(always)]
pub fn fold_lines<'a, T: Copy + 'a>(
    line: impl Fn(usize) -> &'a [T],
    identity: T,
    totals: &mut [T],
    combine: impl Fn(T, T) -> T,
) {
    if line(0).len() < LANES {
        for (total, line) in totals.iter_mut().zip((0..).map(line)) {
            *total = line.iter().fold(identity, |all, &value| combine(all, value));
        }
        return;
    }
    let mut partials = Aligned([[identity; LANES]; BATCH]);
    for (batch, totals) in totals.chunks_mut(BATCH).enumerate() {
        for (number, slot) in partials.0[..totals.len()].iter_mut().enumerate() {
            let line = line(batch * BATCH + number);
            *slot = partial::<T, T, false>(line, line, identity, |x, _| x, &combine);
        }
        black_box(&mut partials);
        let eights: [T; 8 * BATCH] = neighbours(partials.0.as_flattened(), &combine);
        let fours: [T; 4 * BATCH] = neighbours(&eights, &combine);
        let twos: [T; 2 * BATCH] = neighbours(&fours, &combine);
        copy_short(&neighbours::<T, BATCH>(&twos, &combine)[..totals.len()], totals);
    }
}

/// What each lane comes to. It needs a value for each, at the least.
#[inline(always)]
fn partial<T: Copy, A: Copy, const BOTH: bool>(
    values: &[T],
    others: &[T],
    identity: A,
    map: impl Fn(T, T) -> A,
    combine: impl Fn(A, A) -> A,
) -> [A; LANES] {
    let others = &others[..values.len()];
    let ((long, rest), (other_long, other_rest)) =
        (values.as_chunks::<128>(), others.as_chunks::<128>());
    let ((short, rest), other_short) =
        (rest.as_chunks::<LANES>(), other_rest.as_chunks::<LANES>().0);
    let (mut low, mut high) = ([identity; LANES], [identity; LANES]);
    for (chunk, other) in long.iter().zip(other_long) {
        for line in 0..size_of_val(chunk) / 64 {
            prefetch(chunk.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
            if BOTH {
                prefetch(other.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
            }
        }
        for lane in 0..LANES {
            let at = |part: usize| map(chunk[lane + LANES * part], other[lane + LANES * part]);
            let four = |first| {
                combine(combine(at(first), at(first + 2)), combine(at(first + 4), at(first + 6)))
            };
            (low[lane], high[lane]) = (combine(low[lane], four(0)), combine(high[lane], four(1)));
        }
    }
    for (chunk, other) in short.iter().zip(other_short) {
        for lane in 0..LANES {
            low[lane] = combine(low[lane], map(chunk[lane], other[lane]));
        }
    }
    // The last vector overlaps the one before it, and leaves out the lanes that that one had.
    static IS_NEW: [[i32; LANES]; 2] = [[0; LANES], [-1; LANES]];
    // Seeing that the first lane is never new, the compiler would break the vectors up.
    let is_new = &black_box(&IS_NEW).as_flattened()[rest.len()..][..LANES];
    let (last, other_last) = (&values[values.len() - LANES..], &others[values.len() - LANES..]);
    for lane in 0..LANES {
        let value = map(last[lane], other_last[lane]);
        let value = select_unpredictable(is_new[lane] != 0, value, identity);
        low[lane] = combine(low[lane], combine(high[lane], value));
    }
    low
}

/// One step from vectors to their totals.
#[inline(always)]
fn neighbours<A: Copy, const N: usize>(values: &[A], combine: impl Fn(A, A) -> A) -> [A; N] {
    let mut pairs = [values[0]; N];
    for (slot, pair) in pairs.iter_mut().zip(values.as_chunks::<2>().0) {
        *slot = combine(pair[0], pair[1]);
    }
    black_box(&mut pairs);
    pairs
}

/// The greater and the lesser of two numbers, or NaN if either is one.
pub trait Ordered: Element {
    const LEAST: Self;
    const GREATEST: Self;
    fn greater(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
}

macro_rules! ordered {
    ($($integer:ty),*; $($float:ty: $bits:ty),*) => {
        $(impl Ordered for $integer {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }
        })*
        // The comparison passes on a NaN in `other`. All bits set make one for `self`, without a
        // branch or a blend.
        $(impl Ordered for $float {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                let best = if self > other { self } else { other };
                Self::from_bits(best.to_bits() | <$bits>::from(self.is_nan()).wrapping_neg())
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                let best = if self < other { self } else { other };
                Self::from_bits(best.to_bits() | <$bits>::from(self.is_nan()).wrapping_neg())
            }
        })*
    };
}

ordered!(i8, i16, i32, i64, u8, u16, u32, u64; f32: u32, f64: u64);
