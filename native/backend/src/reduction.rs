//! The ways in which many elements become one.

use crate::DType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReduceOp {
    /// Pairwise or better, into [`DType::accumulator`]. Starts from +0.
    Sum,
    Prod,
    /// Into [`DType::widened`]. NaN wins.
    Max,
    Min,
    /// As those, for floats, but NaN loses. If a backend lacks them, they are composed there.
    NanMax,
    NanMin,
    /// Over one axis, into `int64`: the first extreme, or the first NaN.
    ArgMax,
    ArgMin,
}

impl ReduceOp {
    pub fn gives(self, input: DType) -> DType {
        match self {
            Self::Sum | Self::Prod => input.accumulator(),
            Self::Max | Self::Min | Self::NanMax | Self::NanMin => input.widened(),
            Self::ArgMax | Self::ArgMin => DType::I64,
        }
    }
}
