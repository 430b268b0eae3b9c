//! Elementary functions without branches or tables, so that loops over them become vector code.
//!
//! The polynomials are minimax or Chebyshev fits, or Taylor series. The tests hold each function to
//! its bound.

mod exponential;
mod inverse_trig;
#[cfg(test)]
mod tests;
mod trig;

use std::ops::{Add, Div, Mul, Neg, Sub};

use tenon_backend::Element;

pub use self::exponential::*;
pub use self::inverse_trig::*;
pub use self::trig::*;
use crate::simd::Isa;

pub trait Real:
    Element
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: Self;
    /// Beyond these, `exp` is 0 or infinite.
    const EXP_RANGE: [f64; 2];
    /// The logarithm of 2, as a part that is exact when multiplied by an exponent, and the rest.
    const LN_2: [f64; 2];
    /// `(expm1(r) - r) / r^2` for `|r| <= ln(2) / 2`.
    const EXP_SERIES: &[f64];
    /// How many terms of the series of `atanh` the logarithm needs.
    const LOG_TERMS: usize;

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn mul_add(self, factor: Self, term: Self, isa: Isa) -> Self;
    /// Two to the power of a whole number in the range of normal exponents.
    fn power_of_two(self) -> Self;
    /// A positive number as `m * 2^e`, with `m` from the root of a half to the root of 2.
    fn split(self) -> (Self, Self);
}

const fn reciprocal_factorials<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let (mut terms, mut term, mut n) = ([0.0; N], 1.0, 1);
    while n <= first + step * (N - 1) {
        term /= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = term;
            term *= sign;
        }
        n += 1;
    }
    terms
}

macro_rules! real {
    ($float:ident, $bits:ty: $($constants:tt)*) => {
        impl Real for $float {
            const ROUNDER: Self = (3u64 << ($float::MANTISSA_DIGITS - 2)) as $float;
            $($constants)*

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                self.copysign(sign)
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self, isa: Isa) -> Self {
                if isa.fma { self.mul_add(factor, term) } else { self * factor + term }
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                let biased = self + (Self::ROUNDER + ($float::MAX_EXP - 1) as $float);
                Self::from_bits(biased.to_bits() << ($float::MANTISSA_DIGITS - 1))
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
                let subnormal = self < Self::MIN_POSITIVE;
                let normal = if subnormal { self * (1u64 << FRACTION) as $float } else { self };
                let least = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                let shifted = normal.to_bits().wrapping_add((1.0 as $float).to_bits() - least);
                let biased = Self::from_bits(Self::ROUNDER.to_bits() | shifted >> FRACTION);
                let bias = ($float::MAX_EXP - 1) as $float + Self::ROUNDER;
                let bias = if subnormal { bias + FRACTION as $float } else { bias };
                let mask: $bits = (1 << FRACTION) - 1;
                (Self::from_bits((shifted & mask) + least), biased - bias)
            }
        }
    };
}

real! {
    f32, u32:
    const EXP_RANGE: [f64; 2] = [-104.0, 89.0];
    const LN_2: [f64; 2] = [0.693359375, std::f64::consts::LN_2 - 0.693359375];
    const EXP_SERIES: &[f64] = &[0.5, 0.16666543, 0.041666284, 0.00836657, 0.0013946424];
    const LOG_TERMS: usize = 4;
}
real! {
    f64, u64:
    const EXP_RANGE: [f64; 2] = [-746.0, 710.0];
    const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
    const EXP_SERIES: &[f64] = &reciprocal_factorials::<12>(2, 1, 1.0);
    const LOG_TERMS: usize = 10;
}

#[inline(always)]
pub fn number<T: Real>(value: f64) -> T {
    T::from_f64(value)
}

/// Coefficients are given from the constant term up.
#[inline(always)]
fn polynomial<T: Real>(x: T, coefficients: &[f64], isa: Isa) -> T {
    let mut sum = number::<T>(coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum.mul_add(x, number(coefficient), isa);
    }
    sum
}

/// NaN stays.
#[inline(always)]
fn at_most<T: Real>(x: T, bound: f64) -> T {
    if number::<T>(bound) < x { number(bound) } else { x }
}

#[inline(always)]
fn nearest<T: Real>(x: T, factor: f64, isa: Isa) -> T {
    x.mul_add(number(factor), T::ROUNDER, isa) - T::ROUNDER
}

/// `n` and `p` such that `exp(x) = 2^n * (1 + p)`.
#[inline(always)]
fn exp_parts<T: Real>(x: T, isa: Isa) -> (T, T) {
    let n = nearest(x, std::f64::consts::LOG2_E, isa);
    let r = n.mul_add(number(-T::LN_2[1]), n.mul_add(number(-T::LN_2[0]), x, isa), isa);
    (n, polynomial(r, T::EXP_SERIES, isa).mul_add(r * r, r, isa))
}

#[inline(always)]
pub fn exp<T: Real>(x: T, isa: Isa) -> T {
    let (n, p) = exp_parts(at_most(x, T::EXP_RANGE[1]), isa);
    // Two factors reach the subnormal and the greatest results, which one can't.
    let half = nearest(n, 0.5, isa);
    let scale = half.power_of_two();
    let value = p.mul_add(scale, scale, isa) * (n - half).power_of_two();
    if x < number(T::EXP_RANGE[0]) { number(0.0) } else { value }
}

/// `exp` of a number that is not positive, with results near the least normal number taken as 0.
#[inline(always)]
pub fn exp_flushed<T: Real>(x: T, isa: Isa) -> T {
    let (n, p) = exp_parts(x, isa);
    let scale = n.power_of_two();
    if x < number(2.5 - T::EXP_RANGE[1]) { number(0.0) } else { p.mul_add(scale, scale, isa) }
}

#[inline(always)]
pub fn tanh<T: Real>(x: T, isa: Isa) -> T {
    let (n, p) = exp_parts(at_most(x.abs() + x.abs(), 40.0), isa);
    let scale = n.power_of_two();
    let expm1 = p.mul_add(scale, scale - number(1.0), isa);
    (expm1 / (expm1 + number(2.0))).copysign(x)
}

#[inline(always)]
pub fn sigmoid<T: Real>(x: T, isa: Isa) -> T {
    let small = exp(-x.abs(), isa);
    (if x < number(0.0) { small } else { number(1.0) }) / (small + number(1.0))
}

#[inline(always)]
pub fn gelu_tanh<T: Real>(x: T, isa: Isa) -> T {
    const SLOPE: f64 = std::f64::consts::SQRT_2 * std::f64::consts::FRAC_2_SQRT_PI;
    x * sigmoid(x * polynomial(x * x, &[SLOPE, SLOPE * 0.044715], isa), isa)
}

/// `e`, `f` and a far smaller `g` such that `log(x) = e * log(2) + f + g`, for a positive finite `x`.
#[inline(always)]
fn log_parts<T: Real>(x: T, isa: Isa) -> (T, T, T) {
    const SERIES: [f64; 10] = {
        let (mut terms, mut i) = ([0.0; 10], 0);
        while i < terms.len() {
            terms[i] = 2.0 / (2 * i + 3) as f64;
            i += 1;
        }
        terms
    };
    // With s = f / (2 + f), log(1 + f) = 2 atanh(s), arranged so that f itself is added last.
    let (m, e) = x.split();
    let f = m - number(1.0);
    let (s, half_square) = (f / (f + number(2.0)), f * f * number(0.5));
    let rest = polynomial(s * s, &SERIES[..T::LOG_TERMS], isa).mul_add(s * s, half_square, isa);
    (e, f, s.mul_add(rest, -half_square, isa))
}

#[inline(always)]
pub fn log<T: Real>(x: T, isa: Isa) -> T {
    let (e, f, small) = log_parts(x, isa);
    let small = e.mul_add(number(T::LN_2[1]), small, isa);
    log_specials(x, e.mul_add(number(T::LN_2[0]), f + small, isa))
}

/// `value`, unless `x` has no finite logarithm.
#[inline(always)]
fn log_specials<T: Real>(x: T, value: T) -> T {
    let special = if x == number(0.0) { number(f64::NEG_INFINITY) } else { number(f64::NAN) };
    let value = if x > number(0.0) { value } else { special };
    if x == number(f64::INFINITY) { x } else { value }
}

#[inline(always)]
pub fn erf(x: f32, isa: Isa) -> f32 {
    /// `erf(x) / x - 1` in `x^2`, up to 1.
    const NEAR: [f64; 7] =
        [0.12837917, -0.37612626, 0.112836, -0.026854444, 0.0051895357, -0.0008020842, 7.889123e-5];
    /// `log(erfc(x))` in `x - 1`, up to 4.
    const FAR: [f64; 7] = [
        -1.8496056,
        -2.6389668,
        -0.8431183,
        -0.041500688,
        0.009890893,
        -0.0018261635,
        0.00018557407,
    ];
    let near = Real::mul_add(x, polynomial(x * x, &NEAR, isa), x, isa);
    let far = 1.0 - exp_flushed(polynomial(at_most(x.abs(), 4.0) - 1.0, &FAR, isa), isa);
    if x.abs() < 1.0 { near } else { far.copysign(x) }
}

/// As [`polynomial`], in two chains of half the length, for an even number of coefficients.
#[inline(always)]
fn split_polynomial<const N: usize>(x: f32, coefficients: [f32; N], isa: Isa) -> f32 {
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = Real::mul_add(even, x * x, coefficients[2 * pair], isa);
        odd = Real::mul_add(odd, x * x, coefficients[2 * pair + 1], isa);
    }
    Real::mul_add(odd, x, even, isa)
}

/// Through the normal distribution's tail, where `1 + erf` would cancel.
#[inline(always)]
pub fn gelu(x: f32, isa: Isa) -> f32 {
    /// `(log2(tail(a)) + 1) / a`, fitted up to 6. It keeps falling beyond.
    const SLOPE: [f32; 8] = [
        -1.1511136,
        -0.45913103,
        -0.05273104,
        0.007397058,
        -0.0003863595,
        -8.540363e-5,
        1.8638833e-5,
        -1.1371386e-6,
    ];
    /// `2^r / 2` for `|r| <= 1 / 2`.
    const POWER: [f32; 6] = [0.5, 0.3465735, 0.12011121, 0.027753668, 0.004835759, 0.0006632371];
    const ROUNDER: f32 = f32::ROUNDER + 127.0;
    let a = x.abs();
    let slope = split_polynomial(a, SLOPE, isa);
    let biased = Real::mul_add(a, slope, ROUNDER, isa);
    let r = Real::mul_add(a, slope, ROUNDER - biased, isa);
    let loss = a * f32::from_bits(biased.to_bits() << 23) * split_polynomial(r, POWER, isa);
    // Times zero, so that minus infinity gives NaN, as in the formula.
    x * f32::from(x > 0.0) - if a < 10.0 { loss } else { 0.0 }
}
