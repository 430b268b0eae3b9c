//! What floating-point instructions compute.
//!
//! The approximate instructions are more exact here than on a GPU.

use std::cmp::Ordering;

use super::mnemonic::Mnemonic;
use super::{Function, function};
use crate::ptx::Type;

/// A GPU keeps neither the sign nor the payload of a float32 NaN.
const CANONICAL_NAN: u64 = 0x7FFF_FFFF;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn take(mnemonic: &mut Mnemonic) -> Self {
        match mnemonic.take_any(&["rn", "rz", "rm", "rp"]) {
            Some("rz") => Self::Zero,
            Some("rm") => Self::Down,
            Some("rp") => Self::Up,
            _ => Self::Nearest,
        }
    }

    /// Which way to step from the nearest number, given by how much the exact one exceeds it.
    fn step(self, nearest: f64, excess: f64) -> Ordering {
        match self {
            Self::Down if excess < 0.0 => Ordering::Less,
            Self::Up if excess > 0.0 => Ordering::Greater,
            Self::Zero if nearest > 0.0 && excess < 0.0 => Ordering::Less,
            Self::Zero if nearest < 0.0 && excess > 0.0 => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    /// Rounds `value + excess`, where `excess` is within half a unit of `value`'s last place.
    /// To nearest, `excess` is ignored.
    pub fn round(self, to: Type, value: f64, excess: f64) -> u64 {
        if to.bits == 64 {
            let choices = [value.next_down(), value, value.next_up()];
            return choices[(self.step(value, excess) as i8 + 1) as usize].to_bits();
        }
        if value.is_nan() {
            return CANONICAL_NAN;
        }
        let nearest = value as f32;
        let step = self.step(nearest.into(), value - f64::from(nearest) + excess);
        [nearest.next_down(), nearest, nearest.next_up()][(step as i8 + 1) as usize]
            .to_bits()
            .into()
    }
}

fn single(register: u64) -> f32 {
    f32::from_bits(register as u32)
}

#[inline]
pub fn read(of: Type, register: u64) -> f64 {
    match of.bits {
        16 => half::f16::from_bits(register as u16).to_f64(),
        32 => single(register).into(),
        _ => f64::from_bits(register),
    }
}

/// Turns a subnormal number into a zero of the same sign.
pub fn flush(of: Type, register: u64) -> u64 {
    match of.bits {
        32 if single(register).is_subnormal() => register & 1 << 31,
        64 if f64::from_bits(register).is_subnormal() => register & 1 << 63,
        _ => register,
    }
}

/// A sum and its rounding error (Knuth's two-sum).
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

pub fn decode(mnemonic: &mut Mnemonic, of: Type) -> Option<Function> {
    if of.bits < 32 {
        return None;
    }
    let flushes = mnemonic.take("ftz");
    let is_test = matches!(mnemonic.base, "setp" | "testp");
    let plain = if is_test { test(mnemonic, of)? } else { arithmetic(mnemonic, of)? };
    if !flushes {
        return Some(plain);
    }
    function(move |a, b, c| {
        let result = plain(flush(of, a), flush(of, b), flush(of, c));
        if is_test { result } else { flush(of, result) }
    })
}

fn arithmetic(mnemonic: &mut Mnemonic, of: Type) -> Option<Function> {
    let rounding = Rounding::take(mnemonic);
    let approximate = mnemonic.take_any(&["approx", "full"]).is_some();
    let sign = 1 << (of.bits - 1);
    let with_error = |f: fn(f64, f64, f64) -> (f64, f64)| {
        function(move |a, b, c| {
            let (value, excess) = f(read(of, a), read(of, b), read(of, c));
            rounding.round(of, value, excess)
        })
    };
    // float64 has enough digits that rounding these again to float32 does no harm.
    let nearest = |f: fn(f64, f64) -> f64| {
        (rounding == Rounding::Nearest).then_some(())?;
        function(move |a, b, _| rounding.round(of, f(read(of, a), read(of, b)), 0.0))
    };
    match (mnemonic.base, of.bits, rounding) {
        ("add", 32, Rounding::Nearest) => {
            function(|a, b, _| (single(a) + single(b)).to_bits().into())
        }
        ("fma" | "mad", 32, Rounding::Nearest) => {
            function(|a, b, c| single(a).mul_add(single(b), single(c)).to_bits().into())
        }
        ("fma" | "mad", 32, _) => with_error(|a, b, c| exact_sum(a * b, c)),
        ("fma" | "mad", 64, Rounding::Nearest) => with_error(|a, b, c| (a.mul_add(b, c), 0.0)),
        ("add", ..) => with_error(|a, b, _| exact_sum(a, b)),
        ("sub", ..) => with_error(|a, b, _| exact_sum(a, -b)),
        ("mul", ..) => with_error(|a, b, _| (a * b, a.mul_add(b, -(a * b)))),
        ("div", ..) => nearest(|a, b| a / b),
        ("rcp", ..) => nearest(|a, _| 1.0 / a),
        ("sqrt", ..) => nearest(|a, _| a.sqrt()),
        ("rsqrt", ..) if approximate => nearest(|a, _| 1.0 / a.sqrt()),
        ("ex2", ..) if approximate => nearest(|a, _| a.exp2()),
        ("lg2", ..) if approximate => nearest(|a, _| a.log2()),
        ("sin", ..) if approximate => nearest(|a, _| a.sin()),
        ("cos", ..) if approximate => nearest(|a, _| a.cos()),
        ("min", ..) => nearest(|a, b| if a == b && a.is_sign_negative() { a } else { b.min(a) }),
        ("max", ..) => nearest(|a, b| if a == b && a.is_sign_positive() { a } else { b.max(a) }),
        ("abs", ..) => function(move |a, _, _| a & !sign),
        ("neg", ..) => function(move |a, _, _| a ^ sign),
        ("copysign", ..) => function(move |from, to, _| to & !sign | from & sign),
        _ => None,
    }
}

fn test(mnemonic: &mut Mnemonic, of: Type) -> Option<Function> {
    let condition = mnemonic.take_first()?;
    if mnemonic.base == "testp" {
        let holds: fn(f64) -> bool = match condition {
            "finite" => f64::is_finite,
            "infinite" => f64::is_infinite,
            "notanumber" => f64::is_nan,
            _ => return None,
        };
        return function(move |a, _, _| holds(read(of, a)).into());
    }
    let unordered = u64::from(condition == "nan" || condition.ends_with('u'));
    let ordered = match condition.trim_end_matches('u') {
        "eq" => [0, 1, 0],
        "ne" => [1, 0, 1],
        "lt" => [1, 0, 0],
        "le" => [1, 1, 0],
        "gt" => [0, 0, 1],
        "ge" => [0, 1, 1],
        "num" => [1, 1, 1],
        "nan" => [0, 0, 0],
        _ => return None,
    };
    function(move |a, b, _| {
        let order = read(of, a).partial_cmp(&read(of, b));
        order.map_or(unordered, |order| ordered[(order as i8 + 1) as usize])
    })
}
