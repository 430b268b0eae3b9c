// What each elementwise op computes on floats.
#pragma once

#include "elementwise.cuh"

// On a GPU, negation and absolute value are arithmetic, and may change a NaN's sign at will.
INLINE bool has_sign(f32 x) { return __float_as_int(x) < 0; }
INLINE bool has_sign(f64 x) { return __double2hiint(x) < 0; }
INLINE f32 with_sign(f32 x, bool negative) {
  return __uint_as_float(__float_as_uint(x) & 0x7FFFFFFF | u32(negative) << 31);
}
INLINE f64 with_sign(f64 x, bool negative) {
  return __hiloint2double(__double2hiint(x) & 0x7FFFFFFF | u32(negative) << 31, __double2loint(x));
}

template <class T> INLINE T sigmoid(T x) {
  T small = exp(-fabs(x));
  return (x < 0 ? small : T(1)) / (1 + small);
}

template <class T> INLINE T gelu(T x) { return T(0.5) * x * erfc(x * T(-0.70710678118654752)); }

template <class T> INLINE T gelu_tanh(T x) {
  return x * sigmoid(T(1.5957691216057308) * (x + T(0.044715) * x * x * x));
}

// The long functions are called, not copied for each element of a pack.
template <class T> __noinline__ T long_unary(int op, T x) {
  switch (op) {
    case Acos: return acos(x);
    case Acosh: return acosh(x);
    case Asin: return asin(x);
    case Asinh: return asinh(x);
    case Atan: return atan(x);
    case Atanh: return atanh(x);
    case Cos: return cos(x);
    case Cosh: return cosh(x);
    case Sin: return sin(x);
    case Sinh: return sinh(x);
    case Tan: return tan(x);
    case Tanh: return tanh(x);
    case Exp: return exp(x);
    case Expm1: return expm1(x);
    case Log: return log(x);
    case Log1p: return log1p(x);
    case Log2: return log2(x);
    case Log10: return log10(x);
    case Erf: return erf(x);
    case Sigmoid: return sigmoid(x);
    case Silu: return x * sigmoid(x);
    case Gelu: return gelu(x);
    case GeluTanh: return gelu_tanh(x);
    default: __trap(); return x;
  }
}

// An op that has a kernel of its own, in which it is inlined.
template <UnaryOp OP> struct Only {};

template <class T, UnaryOp OP> INLINE Pack<T> unary(Only<OP>, Pack<T> a) {
  Pack<T> b = a;
  switch (OP) {
    CASE(Relu, x < 0 ? T(0) : x)
    CASE(Exp, exp(x))
    CASE(Tanh, tanh(x))
    CASE(Silu, x * sigmoid(x))
    CASE(Gelu, gelu(x))
    default: __trap(); return a;
  }
}

template <class T> INLINE Pack<T> unary(int op, Pack<T> a) {
  Pack<T> b = a;
  switch (op) {
    case Relu: return unary(Only<Relu>(), a);
    CASE(Abs, with_sign(x, false))
    CASE(Ceil, ceil(x))
    CASE(Floor, floor(x))
    CASE(Round, rint(x))
    CASE(Trunc, trunc(x))
    CASE(Negative, with_sign(x, !has_sign(x)))
    CASE(Positive, x)
    CASE(Sign, x != x ? x : T((x > 0) - (x < 0)))
    CASE(Square, x * x)
    CASE(Sqrt, sqrt(x))
    CASE(Reciprocal, 1 / x)
    CASE(IsFinite, fabs(x) < infinity<T>())
    CASE(IsInf, fabs(x) == infinity<T>())
    CASE(IsNan, x != x)
    CASE(Signbit, has_sign(x))
    default:
      EACH(i) a.at[i] = long_unary(op, a.at[i]);
      return a;
  }
}

// Division that rounds down, so that the remainder has the divisor's sign.
template <class T> INLINE T floored(bool wants_remainder, T x, T y) {
  T remainder = fmod(x, y);
  if (y == 0) return wants_remainder ? remainder : x / y;
  T quotient = (x - remainder) / y;
  if (remainder != 0 && (remainder < 0) != (y < 0)) {
    remainder += y;
    quotient -= 1;
  }
  if (wants_remainder) return remainder == 0 ? with_sign(T(0), y < 0) : remainder;
  if (quotient == 0) return with_sign(T(0), has_sign(x) != has_sign(y));
  T whole = floor(quotient);
  return quotient - whole > T(0.5) ? whole + 1 : whole;
}

INLINE f64 next_after(f64 x, f64 y, int) { return x == y ? y : nextafter(x, y); }

INLINE f32 next_after(f32 x, f32 y, int dtype) {
  if (x == y) return y;
  if (dtype == F32 || x != x || y != y) return nextafter(x, y);
  if (x == 0) return from_half(y < 0 ? 0x8001 : 1, dtype);
  return from_half(to_half(x, dtype) + ((x < y) == (x > 0) ? 1 : -1), dtype);
}

// CUDA's functions are off by a unit or two, which next to the greatest number decides on infinity.
template <class T> INLINE T hypotenuse(T x, T y) {
  T longer = fmax(fabs(x), fabs(y)), shorter = fmin(fabs(x), fabs(y));
  if (shorter < longer * T(sizeof(T) == 4 ? 0x1p-13 : 0x1p-27)) return longer;
  T result = hypot(x, y);
  bool is_at_edge = sizeof(T) == 4 && result > T(0x1.fffp127f) && longer < infinity<T>();
  return is_at_edge ? T(sqrt(f64(x) * x + f64(y) * y)) : result;
}

__noinline__ f64 power(f64 x, f64 y) { return pow(x, y); }

INLINE f32 power(f32 x, f32 y) {
  f32 result = pow(x, y);
  return fabs(result) > 0x1.fffp127f ? f32(power(f64(x), f64(y))) : result;
}

template <class T> __noinline__ T long_binary(int op, T x, T y, int dtype) {
  switch (op) {
    case FloorDivide:
    case Remainder: return floored(op == Remainder, x, y);
    case Pow: return y == 2 ? x * x : power(x, y);
    case Atan2: return atan2(x, y);
    case Hypot: return hypotenuse(x, y);
    case LogAddExp:
      return x == y ? x + T(0.69314718055994531) : greater_of(x, y) + log1p(exp(-fabs(x - y)));
    case NextAfter: return next_after(x, y, dtype);
    default: __trap(); return x;
  }
}

template <class T> INLINE Pack<T> binary(int op, Pack<T> a, Pack<T> b, int dtype) {
  switch (op) {
    CASE(Add, x + y)
    CASE(Subtract, x - y)
    CASE(Multiply, x * y)
    CASE(Divide, x / y)
    CASE(Copysign, with_sign(x, has_sign(y)))
    COMPARISONS
    default:
      EACH(i) a.at[i] = long_binary(op, a.at[i], b.at[i], dtype);
      return a;
  }
}
