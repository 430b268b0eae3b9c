// Softmax, norms and their gradients over the rows of a compact matrix, each in one kernel.
//
// Each row of a block's threads takes one row of the matrix. A block is either at most a warp wide,
// or one row of whole warps.
#include "common.cuh"
#include "softmax_codes.cuh"

// The host has these too, in rows.rs.
constexpr int WIDEST = 512;
constexpr int KEPT = 8;

// A thread's share of a row. The first elements stay in registers, so that a row of up to
// WIDEST * KEPT elements is read only once.
template <class T> struct Share {
  const T* data;
  i64 length;
  T kept[KEPT];

  INLINE Share(const T* data, i64 length) : data(data), length(length) {
#pragma unroll
    for (int n = 0; n < KEPT; n++) {
      int i = threadIdx.x + n * blockDim.x;
      kept[n] = i < length ? data[i] : T(0);
    }
  }

  template <class Visit> INLINE void each(Visit visit) const {
#pragma unroll
    for (int n = 0; n < KEPT; n++) {
      int i = threadIdx.x + n * blockDim.x;
      if (i < length) visit(kept[n], i);
    }
#pragma unroll 1
    for (i64 i = threadIdx.x + KEPT * blockDim.x; i < length; i += blockDim.x) visit(data[i], i);
  }

  // The sum of `term` over the whole row. Compensation keeps that of a very long row accurate.
  template <class Term> INLINE T sum(Term term) const {
    return sum_at([&](T x, i64) { return term(x); });
  }

  // As `sum`, for a term that also takes the element's position.
  template <class Term> INLINE T sum_at(Term term) const {
    T total = 0, lost = 0;
    each([&](T x, i64 i) {
      T value = term(x, i), next = total + value;
      if (i >= WIDEST * KEPT && fabs(next) < infinity<T>()) lost += (total - next) + value;
      total = next;
    });
    return across_row(total + lost, [](T a, T b) { return a + b; });
  }

  template <class Combine> static INLINE T across_row(T value, Combine combine) {
    __shared__ T of_warp[WIDEST / WARP];
    value = across_lanes(value, min(blockDim.x, WARP), combine);
    if (blockDim.x <= WARP) return value;
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    int warps = blockDim.x / WARP;
    value = of_warp[threadIdx.x & (warps - 1)];
    __syncthreads();
    return across_lanes(value, warps, combine);
  }
};

template <class T> INLINE void softmax(i64 rows, i64 length, T* out, const T* in, Softmax kind) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    T* result = out + row * length;
    // `fmax` skips NaN, which the sum then spreads over the row.
    T top = -infinity<T>();
    share.each([&](T x, i64) { top = fmax(top, x); });
    top = share.across_row(top, [](T a, T b) { return fmax(a, b); });
    if (kind == Softmax::Masked && top == -infinity<T>()) top = 0;
    T total = share.sum([&](T x) { return exp(x - top); });
    if (kind == Softmax::Log) {
      T shift = log(total);
      share.each([&](T x, i64 i) { result[i] = (x - top) - shift; });
    } else {
      T scale = total == 0 ? 0 : 1 / total;
      share.each([&](T x, i64 i) { result[i] = exp(x - top) * scale; });
    }
  }
}

template <class T>
INLINE void norm(i64 rows, i64 length, T* out, const T* in, const T* weight,
                 const T* bias, T epsilon, bool center) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    T* result = out + row * length;
    T mean = center ? share.sum([](T x) { return x; }) / length : 0;
    T variance = share.sum([&](T x) { return (x - mean) * (x - mean); }) / length;
    T scale = 1 / sqrt(variance + epsilon);
    share.each([&](T x, i64 i) { result[i] = (x - mean) * scale * weight[i] + bias[i]; });
  }
}

template <class T>
INLINE void softmax_backward(i64 rows, i64 length, T* out, const T* in, const T* gradient,
                             Softmax kind) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    const T* g = gradient + row * length;
    T* result = out + row * length;
    bool is_log = kind == Softmax::Log;
    T total = share.sum_at([&](T y, i64 i) { return is_log ? g[i] : y * g[i]; });
    share.each([&](T y, i64 i) { result[i] = is_log ? g[i] - exp(y) * total : y * (g[i] - total); });
  }
}

template <class T>
INLINE void norm_backward(i64 rows, i64 length, T* out, const T* in, const T* weight,
                          const T* gradient, T epsilon, bool center) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    auto g = [&](T, i64 i) { return gradient[row * length + i] * weight[i]; };
    T* result = out + row * length;
    T mean = center ? share.sum([](T x) { return x; }) / length : 0;
    T variance = share.sum([&](T x) { return (x - mean) * (x - mean); }) / length;
    T scale = 1 / sqrt(variance + epsilon);
    T level = center ? share.sum_at(g) / length : 0;
    T along = share.sum_at([&](T x, i64 i) { return g(x, i) * ((x - mean) * scale); }) / length;
    share.each([&](T x, i64 i) { result[i] = (g(x, i) - level - (x - mean) * scale * along) * scale; });
  }
}

#define ROW_KERNEL extern "C" __global__ void __launch_bounds__(WIDEST, 1)

#define KERNELS(T)                                                                            \
  ROW_KERNEL softmax_##T(i64 rows, i64 length, T* out, const T* in, i64 kind) {               \
    softmax(rows, length, out, in, Softmax(kind));                                            \
  }                                                                                           \
  ROW_KERNEL softmax_backward_##T(i64 rows, i64 length, T* out, const T* in,                  \
                                  const T* gradient, i64 kind) {                              \
    softmax_backward(rows, length, out, in, gradient, Softmax(kind));                         \
  }                                                                                           \
  ROW_KERNEL norm_backward_##T(i64 rows, i64 length, T* out, const T* in, const T* weight,    \
                               const T* gradient, f64 epsilon, i64 center) {                  \
    norm_backward(rows, length, out, in, weight, gradient, T(epsilon), center);               \
  }                                                                                           \
  ROW_KERNEL norm_##T(i64 rows, i64 length, T* out, const T* in, const T* weight, const T* bias, \
                      f64 epsilon, i64 center) {                                              \
    norm(rows, length, out, in, weight, bias, T(epsilon), center);                            \
  }

KERNELS(f32)
KERNELS(f64)
