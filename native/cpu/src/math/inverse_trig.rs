//! The inverse trigonometric functions.

use super::{Real, number, polynomial};
use crate::simd::Isa;

/// A quarter of pi, as a part whose small multiples are exact, and the rest.
const EIGHTH_TURN: [f64; 2] = [0.78515625, 0.00024191339744830963];

/// `(atan(t) / t - 1) / t^2` in `t^2`, for `|t| <= 1 / 2`: in `float32`, and in `float64`.
const ATAN: [&[f64]; 2] = [
    &[-0.33333334, 0.19999875, -0.142798, 0.110068806, -0.08235506, 0.04225686],
    &[
        -0.3333333333333333,
        0.19999999999999488,
        -0.14285714285599188,
        0.11111111100917376,
        -0.09090908620322523,
        0.07692294712540285,
        -0.06666435677235948,
        0.05879578429582425,
        -0.05240099507994713,
        0.04628024868570153,
        -0.03806653672057366,
        0.025006503566489507,
        -0.009215792047089858,
    ],
];

/// Likewise for `asin`.
const ASIN: [&[f64]; 2] = [
    &[0.16666673, 0.07498855, 0.04500138, 0.026554542, 0.038085025],
    &[
        0.16666666666666669,
        0.07499999999998433,
        0.04464285714635543,
        0.030381944138531247,
        0.02237217294214989,
        0.017352392720869973,
        0.013971212973552933,
        0.011479177415184906,
        0.01032281435018578,
        0.005457506718640358,
        0.01740087944269402,
        -0.014851887071247204,
        0.028757851367421566,
    ],
];

#[inline(always)]
fn odd_series<T: Real>(t: T, square: T, series: [&[f64]; 2], isa: Isa) -> T {
    polynomial(square, series[size_of::<T>() / 8], isa).mul_add(t * square, t, isa)
}

/// `angle` and a few eighths of a turn.
#[inline(always)]
fn turned<T: Real>(angle: T, eighths: T, isa: Isa) -> T {
    let [high, low] = EIGHTH_TURN.map(number::<T>);
    eighths.mul_add(high, eighths.mul_add(low, angle, isa), isa)
}

/// Whether `|x|` is beyond a half, and the arcsine of `|x|`; or if it is, the arccosine.
#[inline(always)]
fn asin_parts<T: Real>(x: T, isa: Isa) -> (bool, T) {
    let (a, half) = (x.abs(), number::<T>(0.5));
    let square = if a > half { half - half * a } else { a * a };
    let t = if a > half { square.sqrt() } else { a };
    let angle = odd_series(t, square, ASIN, isa);
    (a > half, if a > half { angle + angle } else { angle })
}

#[inline(always)]
pub fn asin<T: Real>(x: T, isa: Isa) -> T {
    let (is_far, angle) = asin_parts(x, isa);
    (if is_far { turned(-angle, number(2.0), isa) } else { angle }).copysign(x)
}

#[inline(always)]
pub fn acos<T: Real>(x: T, isa: Isa) -> T {
    let (is_far, angle) = asin_parts(x, isa);
    let from_end = if x < number(0.0) { number(4.0) } else { number(0.0) };
    let eighths = if is_far { from_end } else { number(2.0) };
    turned(angle.copysign(if is_far { x } else { -x }), eighths, isa)
}

#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T, isa: Isa) -> T {
    let [zero, half, one] = [0.0, 0.5, 1.0].map(number::<T>);
    let is_steep = y.abs() > x.abs();
    let (low, high) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Near the diagonal the angle is taken from there. Large sides are halved, so their sum is finite.
    let is_diagonal = low + low > high;
    let scale = if high > one { half } else { one };
    let rise = if is_diagonal { (low - high) * scale } else { low };
    let run = if is_diagonal { low * scale + high * scale } else { high };
    // Two zeros or two infinities have no quotient.
    let t = if low == high { zero } else { rise / run };
    let eighths = if is_diagonal | (low == high) & (low > zero) { one } else { zero };
    let angle = odd_series(t, t * t, ATAN, isa);
    let (angle, eighths) =
        if is_steep { (-angle, number::<T>(2.0) - eighths) } else { (angle, eighths) };
    let is_left = one.copysign(x) < zero;
    let (angle, eighths) =
        if is_left { (-angle, number::<T>(4.0) - eighths) } else { (angle, eighths) };
    turned(angle, eighths, isa).copysign(y)
}
