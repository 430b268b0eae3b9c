//! Sorts a few thousand keys with a bitonic network of vector minima and maxima.
//!
//! Each merge starts by comparing mirror images, so every step puts the lesser key first. The keys
//! beyond the last vector then count as the greatest, and their steps can be left out.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use crate::Level;

/// The keys are sorted on the stack, within the first-level cache.
pub const MOST_BYTES: usize = 16 << 10;

/// # Safety
/// Each method needs the instructions of the type that it is for.
trait Keys: Copy {
    const LANES: usize;

    /// The lesser and the greater of each lane.
    unsafe fn order(self, other: Self) -> [Self; 2];

    /// Lane `i` gets lane `i ^ X`.
    unsafe fn swap<const X: usize>(self) -> Self;

    /// Orders each lane with lane `i ^ X`.
    unsafe fn step<const X: usize>(self) -> Self;
}

/// A bit for each lane that is the later of its pair.
const fn later(partner: usize) -> u16 {
    [0xaaaa, 0xcccc, 0xf0f0, 0xff00][partner.ilog2() as usize]
}

#[derive(Clone, Copy)]
struct Narrow512(__m512i);
#[derive(Clone, Copy)]
struct Wide512(__m512i);
#[derive(Clone, Copy)]
struct Narrow256(__m256i);

macro_rules! keys {
    ($($type:ident: $lanes:literal $lane:ty, $min:ident $max:ident,
        |$v:ident, $from:ident| $swap:expr, |$low:ident, $high:ident, $mask:ident| $blend:expr;)*) => {$(
        impl Keys for $type {
            const LANES: usize = $lanes;

            #[inline(always)]
            unsafe fn order(self, other: Self) -> [Self; 2] {
                // SAFETY: the caller vouches for the instructions.
                unsafe { [Self($min(self.0, other.0)), Self($max(self.0, other.0))] }
            }

            #[inline(always)]
            unsafe fn swap<const X: usize>(self) -> Self {
                let from: [$lane; $lanes] = std::array::from_fn(|i| ((i ^ X) % $lanes) as $lane);
                // SAFETY: as above; and a vector is an array of lanes.
                let ($v, $from) = (self.0, unsafe { std::mem::transmute_copy(&from) });
                // SAFETY: as above.
                Self(unsafe { $swap })
            }

            #[inline(always)]
            unsafe fn step<const X: usize>(self) -> Self {
                // SAFETY: as above.
                unsafe {
                    let ([Self($low), Self($high)], $mask) = (self.order(self.swap::<X>()), later(X));
                    Self($blend)
                }
            }
        }
    )*};
}

keys! {
    Narrow512: 16 u32, _mm512_min_epu32 _mm512_max_epu32,
        |v, from| _mm512_permutexvar_epi32(from, v),
        |low, high, mask| _mm512_mask_blend_epi32(mask, low, high);
    Wide512: 8 u64, _mm512_min_epu64 _mm512_max_epu64,
        |v, from| _mm512_permutexvar_epi64(from, v),
        |low, high, mask| _mm512_mask_blend_epi64(mask as u8, low, high);
    Narrow256: 8 u32, _mm256_min_epu32 _mm256_max_epu32,
        |v, from| _mm256_permutevar8x32_epi32(v, from),
        |low, high, mask| match mask {
            0xaaaa => _mm256_blend_epi32::<0xaa>(low, high),
            0xcccc => _mm256_blend_epi32::<0xcc>(low, high),
            _ => _mm256_blend_epi32::<0xf0>(low, high),
        };
}

/// Whether this CPU has a network for unsigned keys of this size.
#[inline]
pub fn has_width(bytes: usize) -> bool {
    match Level::current() {
        Level::Avx512 => bytes == 4 || bytes == 8,
        Level::Avx2 => bytes == 4,
        Level::Baseline => false,
    }
}

/// Sorts up to [`MOST_BYTES`] of unsigned keys, of a width for which there is a network.
pub fn sort(keys: &mut [u8], width: usize) {
    #[target_feature(enable = "avx512f")]
    unsafe fn avx512<V: Keys>(keys: &mut [u8]) {
        // SAFETY: passed on from the caller.
        unsafe { padded::<V>(keys) }
    }
    #[target_feature(enable = "avx2")]
    unsafe fn avx2(keys: &mut [u8]) {
        // SAFETY: passed on from the caller.
        unsafe { padded::<Narrow256>(keys) }
    }
    // SAFETY: the current level is one that this CPU was found to have.
    unsafe {
        match (Level::current(), width) {
            (Level::Avx512, 4) => avx512::<Narrow512>(keys),
            (Level::Avx512, 8) => avx512::<Wide512>(keys),
            (Level::Avx2, 4) => avx2(keys),
            (level, _) => unreachable!("{} has no network for {width} bytes", level.name()),
        }
    }
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
unsafe fn padded<V: Keys>(keys: &mut [u8]) {
    assert!(keys.len() <= MOST_BYTES);
    let mut room = MaybeUninit::<[__m512i; MOST_BYTES / 64]>::uninit();
    let (bytes, count) = (room.as_mut_ptr().cast::<u8>(), keys.len().div_ceil(size_of::<V>()));
    // SAFETY: the room is aligned for any vector and holds `count` of them, all of which are
    // written before they are read. The caller vouches for the instructions.
    unsafe {
        bytes.copy_from_nonoverlapping(keys.as_ptr(), keys.len());
        bytes.add(keys.len()).write_bytes(0xff, count * size_of::<V>() - keys.len());
        network(std::slice::from_raw_parts_mut(bytes.cast::<V>(), count));
        bytes.copy_to_nonoverlapping(keys.as_mut_ptr(), keys.len());
    }
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
unsafe fn network<V: Keys>(vectors: &mut [V]) {
    // SAFETY: passed on from the caller.
    unsafe {
        for v in vectors.iter_mut() {
            *v = v.step::<1>().step::<3>().step::<1>().step::<7>().step::<2>().step::<1>();
            if V::LANES == 16 {
                *v = v.step::<15>().step::<4>().step::<2>().step::<1>();
            }
        }
        let mut run = 1;
        while run < vectors.len() {
            for both in vectors.chunks_mut(2 * run).filter(|both| both.len() > run) {
                let (first, second) = both.split_at_mut(run);
                for (a, b) in first.iter_mut().rev().zip(second) {
                    let [low, high] = a.order(b.swap::<15>());
                    (*a, *b) = (low, high.swap::<15>());
                }
                let mut distance = run / 2;
                while distance > 0 {
                    for part in both.chunks_mut(2 * distance).filter(|part| part.len() > distance) {
                        let (first, second) = part.split_at_mut(distance);
                        for (a, b) in first.iter_mut().zip(second) {
                            [*a, *b] = a.order(*b);
                        }
                    }
                    distance /= 2;
                }
                for v in both {
                    let halves = if V::LANES == 16 { v.step::<8>() } else { *v };
                    *v = halves.step::<4>().step::<2>().step::<1>();
                }
            }
            run *= 2;
        }
    }
}
