//! Sines, cosines and tangents of angles that are not too large.

use super::{Real, polynomial, reciprocal_factorials};
use crate::simd::Isa;

/// Up to here, these functions are accurate.
pub const SINE_RANGE: f32 = 1e5;

/// `sin(x + half_turns * pi)`, reduced and summed in `float64`.
#[inline(always)]
pub fn sine(x: f32, half_turns: f64, isa: Isa) -> f32 {
    use std::f64::consts::{FRAC_1_PI, PI};
    /// Pi's first 30 bits, and the rest, with what `PI` itself lacks.
    const PI_HIGH: f64 = f64::from_bits(PI.to_bits() & !0x7f_ffff);
    const PI_LOW: f64 = (PI - PI_HIGH) + 1.2246467991473532e-16;
    const SERIES: [f64; 7] = reciprocal_factorials(1, 2, -1.0);
    let x = f64::from(x);
    let rounded = Real::mul_add(x, FRAC_1_PI, half_turns, isa) + f64::ROUNDER;
    let turns = rounded - f64::ROUNDER - half_turns;
    let r = (x - turns * PI_HIGH) - turns * PI_LOW;
    let value = r * polynomial(r * r, &SERIES, isa);
    f64::from_bits(value.to_bits() ^ rounded.to_bits() << 63) as f32
}

/// The sine and the cosine.
#[inline(always)]
pub fn sin_cos(x: f64, isa: Isa) -> [f64; 2] {
    /// Half of pi. All parts but the last have 33 bits, so their multiples are exact.
    const QUARTER_TURN: [f64; 4] =
        [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];
    const SINE: [f64; 8] = reciprocal_factorials(3, 2, -1.0);
    const COSINE: [f64; 8] = reciprocal_factorials(2, 2, -1.0);
    let rounded = Real::mul_add(x, std::f64::consts::FRAC_2_PI, f64::ROUNDER, isa);
    let [a, b, c, d] = QUARTER_TURN.map(|part| (rounded - f64::ROUNDER) * part);
    // What is left of the angle is `r`, and what its two roundings have lost.
    let (first, second) = (x - a, (x - a) - b);
    let r = second - c;
    let lost = ((first - second) - b) + ((second - r) - c) - d;
    let fall = polynomial(r * r, &COSINE, isa) * (r * r);
    let sine =
        r + Real::mul_add(polynomial(r * r, &SINE, isa), -r * (r * r), lost - lost * fall, isa);
    let (sine, cosine) = (if x == 0.0 { x } else { sine }, 1.0 - Real::mul_add(r, lost, fall, isa));
    let quarters = rounded.to_bits();
    let (sine, cosine) = if quarters & 1 == 0 { (sine, cosine) } else { (cosine, -sine) };
    [sine, cosine].map(|value| f64::from_bits(value.to_bits() ^ quarters >> 1 << 63))
}
