// Reductions along one axis.
//
// A line is cut into chunks, and each row of a block's threads reduces one of them. No thread adds
// many values in sequence: the host reduces the chunks' results again, which makes sums pairwise.
#pragma once

#include "dtype.cuh"

enum ReduceOp { Sum, Prod, Max, Min };

// The result for a chunk goes to `chunk * lines + line`.
struct Chunks {
  i64 count;
  i64 length;
  i64 line_length;
};

template <class T> struct Span {
  i64 offset;
  i64 start;
  int length;

  INLINE Span(const Walk<1>& lines, const Chunks& chunks, i64 step, i64 task) {
    i64 line = peel(task, lines.count);
    start = task * chunks.length;
    offset = locate(lines, line).offset[0] + start * step;
    length = max(0ll, min(chunks.length, chunks.line_length - start));
  }

  // Calls `visit(value, position)` on this thread's elements from `first` on.
  template <class Stored, class Visit>
  INLINE void each(const Operand& in, const Stored* all, int first, Visit visit) const {
    const Stored* data = all + offset;
    // Enough loads to keep memory busy while a thread walks down a column.
    constexpr int AT_ONCE = sizeof(Stored) == 4 ? 2 * PACK : PACK;
    int lanes = blockDim.x;
#pragma unroll 1
    for (int i = first + threadIdx.x; i < length; i += AT_ONCE * lanes) {
      Stored values[AT_ONCE] = {};
      UNROLLED(n, AT_ONCE) if (i + n * lanes < length) values[n] = data[(i + n * lanes) * in.step];
      UNROLLED(n, AT_ONCE) if (i + n * lanes < length) visit(widen<T>(values[n], in.dtype), i + n * lanes);
    }
  }
};

template <ReduceOp OP, class T> INLINE T identity() {
  if constexpr (OP == Sum || OP == Prod) return OP == Prod;
  else if constexpr (IS_FLOAT<T>) return OP == Max ? -infinity<T>() : infinity<T>();
  else return (OP == Max ? 0 : ~0ull) ^ u64(IS_SIGNED<T>) << 63;
}

template <ReduceOp OP, class T>
INLINE void reduce(const Walk<1>& lines, const Chunks& chunks, const Operand& in, const Operand& out) {
  auto combine = [](T a, T b) -> T {
    if constexpr (OP == Max) return greater_of(a, b);
    else if constexpr (OP == Min) return lesser_of(a, b);
    else if constexpr (IS_FLOAT<T>) return OP == Sum ? a + b : a * b;
    else return OP == Sum ? u64(a) + u64(b) : u64(a) * u64(b);
  };
  auto fold = [&](Pack<T> p) { return combine(combine(p.at[0], p.at[1]), combine(p.at[2], p.at[3])); };
  int lanes = blockDim.x;
  FOR_EACH_TASK(task, lines.count * chunks.count) {
    Span<T> span(lines, chunks, in.step, task);
    T total = identity<OP, T>();
    as_stored<T>(in, [&](auto* all) {
      auto* data = all + span.offset;
      int done = 0, round = PACK * PACK * lanes;
      // Several vector loads at a time keep enough bytes in flight.
#pragma unroll 1
      for (; in.step == 1 && starts_pack(data) && done + round <= span.length; done += round) {
        Pack<T> folded;
        EACH(n) {
          auto stored = aligned_pack(data + done + (threadIdx.x + n * lanes) * PACK);
          Pack<T> values;
          EACH(i) values.at[i] = widen<T>(stored.at[i], in.dtype);
          folded.at[n] = fold(values);
        }
        total = combine(total, fold(folded));
      }
      span.each(in, all, done, [&](T value, int) { total = combine(total, value); });
    });
    total = across_lanes(total, lanes, combine);
    if (threadIdx.x == 0 && span.length > 0) write<T>(out, task, 1, {total});
  }
}

// Finds the first extreme, or the first NaN. In later passes, `earlier` has the position that each
// input element came from. `values` is null in the last pass.
template <class T>
INLINE void find(const Walk<1>& lines, const Chunks& chunks, const Operand& in, const Operand& values,
                 const i64* earlier, i64* positions, bool greatest) {
  FOR_EACH_TASK(task, lines.count * chunks.count) {
    Span<T> span(lines, chunks, in.step, task);
    T best = 0;
    int best_at = -1;
    auto consider = [&](T value, int at) {
      bool tie = value == best || (value != value && best != best);
      bool wins = tie ? at < best_at : value != value || (greatest ? value > best : value < best);
      if (at >= 0 && (best_at < 0 || wins)) best = value, best_at = at;
    };
    as_stored<T>(in, [&](auto* all) { span.each(in, all, 0, consider); });
#pragma unroll 1
    for (int distance = blockDim.x / 2; distance > 0; distance /= 2) {
      T value = __shfl_xor_sync(WHOLE_WARP, best, distance);
      consider(value, __shfl_xor_sync(WHOLE_WARP, best_at, distance));
    }
    if (threadIdx.x == 0 && span.length > 0) {
      positions[task] = earlier ? earlier[span.offset + best_at * in.step] : span.start + best_at;
      if (values.data) write<T>(values, task, 1, {best});
    }
  }
}

#define REDUCE(name, OP, T)                                               \
  KERNEL_FOR(4) name##_##T(Walk<1> lines, Chunks chunks, Operand in, Operand out) { \
    reduce<OP, T>(lines, chunks, in, out);                                \
  }

#define KERNELS(T)                                                                             \
  REDUCE(sum, Sum, T)                                                                          \
  REDUCE(prod, Prod, T)                                                                        \
  REDUCE(max, Max, T)                                                                          \
  REDUCE(min, Min, T)                                                                          \
  KERNEL find_##T(Walk<1> lines, Chunks chunks, Operand in, Operand values, const i64* earlier, \
                  i64* positions, i64 greatest) {                                              \
    find<T>(lines, chunks, in, values, earlier, positions, greatest);                          \
  }
