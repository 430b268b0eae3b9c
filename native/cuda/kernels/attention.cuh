// What the attention kernels share: their operands, and the rule for hidden keys.
#pragma once

#include "dtype.cuh"

// A matrix: its operand steps along a row.
struct Rows {
  Operand operand;
  i64 stride;

  // Zeros beyond `rows` and `columns`.
  INLINE Pack<f32> pack(i64 offset, i64 row, i64 rows, int column, int columns) const {
    int count = row < rows ? min(PACK, columns - column) : 0;
    if (count <= 0) return {};
    Pack<f32> values = load<f32>(operand, offset + row * stride + column * operand.step, count);
    EACH(i) if (i >= count) values.at[i] = 0;
    return values;
  }
};

struct Heads {
  // The operands are the queries, the keys, the values and the mask.
  Walk<4> walk;
  i64 queries, keys, size, width;
  f64 scale;
  // Query `i` sees the keys up to `i + diagonal`.
  i64 diagonal;
  // The mask is null, or of bool or f32.
  Rows query, key, value, mask;

  // What is added to a score: minus infinity for a key that is hidden, or beyond the end.
  INLINE f32 term(i64 mask_offset, i64 i, i64 j) const {
    f32 least = -infinity<f32>();
    if (i >= queries || j >= keys || j > i + diagonal) return least;
    const void* terms = mask.operand.data;
    if (!terms) return 0;
    i64 at = mask_offset + i * mask.stride + j * mask.operand.step;
    if (mask.operand.dtype == Bool) return static_cast<const u8*>(terms)[at] ? 0 : least;
    return static_cast<const f32*>(terms)[at];
  }
};

INLINE bool hides(f32 term) { return term == -infinity<f32>(); }

// The weight of a hidden key is minus zero, which no exponential gives. Its value is then passed
// over, and not multiplied, since zero times NaN is NaN.
constexpr f32 HIDDEN = -0.0f;
INLINE bool counts(f32 weight) { return __float_as_uint(weight) != 0x80000000; }

// What is subtracted before an exponential. `fmax` has passed over NaN, which then spoils the total.
INLINE f32 shift_for(f32 peak) { return hides(peak) ? 0 : peak; }

INLINE f32 inverse(f32 total) { return total == 0 ? 0 : 1 / total; }

// A query's peak, and one over the total of its weights beneath that.
INLINE void summarise(f32* summary, f32 peak, f32 total) {
  summary[0] = total == 0 ? 0 : peak;
  summary[1] = inverse(total);
}
