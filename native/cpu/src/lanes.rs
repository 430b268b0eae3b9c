//! Folds over a slice in independent lanes, which the compiler turns into vector code. The order is
//! fixed, so the result is the same at every SIMD level.

use tenon_backend::Element;

use crate::simd::prefetch;

/// Memory is asked for this many bytes before it is needed.
const AHEAD: usize = 4096;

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
    let ((long, rest), (other_long, other_rest)) =
        (values.as_chunks::<128>(), others[..values.len()].as_chunks::<128>());
    let ((short, rest), (other_short, other_rest)) =
        (rest.as_chunks::<8>(), other_rest.as_chunks::<8>());
    let mut narrow = [identity; 8];
    if !long.is_empty() {
        let mut wide = [identity; 32];
        for (chunk, other) in long.iter().zip(other_long) {
            for line in 0..size_of_val(chunk) / 64 {
                prefetch(chunk.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
                if BOTH {
                    prefetch(other.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
                }
            }
            for (lane, total) in wide.iter_mut().enumerate() {
                let at = |part: usize| map(chunk[lane + 32 * part], other[lane + 32 * part]);
                *total = combine(*total, combine(combine(at(0), at(1)), combine(at(2), at(3))));
            }
        }
        // Without this, the compiler shapes the loop above after the sums below, in short vectors.
        std::hint::black_box(&mut wide);
        for lane in 0..8 {
            let (low, high) =
                (combine(wide[lane], wide[lane + 8]), combine(wide[lane + 16], wide[lane + 24]));
            narrow[lane] = combine(low, high);
        }
    }
    for (chunk, other) in short.iter().zip(other_short) {
        for lane in 0..8 {
            narrow[lane] = combine(narrow[lane], map(chunk[lane], other[lane]));
        }
    }
    std::hint::black_box(&mut narrow);
    let [a, b, c, d, e, f, g, h] = narrow;
    let mut total =
        combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)));
    for (&value, &other) in rest.iter().zip(other_rest) {
        total = combine(total, map(value, other));
    }
    total
}

/// The greater and the lesser of two numbers, or NaN if either is one.
pub trait Ordered: Element {
    fn greater(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
}

macro_rules! ordered {
    ($($integer:ty),*; $($float:ty: $bits:ty),*) => {
        $(impl Ordered for $integer {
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
