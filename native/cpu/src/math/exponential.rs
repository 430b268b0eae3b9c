//! Functions that are built on the parts of `exp` and of `log`: powers, other bases, those that
//! keep small numbers exact, the hyperbolic ones and their inverses.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use super::{Real, at_most, exp, exp_parts, log, log_parts, log_specials, nearest, number};
use crate::simd::Isa;

/// Below this, a number's square is lost beside it; above its reciprocal, 1 is lost beside the number.
const TINY: f64 = 1e-18;

/// `exp(x) * 2^shift - less`, where `x` is above -60 and `shift` is 0 or -1.
#[inline(always)]
fn shifted_exp<T: Real>(x: T, shift: f64, less: f64, isa: Isa) -> T {
    let (n, p) = exp_parts(at_most(x, T::EXP_RANGE[1] + 1.0), isa);
    // Two factors reach the greatest results, which one can't.
    let n = n + number(shift);
    let half = nearest(n, 0.5, isa);
    let (first, second) = (half.power_of_two(), (n - half).power_of_two());
    let less = if less == 0.0 { number(0.0) } else { (half - n).power_of_two() * number(less) };
    p.mul_add(first, first - less, isa) * second
}

#[inline(always)]
pub fn expm1<T: Real>(x: T, isa: Isa) -> T {
    shifted_exp(-at_most(-x, 60.0), 0.0, 1.0, isa).copysign(x)
}

#[inline(always)]
pub fn sinh<T: Real>(x: T, isa: Isa) -> T {
    let half_expm1 = shifted_exp(x.abs(), -1.0, 0.5, isa);
    let bounded = at_most(half_expm1, 1.0 / TINY);
    let value = half_expm1 + bounded / bounded.mul_add(number(2.0), number(1.0), isa);
    if x.abs() < number(TINY) { x } else { value.copysign(x) }
}

#[inline(always)]
pub fn cosh<T: Real>(x: T, isa: Isa) -> T {
    let half_exp = shifted_exp(x.abs(), -1.0, 0.0, isa);
    half_exp + number::<T>(0.25) / half_exp
}

#[inline(always)]
pub fn log2<T: Real>(x: T, isa: Isa) -> T {
    let (e, f, small) = log_parts(x, isa);
    log_specials(x, f.mul_add(number(LOG2_E), small * number(LOG2_E), isa) + e)
}

#[inline(always)]
pub fn log10<T: Real>(x: T, isa: Isa) -> T {
    /// As a part that is exact when multiplied by an exponent, and the rest.
    const LOG10_2: [f64; 2] = [0.301025390625, 4.605038981195214e-6];
    let (e, f, small) = log_parts(x, isa);
    let rest = small.mul_add(number(LOG10_E), e * number(LOG10_2[1]), isa);
    log_specials(x, e.mul_add(number(LOG10_2[0]), f.mul_add(number(LOG10_E), rest, isa), isa))
}

#[inline(always)]
pub fn log1p<T: Real>(x: T, isa: Isa) -> T {
    let sum = x + number(1.0);
    // What the sum has lost, times the logarithm's slope. It is NaN where the logarithm is infinite.
    let correction = (x - (sum - number(1.0))) / sum;
    let correction = if correction.abs() < number(1.0) { correction } else { number(0.0) };
    (log(sum, isa) + correction).copysign(x)
}

/// `log1p(near)`; or for an `x` whose square may overflow, `log(2 x)`.
#[inline(always)]
fn area<T: Real>(x: T, near: T, isa: Isa) -> T {
    let is_far = x > number(1.0 / TINY);
    log1p(if is_far { x } else { near }, isa) + if is_far { number(LN_2) } else { number(0.0) }
}

#[inline(always)]
pub fn asinh<T: Real>(x: T, isa: Isa) -> T {
    let (a, one) = (x.abs(), number::<T>(1.0));
    area(a, a.mul_add(a / (one + a.mul_add(a, one, isa).sqrt()), a, isa), isa).copysign(x)
}

#[inline(always)]
pub fn acosh<T: Real>(x: T, isa: Isa) -> T {
    let t = x - number(1.0);
    let value = area(x, t + t.mul_add(t, t + t, isa).sqrt(), isa);
    if t < number(0.0) { number(f64::NAN) } else { value }
}

#[inline(always)]
pub fn atanh<T: Real>(x: T, isa: Isa) -> T {
    let a = x.abs();
    (log1p((a + a) / (number::<T>(1.0) - a), isa) * number(0.5)).copysign(x)
}

#[inline(always)]
pub fn log_add_exp<T: Real>(a: T, b: T, isa: Isa) -> T {
    // Equal infinities have no difference. A NaN reaches the result through the gap.
    let gap = if a == b { number(0.0) } else { (a - b).abs() };
    (if a > b { a } else { b }) + log1p(exp(-gap, isa), isa)
}

/// Through `float64`, whose spare bits absorb the error that the exponent multiplies.
#[inline(always)]
pub fn pow(base: f32, exponent: f32, isa: Isa) -> f32 {
    let is_whole = |x: f64| (x.abs() >= 1e15) | (nearest(x, 1.0, isa) == x);
    let (a, b) = (f64::from(base), f64::from(exponent));
    let size = if a.abs() == 1.0 { 1.0 } else { exp(b * log(a.abs(), isa), isa) };
    let value = if is_whole(b) & !is_whole(b * 0.5) { size.copysign(a) } else { size };
    let is_complex = (a < 0.0) & a.is_finite() & !is_whole(b);
    (if b == 0.0 {
        1.0
    } else if is_complex {
        f64::NAN
    } else {
        value
    }) as f32
}
