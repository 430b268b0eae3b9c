//! The Rust type behind each dtype, and conversions between them.

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use crate::DType;

/// A stored boolean: 0 or 1. Unlike `bool`, any byte is a valid one, so buffers can be cast to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[repr(transparent)]
pub struct Bool(pub u8);

// SAFETY: a transparent wrapper of `u8`, with no invariant that memory safety relies on.
unsafe impl Zeroable for Bool {}
// SAFETY: as above.
unsafe impl Pod for Bool {}

impl From<bool> for Bool {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// Integers wrap, floats saturate to integers (NaN to 0), and floats round to nearest, once.
pub trait Element: Pod + Default + PartialOrd + Send + Sync {
    const DTYPE: DType;
    fn from_i64(value: i64) -> Self;
    fn from_u64(value: u64) -> Self;
    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn cast<To: Element>(self) -> To;
}

macro_rules! elements {
    ($($ty:ty = $dtype:ident, |$v:ident| $from:expr, |$s:ident| $via:ident($widen:expr);)*) => {$(
        #[allow(clippy::unnecessary_cast)] // Each type is also converted to itself.
        impl Element for $ty {
            const DTYPE: DType = DType::$dtype;
            elements!(@from $v, $from, from_i64 i64, from_u64 u64, from_f32 f32, from_f64 f64);
            #[inline(always)]
            fn cast<To: Element>(self) -> To {
                let $s = self;
                To::$via($widen)
            }
        }
    )*};
    (@from $v:ident, $from:expr, $($name:ident $source:ty),*) => {$(
        #[inline(always)]
        fn $name($v: $source) -> Self {
            $from
        }
    )*};
}

elements! {
    Bool = Bool, |v| Bool::from(v.ne(&Default::default())), |s| from_i64((s.0 != 0).into());
    i8 = I8, |v| v as i8, |s| from_i64(s.into());
    i16 = I16, |v| v as i16, |s| from_i64(s.into());
    i32 = I32, |v| v as i32, |s| from_i64(s.into());
    i64 = I64, |v| v as i64, |s| from_i64(s);
    u8 = U8, |v| v as u8, |s| from_i64(s.into());
    u16 = U16, |v| v as u16, |s| from_i64(s.into());
    u32 = U32, |v| v as u32, |s| from_i64(s.into());
    u64 = U64, |v| v as u64, |s| from_u64(s);
    f16 = F16, |v| f16::from_f32_const(round_to_odd(v as f64)), |s| from_f32(s.to_f32_const());
    bf16 = BF16, |v| bf16::from_f32(round_to_odd(v as f64)), |s| from_f32(s.to_f32());
    f32 = F32, |v| v as f32, |s| from_f32(s);
    f64 = F64, |v| v as f64, |s| from_f64(s);
}

/// Narrows to `f32` so that a second rounding, to a half type, gives what a single one would.
#[inline(always)]
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let back = f64::from(nearest);
    let toward_zero = nearest.to_bits() - u32::from(back.abs() > value.abs());
    f32::from_bits(toward_zero | u32::from(back != value))
}

/// Evaluates `$body` with `$T` naming the [`Element`] type of `$dtype`, which is real.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@arms $dtype, $T, $body, Bool $crate::Bool, I8 i8, I16 i16, I32 i32,
            I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F16 $crate::f16, BF16 $crate::bf16, F32 f32,
            F64 f64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($variant:ident $ty:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $ty;
                $body
            })*
            $crate::DType::C64 | $crate::DType::C128 => unreachable!("the dtype is complex"),
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float64_rounds_to_float16_once() {
        let just_above_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        assert_eq!(just_above_a_tie.cast::<f16>().to_f64(), 1.0 + 2f64.powi(-10));
        assert_eq!(1e300.cast::<f16>(), f16::INFINITY);
        assert_eq!(1e300.cast::<bf16>(), bf16::INFINITY);
        assert_eq!((-1e-300).cast::<bf16>().to_bits(), 0x8000);
        assert!(f64::NAN.cast::<f16>().is_nan());
    }
}
