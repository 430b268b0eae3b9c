// Reads and writes at indices that the host has checked.
#include "dtype.cuh"

// The axis that indices choose along.
struct Axis {
  i64 size;
  i64 stride;

  INLINE i64 position(i64 index) const { return index < 0 ? index + size : index; }
};

// Updates must take effect in their order, and sums must not depend on timing, so there are no
// atomics. Instead, a stable radix sort brings together the updates that have one target.
KERNEL targets(Walk<2> walk, i64* targets, const i64* indices, Axis axis) {
  FOR_EACH(index, walk.count) {
    Place<2> at = locate(walk, index);
    targets[index] = at.offset[0] + axis.position(indices[at.offset[1]]) * axis.stride;
  }
}

// The host has these too, in index.rs.
constexpr int DIGITS = 16;
constexpr int CHUNK = 128;

// Sorts `order` (null for 0, 1, 2, ..) by one digit of the keys that it points to. Each thread looks
// for one value of the digit in one chunk. Without `sorted`, it counts them into `ends`; once the
// host has made running totals of those, it puts them in their places.
KERNEL sort_by_digit(i64 count, i64 shift, const i64* __restrict__ keys,
                     const i64* __restrict__ order, i64* ends, i64* __restrict__ sorted) {
  i64 chunks = (count + CHUNK - 1) / CHUNK;
  FOR_EACH(task, chunks * DIGITS) {
    i64 chunk = task, digit = peel(chunk, DIGITS), slot = digit * chunks + chunk;
    i64 next = sorted && slot > 0 ? ends[slot - 1] : 0, end = min(count, (chunk + 1) * CHUNK);
#pragma unroll 4
    for (i64 i = chunk * CHUNK; i < end; i++) {
      i64 item = order ? order[i] : i;
      if ((keys[item] >> shift & (DIGITS - 1)) != digit) continue;
      if (sorted) sorted[next] = item;
      next++;
    }
    if (!sorted) ends[slot] = next;
  }
}

// Updates in the order of their targets. Those with one target form a run.
struct Runs {
  i64 count;
  const i64* targets;
  const i64* order;

  INLINE bool goes_to(i64 place, i64 target) const {
    return u64(place) < u64(count) && targets[order[place]] == target;
  }

  // The last place of a run, in steps that double and then halve.
  INLINE i64 last(i64 place, i64 target) const {
    i64 step = 1;
    for (; goes_to(place + step, target); step *= 2) place += step;
    while (step /= 2) place += goes_to(place + step, target) ? step : 0;
    return place;
  }
};

template <class T> INLINE void scatter(const Runs& runs, T* out, const T* values) {
  FOR_EACH(place, runs.count) {
    i64 update = runs.order[place], target = runs.targets[update];
    if (!runs.goes_to(place + 1, target)) out[target] = values[update];
  }
}

template <class T> INLINE void scatter_add(const Runs& runs, T* out, const T* values) {
  FOR_EACH(first, runs.count) {
    i64 target = runs.targets[runs.order[first]];
    if (runs.goes_to(first - 1, target)) continue;
    // With the length known, several loads can be in flight.
    i64 last = runs.last(first, target);
    T total = out[target];
#pragma unroll 4
    for (i64 place = first; place <= last; place++) total += values[runs.order[place]];
    out[target] = total;
  }
}

#define SCATTER(name, T) \
  KERNEL name##_##T(Runs runs, T* out, const T* values) { name(runs, out, values); }

#define KERNELS(T)                                                                              \
  KERNEL gather_##T(Walk<3> walk, T* out, const T* source, const i64* indices, Axis axis) {     \
    FOR_EACH(index, walk.count) {                                                               \
      Place<3> at = locate(walk, index);                                                        \
      out[at.offset[0]] = source[at.offset[1] + axis.position(indices[at.offset[2]]) * axis.stride]; \
    }                                                                                           \
  }                                                                                             \
  SCATTER(scatter, T)                                                                           \
  SCATTER(scatter_add, T)

FOR_SIZES(KERNELS)
SCATTER(scatter_add, f32)
SCATTER(scatter_add, f64)

// `totals` is the running count of true elements, which steps up at each of them.
KERNEL nonzero(i64 count, i64* out, const i64* totals) {
  FOR_EACH(index, count) {
    i64 before = index == 0 ? 0 : totals[index - 1];
    if (totals[index] != before) out[before] = index;
  }
}
