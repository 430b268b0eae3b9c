// Reads and writes elements whose dtype is known only at run time.
//
// Kernels compute in one of four types: f32 (for the half types too), f64, u64 (for uint64 alone)
// and i64 (for bool and all other integers). That keeps the PTX small.
#pragma once

#include "common.cuh"
#include "dtype_codes.cuh"

// A tensor's first element, and the stride of its innermost axis. For a scalar that comes by value,
// `data` is null, and `step` has its bits.
struct Operand {
  void* data;
  i64 dtype;
  i64 step;
};

// The conversion instructions drop the sign of NaN, which `signbit` and `copysign` must see.
INLINE f32 from_half(u16 bits, int dtype) {
  u32 high = u32(bits) << 16;
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return __uint_as_float(dtype == BF16 ? high : __float_as_uint(value) | high & 0x80000000);
}

INLINE u16 to_half(f32 value, int dtype) {
  u32 bits = __float_as_uint(value);
  if (dtype == BF16) return (value != value ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  u16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half | bits >> 16 & 0x8000;
}

// Rounds to odd, so that a second rounding, to a half type, gives what a single one would.
INLINE f32 narrow(f64 value) {
  f32 cut = __double2float_rz(value);
  return __uint_as_float(__float_as_uint(cut) | (f64(cut) != value));
}
INLINE f32 narrow(f32 value) { return value; }

// These saturate. Most GPUs are slow in f64, so f32 doesn't go through it.
INLINE i64 to_signed(f32 value) { return __float2ll_rz(value); }
INLINE i64 to_signed(f64 value) { return __double2ll_rz(value); }
INLINE u64 to_unsigned(f32 value) { return __float2ull_rz(value); }
INLINE u64 to_unsigned(f64 value) { return __double2ull_rz(value); }

// The bits of `value` as any dtype. Integers wrap, and floats saturate, with NaN as 0.
template <class T> INLINE u64 encode(T value, int dtype) {
  if (dtype == F32) return __float_as_uint(f32(value));
  if (dtype == F64) return __double_as_longlong(f64(value));
  if (dtype == Bool) return value != 0;
  if constexpr (IS_FLOAT<T>) {
    if (is_half(dtype)) return to_half(narrow(value), dtype);
    if (value != value) return 0;
    if (dtype == U64) return value > 0 ? to_unsigned(value) : 0;
    bool is_signed = is_signed_integer(dtype);
    i64 most = ~0ull >> (64 - 8 * size_of(dtype) + is_signed);
    return min(max(to_signed(value), is_signed ? ~most : 0ll), most);
  } else {
    return is_half(dtype) ? to_half(narrow(f64(value)), dtype) : u64(value);
  }
}

template <class T, class From> INLINE Pack<T> convert(Pack<From> from) {
  Pack<T> to;
  EACH(i) to.at[i] = T(from.at[i]);
  return to;
}

template <class T> INLINE T from_bits(u64 bits) {
  if constexpr (!IS_FLOAT<T>) return T(bits);
  else if constexpr (sizeof(T) == 4) return __uint_as_float(bits);
  else return __longlong_as_double(bits);
}

// Beyond `count` elements, the last is repeated.
template <class T> INLINE Pack<T> load_run(const T* first, i64 step, int count) {
  if (step == 1 && count == PACK && starts_pack(first)) return aligned_pack(first);
  Pack<T> pack;
  EACH(i) pack.at[i] = first[min(i, count - 1) * step];
  return pack;
}

template <class T> INLINE Pack<T> load(const Operand& from, i64 offset, int count) {
  if (from.data) return load_run(static_cast<const T*>(from.data) + offset, from.step, count);
  T value = from_bits<T>(from.step);
  return {value, value, value, value};
}

template <class T> INLINE void store(const Operand& to, i64 offset, int count, Pack<T> pack) {
  T* first = static_cast<T*>(to.data) + offset;
  if (to.step == 1 && count == PACK && starts_pack(first)) {
    *reinterpret_cast<Pack<T>*>(first) = pack;
  } else {
    EACH(i) if (i < count) first[i * to.step] = pack.at[i];
  }
}

// Loads elements of a dtype that is computed in T.
template <class T> INLINE Pack<T> read(const Operand& from, i64 offset, int count) {
  int dtype = from.dtype;
  Pack<T> pack;
  if constexpr (IS_FLOAT<T>) {
    if (sizeof(T) == 8 || dtype == F32) return load<T>(from, offset, count);
    Pack<u16> halves = load<u16>(from, offset, count);
    EACH(i) pack.at[i] = from_half(halves.at[i], dtype);
  } else {
    int size = size_of(dtype);
    if (!IS_SIGNED<T> || size == 8) return load<T>(from, offset, count);
    pack = size == 4   ? convert<T>(load<u32>(from, offset, count))
           : size == 2 ? convert<T>(load<u16>(from, offset, count))
                       : convert<T>(load<u8>(from, offset, count));
    int spare = is_signed_integer(dtype) ? 64 - 8 * size : 0;
    EACH(i) pack.at[i] = i64(u64(pack.at[i]) << spare) >> spare;
  }
  return pack;
}

// Calls `body` with the operand's elements as they are stored, so that its loops needn't ask.
template <class T, class Body> INLINE void as_stored(const Operand& from, Body body) {
  int size = size_of(from.dtype);
  if constexpr (sizeof(T) == 4) {
    if (size == 2) return body(static_cast<const u16*>(from.data));
  } else if constexpr (IS_SIGNED<T> && !IS_FLOAT<T>) {
    if (size == 1) return body(static_cast<const u8*>(from.data));
    if (size == 2) return body(static_cast<const u16*>(from.data));
    if (size == 4) return body(static_cast<const u32*>(from.data));
  }
  body(static_cast<const T*>(from.data));
}

// One of those elements, in the type that it is computed in.
template <class T, class Stored> INLINE T widen(Stored bits, int dtype) {
  if constexpr (sizeof(Stored) == sizeof(T)) return bits;
  else if constexpr (IS_FLOAT<T>) return from_half(bits, dtype);
  else {
    Stored sign = is_signed_integer(dtype) ? Stored(1) << (8 * sizeof(Stored) - 1) : 0;
    return T(Stored(bits ^ sign)) - sign;
  }
}

INLINE void store_low_bytes(const Operand& to, i64 offset, int count, Pack<u64> pack) {
  switch (size_of(to.dtype)) {
    case 1: return store(to, offset, count, convert<u8>(pack));
    case 2: return store(to, offset, count, convert<u16>(pack));
    case 4: return store(to, offset, count, convert<u32>(pack));
    default: return store(to, offset, count, pack);
  }
}

// Stores elements as bool, or as a dtype that is computed in T.
template <class T> INLINE void write(const Operand& to, i64 offset, int count, Pack<T> pack) {
  int dtype = to.dtype;
  if (dtype == Bool) {
    store(to, offset, count, convert<u8>(convert<bool>(pack)));
  } else if constexpr (!IS_FLOAT<T>) {
    store_low_bytes(to, offset, count, convert<u64>(pack));
  } else if (sizeof(T) == 8 || dtype == F32) {
    store(to, offset, count, pack);
  } else {
    Pack<u16> halves;
    EACH(i) halves.at[i] = to_half(pack.at[i], dtype);
    store(to, offset, count, halves);
  }
}

// Runs `body(offsets, count)` on each pack of a walk whose innermost axis counts packs, and has
// `width` elements.
template <int N, class Body> INLINE void for_each_pack(const Walk<N>& walk, i64 width, Body body) {
  FOR_EACH(index, walk.count) {
    Place<N> place = locate(walk, index);
    body(place.offset, int(min(width - place.column * PACK, i64(PACK))));
  }
}

#define FOR_COMPUTED_TYPES(X) X(f32) X(f64) X(i64) X(u64)
#define FOR_SIZES(X) X(u8) X(u16) X(u32) X(u64)
