//! What integer, bit and predicate instructions compute.

use super::mnemonic::Mnemonic;
use super::{Function, WideFunction, function};
use crate::ptx::{Class, Type};

fn unsigned(of: Type) -> Type {
    Type { class: Class::Unsigned, ..of }
}

fn high_half(of: Type, a: u64, b: u64) -> u64 {
    (of.integer(a).wrapping_mul(of.integer(b)) >> of.bits) as u64
}

/// The `length` lowest bits.
fn low_bits(length: u32) -> u64 {
    u64::MAX.checked_shr(64 - length).unwrap_or(0)
}

/// A bit field's position and length, cut to what lies within the type.
fn field(of: Type, position: u64, length: u64) -> (u32, u32) {
    let position = (position as u8 as u32).min(of.bits);
    (position, (length as u8 as u32).min(of.bits - position))
}

pub fn decode(mnemonic: &mut Mnemonic, of: Type) -> Option<Function> {
    match mnemonic.base {
        "add" => function(|a, b, _| a.wrapping_add(b)),
        "sub" => function(|a, b, _| a.wrapping_sub(b)),
        "neg" => function(|a, _, _| a.wrapping_neg()),
        "and" => function(|a, b, _| a & b),
        "or" => function(|a, b, _| a | b),
        "xor" => function(|a, b, _| a ^ b),
        "not" => function(|a, _, _| !a),
        "abs" => function(move |a, _, _| of.integer(a).unsigned_abs() as u64),
        "min" => function(move |a, b, _| of.integer(a).min(of.integer(b)) as u64),
        "max" => function(move |a, b, _| of.integer(a).max(of.integer(b)) as u64),
        "mul" | "mad" => {
            let addend = if mnemonic.base == "mad" { u64::MAX } else { 0 };
            match mnemonic.take_first()? {
                "lo" | "wide" => function(move |a, b, c| {
                    of.extend(a).wrapping_mul(of.extend(b)).wrapping_add(c & addend)
                }),
                "hi" => function(move |a, b, c| high_half(of, a, b).wrapping_add(c & addend)),
                _ => None,
            }
        }
        // Division by zero gives an unspecified value, and no fault.
        "div" => function(move |a, b, _| {
            of.integer(a).checked_div(of.integer(b)).map_or(0xBAD0_BAD0, |q| q as u64)
        }),
        "rem" => function(move |a, b, _| {
            of.integer(a).checked_rem(of.integer(b)).map_or(0xBAD0_BAD0, |r| r as u64)
        }),
        "shl" => function(|a, by, _| a.checked_shl(by as u32).unwrap_or(0)),
        "shr" => function(move |a, by, _| (of.integer(a) >> (by as u32).min(64)) as u64),
        "shf" => funnel_shift(mnemonic),
        "popc" => function(move |a, _, _| of.extend(a).count_ones().into()),
        "clz" => function(move |a, _, _| (of.extend(a).leading_zeros() - (64 - of.bits)).into()),
        "brev" => function(move |a, _, _| a.reverse_bits() >> (64 - of.bits)),
        "bfind" if of.class == Class::Unsigned => {
            let as_shift = mnemonic.take("shiftamt");
            function(move |a, _, _| match of.extend(a).checked_ilog2() {
                Some(top) if as_shift => (of.bits - 1 - top).into(),
                Some(top) => top.into(),
                None => u64::MAX,
            })
        }
        "bfe" => function(move |a, position, length| match field(of, position, length) {
            _ if length as u8 == 0 => 0,
            (position, 0) => (of.integer(a) >> position) as u64,
            (position, bits) => Type { bits, ..of }.extend(a >> position),
        }),
        "prmt" => function(|a, b, selectors| {
            let bytes = (b << 32 | a & 0xFFFF_FFFF).to_le_bytes();
            let pick = |selector: u64| match bytes[selector as usize & 7] {
                byte if selector & 8 == 0 => byte,
                byte => (byte as i8 >> 7) as u8,
            };
            u32::from_le_bytes([0, 4, 8, 12].map(|at| pick(selectors >> at))).into()
        }),
        "setp" => {
            let [less, equal, greater] = match mnemonic.take_first()? {
                "eq" => [0, 1, 0],
                "ne" => [1, 0, 1],
                "lt" | "lo" => [1, 0, 0],
                "le" | "ls" => [1, 1, 0],
                "gt" | "hi" => [0, 0, 1],
                "ge" | "hs" => [0, 1, 1],
                _ => return None,
            };
            function(move |a, b, _| {
                [less, equal, greater][(of.integer(a).cmp(&of.integer(b)) as i8 + 1) as usize]
            })
        }
        _ => None,
    }
}

fn funnel_shift(mnemonic: &mut Mnemonic) -> Option<Function> {
    let left = mnemonic.take_any(&["l", "r"])? == "l";
    let wrap = mnemonic.take_any(&["wrap", "clamp"])? == "wrap";
    function(move |low, high, by| {
        let by = if wrap { by as u32 & 31 } else { (by as u32).min(32) };
        let both = high << 32 | low & 0xFFFF_FFFF;
        if left { both << by >> 32 } else { both >> by }
    })
}

pub fn insert_field(of: Type) -> WideFunction {
    Box::new(move |[value, into, position, length]| match field(of, position, length) {
        (_, 0) => [into; 4],
        (position, length) => {
            let mask = low_bits(length) << position;
            [into & !mask | value << position & mask; 4]
        }
    })
}

/// Extended-precision arithmetic: the last source is the carry, and so is the second result.
pub fn with_carry(mnemonic: &mut Mnemonic, of: Type) -> Option<WideFunction> {
    let carry_in = u64::from(mnemonic.base.len() == 4);
    let word = move |value| unsigned(of).integer(value);
    let finish = move |sum: i128| [sum as u64, (sum >> of.bits) as u64 & 1, 0, 0];
    Some(match mnemonic.base {
        "add" | "addc" => {
            Box::new(move |[a, b, _, carry]| finish(word(a) + word(b) + word(carry & carry_in)))
        }
        "sub" | "subc" => {
            Box::new(move |[a, b, _, carry]| finish(word(a) - word(b) - word(carry & carry_in)))
        }
        "mad" | "madc" => {
            let high = mnemonic.take_any(&["lo", "hi"])? == "hi";
            Box::new(move |[a, b, c, carry]| {
                let product = if high { high_half(of, a, b) } else { a.wrapping_mul(b) };
                finish(word(product) + word(c) + word(carry & carry_in))
            })
        }
        _ => return None,
    })
}
