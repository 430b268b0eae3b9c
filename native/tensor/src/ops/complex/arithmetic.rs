//! The elementwise ops of complex tensors, and their arithmetic.

use super::{Parts, functions, inverses, joined, undefined};
use crate::kernel::BinaryOp::{self, *};
use crate::kernel::UnaryOp::{self, *};
use crate::ops::formula::of;
use crate::tensor::step::Step;
use crate::tensor::trace::record;
use crate::{Result, Scalar, Tensor};

/// Up to this, a whole power is taken by multiplying, as in NumPy. So `i` to the fourth is just 1.
const MOST_MULTIPLIED: f64 = 99.0;

impl Tensor {
    /// A tape sees one step, since the branches of a function would spoil each other's slopes.
    #[cold]
    pub(crate) fn complex_unary(&self, op: UnaryOp) -> Result<Self> {
        if self.is_traced() && op == Sign {
            let size = self.unary(Abs)?;
            let slope =
                (self / of(&size).unless(of(&size).with(Equal, 0.0), f64::INFINITY)).get()?;
            return self.detached().complex_unary(op)?.with_gradient_of(&slope);
        } else if self.is_traced() {
            return record(Step::Unary(op), &[self], |z| z[0].complex_unary(op));
        }
        let [x, y] = self.parts()?;
        let (z, both) = ([&x, &y], |join| x.unary(op)?.binary(join, &y.unary(op)?));
        joined(match op {
            Abs => return x.binary(Hypot, &y),
            IsFinite => return both(LogicalAnd),
            IsInf | IsNan => return both(LogicalOr),
            Positive => return Ok(self.clone()),
            Negative | Round => return self.pairs()?.unary(op)?.paired(),
            Square => return self.binary(Multiply, self),
            Reciprocal => return (1.0 / of(self)).get(),
            Sign => functions::sign(z),
            Sqrt => functions::sqrt(z),
            Exp => functions::exp(z),
            Expm1 => functions::expm1(z),
            Log => functions::log(z),
            Log1p => functions::log1p(z),
            Log2 => functions::log(z).map(|part| part * std::f64::consts::LOG2_E),
            Log10 => functions::log(z).map(|part| part * std::f64::consts::LOG10_E),
            Cosh => functions::cosh(z),
            Sinh => functions::sinh(z),
            Tanh => functions::tanh(z),
            Cos => functions::cosh([&y.unary(Negative)?, &x]),
            Sin => mirrored(functions::sinh, z),
            Tan => mirrored(functions::tanh, z),
            Acos => inverses::acos(z)?,
            Acosh => inverses::acosh(z)?,
            Asin => inverses::asin(z)?,
            Asinh => swapped(inverses::asin([&y, &x])?),
            Atanh => inverses::atanh(z),
            Atan => mirrored(inverses::atanh, z),
            Ceil | Floor | Trunc | Relu | BitwiseInvert | Erf | Sigmoid | Silu | Gelu
            | GeluTanh | Signbit | LogicalNot => return Err(undefined(self.dtype())),
        })
    }

    /// The two have one complex dtype and one shape.
    #[cold]
    #[expect(clippy::wildcard_enum_match_arm, reason = "the rest need an order, or bits")]
    pub(crate) fn complex_binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        if self.has_complex_kernel(op) {
            return self.map_binary(op, other);
        } else if matches!(op, Divide | Pow) && (self.is_traced() || other.is_traced()) {
            return record(Step::Binary(op), &[self, other], |z| z[0].complex_binary(op, z[1]));
        }
        let ([a, b], [c, d]) = (self.parts()?, other.parts()?);
        match op {
            Add | Subtract => self.pairs()?.binary(op, &other.pairs()?)?.paired(),
            Multiply => joined([&a * &c - &b * &d, &a * &d + &b * &c]),
            Divide => joined(quotient([&a, &b], [&c, &d])),
            Pow => power(self, other),
            Equal => a.binary(op, &c)?.binary(LogicalAnd, &b.binary(op, &d)?),
            NotEqual => a.binary(op, &c)?.binary(LogicalOr, &b.binary(op, &d)?),
            _ => Err(undefined(self.dtype())),
        }
    }

    /// By repeated squaring, if the exponent is a small whole number other than 0.
    pub(crate) fn complex_whole_power(&self, exponent: f64) -> Option<Result<Self>> {
        let suits = exponent.fract() == 0.0 && (1.0..=MOST_MULTIPLIED).contains(&exponent.abs());
        suits.then(|| {
            let (count, mut result) = (exponent.abs() as u32, of(self));
            for bit in (0..count.ilog2()).rev() {
                result = result.map(Square);
                result = if count >> bit & 1 == 1 { result * self } else { result };
            }
            if exponent < 0.0 { result.map(Reciprocal) } else { result }.get()
        })
    }
}

fn swapped([re, im]: Parts) -> Parts {
    [im, re]
}

/// `-i f(iz)`, for an odd function that keeps conjugates.
fn mirrored(function: fn([&Tensor; 2]) -> Parts, [x, y]: [&Tensor; 2]) -> Parts {
    swapped(function([y, x]))
}

/// By Smith's method, which squares nothing. It rounds as the CPU's own loop does.
fn quotient([a, b]: [&Tensor; 2], [c, d]: [&Tensor; 2]) -> Parts {
    let is_flat = of(c).map(Abs).with(GreaterEqual, d.unary(Abs));
    let turned = |re: &Tensor, im: &Tensor| {
        [of(im).unless(is_flat.clone(), re), (-of(re)).unless(is_flat.clone(), im)]
    };
    let ([p, q], [r, s]) = (turned(a, b), turned(c, d));
    let (ratio, is_zero) = (s.clone() / r.clone(), r.is(Equal, 0.0) & is_flat);
    let divisor = (r + s * ratio.clone()).unless(is_zero.clone(), 0.0);
    let re = (p.clone() + q.clone() * ratio.clone()).unless(is_zero.clone(), a);
    [re / divisor.clone(), (q - p * ratio).unless(is_zero, b) / divisor]
}

/// On the principal branch. Anything to the power 0 is 1, and 0 to a positive power is 0.
fn power(base: &Tensor, exponent: &Tensor) -> Result<Tensor> {
    let zero = Tensor::scalar(base.backend(), base.dtype(), Scalar::Int(0))?;
    let vanishes = of(base).is(Equal, &zero) & of(&exponent.parts()?[0]).is(Greater, 0.0);
    let plain = (of(base).map(Log) * exponent).map(Exp);
    plain.unless(vanishes, &zero).unless(exponent.binary(Equal, &zero), 1.0).get()
}
