//! The loops of `Backward::Unary`, for the activations.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use bytemuck::{cast_slice, cast_slice_mut};
use tenon_backend::DType;
use tenon_backend::kernel::UnaryOp::{self, *};

use super::{Loop, SERIES, each};
use crate::math::{self, number};
use crate::simd::{Isa, widest};
use crate::storage::with_real;

/// A [`Loop`] that multiplies a gradient by a slope that is costly to compute.
macro_rules! series {
    ($slope:path) => {
        Loop {
            body: |inputs, out| {
                let pairs =
                    cast_slice::<u8, f32>(inputs[0]).iter().zip(cast_slice::<u8, f32>(inputs[1]));
                widest(
                    #[inline(always)]
                    |isa| {
                        for (slot, (&x, &g)) in cast_slice_mut::<u8, f32>(out).iter_mut().zip(pairs)
                        {
                            *slot = g * $slope(x, isa);
                        }
                    },
                )
            },
            cost: 2 * SERIES,
            widens: false,
        }
    };
}

#[expect(clippy::wildcard_enum_match_arm, reason = "the slope of any other op is composed")]
pub fn slope(op: UnaryOp, dtype: DType) -> Option<Loop> {
    let is_single = dtype == DType::F32;
    Some(with_real!(dtype, T => match op {
        Relu => each!(CHEAP, |y: T, g: T| if y <= 0.0 { 0.0 } else { g }),
        Tanh => each!(CHEAP, |y: T, g: T| g * (1.0 - y * y)),
        Sigmoid => each!(CHEAP, |y: T, g: T| g * y * (1.0 - y)),
        Silu if is_single => series!(silu),
        Gelu if is_single => series!(gelu),
        GeluTanh if is_single => series!(gelu_tanh),
        _ => return None,
    }))
}

/// The slope of `x * sigmoid(u)`, given `u` and `x` times its slope.
#[inline(always)]
fn gated(u: f32, stretch: f32, isa: Isa) -> f32 {
    let gate = math::sigmoid(u, isa);
    gate * (stretch * (1.0 - gate) + 1.0)
}

#[inline(always)]
fn silu(x: f32, isa: Isa) -> f32 {
    gated(x, x, isa)
}

#[inline(always)]
fn gelu_tanh(x: f32, isa: Isa) -> f32 {
    let (linear, cubic) = (x * number::<f32>(SQRT_2 * FRAC_2_SQRT_PI), x * x * 0.044715);
    gated(linear * (1.0 + cubic), linear * (1.0 + 3.0 * cubic), isa)
}

#[inline(always)]
fn gelu(x: f32, isa: Isa) -> f32 {
    let density =
        math::exp_flushed(-0.5 * x * x, isa) * number::<f32>(FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0);
    0.5 * (1.0 + math::erf(x * number::<f32>(FRAC_1_SQRT_2), isa)) + x * density
}
