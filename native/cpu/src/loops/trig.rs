//! The loops of `sin`, `cos` and `tan`. The C library takes the rare angles that are too large for
//! the vector code.

use bytemuck::{cast_slice, cast_slice_mut};
use tenon_backend::DType;
use tenon_backend::kernel::UnaryOp::{self, Cos, Sin, Tan};

use super::{Loop, SERIES, each, undefined};
use crate::math::{Real, SINE_RANGE, number, sin_cos, sine};
use crate::simd::widest;

macro_rules! mended {
    ($exact:path, $near:expr) => {
        Loop {
            body: |inputs, out| {
                ($near.body)(inputs, out);
                mend_large(cast_slice(inputs[0]), cast_slice_mut(out), $exact);
            },
            cost: 2 * SERIES,
            widens: false,
        }
    };
}

pub fn trigonometric(op: UnaryOp, dtype: DType) -> Loop {
    match (op, dtype) {
        (Sin, DType::F32) => mended!(f32::sin, each!(BLOCKS, isa, |x: f32| sine(x, 0.0, isa))),
        (Cos, DType::F32) => mended!(f32::cos, each!(BLOCKS, isa, |x: f32| sine(x, 0.5, isa))),
        (Tan, DType::F32) => {
            mended!(f32::tan, each!(BLOCKS, isa, |x: f32| sine(x, 0.0, isa) / sine(x, 0.5, isa)))
        }
        (Sin, DType::F64) => mended!(f64::sin, each!(BLOCKS, isa, |x: f64| sin_cos(x, isa)[0])),
        (Cos, DType::F64) => mended!(f64::cos, each!(BLOCKS, isa, |x: f64| sin_cos(x, isa)[1])),
        (Tan, DType::F64) => {
            mended!(f64::tan, each!(BLOCKS, isa, |x: f64| sin_cos(x, isa)[0] / sin_cos(x, isa)[1]))
        }
        _ => undefined(op.name(), dtype),
    }
}

#[inline(never)]
fn mend_large<T: Real>(angles: &[T], out: &mut [T], exact: fn(T) -> T) {
    let is_large = |x: &T| x.abs() > number(SINE_RANGE.into());
    if widest(
        #[inline(always)]
        |_| angles.iter().fold(false, |any, x| any | is_large(x)),
    ) {
        for (slot, &x) in out.iter_mut().zip(angles).filter(|(_, x)| is_large(x)) {
            *slot = exact(x);
        }
    }
}
