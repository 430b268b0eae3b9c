// Sorts lines: tiles by a bitonic network in shared memory, and then those runs by merging pairs.
// A run is cut to its first `keep` entries, which is all that topK needs of it.
#include "dtype.cuh"
#include "entry.cuh"

// The host has these too, in sort.rs.
constexpr int TILE = 1024;
constexpr int MERGED = 8;

struct Elements {
  Walk<1> lines;
  Operand operand;
  // For a float, the bits of infinity; else 0.
  u64 infinity;
  // Unless it is 0, the elements are indices into an axis of this size, and each is its own key.
  i64 axis_size;
  i64 descending;

  INLINE u64 key(i64 line, i64 position) const {
    i64 at = locate(lines, line).offset[0] + position * operand.step;
    int size = size_of(operand.dtype);
    const void* data = operand.data;
    u64 bits = size == 8   ? static_cast<const u64*>(data)[at]
               : size == 4 ? static_cast<const u32*>(data)[at]
               : size == 2 ? static_cast<const u16*>(data)[at]
                           : static_cast<const u8*>(data)[at];
    if (axis_size) return i64(bits) < 0 ? bits + axis_size : bits;
    u64 sign = 1ull << (8 * size - 1), magnitude = bits & ~sign;
    // NaN is the greatest, and the zeros are equal.
    if (infinity) bits = magnitude > infinity ? ~0ull : bits & sign ? sign - magnitude : sign + magnitude;
    if (is_signed_integer(operand.dtype)) bits ^= sign;
    return descending ? ~bits : bits;
  }
};

// Lines of `length` entries, in runs of `run`. In the last pass, `positions` may take their place.
struct Runs {
  Entry* entries;
  i64* positions;
  i64 length, run;

  INLINE void put(i64 line, i64 number, i64 i, Entry entry) const {
    i64 place = number * run + i;
    if (i >= run || place >= length) return;
    if (positions) positions[line * length + place] = entry.position;
    else entries[line * length + place] = entry;
  }
};

// Sorts each stretch of `span`, a power of two, of lines of `length`. Their entries come from
// `earlier`, unless that is null. A tile holds several short lines.
KERNEL sort_tiles(Elements elements, const Entry* earlier, i64 length, i64 span, Runs out) {
  __shared__ Entry tile[TILE];
  i64 per_line = (length + span - 1) / span, slots = elements.lines.count * per_line * span;
  for (i64 start = i64(blockIdx.x) * TILE; start < slots; start += i64(gridDim.x) * TILE) {
    int count = min(slots - start, i64(TILE));
#pragma unroll 1
    for (int slot = threadIdx.x; slot < count; slot += BLOCK) {
      i64 line = start + slot, i = peel(line, per_line * span);
      tile[slot] = i >= length ? Entry{~0ull, ~0ull >> 1}
                   : earlier   ? earlier[line * length + i]
                               : Entry{elements.key(line, i), i};
    }
#pragma unroll 1
    for (int size = 2; size <= span; size *= 2) {
#pragma unroll 1
      for (int apart = size / 2; apart > 0; apart /= 2) {
        __syncthreads();
#pragma unroll 1
        for (int pair = threadIdx.x; pair < count / 2; pair += BLOCK) {
          // The first step of each size mirrors, so that every comparison points the same way.
          int low = 2 * pair - (pair & (apart - 1)), high = low ^ (2 * apart == size ? size - 1 : apart);
          Entry a = tile[low], b = tile[high];
          if (b < a) tile[low] = b, tile[high] = a;
        }
      }
    }
    __syncthreads();
#pragma unroll 1
    for (int slot = threadIdx.x; slot < count; slot += BLOCK) {
      i64 line = start + slot, i = peel(line, span), number = peel(line, per_line);
      out.put(line, number, i, tile[slot]);
    }
  }
}

// Each thread finds where its MERGED entries of a pair's merge start, and merges from there.
KERNEL_FOR(4) merge_runs(i64 lines, Runs in, Runs out) {
  i64 pairs = (in.length + 2 * in.run - 1) / (2 * in.run), shares = (out.run + MERGED - 1) / MERGED;
  FOR_EACH(task, lines * pairs * shares) {
    i64 line = task, first = peel(line, shares) * MERGED, pair = peel(line, pairs);
    i64 both = min(2 * in.run, in.length - 2 * in.run * pair), a_count = min(both, in.run), b_count = both - a_count;
    if (first >= both) continue;
    const Entry *a = in.entries + line * in.length + 2 * in.run * pair, *b = a + a_count;
    i64 i = max(0ll, first - b_count);
    for (i64 most = min(first, a_count); i < most;) {
      i64 middle = (i + most) / 2;
      if (a[middle] < b[first - 1 - middle]) i = middle + 1;
      else most = middle;
    }
#pragma unroll 1
    for (i64 place = first; place < min(first + MERGED, both); place++) {
      bool takes_a = place - i == b_count || (i < a_count && a[i] < b[place - i]);
      out.put(line, pair, place, takes_a ? a[i] : b[place - i]);
      i += takes_a;
    }
  }
}
