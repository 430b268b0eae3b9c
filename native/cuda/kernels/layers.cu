// Rotary embedding and AdamW's update, each in one pass.
#include "dtype.cuh"

// A thread for each pair of a row, and for each element beyond the pairs.
template <class T>
INLINE void rotary(const Walk<3>& rows, i64 size, i64 pairs, bool interleaved, T* out, const Operand (&in)[3]) {
  FOR_EACH(task, rows.count * (size - pairs)) {
    i64 row = task, i = peel(row, size - pairs);
    Place<3> place = locate(rows, row);
    auto at = [&](int n, i64 i) { return static_cast<const T*>(in[n].data)[place.offset[n] + i * in[n].step]; };
    if (i >= pairs) {
      out[row * size + pairs + i] = at(0, pairs + i);
      continue;
    }
    i64 first = interleaved ? 2 * i : i, second = first + (interleaved ? 1 : pairs);
    T a = at(0, first), b = at(0, second), cosine = at(1, i), sine = at(2, i);
    out[row * size + first] = a * cosine - b * sine;
    out[row * size + second] = b * cosine + a * sine;
  }
}

struct AdamW {
  f64 first, second, new_first, new_second, size, epsilon, shrink;
};

template <class T> struct Update {
  const T *x, *gradient, *mean, *square;
  T *new_x, *new_mean, *new_square;
};

template <class T> INLINE void adam_w(i64 count, const AdamW& f, const Update<T>& u) {
  FOR_EACH(i, count) {
    T x = u.x[i], g = u.gradient[i];
    T mean = u.mean[i] * T(f.first) + g * T(f.new_first);
    T square = u.square[i] * T(f.second) + g * T(f.new_second) * g;
    u.new_mean[i] = mean;
    u.new_square[i] = square;
    u.new_x[i] = x * T(f.shrink) - mean / (sqrt(square) + T(f.epsilon)) * T(f.size);
  }
}

#define KERNELS(T)                                                                                 \
  KERNEL rotary_##T(Walk<3> rows, i64 size, i64 pairs, i64 interleaved, T* out, Operand x,         \
                    Operand cosines, Operand sines) {                                              \
    rotary(rows, size, pairs, interleaved, out, {x, cosines, sines});                              \
  }                                                                                                \
  KERNEL adam_w_##T(i64 count, AdamW factors, Update<T> update) { adam_w(count, factors, update); }

KERNELS(f32)
KERNELS(f64)
