// The codes of the op table. A test in the crate fails when they drift from it.
#pragma once

enum DType { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

enum UnaryOp {
  Abs, Ceil, Floor, Round, Trunc, Negative, Positive, Sign, Relu, Square, BitwiseInvert, Acos,
  Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Sin, Sinh, Tan, Tanh, Exp, Expm1, Log, Log1p, Log2,
  Log10, Sqrt, Erf, Sigmoid, Silu, Gelu, GeluTanh, Reciprocal, IsFinite, IsInf, IsNan, Signbit,
  LogicalNot
};

enum BinaryOp {
  Add, Multiply, Maximum, Minimum, Subtract, FloorDivide, Remainder, Pow, BitwiseAnd, BitwiseOr,
  BitwiseXor, LeftShift, RightShift, Atan2, Copysign, Hypot, LogAddExp, NextAfter, Divide, Equal,
  NotEqual, Less, LessEqual, Greater, GreaterEqual, LogicalAnd, LogicalOr, LogicalXor
};

enum class Softmax { Plain, Log, Masked };
