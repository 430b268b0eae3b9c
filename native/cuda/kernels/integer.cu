// Elementwise ops on bool and the integers. They compute in 64 bits, and wrap when they store.
#include "elementwise.cuh"

template <class T> INLINE bool is_negative(T x) { return IS_SIGNED<T> && i64(x) < 0; }

template <class T> INLINE Pack<T> unary(int op, Pack<T> a) {
  Pack<T> b = a;
  switch (op) {
    case Ceil:
    case Floor:
    case Round:
    case Trunc:
    case Positive: return a;
    CASE(Abs, is_negative(x) ? -u64(x) : x)
    CASE(Negative, -u64(x))
    CASE(Sign, is_negative(x) ? T(-1) : T(x != 0))
    CASE(Relu, is_negative(x) ? 0 : x)
    CASE(Square, u64(x) * u64(x))
    CASE(BitwiseInvert, ~x)
    CASE(IsFinite, 1)
    case IsInf:
    CASE(IsNan, 0)
    CASE(Signbit, is_negative(x))
    CASE(LogicalNot, x == 0)
    default: __trap(); return a;
  }
}

// Division that rounds down. Division by zero gives zero.
template <class T> __noinline__ T floored(bool wants_remainder, T x, T y) {
  if (y == 0) return 0;
  if (IS_SIGNED<T> && y == T(-1)) return wants_remainder ? 0 : -u64(x);
  T quotient = x / y, remainder = x - quotient * y;
  bool rounded_up = remainder != 0 && is_negative(remainder) != is_negative(y);
  return wants_remainder ? remainder + (rounded_up ? y : 0) : quotient - rounded_up;
}

template <class T> __noinline__ T power(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != T(-1)) return 0;
  u64 result = 1;
  for (u64 square = base, bits = exponent; bits != 0; bits >>= 1, square *= square) {
    if (bits & 1) result *= square;
  }
  return result;
}

template <class T> INLINE Pack<T> binary(int op, Pack<T> a, Pack<T> b, int) {
  switch (op) {
    CASE(Add, u64(x) + u64(y))
    CASE(Subtract, u64(x) - u64(y))
    CASE(Multiply, u64(x) * u64(y))
    case FloorDivide:
    CASE(Remainder, floored(op == Remainder, x, y))
    CASE(Pow, power(x, y))
    case LogicalAnd:
    CASE(BitwiseAnd, x & y)
    case LogicalOr:
    CASE(BitwiseOr, x | y)
    case LogicalXor:
    CASE(BitwiseXor, x ^ y)
    CASE(LeftShift, u64(y) < 64 ? u64(x) << y : 0)
    CASE(RightShift, u64(y) < 64 ? x >> y : -T(is_negative(x)))
    COMPARISONS
    default: __trap(); return a;
  }
}

UNARY(unary_i64, i64, op)
UNARY(unary_u64, u64, op)
BINARY(binary_i64, i64, op)
BINARY(binary_u64, u64, op)
