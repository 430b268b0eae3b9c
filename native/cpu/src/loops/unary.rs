//! The loops of [`UnaryOp`].

use libm::Libm;
use tenon_backend::kernel::UnaryOp::{self, *};
use tenon_backend::{Bool, DType, Kind};

use super::trig::trigonometric;
use super::{Loop, each, undefined, with_integer};
use crate::lanes::Ordered;
use crate::math;
use crate::storage::{with_real, with_word};

pub fn unary(op: UnaryOp, dtype: DType) -> Loop {
    match (op, dtype.kind()) {
        (Positive, _) | (Abs, Kind::Bool | Kind::Unsigned) => identity(dtype),
        (Abs, Kind::Float) => {
            with_word!(dtype.width(), W => each!(CHEAP, |x: W| x & (W::MAX >> 1)))
        }
        (Negative, Kind::Float) => {
            with_word!(dtype.width(), W => each!(CHEAP, |x: W| x ^ !(W::MAX >> 1)))
        }
        (Signbit, Kind::Float | Kind::Signed) => {
            with_word!(dtype.width(), W => each!(CHEAP, |x: W| Bool::from(x > W::MAX >> 1)))
        }
        (_, Kind::Complex) => undefined(op.name(), dtype),
        (_, Kind::Float) if dtype.is_half() => float(op, DType::F32).widening(),
        (_, Kind::Float) => float(op, dtype),
        (LogicalNot | BitwiseInvert, Kind::Bool) => each!(CHEAP, |x: u8| x ^ 1),
        (_, Kind::Bool | Kind::Signed | Kind::Unsigned) => integer(op, dtype),
    }
}

fn identity(dtype: DType) -> Loop {
    let cost = dtype.size().div_ceil(4);
    Loop { body: |inputs, out| out.copy_from_slice(inputs[0]), cost, widens: false }
}

/// Where the sign makes no difference, one loop serves both types of a width.
#[expect(clippy::wildcard_enum_match_arm, reason = "most ops are for floats alone")]
fn integer(op: UnaryOp, dtype: DType) -> Loop {
    let width = dtype.width();
    match op {
        Ceil | Floor | Round | Trunc => identity(dtype),
        Abs => with_word!(width, W => each!(CHEAP, |x: W| x.cast_signed().unsigned_abs())),
        Negative => with_word!(width, W => each!(CHEAP, |x: W| x.wrapping_neg())),
        Square => with_word!(width, W => each!(CHEAP, |x: W| x.wrapping_mul(x))),
        BitwiseInvert => with_word!(width, W => each!(CHEAP, |x: W| !x)),
        Sign => {
            with_integer!(dtype, T => each!(CHEAP, |x: T| T::from(x > 0).wrapping_sub(T::from(x.lesser(0) != 0))))
        }
        Relu => with_integer!(dtype, T => each!(CHEAP, |x: T| x.greater(0))),
        IsFinite => Loop { body: |_, out| out.fill(1), ..identity(dtype) },
        IsInf | IsNan | Signbit => Loop { body: |_, out| out.fill(0), ..identity(dtype) },
        _ => undefined(op.name(), dtype),
    }
}

fn float(op: UnaryOp, dtype: DType) -> Loop {
    match (op, dtype) {
        (Erf, DType::F32) => return each!(SERIES, isa, |x: f32| math::erf(x, isa)),
        (Gelu, DType::F32) => return each!(SERIES, isa, |x: f32| math::gelu(x, isa)),
        _ => {}
    }
    with_real!(dtype, T => match op {
        Ceil => each!(CHEAP, |x: T| x.ceil()),
        Floor => each!(CHEAP, |x: T| x.floor()),
        Round => each!(CHEAP, |x: T| x.round_ties_even()),
        Trunc => each!(CHEAP, |x: T| x.trunc()),
        Sign => each!(CHEAP, |x: T| if x == 0.0 { 0.0 } else { x.signum() }),
        Relu => each!(CHEAP, |x: T| if x < 0.0 { 0.0 } else { x }),
        Square => each!(CHEAP, |x: T| x * x),
        Sqrt => each!(CHEAP, |x: T| x.sqrt()),
        Reciprocal => each!(CHEAP, |x: T| x.recip()),
        IsFinite => each!(CHEAP, |x: T| Bool::from(x.is_finite())),
        IsInf => each!(CHEAP, |x: T| Bool::from(x.is_infinite())),
        IsNan => each!(CHEAP, |x: T| Bool::from(x.is_nan())),
        Exp => each!(SERIES, isa, |x: T| math::exp(x, isa)),
        Log => each!(SERIES, isa, |x: T| math::log(x, isa)),
        Tanh => each!(SERIES, isa, |x: T| math::tanh(x, isa)),
        Sigmoid => each!(SERIES, isa, |x: T| math::sigmoid(x, isa)),
        Silu => each!(SERIES, isa, |x: T| x * math::sigmoid(x, isa)),
        GeluTanh => each!(SERIES, isa, |x: T| math::gelu_tanh(x, isa)),
        Acos => each!(BLOCKS, isa, |x: T| math::acos(x, isa)),
        Asin => each!(BLOCKS, isa, |x: T| math::asin(x, isa)),
        Atan => each!(BLOCKS, isa, |x: T| math::atan2(x, 1.0, isa)),
        Sin | Cos | Tan => trigonometric(op, dtype),
        Cosh => each!(BLOCKS, isa, |x: T| math::cosh(x, isa)),
        Sinh => each!(BLOCKS, isa, |x: T| math::sinh(x, isa)),
        Expm1 => each!(BLOCKS, isa, |x: T| math::expm1(x, isa)),
        Log1p => each!(BLOCKS, isa, |x: T| math::log1p(x, isa)),
        Log2 => each!(BLOCKS, isa, |x: T| math::log2(x, isa)),
        Log10 => each!(BLOCKS, isa, |x: T| math::log10(x, isa)),
        Acosh => each!(BLOCKS, isa, |x: T| math::acosh(x, isa)),
        Asinh => each!(BLOCKS, isa, |x: T| math::asinh(x, isa)),
        Atanh => each!(BLOCKS, isa, |x: T| math::atanh(x, isa)),
        Erf => each!(CALL, |x: T| Libm::<T>::erf(x)),
        Gelu => each!(CALL, |x: T| 0.5 * x * Libm::<T>::erfc(-x / T::sqrt(2.0))),
        Abs | Negative | Positive | Signbit | BitwiseInvert | LogicalNot => undefined(op.name(), dtype),
    })
}
