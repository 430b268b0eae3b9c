// Reads and writes at indices that the host has checked.
#include "dtype.cuh"

// The axis that indices choose along.
struct Axis {
  i64 size;
  i64 stride;

  INLINE i64 position(i64 index) const { return index < 0 ? index + size : index; }
};

// The indices and values that go to one line of the output.
struct Updates {
  i64 count;
  i64 index_stride;
  i64 value_stride;
};

// Updates must take effect in their order, and sums must not depend on timing, so there are no
// atomics. Each position has one owner among the `owners` threads of its line (a power of two),
// and each thread goes through all the line's updates for those that are its own.
template <class T, bool ADD>
INLINE void scatter(const Walk<3>& lines, T* out, const i64* __restrict__ indices,
                    const T* __restrict__ values, Axis axis, Updates updates, i64 owners) {
  FOR_EACH(task, lines.count * owners) {
    i64 owner = task;
    Place<3> line = locate(lines, peel(owner, lines.count));
#pragma unroll 2
    for (i64 j = 0; j < updates.count; j++) {
      i64 position = axis.position(indices[line.offset[1] + j * updates.index_stride]);
      if ((position & (owners - 1)) != owner) continue;
      T value = values[line.offset[2] + j * updates.value_stride];
      T& target = out[line.offset[0] + position * axis.stride];
      target = ADD ? T(target + value) : value;
    }
  }
}

#define SCATTER(name, T, ADD)                                                        \
  KERNEL name(Walk<3> lines, T* out, const i64* indices, const T* values, Axis axis, \
              Updates updates, i64 owners) {                                         \
    scatter<T, ADD>(lines, out, indices, values, axis, updates, owners);             \
  }

#define KERNELS(T)                                                                              \
  KERNEL gather_##T(Walk<3> walk, T* out, const T* source, const i64* indices, Axis axis) {     \
    FOR_EACH(index, walk.count) {                                                               \
      Place<3> at = locate(walk, index);                                                        \
      out[at.offset[0]] = source[at.offset[1] + axis.position(indices[at.offset[2]]) * axis.stride]; \
    }                                                                                           \
  }                                                                                             \
  SCATTER(scatter_##T, T, false)                                                                \
  SCATTER(scatter_add_##T, T, true)

FOR_SIZES(KERNELS)
SCATTER(scatter_add_f32, f32, true)
SCATTER(scatter_add_f64, f64, true)

// `totals` is the running count of true elements, which steps up at each of them.
KERNEL nonzero(i64 count, i64* out, const i64* totals) {
  FOR_EACH(index, count) {
    i64 before = index == 0 ? 0 : totals[index - 1];
    if (totals[index] != before) out[before] = index;
  }
}
