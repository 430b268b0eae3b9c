//! The rows of the op table that are elementwise, and the dtype in which each computes.

use crate::{DType, Kind};

/// The dtype in which an elementwise op computes, given its promoted inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Any dtype, as it is.
    Any,
    /// Any dtype but `bool`, which is refused.
    Number,
    /// Any dtype, with `bool` as `int8`.
    BoolAsInt8,
    /// `bool` and the integers.
    Bits,
    /// The integers, with `bool` as `int8`.
    Shift,
    /// The smallest float that holds each input.
    Float,
    /// A float, or `float64` for the rest.
    Quotient,
    /// Any dtype, and the result is `bool`.
    Test,
    /// Every input is taken as `bool`.
    Logic,
}

impl Rule {
    /// `None` if the op is not defined for these inputs.
    #[inline]
    pub fn computes_in(self, a: DType, b: DType) -> Option<DType> {
        let both = a.promote(b);
        match both.kind() {
            Kind::Bool | Kind::Signed | Kind::Unsigned => match self {
                Self::Number if both == DType::Bool => None,
                Self::BoolAsInt8 | Self::Shift if both == DType::Bool => Some(DType::I8),
                Self::Any | Self::Number | Self::BoolAsInt8 | Self::Bits | Self::Shift => {
                    Some(both)
                }
                Self::Test => Some(both),
                Self::Float => Some(a.smallest_float().promote(b.smallest_float())),
                Self::Quotient => Some(DType::F64),
                Self::Logic => Some(DType::Bool),
            },
            // The ops that need an order are refused where complex numbers are composed.
            Kind::Float | Kind::Complex => match self {
                Self::Bits | Self::Shift => None,
                Self::Any | Self::Number | Self::BoolAsInt8 | Self::Test => Some(both),
                Self::Float | Self::Quotient => Some(both),
                Self::Logic => Some(DType::Bool),
            },
        }
    }

    #[inline]
    pub fn gives(self, computed_in: DType) -> DType {
        if self == Self::Test { DType::Bool } else { computed_in }
    }
}

macro_rules! elementwise_ops {
    ($enum:ident { $($code:literal $variant:ident $name:literal $rule:ident;)* }) => {
        /// The discriminants are the codes that Java and the CUDA kernels have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum {
            $($variant = $code),*
        }

        impl $enum {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            pub fn from_code(code: i32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name of the Java method.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            #[inline]
            pub fn rule(self) -> Rule {
                match self {
                    $(Self::$variant => Rule::$rule),*
                }
            }
        }
    };
}

// A row has a code, the variant, the Java name and the rule. A new row takes the next free code.
elementwise_ops!(UnaryOp {
    0 Abs "abs" Any;
    1 Ceil "ceil" Any;
    2 Floor "floor" Any;
    3 Round "round" Any;
    4 Trunc "trunc" Any;
    5 Negative "negative" Number;
    6 Positive "positive" Number;
    7 Sign "sign" Number;
    8 Relu "relu" Number;
    9 Square "square" BoolAsInt8;
    10 BitwiseInvert "bitwiseInvert" Bits;
    11 Acos "acos" Float;
    12 Acosh "acosh" Float;
    13 Asin "asin" Float;
    14 Asinh "asinh" Float;
    15 Atan "atan" Float;
    16 Atanh "atanh" Float;
    17 Cos "cos" Float;
    18 Cosh "cosh" Float;
    19 Sin "sin" Float;
    20 Sinh "sinh" Float;
    21 Tan "tan" Float;
    22 Tanh "tanh" Float;
    23 Exp "exp" Float;
    24 Expm1 "expm1" Float;
    25 Log "log" Float;
    26 Log1p "log1p" Float;
    27 Log2 "log2" Float;
    28 Log10 "log10" Float;
    29 Sqrt "sqrt" Float;
    30 Erf "erf" Float;
    31 Sigmoid "sigmoid" Float;
    32 Silu "silu" Float;
    33 Gelu "gelu" Float;
    34 GeluTanh "geluTanh" Float;
    35 Reciprocal "reciprocal" Quotient;
    36 IsFinite "isfinite" Test;
    37 IsInf "isinf" Test;
    38 IsNan "isnan" Test;
    39 Signbit "signbit" Test;
    40 LogicalNot "logicalNot" Logic;
});

elementwise_ops!(BinaryOp {
    0 Add "add" Any;
    1 Multiply "multiply" Any;
    2 Maximum "maximum" Any;
    3 Minimum "minimum" Any;
    4 Subtract "subtract" Number;
    5 FloorDivide "floorDivide" BoolAsInt8;
    6 Remainder "remainder" BoolAsInt8;
    7 Pow "pow" BoolAsInt8;
    8 BitwiseAnd "bitwiseAnd" Bits;
    9 BitwiseOr "bitwiseOr" Bits;
    10 BitwiseXor "bitwiseXor" Bits;
    11 LeftShift "bitwiseLeftShift" Shift;
    12 RightShift "bitwiseRightShift" Shift;
    13 Atan2 "atan2" Float;
    14 Copysign "copysign" Float;
    15 Hypot "hypot" Float;
    16 LogAddExp "logaddexp" Float;
    17 NextAfter "nextafter" Float;
    18 Divide "divide" Quotient;
    19 Equal "equal" Test;
    20 NotEqual "notEqual" Test;
    21 Less "less" Test;
    22 LessEqual "lessEqual" Test;
    23 Greater "greater" Test;
    24 GreaterEqual "greaterEqual" Test;
    25 LogicalAnd "logicalAnd" Logic;
    26 LogicalOr "logicalOr" Logic;
    27 LogicalXor "logicalXor" Logic;
});
