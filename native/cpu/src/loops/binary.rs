//! The loops of [`BinaryOp`].

use libm::Libm;
use tenon_backend::kernel::BinaryOp::{self, *};
use tenon_backend::{Bool, DType, Kind, bf16, f16};

use super::{Loop, complex, each, undefined, with_integer};
use crate::lanes::Ordered;
use crate::math;
use crate::storage::{with_real, with_word};

pub fn binary(op: BinaryOp, dtype: DType) -> Loop {
    match (op, dtype.kind()) {
        (Copysign, Kind::Float) => with_word!(dtype.width(), W => {
            each!(CHEAP, |a: W, b: W| a & (W::MAX >> 1) | b & !(W::MAX >> 1))
        }),
        (NextAfter, _) if dtype == DType::F16 => {
            each!(CALL, |a: f16, b: f16| next_half(
                [a.to_bits(), b.to_bits()],
                [a.into(), b.into()]
            ))
        }
        (NextAfter, _) if dtype == DType::BF16 => {
            each!(CALL, |a: bf16, b: bf16| next_half(
                [a.to_bits(), b.to_bits()],
                [a.into(), b.into()]
            ))
        }
        (_, Kind::Complex) => complex(op, dtype).unwrap_or_else(|| undefined(op.name(), dtype)),
        (_, Kind::Float) if dtype.is_half() => float(op, DType::F32).widening(),
        (_, Kind::Float) => float(op, dtype),
        (Add, Kind::Bool) => integer(BitwiseOr, dtype),
        (_, Kind::Bool | Kind::Signed | Kind::Unsigned) => integer(op, dtype),
    }
}

/// Where the sign makes no difference, one loop serves both types of a width.
#[expect(clippy::wildcard_enum_match_arm, reason = "most ops are for floats alone")]
fn integer(op: BinaryOp, dtype: DType) -> Loop {
    let width = dtype.width();
    match op {
        Add => with_word!(width, W => each!(CHEAP, |a: W, b: W| a.wrapping_add(b))),
        Subtract => with_word!(width, W => each!(CHEAP, |a: W, b: W| a.wrapping_sub(b))),
        Multiply => with_word!(width, W => each!(CHEAP, |a: W, b: W| a.wrapping_mul(b))),
        BitwiseAnd | LogicalAnd => each!(CHEAP, |a: u8, b: u8| a & b),
        BitwiseOr | LogicalOr => each!(CHEAP, |a: u8, b: u8| a | b),
        BitwiseXor | LogicalXor => each!(CHEAP, |a: u8, b: u8| a ^ b),
        Equal => with_word!(width, W => each!(CHEAP, |a: W, b: W| Bool::from(a == b))),
        NotEqual => with_word!(width, W => each!(CHEAP, |a: W, b: W| Bool::from(a != b))),
        // A negative count is a huge one here, as in NumPy.
        LeftShift => with_word!(width, W => {
            each!(CHEAP, |a: W, b: W| if b < W::BITS as W { a << b } else { 0 })
        }),
        Pow => with_word!(width, W => each!(CALL, |base: W, exponent: W| {
            let bits = (0..W::BITS - exponent.leading_zeros()).rev();
            bits.fold(1, |power: W, bit| {
                power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
            })
        })),
        _ => with_integer!(dtype, T => match op {
            Maximum => each!(CHEAP, |a: T, b: T| a.max(b)),
            Minimum => each!(CHEAP, |a: T, b: T| a.min(b)),
            Less => each!(CHEAP, |a: T, b: T| Bool::from(a < b)),
            LessEqual => each!(CHEAP, |a: T, b: T| Bool::from(a <= b)),
            Greater => each!(CHEAP, |a: T, b: T| Bool::from(a > b)),
            GreaterEqual => each!(CHEAP, |a: T, b: T| Bool::from(a >= b)),
            RightShift => each!(CHEAP, |a: T, b: T| {
                if (0..T::BITS as T).contains(&b) { a >> b } else { a >> (T::BITS - 1) >> 1 }
            }),
            FloorDivide => each!(CALL, |a: T, b: T| match b {
                0 => 0,
                _ => a.wrapping_div(b) - T::from(overshoots(a.wrapping_rem(b), b)),
            }),
            Remainder => each!(CALL, |a: T, b: T| match b {
                0 => 0,
                _ => a.wrapping_rem(b) + if overshoots(a.wrapping_rem(b), b) { b } else { 0 },
            }),
            _ => undefined(op.name(), dtype),
        }),
    }
}

/// Whether a division that rounds toward zero, and leaves this, is one more than the floor.
#[inline(always)]
fn overshoots<T: Default + PartialOrd>(remainder: T, divisor: T) -> bool {
    let zero = T::default();
    remainder != zero && (remainder < zero) != (divisor < zero)
}

#[allow(clippy::unnecessary_cast)] // Some code serves both working floats.
fn float(op: BinaryOp, dtype: DType) -> Loop {
    with_real!(dtype, T => match op {
        Add => each!(CHEAP, |a: T, b: T| a + b),
        Subtract => each!(CHEAP, |a: T, b: T| a - b),
        Multiply => each!(CHEAP, |a: T, b: T| a * b),
        Divide => each!(CHEAP, |a: T, b: T| a / b),
        Maximum => each!(CHEAP, |a: T, b: T| a.greater(b)),
        Minimum => each!(CHEAP, |a: T, b: T| a.lesser(b)),
        Equal => each!(CHEAP, |a: T, b: T| Bool::from(a == b)),
        NotEqual => each!(CHEAP, |a: T, b: T| Bool::from(a != b)),
        Less => each!(CHEAP, |a: T, b: T| Bool::from(a < b)),
        LessEqual => each!(CHEAP, |a: T, b: T| Bool::from(a <= b)),
        Greater => each!(CHEAP, |a: T, b: T| Bool::from(a > b)),
        GreaterEqual => each!(CHEAP, |a: T, b: T| Bool::from(a >= b)),
        Pow if dtype == DType::F32 => pow(),
        Pow => each!(CALL, |a: f64, b: f64| a.powf(b)),
        Atan2 => each!(BLOCKS, isa, |a, b: T| math::atan2(a, b, isa)),
        Hypot => each!(CHEAP, |a: T, b: T| hypot(a as f64, b as f64, size_of::<T>() == 8) as T),
        NextAfter => each!(CALL, |a: T, b: T| Libm::<T>::nextafter(a, b)),
        LogAddExp => each!(BLOCKS, isa, |a, b: T| math::log_add_exp(a, b, isa)),
        Remainder => each!(CALL, |a: T, b: T| match a % b {
            0.0 => T::copysign(0.0, b),
            left => left + if overshoots(left, b) { b } else { 0.0 },
        }),
        // From the exact remainder, as in Python: `floor(a / b)` can be one too many.
        FloorDivide => each!(CALL, |a: T, b: T| {
            let left = a % b;
            let quotient = (a - left) / b - if overshoots(left, b) { 1.0 } else { 0.0 };
            let whole = quotient.floor() + if quotient - quotient.floor() > 0.5 { 1.0 } else { 0.0 };
            if b == 0.0 { a / b } else if quotient == 0.0 { T::copysign(0.0, a / b) } else { whole }
        }),
        Copysign | BitwiseAnd | BitwiseOr | BitwiseXor | LeftShift | RightShift | LogicalAnd
        | LogicalOr | LogicalXor => undefined(op.name(), dtype),
    })
}

fn pow() -> Loop {
    each!(BLOCKS, isa, |a, b: f32| math::pow(a, b, isa))
}

/// Within an ULP, in a form that becomes vector code. The square of a `float32` needs no scaling.
#[inline(always)]
fn hypot(a: f64, b: f64, may_overflow: bool) -> f64 {
    const FAR: f64 = f64::from_bits((1023 + 600) << 52);
    let size = if may_overflow { a.abs().greater(b.abs()) } else { 1.0 };
    let [scale, back] = if size > 1e150 {
        [1.0 / FAR, FAR]
    } else if size < 1e-140 {
        [FAR, 1.0 / FAR]
    } else {
        [1.0; 2]
    };
    let length = ((a * scale) * (a * scale) + (b * scale) * (b * scale)).sqrt() * back;
    if a.is_infinite() | b.is_infinite() { f64::INFINITY } else { length }
}

/// `nextafter` for either half type, given the bits and the values of its operands.
fn next_half([from, toward]: [u16; 2], [a, b]: [f32; 2]) -> u16 {
    const SIGN: u16 = 0x8000;
    if a.is_nan() {
        from
    } else if b.is_nan() || a == b {
        toward
    } else if a == 0.0 {
        toward & SIGN | 1
    } else if (a < b) == (a > 0.0) {
        from + 1
    } else {
        from - 1
    }
}
