//! The inverse trigonometric and hyperbolic functions of `x + iy`, by Kahan's formulas. On a branch
//! cut, the sign of a zero chooses the side.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::Parts;
use super::functions::{log_size, sqrt};
use crate::kernel::BinaryOp::*;
use crate::kernel::UnaryOp::*;
use crate::ops::formula::{Formula, of};
use crate::{Result, Tensor};

/// Beside a greater magnitude, 1 is lost in rounding. Its square still fits a `float32`.
const LARGE: f64 = (1u64 << 54) as f64;

fn is_large([x, y]: [&Tensor; 2]) -> Formula {
    of(x).with(Hypot, y).is(Greater, LARGE)
}

/// The roots of `1 - z` and of `1 + z`, and the imaginary part of the inverse sine.
fn roots([x, y]: [&Tensor; 2]) -> Result<(Parts, Parts, Formula)> {
    let below = sqrt([&(1.0 - of(x)).get()?, &y.unary(Negative)?]);
    let above = sqrt([&(x + 1.0).get()?, y]);
    let near = below[0].clone() * above[1].clone() - below[1].clone() * above[0].clone();
    let height = near.map(Asinh).unless(is_large([x, y]), log_size([x, y]) + LN_2);
    Ok((below, above, height.with(Copysign, y)))
}

pub fn acos([x, y]: [&Tensor; 2]) -> Result<Parts> {
    let ([below, _], [above, _], height) = roots([x, y])?;
    let far = of(y).map(Abs).with(Atan2, x);
    let angle = (below.with(Atan2, above) * 2.0).unless(is_large([x, y]), far);
    Ok([angle.unless(of(x).is(Equal, 0.0), FRAC_PI_2), -height])
}

pub fn acosh([x, y]: [&Tensor; 2]) -> Result<Parts> {
    let [angle, height] = acos([x, y])?;
    Ok([height.map(Abs), angle.with(Copysign, y)])
}

pub fn asin([x, y]: [&Tensor; 2]) -> Result<Parts> {
    let ([a, b], [c, d], height) = roots([x, y])?;
    let across = (a * c - b * d).unless(is_large([x, y]), y.unary(Abs));
    Ok([of(x).with(Atan2, across).unless(of(x).is(Equal, 0.0), x), height])
}

pub fn atanh([x, y]: [&Tensor; 2]) -> Parts {
    let (across, size, is_large) = (of(x).map(Abs), of(x).with(Hypot, y), is_large([x, y]));
    let gap = 1.0 - across.clone();
    let re = (across.clone() * 4.0 / (gap.clone().map(Square) + y * y)).map(Log1p) * 0.25;
    // Beside a pole, the square of `y` may underflow.
    let is_polar = gap.is(Equal, 0.0) & of(y).map(Abs).is(Less, LARGE.recip());
    let re = re.unless(is_polar, (LN_2 - of(y).map(Abs).map(Log)) * 0.5);
    let re = re.unless(is_large.clone(), across.clone() / size.clone() / size.clone());
    let re = re.unless(size.map(IsInf) | across.is(Equal, 0.0), 0.0);
    let im = (y * 2.0).with(Atan2, gap * (across + 1.0) - y * y) * 0.5;
    let im = im.unless(is_large & !of(y).map(IsNan), FRAC_PI_2);
    [re.with(Copysign, x), im.with(Copysign, y)]
}
