//! The root, the exponential, the logarithm and the hyperbolic functions of `x + iy`. Infinities,
//! NaNs and the signs of zeros give what the array API standard lists.

use std::f64::consts::LN_2;

use super::Parts;
use crate::Tensor;
use crate::kernel::BinaryOp::*;
use crate::kernel::UnaryOp::*;
use crate::ops::formula::{Formula, of};

/// Scaling by this power of two brings any subnormal number into the normal range.
const RESCALE: i32 = 54;

/// The power of two beyond which, or beyond whose inverse, a magnitude needs scaling.
fn safe_exponent(x: &Tensor) -> i32 {
    if x.dtype().computes_in_f32() { 100 } else { 960 }
}

/// From this on, `exp` may overflow where its product with a sine doesn't.
fn steep(x: &Tensor) -> f64 {
    if x.dtype().computes_in_f32() { 80.0 } else { 700.0 }
}

/// Gives one of three numbers: as the magnitude is tiny, moderate or huge.
fn by_magnitude([x, y]: [&Tensor; 2]) -> impl Fn([f64; 3]) -> Formula {
    let (size, safe) = (of(x).map(Abs).with(Maximum, y.unary(Abs)), safe_exponent(x));
    let (is_tiny, is_huge) = (size.is(Less, 2f64.powi(-safe)), size.is(Greater, 2f64.powi(safe)));
    move |[tiny, moderate, huge]| {
        size.number(moderate).unless(is_tiny.clone(), tiny).unless(is_huge.clone(), huge)
    }
}

fn powers(exponent: i32) -> [f64; 3] {
    [exponent, 0, -exponent].map(|exponent| 2f64.powi(exponent))
}

pub fn sign([x, y]: [&Tensor; 2]) -> Parts {
    let scale = by_magnitude([x, y])(powers(RESCALE));
    let (re, im) = (x * scale.clone(), y * scale);
    let size = re.clone().with(Hypot, im.clone());
    let is_nan = of(x).map(IsNan) | y.unary(IsNan);
    [(re, y), (im, x)].map(|(own, other)| {
        let is_axis = own.clone().map(IsInf) & other.unary(IsFinite);
        let unit = (own.clone() / size.clone()).unless(is_axis, own.map(Sign));
        unit.unless(size.is(Equal, 0.0), 0.0).unless(is_nan.clone(), f64::NAN)
    })
}

pub fn sqrt([x, y]: [&Tensor; 2]) -> Parts {
    let scaled = by_magnitude([x, y]);
    let scale = scaled(powers(RESCALE));
    let across = of(x).map(Abs) * scale.clone();
    let mean = (across.clone().with(Hypot, y * scale) + across) * 0.5;
    let greater = mean.map(Sqrt) * scaled(powers(-RESCALE / 2));
    let lesser = (of(y).map(Abs) / (greater.clone() * 2.0)).unless(greater.is(Equal, 0.0), 0.0);
    let (is_left, is_upright) = (of(x).is(Less, 0.0), of(y).map(IsInf));
    let re = greater.clone().unless(is_left.clone(), lesser.clone());
    let im = lesser.unless(is_left, greater).unless(is_upright.clone(), y);
    [re.unless(is_upright, f64::INFINITY), im.with(Copysign, y)]
}

/// The cosine, but 1 where it has no value and `x` is infinite: the real part is then a limit.
fn cosine([x, y]: [&Tensor; 2]) -> Formula {
    of(y).map(Cos).unless(of(x).map(IsInf) & !of(y).map(IsFinite), 1.0)
}

pub fn exp([x, y]: [&Tensor; 2]) -> Parts {
    let is_steep = of(x).is(Greater, steep(x));
    let size = of(x).unless(is_steep.clone(), x * 0.5).map(Exp);
    let again = size.clone().unless(!is_steep, 1.0);
    let sine = of(y).map(Sin);
    let sine = sine.clone().unless(of(x).is(Equal, f64::NEG_INFINITY) & sine.map(IsNan), 0.0);
    let im = (size.clone() * sine * again.clone()).unless(of(y).is(Equal, 0.0), y);
    [size * cosine([x, y]) * again, im]
}

pub fn expm1([x, y]: [&Tensor; 2]) -> Parts {
    let [re, im] = exp([x, y]);
    let near = of(x).map(Expm1) * y.unary(Cos) - (y * 0.5).map(Sin).map(Square) * 2.0;
    [(re - 1.0).unless(of(x).map(Abs).is(Less, 1.0), near + 0.0), im]
}

/// The logarithm of the magnitude.
pub fn log_size([x, y]: [&Tensor; 2]) -> Formula {
    let scaled = by_magnitude([x, y]);
    let (scale, shift) = (scaled(powers(RESCALE)), f64::from(RESCALE) * LN_2);
    let far = (x * scale.clone()).with(Hypot, y * scale).map(Log) - scaled([shift, 0.0, -shift]);
    // Near the unit circle, the magnitude would be rounded before 1 is taken from it.
    let (a, b) = (of(x).map(Abs), of(y).map(Abs));
    let (greater, lesser) = (a.clone().with(Maximum, b.clone()), a.with(Minimum, b));
    let is_near = greater.is(Greater, 0.6) & greater.is(Less, 2.0);
    let excess = (greater.clone() - 1.0) * (greater + 1.0) + lesser.map(Square);
    far.unless(is_near, excess.map(Log1p) * 0.5)
}

pub fn log([x, y]: [&Tensor; 2]) -> Parts {
    [log_size([x, y]), of(y).with(Atan2, x)]
}

pub fn log1p([x, y]: [&Tensor; 2]) -> Parts {
    let is_small = of(x).map(Abs).with(Maximum, y.unary(Abs)).is(Less, 0.5);
    let near = ((x + 2.0) * x + y * y).map(Log1p) * 0.5;
    let far = (x + 1.0).then(|moved| log_size([moved, y]).get());
    [far.unless(is_small, near), of(y).with(Atan2, x + 1.0)]
}

/// `cosh(x)` and `sinh(x)`, each to be multiplied by the third, so that none overflows too soon.
fn growth(x: &Tensor) -> [Formula; 3] {
    let is_steep = of(x).map(Abs).is(Greater, steep(x));
    let root = (of(x).map(Abs) * 0.5).map(Exp);
    let half = root.clone() * 0.5;
    [
        of(x).map(Cosh).unless(is_steep.clone(), half.clone()),
        of(x).map(Sinh).unless(is_steep.clone(), half.with(Copysign, x)),
        root.unless(!is_steep, 1.0),
    ]
}

/// `a * b * again`, where a zero wins over an infinity and a NaN.
fn product(a: Formula, b: Formula, again: Formula) -> Formula {
    let is_zero = a.is(Equal, 0.0) | b.is(Equal, 0.0);
    let sign = |x: &Formula| x.number(1.0).with(Copysign, x.clone());
    let zero = sign(&a) * sign(&b) * 0.0;
    (a * b * again).unless(is_zero, zero)
}

pub fn cosh([x, y]: [&Tensor; 2]) -> Parts {
    let [cosh, sinh, again] = growth(x);
    [cosh * cosine([x, y]) * again.clone(), product(sinh, of(y).map(Sin), again)]
}

pub fn sinh([x, y]: [&Tensor; 2]) -> Parts {
    let [cosh, sinh, again] = growth(x);
    [product(sinh, cosine([x, y]), again.clone()), product(cosh, of(y).map(Sin), again)]
}

/// By Kahan's formula, in which nothing cancels.
pub fn tanh([x, y]: [&Tensor; 2]) -> Parts {
    let (tan, sinh) = (of(y).map(Tan), of(x).map(Sinh));
    let secant = tan.clone().map(Square) + 1.0;
    let divisor = secant.clone() * sinh.clone().map(Square) + 1.0;
    let re = secant.clone() * x.unary(Cosh) * sinh / divisor.clone();
    // From here on the real part is 1 to the last bit.
    let is_far = of(x).map(Abs).is(Greater, 20.0) & y.unary(IsFinite);
    let fading = tan.clone() * 4.0 / secant * (of(x).map(Abs) * -2.0).map(Exp);
    let (im, is_end) = ((tan / divisor).unless(is_far.clone(), fading), of(x).map(IsInf));
    let im = im.unless(is_end.clone(), of(y).number(0.0).with(Copysign, y));
    let re = re.unless(is_far | is_end, x.unary(Sign));
    [re.unless(of(x).is(Equal, 0.0), x), im.unless(of(y).is(Equal, 0.0), y)]
}
