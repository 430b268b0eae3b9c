// Reads and writes at indices that the host has checked.
#include "dtype.cuh"
#include "entry.cuh"

// The axis that indices choose along.
struct Axis {
  i64 size;
  i64 stride;

  INLINE i64 position(i64 index) const { return index < 0 ? index + size : index; }
};

// The host has this too, in index.rs.
constexpr int STRETCH = 4096;

// Updates must take effect in their order, and sums must not depend on timing, so there are no
// atomics. Instead, each line of indices is sorted, and the updates of one target form a run.
template <class T> struct Updates {
  // The starts of the lines of the output, the values, the entries and the stretches' sums; then the
  // place within the line.
  Walk<5> walk;
  i64 length;
  T* out;
  i64 out_step;
  const T* values;
  i64 values_step;
  const Entry* entries;
  // So that no thread adds very many values, the sum of each STRETCH of places that lies within a
  // run is made first. Null if lines are short.
  T* sums;
  i64 sums_step;

  INLINE bool goes_to(const Entry* line, i64 place, u64 target) const {
    return u64(place) < u64(length) && line[place].key == target;
  }

  // The end of a run, in steps that double and then halve.
  INLINE i64 end(const Entry* line, i64 place, u64 target) const {
    i64 step = 1;
    for (; goes_to(line, place + step, target); step *= 2) place += step;
    while (step /= 2) place += goes_to(line, place + step, target) ? step : 0;
    return place + 1;
  }

  INLINE T added(T total, const Place<5>& at, i64 first, i64 end) const {
    const Entry* line = entries + at.offset[2];
#pragma unroll 4
    for (i64 place = first; place < end; place++) total += values[at.offset[1] + line[place].position * values_step];
    return total;
  }
};

template <class T> INLINE void scatter(const Updates<T>& u) {
  FOR_EACH(index, u.walk.count) {
    Place<5> at = locate(u.walk, index);
    const Entry* line = u.entries + at.offset[2];
    Entry own = line[at.offset[4]];
    if (u.goes_to(line, at.offset[4] + 1, own.key)) continue;
    u.out[at.offset[0] + i64(own.key) * u.out_step] = u.values[at.offset[1] + own.position * u.values_step];
  }
}

// Its walk has a place for each whole stretch.
template <class T> INLINE void sum_stretches(const Updates<T>& u) {
  FOR_EACH(index, u.walk.count) {
    Place<5> at = locate(u.walk, index);
    const Entry* line = u.entries + at.offset[2];
    i64 first = at.offset[4] * STRETCH;
    if (line[first].key != line[first + STRETCH - 1].key) continue;
    u.sums[at.offset[3] + at.offset[4] * u.sums_step] = u.added(0, at, first, first + STRETCH);
  }
}

template <class T> INLINE void scatter_add(const Updates<T>& u) {
  FOR_EACH(index, u.walk.count) {
    Place<5> at = locate(u.walk, index);
    const Entry* line = u.entries + at.offset[2];
    i64 place = at.offset[4];
    u64 target = line[place].key;
    if (u.goes_to(line, place - 1, target)) continue;
    T* out = u.out + at.offset[0] + i64(target) * u.out_step;
    T total = *out;
#pragma unroll 1
    for (i64 end = u.end(line, place, target), stop; place < end; place = stop) {
      stop = min(end, (place | (STRETCH - 1)) + 1);
      if (u.sums && stop - place == STRETCH) total += u.sums[at.offset[3] + place / STRETCH * u.sums_step];
      else total = u.added(total, at, place, stop);
    }
    *out = total;
  }
}

#define SCATTER(name, T) \
  KERNEL name##_##T(Updates<T> updates) { name(updates); }
#define SCATTER_ADD(T) SCATTER(scatter_add, T) SCATTER(sum_stretches, T)

#define KERNELS(T)                                                                              \
  KERNEL gather_##T(Walk<3> walk, T* out, const T* source, const i64* indices, Axis axis) {     \
    FOR_EACH(index, walk.count) {                                                               \
      Place<3> at = locate(walk, index);                                                        \
      out[at.offset[0]] = source[at.offset[1] + axis.position(indices[at.offset[2]]) * axis.stride]; \
    }                                                                                           \
  }                                                                                             \
  SCATTER(scatter, T)                                                                           \
  SCATTER_ADD(T)

FOR_SIZES(KERNELS)
SCATTER_ADD(f32)
SCATTER_ADD(f64)

// `totals` is the running count of true elements, which steps up at each of them.
KERNEL nonzero(i64 count, i64* out, const i64* totals) {
  FOR_EACH(index, count) {
    i64 before = index == 0 ? 0 : totals[index - 1];
    if (totals[index] != before) out[before] = index;
  }
}
