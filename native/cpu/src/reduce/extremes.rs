//! The greatest or the least float of each line, on x86-64.
//!
//! Its maximum instruction drops a NaN. A plain loop that passes one on takes three instructions for
//! each vector, and the compiler breaks its vectors up. Here one comparison watches two vectors.

use std::arch::x86_64::*;

use super::Loops;
use super::source::{Block, Strengths};
use crate::Level;
use crate::lanes::AHEAD;
use crate::simd::prefetch;

/// # Safety
/// Each method needs the instructions of the type that it is for.
trait Floats: Copy {
    type Lane: Copy;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();
    const NAN: Self::Lane;

    /// The greater or the lesser of each lane, where neither is NaN.
    unsafe fn best<const MAX: bool>(self, other: Self) -> Self;

    /// The greatest or the least lane, if none is NaN.
    unsafe fn best_lane<const MAX: bool>(self) -> Self::Lane;

    /// A bit for each lane in which either is NaN.
    unsafe fn unordered(self, other: Self) -> u16;
}

macro_rules! floats {
    ($($V:ty: $T:ty, $max:ident $min:ident, |$a:ident, $b:ident| $unordered:expr,
        |$v:ident| $halves:expr, |$half:ident| $finish:expr;)*) => {$(
        impl Floats for $V {
            type Lane = $T;
            const NAN: $T = <$T>::NAN;

            #[inline(always)]
            unsafe fn best<const MAX: bool>(self, other: Self) -> Self {
                // SAFETY: the caller vouches for the instructions.
                unsafe { if MAX { $max(self, other) } else { $min(self, other) } }
            }

            #[inline(always)]
            unsafe fn best_lane<const MAX: bool>(self) -> $T {
                let $v = self;
                // SAFETY: as above; a level has the instructions of the narrower vectors too.
                unsafe {
                    let (low, high) = $halves;
                    let $half = low.best::<MAX>(high);
                    $finish
                }
            }

            #[inline(always)]
            unsafe fn unordered(self, $b: Self) -> u16 {
                let $a = self;
                // SAFETY: as above.
                unsafe { $unordered as u16 }
            }
        }
    )*};
}

floats! {
    __m128: f32, _mm_max_ps _mm_min_ps, |a, b| _mm_movemask_ps(_mm_cmpunord_ps(a, b)),
        |v| (v, _mm_movehl_ps(v, v)),
        |half| _mm_cvtss_f32(half.best::<MAX>(_mm_shuffle_ps::<1>(half, half)));
    __m128d: f64, _mm_max_pd _mm_min_pd, |a, b| _mm_movemask_pd(_mm_cmpunord_pd(a, b)),
        |v| (v, _mm_unpackhi_pd(v, v)),
        |half| _mm_cvtsd_f64(half);
    __m256: f32, _mm256_max_ps _mm256_min_ps,
        |a, b| _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_UNORD_Q>(a, b)),
        |v| (_mm256_castps256_ps128(v), _mm256_extractf128_ps::<1>(v)),
        |half| half.best_lane::<MAX>();
    __m256d: f64, _mm256_max_pd _mm256_min_pd,
        |a, b| _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_UNORD_Q>(a, b)),
        |v| (_mm256_castpd256_pd128(v), _mm256_extractf128_pd::<1>(v)),
        |half| half.best_lane::<MAX>();
    __m512: f32, _mm512_max_ps _mm512_min_ps, |a, b| _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(a, b),
        |v| (_mm512_castps512_ps256(v), _mm512_extractf32x8_ps::<1>(v)),
        |half| half.best_lane::<MAX>();
    __m512d: f64, _mm512_max_pd _mm512_min_pd, |a, b| _mm512_cmp_pd_mask::<_CMP_UNORD_Q>(a, b),
        |v| (_mm512_castpd512_pd256(v), _mm512_extractf64x4_pd::<1>(v)),
        |half| half.best_lane::<MAX>();
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
unsafe fn of_lines<V: Floats, const MAX: bool>(block: Block<V::Lane>, extremes: &mut [V::Lane]) {
    let last = block.width.checked_sub(V::LANES).expect("a line holds a vector");
    for (number, extreme) in extremes.iter_mut().enumerate() {
        let line = block.line(number).as_ptr();
        // SAFETY: the caller vouches for the instructions, and no vector starts after `last`.
        unsafe {
            let load = |at: usize| line.add(at).cast::<V>().read_unaligned();
            let fetch = |at: usize, vectors: usize| {
                for ahead in (AHEAD..AHEAD + vectors * size_of::<V>()).step_by(64) {
                    prefetch(line.add(at).wrapping_byte_add(ahead));
                }
            };
            // It does no harm to meet an element twice, so the last vectors overlap.
            let (mut best, mut at) = (load(last), 0);
            let mut nans = best.unordered(best);
            fetch(last, 1);
            while at + 3 * V::LANES < last {
                fetch(at, 4);
                let [a, b, c, d] = [0, 1, 2, 3].map(|vector| load(at + vector * V::LANES));
                nans |= a.unordered(b) | c.unordered(d);
                best = best.best::<MAX>(a.best::<MAX>(b).best::<MAX>(c.best::<MAX>(d)));
                at += 4 * V::LANES;
            }
            while at < last {
                fetch(at, 1);
                let a = load(at);
                (nans, best, at) = (nans | a.unordered(a), best.best::<MAX>(a), at + V::LANES);
            }
            *extreme = if nans == 0 { best.best_lane::<MAX>() } else { V::NAN };
        }
    }
}

#[target_feature(enable = "avx2,avx512f,avx512dq")]
fn avx512<V: Floats, const MAX: bool>(block: Block<V::Lane>, extremes: &mut [V::Lane]) {
    // SAFETY: this level has the instructions of every vector here.
    unsafe { of_lines::<V, MAX>(block, extremes) }
}

/// # Safety
/// `V` has at most 256 bits.
#[target_feature(enable = "avx2")]
unsafe fn avx2<V: Floats, const MAX: bool>(block: Block<V::Lane>, extremes: &mut [V::Lane]) {
    // SAFETY: this level has the instructions of such vectors.
    unsafe { of_lines::<V, MAX>(block, extremes) }
}

/// Replaces the loops along lines, in those of the maximum and of the minimum.
#[inline(always)]
pub(super) fn with_vectors<T: Extremes>([max, min]: [Loops<T>; 2]) -> [Loops<T>; 2] {
    let strengths = Strengths { shortest: 16 / size_of::<T>(), ..max.strengths };
    [
        Loops {
            along: |block, found| T::of_lines::<true>(Level::Avx512, block, found),
            strengths,
            ..max
        },
        Loops {
            along: |block, found| T::of_lines::<false>(Level::Avx512, block, found),
            strengths,
            ..min
        },
    ]
}

pub(super) trait Extremes: Sized {
    /// Sets each result to the extreme of the line of that number, or to NaN if that has one. `level`
    /// is the highest to use.
    fn of_lines<const MAX: bool>(level: Level, block: Block<Self>, extremes: &mut [Self]);
}

macro_rules! extremes {
    ($($T:ty: $baseline:ty, $avx2:ty, $avx512:ty;)*) => {$(
        impl Extremes for $T {
            fn of_lines<const MAX: bool>(level: Level, block: Block<Self>, extremes: &mut [Self]) {
                use crate::lanes::Ordered;
                let (level, bytes) = (level.min(Level::current()), block.width * size_of::<Self>());
                // SAFETY: the CPU has the current level, and every x86-64 has SSE2.
                unsafe {
                    match bytes {
                        64.. if level == Level::Avx512 => avx512::<$avx512, MAX>(block, extremes),
                        32.. if level >= Level::Avx2 => avx2::<$avx2, MAX>(block, extremes),
                        16.. => of_lines::<$baseline, MAX>(block, extremes),
                        _ => extremes.iter_mut().enumerate().for_each(|(number, extreme)| {
                            let best = if MAX { Self::greater } else { Self::lesser };
                            let line = block.line(number);
                            *extreme = line[1..].iter().copied().fold(line[0], best);
                        }),
                    }
                }
            }
        }
    )*};
}

extremes! {
    f32: __m128, __m256, __m512;
    f64: __m128d, __m256d, __m512d;
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    fn finds_each_place<T: Extremes + Copy + Debug + PartialEq + From<f32>>() {
        for (level, width) in Level::ALL.into_iter().flat_map(|l| (1..=150).map(move |w| (l, w))) {
            for (place, odd) in (0..width).flat_map(|p| [7.0, -7.0, f32::NAN].map(|odd| (p, odd))) {
                // The lines beside it must stay apart from it.
                let mut values = vec![T::from(1.0); 3 * width];
                values[width + place] = T::from(odd);
                let (block, mut found) = (Block::rows(&values, width), [[T::from(0.0); 3]; 2]);
                T::of_lines::<true>(level, block, &mut found[0]);
                T::of_lines::<false>(level, block, &mut found[1]);
                let expected = [odd.max(1.0), odd.min(1.0)]
                    .map(|best| if odd.is_nan() || width == 1 { odd } else { best })
                    .map(|best| [1.0, best, 1.0].map(T::from));
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{place} of {width}");
            }
        }
    }

    #[test]
    fn an_extreme_or_a_nan_is_found_at_each_place_of_each_width_at_each_level() {
        finds_each_place::<f32>();
        finds_each_place::<f64>();
    }
}
