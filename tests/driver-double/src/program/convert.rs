//! What `cvt` computes.

use half::f16;

use super::float::{Rounding, flush, read};
use super::mnemonic::Mnemonic;
use super::{Function, function};
use crate::ptx::{Class, Type};

const SINGLE: Type = Type { class: Class::Float, bits: 32 };

fn clamp(to: Type, value: i128) -> u64 {
    let span = 1i128 << to.bits;
    let least = if to.class == Class::Signed { -span / 2 } else { 0 };
    value.clamp(least, least + span - 1) as u64
}

fn write(to: Type, rounding: Rounding, value: f64) -> u64 {
    if to.bits != 16 {
        return rounding.round(to, value, 0.0);
    }
    // Rounding to odd on the way keeps the second rounding from going wrong.
    let cut = Rounding::Zero.round(SINGLE, value, 0.0);
    let odd = cut | u64::from(read(SINGLE, cut) != value);
    f16::from_f32(f32::from_bits(odd as u32)).to_bits().into()
}

pub fn decode(mnemonic: &mut Mnemonic, to: Type, from: Type) -> Option<Function> {
    let saturates = mnemonic.take("sat");
    let flushes = mnemonic.take("ftz");
    let rounding = Rounding::take(mnemonic);
    if to.class == Class::Float && to.bits == 16 && rounding != Rounding::Nearest {
        return None;
    }
    let to_whole: fn(f64) -> f64 = match mnemonic.take_any(&["rni", "rzi", "rmi", "rpi"]) {
        Some("rni") => f64::round_ties_even,
        Some("rzi") => f64::trunc,
        Some("rmi") => f64::floor,
        Some(_) => f64::ceil,
        None => |value| value,
    };
    let number = move |a| to_whole(read(from, if flushes { flush(from, a) } else { a }));
    match (to.class == Class::Float, from.class == Class::Float) {
        (false, false) if saturates => function(move |a, _, _| clamp(to, from.integer(a))),
        (false, false) => function(move |a, _, _| to.extend(from.extend(a))),
        (false, true) => function(move |a, _, _| match number(a) {
            // As the PTX manual has it: NaN becomes zero only where no 64-bit type takes part.
            value if value.is_nan() && (from.bits == 64 || to.bits == 64) => 1 << (to.bits - 1),
            value => clamp(to, value as i128),
        }),
        (true, false) if to.bits == 32 && rounding == Rounding::Nearest => {
            function(move |a, _, _| (from.integer(a) as f32).to_bits().into())
        }
        (true, false) => function(move |a, _, _| {
            let exact = from.integer(a);
            let value = exact as f64;
            match to.bits {
                16 => write(to, rounding, value),
                _ => rounding.round(to, value, (exact - value as i128) as f64),
            }
        }),
        (true, true) => function(move |a, _, _| match number(a) {
            value if saturates && value.is_nan() => 0,
            value if saturates => write(to, rounding, value.clamp(0.0, 1.0)),
            value => write(to, rounding, value),
        }),
    }
}
