//! The vector registers of each SIMD level, and how stored elements widen on their way into one.

use std::array::from_fn;

use tenon_backend::{Element, bf16, f16};

/// What products are summed in. Integers wrap.
pub trait Lane: Element {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! lanes {
    ($($T:ty: $plus:path, $times:path;)*) => {$(
        impl Lane for $T {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    )*};
}

lanes! {
    f32: std::ops::Add::add, std::ops::Mul::mul;
    f64: std::ops::Add::add, std::ops::Mul::mul;
    i32: i32::wrapping_add, i32::wrapping_mul;
    i64: i64::wrapping_add, i64::wrapping_mul;
}

/// An array of lanes, in a register. Each method needs the CPU to have the vector's instructions.
pub trait Vector: Copy {
    type Lane: Lane;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();
    /// How many factors it holds.
    const STEP: usize = Self::LANES;
    unsafe fn splat(value: Self::Lane) -> Self;
    unsafe fn add(self, other: Self) -> Self;
    /// `self + a * b`.
    unsafe fn add_product(self, a: Self, b: Self) -> Self;
    /// Within each 16 bytes, interleaves the lower halves of the two; and likewise the upper ones.
    unsafe fn zip(self, other: Self) -> [Self; 2];
}

/// A vector that can be filled from elements of type `S`, with no change of value.
pub trait Load<S>: Vector {
    /// # Safety
    /// The CPU has the instructions, and [`Vector::STEP`] elements are readable.
    unsafe fn load(from: *const S) -> Self;
}

impl<V: Vector<Lane = T>, T: Lane> Load<Same<T>> for V {
    #[inline(always)]
    unsafe fn load(from: *const Same<T>) -> Self {
        const { assert!(V::STEP == V::LANES) };
        // SAFETY: the caller vouches for a vector's worth of lanes, and any bits are a valid one.
        unsafe { from.cast::<Self>().read_unaligned() }
    }
}

/// An element that is stored as the lane's own type.
#[repr(transparent)]
pub struct Same<T>(T);

/// Two 16-bit integers in each lane, whose products both go to that lane's sum. It takes half the
/// instructions that 32-bit factors do, and is exact for bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pairs<V>(V);

/// Plain arrays, which the compiler maps to whatever vectors it may use.
impl<T: Lane, const N: usize> Vector for [T; N] {
    type Lane = T;

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        from_fn(|i| self[i].plus(other[i]))
    }

    #[inline(always)]
    unsafe fn add_product(self, a: Self, b: Self) -> Self {
        from_fn(|i| self[i].plus(a[i].times(b[i])))
    }

    #[inline(always)]
    unsafe fn zip(self, other: Self) -> [Self; 2] {
        [0, N / 2].map(|first| from_fn(|i| [self, other][i % 2][first + i / 2]))
    }
}

macro_rules! array_loads {
    ($($S:ty => $T:ty: $widen:expr;)*) => {$(
        impl<const N: usize> Load<$S> for [$T; N] {
            #[inline(always)]
            unsafe fn load(from: *const $S) -> Self {
                // SAFETY: the caller vouches for `N` elements.
                unsafe { from.cast::<[$S; N]>().read_unaligned() }.map($widen)
            }
        }
    )*};
}

array_loads! {
    f16 => f32: widen_f16;
    bf16 => f32: |x| f32::from_bits(u32::from(x.to_bits()) << 16);
    i8 => i32: i32::from;
    u8 => i32: i32::from;
}

/// Unlike the `half` crate's, it has no branch, so it vectorises.
#[inline(always)]
fn widen_f16(x: f16) -> f32 {
    const EXPONENT: u32 = 0x1f << 23;
    const REBIAS: u32 = (127 - 15) << 23;
    /// 2^-14, the least normal `float16`.
    const LEAST: u32 = REBIAS + (1 << 23);
    let bits = u32::from(x.to_bits());
    let magnitude = (bits & 0x7fff) << 13;
    let when = |exponent: u32| u32::from(magnitude & EXPONENT == exponent).wrapping_neg();
    // A subnormal is given a leading one, which is then subtracted.
    let normal = magnitude + REBIAS + (when(EXPONENT) & REBIAS) + (when(0) & 1 << 23);
    let value = f32::from_bits(normal) - f32::from_bits(when(0) & LEAST);
    f32::from_bits(value.to_bits() | (bits & 0x8000) << 16)
}

macro_rules! vectors {
    ($($V:ty, $T:ty: $splat:ident, $add:ident, $low:ident, $high:ident,
        |$sum:ident, $a:ident, $b:ident| $fused:expr;)*) => {$(
        impl Vector for $V {
            type Lane = $T;

            #[inline(always)]
            unsafe fn splat(value: $T) -> Self {
                // SAFETY: the caller knows that the CPU has these instructions.
                unsafe { $splat(value) }
            }

            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                // SAFETY: as above.
                unsafe { $add(self, other) }
            }

            #[inline(always)]
            unsafe fn add_product(self, $a: Self, $b: Self) -> Self {
                let $sum = self;
                // SAFETY: as above.
                unsafe { $fused }
            }

            #[inline(always)]
            unsafe fn zip(self, other: Self) -> [Self; 2] {
                // SAFETY: as above.
                unsafe { [$low(self, other), $high(self, other)] }
            }
        }
    )*};
}

macro_rules! pairs {
    ($($V:ty: |$sum:ident, $a:ident, $b:ident| $fused:expr;)*) => {$(
        impl Vector for Pairs<$V> {
            type Lane = i32;
            const STEP: usize = 2 * Self::LANES;

            #[inline(always)]
            unsafe fn splat(value: i32) -> Self {
                // SAFETY: the caller knows that the CPU has these instructions.
                Self(unsafe { <$V>::splat(value) })
            }

            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                // SAFETY: as above.
                Self(unsafe { self.0.add(other.0) })
            }

            #[inline(always)]
            unsafe fn add_product(self, Self($a): Self, Self($b): Self) -> Self {
                let $sum = self.0;
                // SAFETY: as above.
                Self(unsafe { $fused })
            }

            #[inline(always)]
            unsafe fn zip(self, other: Self) -> [Self; 2] {
                // SAFETY: as above.
                unsafe { self.0.zip(other.0) }.map(Self)
            }
        }
    )*};
}

/// Each line reads a step's elements as one `$Raw`, and widens them.
macro_rules! loads {
    ($($S:ty => $V:ty: |$raw:ident: $Raw:ty| $widen:expr;)*) => {$(
        impl Load<$S> for $V {
            #[inline(always)]
            unsafe fn load(from: *const $S) -> Self {
                const { assert!(size_of::<$Raw>() == Self::STEP * size_of::<$S>()) };
                // SAFETY: the caller vouches for the instructions, and for that many bytes.
                unsafe {
                    let $raw = from.cast::<$Raw>().read_unaligned();
                    $widen
                }
            }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Load, Pairs, Vector, bf16, f16};

    vectors! {
        __m256, f32: _mm256_set1_ps, _mm256_add_ps, _mm256_unpacklo_ps, _mm256_unpackhi_ps,
            |sum, a, b| _mm256_fmadd_ps(a, b, sum);
        __m256d, f64: _mm256_set1_pd, _mm256_add_pd, _mm256_unpacklo_pd, _mm256_unpackhi_pd,
            |sum, a, b| _mm256_fmadd_pd(a, b, sum);
        __m256i, i32: _mm256_set1_epi32, _mm256_add_epi32,
            _mm256_unpacklo_epi32, _mm256_unpackhi_epi32,
            |sum, a, b| _mm256_add_epi32(sum, _mm256_mullo_epi32(a, b));
        __m512, f32: _mm512_set1_ps, _mm512_add_ps, _mm512_unpacklo_ps, _mm512_unpackhi_ps,
            |sum, a, b| _mm512_fmadd_ps(a, b, sum);
        __m512d, f64: _mm512_set1_pd, _mm512_add_pd, _mm512_unpacklo_pd, _mm512_unpackhi_pd,
            |sum, a, b| _mm512_fmadd_pd(a, b, sum);
        __m512i, i32: _mm512_set1_epi32, _mm512_add_epi32,
            _mm512_unpacklo_epi32, _mm512_unpackhi_epi32,
            |sum, a, b| _mm512_add_epi32(sum, _mm512_mullo_epi32(a, b));
    }

    pairs! {
        __m256i: |sum, a, b| _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
        __m512i: |sum, a, b| _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
    }

    loads! {
        f16 => __m256: |x: __m128i| _mm256_cvtph_ps(x);
        bf16 => __m256: |x: __m128i| {
            _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(x)))
        };
        i8 => __m256i: |x: i64| _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(x));
        u8 => __m256i: |x: i64| _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(x));
        i8 => Pairs<__m256i>: |x: __m128i| Pairs(_mm256_cvtepi8_epi16(x));
        u8 => Pairs<__m256i>: |x: __m128i| Pairs(_mm256_cvtepu8_epi16(x));

        f16 => __m512: |x: __m256i| _mm512_cvtph_ps(x);
        bf16 => __m512: |x: __m256i| {
            _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(x)))
        };
        i8 => __m512i: |x: __m128i| _mm512_cvtepi8_epi32(x);
        u8 => __m512i: |x: __m128i| _mm512_cvtepu8_epi32(x);
        i8 => Pairs<__m512i>: |x: __m256i| Pairs(_mm512_cvtepi8_epi16(x));
        u8 => Pairs<__m512i>: |x: __m256i| Pairs(_mm512_cvtepu8_epi16(x));
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use super::{Load, Pairs, Vector, bf16, f16};

    vectors! {
        float32x4_t, f32: vdupq_n_f32, vaddq_f32, vzip1q_f32, vzip2q_f32,
            |sum, a, b| vfmaq_f32(sum, a, b);
        float64x2_t, f64: vdupq_n_f64, vaddq_f64, vzip1q_f64, vzip2q_f64,
            |sum, a, b| vfmaq_f64(sum, a, b);
        int32x4_t, i32: vdupq_n_s32, vaddq_s32, vzip1q_s32, vzip2q_s32,
            |sum, a, b| vmlaq_s32(sum, a, b);
    }

    pairs! {
        int32x4_t: |sum, a, b| {
            let (a, b) = (vreinterpretq_s16_s32(a), vreinterpretq_s16_s32(b));
            vmlal_high_s16(vmlal_s16(sum, vget_low_s16(a), vget_low_s16(b)), a, b)
        };
    }

    loads! {
        // Its intrinsic is unstable in the oldest Rust that builds Tenon.
        f16 => float32x4_t: |x: uint16x4_t| {
            let wide: float32x4_t;
            std::arch::asm!(
                "fcvtl {0:v}.4s, {1:v}.4h", lateout(vreg) wide, in(vreg) x,
                options(pure, nomem, nostack)
            );
            wide
        };
        bf16 => float32x4_t: |x: uint16x4_t| vreinterpretq_f32_u32(vshll_n_u16::<16>(x));
        i8 => int32x4_t: |x: u32| vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(x.into()))));
        u8 => int32x4_t: |x: u32| {
            vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(x.into())))))
        };
        i8 => Pairs<int32x4_t>: |x: int8x8_t| Pairs(vreinterpretq_s32_s16(vmovl_s8(x)));
        u8 => Pairs<int32x4_t>: |x: uint8x8_t| Pairs(vreinterpretq_s32_u16(vmovl_u8(x)));
    }
}
