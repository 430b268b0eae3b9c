// Running sums and products along the middle axis of a compact [outer, length, inner] tensor.
//
// Each row of a block's threads takes one chunk of a line. For long lines, the host first asks for
// the chunks' `totals`, scans those, and hands them back as `carries`.
#include "common.cuh"

struct Lines {
  i64 outer;
  i64 length;
  i64 inner;
  i64 chunks;
  i64 chunk_length;
};

template <class T, class Wide>
INLINE void scan(const Lines& lines, const T* in, T* out, const Wide* carries, Wide* totals,
                 bool product) {
  auto combine = [&](Wide a, Wide b) { return product ? a * b : a + b; };
  // Adding -0 changes nothing, where adding +0 would change -0.
  Wide identity = product ? Wide(1) : Wide(-0.0);
  int lanes = blockDim.x, lane = threadIdx.x;
  i64 tasks = lines.outer * lines.chunks * lines.inner;
  FOR_EACH_TASK(task, tasks) {
    i64 outer = task, inner = peel(outer, lines.inner), chunk = peel(outer, lines.chunks);
    i64 start = chunk * lines.chunk_length, first = (outer * lines.length + start) * lines.inner + inner;
    i64 length = task < tasks ? min(lines.chunk_length, lines.length - start) : 0;
    Wide carry = carries && chunk > 0 && length > 0 ? carries[task - lines.inner] : identity;
    // A lane scans a pack by itself, since each step across lanes costs all of them an addition, and
    // most GPUs are slow in f64.
#pragma unroll 1
    for (int at = lane * PACK; at - lane * PACK < lines.chunk_length; at += lanes * PACK) {
      Pack<Wide> own;
      EACH(i) own.at[i] = at + i < length ? Wide(in[first + (at + i) * lines.inner]) : identity;
      if (lane == 0) own.at[0] = combine(carry, own.at[0]);
      EACH(i) if (i > 0) own.at[i] = combine(own.at[i - 1], own.at[i]);
      Wide value = own.at[PACK - 1];
#pragma unroll 1
      for (int distance = 1; distance < lanes; distance *= 2) {
        Wide before = __shfl_up_sync(WHOLE_WARP, value, distance, lanes);
        if (lane >= distance) value = combine(before, value);
      }
      carry = value;
      if (lanes > 1) {
        Wide before = __shfl_up_sync(WHOLE_WARP, value, 1, lanes);
        if (lane > 0) EACH(i) own.at[i] = combine(before, own.at[i]);
        carry = __shfl_sync(WHOLE_WARP, value, lanes - 1, lanes);
      }
      if (out) EACH(i) if (at + i < length) out[first + (at + i) * lines.inner] = T(own.at[i]);
    }
    if (totals && lane == 0 && length > 0) totals[task] = carry;
  }
}

#define SCAN(T, Wide)                                                                           \
  KERNEL scan_##T(Lines lines, const T* in, T* out, const Wide* carries, Wide* totals, i64 product) { \
    scan(lines, in, out, carries, totals, product);                                             \
  }

SCAN(f32, f64)
SCAN(f64, f64)
SCAN(u64, u64)
