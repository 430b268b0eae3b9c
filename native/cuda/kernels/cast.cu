// Conversions between dtypes, and the sequences that are converted as they are made.
#include "dtype.cuh"

#define CAST(T)                                                       \
  KERNEL cast_##T(Walk<2> walk, i64 width, Operand out, Operand in) { \
    for_each_pack(walk, width, [&](const i64* at, int count) {        \
      Pack<T> values = read<T>(in, at[1], count);                     \
      Pack<u64> bits;                                                 \
      EACH(i) bits.at[i] = encode(values.at[i], out.dtype);           \
      store_low_bytes(out, at[0], count, bits);                       \
    });                                                               \
  }

FOR_COMPUTED_TYPES(CAST)

KERNEL range_i64(i64 count, Operand out, u64 start, u64 step) {
  FOR_EACH(i, count) store_low_bytes(out, i, 1, {encode(i64(start + i * step), out.dtype)});
}

KERNEL range_f64(i64 count, Operand out, f64 start, f64 step) {
  // The intrinsics keep the compiler from fusing the two roundings into one.
  FOR_EACH(i, count) {
    store_low_bytes(out, i, 1, {encode(__dadd_rn(start, __dmul_rn(f64(i), step)), out.dtype)});
  }
}
