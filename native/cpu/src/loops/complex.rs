//! The loops of complex arithmetic. Every other op on complex numbers is composed from their parts.

use tenon_backend::DType;
use tenon_backend::kernel::BinaryOp::{self, *};

use super::{Loop, each};
use crate::storage::with_real;

#[expect(clippy::wildcard_enum_match_arm, reason = "the rest are composed")]
pub fn complex(op: BinaryOp, dtype: DType) -> Option<Loop> {
    Some(with_real!(dtype.real(), T => match op {
        Add | Subtract => super::binary(op, dtype.real()),
        Multiply => each!(CHEAP, |z: [T; 2], w: [T; 2]| {
            [z[0] * w[0] - z[1] * w[1], z[0] * w[1] + z[1] * w[0]]
        }),
        // By Smith's method, which squares nothing.
        Divide => each!(CHEAP, |z: [T; 2], w: [T; 2]| {
            let is_flat = w[0].abs() >= w[1].abs();
            let ([a, b], [c, d]) = if is_flat { (z, w) } else { ([z[1], -z[0]], [w[1], -w[0]]) };
            let (ratio, is_zero) = (d / c, c == 0.0 && is_flat);
            let divisor = if is_zero { 0.0 } else { c + d * ratio };
            let [re, im] = if is_zero { z } else { [a + b * ratio, b - a * ratio] };
            [re / divisor, im / divisor]
        }),
        _ => return None,
    }))
}
