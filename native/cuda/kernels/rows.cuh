// Softmax, norms and their gradients over the rows of a compact matrix, each in one kernel.
//
// Each row of a block's threads takes one row of the matrix. A block is either at most a warp wide,
// or one row of whole warps.
#pragma once

#include "dtype.cuh"
#include "softmax_codes.cuh"

// The host has these too, in rows.rs.
constexpr int WIDEST = 512;
constexpr int KEPT = 2;

// Where a pack lies in its row, and how many elements it has.
struct Spot {
  i64 at;
  int count;

  template <class T> INLINE Pack<T> of(const T* row) const {
    return load_run(row + at, 1, count);
  }

  template <class T> INLINE Pack<T> of(const Operand& vector) const {
    return load<T>(vector, at * vector.step, count);
  }

  template <class T> INLINE void put(T* row, Pack<T> pack) const { store({row, 0, 1}, at, count, pack); }
};

// A thread's share of a row. Its first packs stay in registers, so that a row of up to
// WIDEST * KEPT packs is read only once.
template <class T> struct Share {
  const T* data;
  i64 length;
  Pack<T> kept[KEPT];

  INLINE Spot spot(i64 start, int n) const {
    i64 at = start + (threadIdx.x + n * blockDim.x) * PACK;
    return {at, int(max(0ll, min(length - at, i64(PACK))))};
  }

  INLINE void fetch(i64 start, Pack<T> (&packs)[KEPT]) const {
    UNROLLED(n, KEPT) packs[n] = spot(start, n).count ? spot(start, n).of(data) : Pack<T>{};
  }

  INLINE Share(const T* data, i64 length) : data(data), length(length) { fetch(0, kept); }

  // A short last pack repeats its last element.
  template <class Visit> INLINE void each(Visit visit) const {
    Pack<T> packs[KEPT];
    UNROLLED(n, KEPT) packs[n] = kept[n];
#pragma unroll 1
    for (i64 start = 0; start < length; start += KEPT * PACK * blockDim.x) {
      if (start > 0) fetch(start, packs);
      UNROLLED(n, KEPT) if (spot(start, n).count) visit(packs[n], spot(start, n));
    }
  }

  // The sum over the whole row of the packs that `terms` gives.
  template <class Terms> INLINE T sum(Terms terms) const {
    CompensatedSum<T> total;
    each([&](Pack<T> x, Spot spot) {
      x = terms(x, spot);
      EACH(i) if (i >= spot.count) x.at[i] = 0;
      total.add((x.at[0] + x.at[1]) + (x.at[2] + x.at[3]));
    });
    return across_row(total.value(), [](T a, T b) { return a + b; });
  }

  template <class Terms> INLINE void write(T* row, Terms terms) const {
    each([&](Pack<T> x, Spot spot) { spot.put(row, terms(x, spot)); });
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

// A function of a pack at `spot`, whose element `i` is `x`. Declarations may precede the value.
#define TERMS(declarations, value)                   \
  [&](Pack<T> pack, [[maybe_unused]] Spot spot) {    \
    declarations;                                    \
    EACH(i) {                                        \
      [[maybe_unused]] T x = pack.at[i];             \
      pack.at[i] = (value);                          \
    }                                                \
    return pack;                                     \
  }

template <class T> INLINE void softmax(i64 rows, i64 length, T* out, const T* in, Softmax kind) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    // `fmax` skips NaN, which the sum then spreads over the row.
    T top = -infinity<T>();
    share.each([&](Pack<T> x, Spot) { EACH(i) top = fmax(top, x.at[i]); });
    top = share.across_row(top, [](T a, T b) { return fmax(a, b); });
    if (kind == Softmax::Masked && top == -infinity<T>()) top = 0;
    T total = share.sum(TERMS(, exp(x - top)));
    bool is_log = kind == Softmax::Log;
    T shift = log(total), scale = total == 0 ? 0 : 1 / total;
    share.write(out + row * length, TERMS(, is_log ? (x - top) - shift : exp(x - top) * scale));
  }
}

// The mean of a row, or 0 unless it is to be centred; and one over its deviation.
template <class T> struct Moments {
  T mean, scale;

  INLINE Moments(const Share<T>& share, i64 length, T epsilon, bool center) {
    mean = center ? share.sum(TERMS(, x)) / length : 0;
    scale = 1 / sqrt(share.sum(TERMS(, (x - mean) * (x - mean))) / length + epsilon);
  }

  INLINE T unit(T x) const { return (x - mean) * scale; }
};

template <class T>
INLINE void norm(i64 rows, i64 length, T* out, const T* in, const Operand& weight, const Operand& bias,
                 T epsilon, bool center) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    Moments<T> moments(share, length, epsilon, center);
    share.write(out + row * length, TERMS(Pack<T> w = spot.of<T>(weight); Pack<T> b = spot.of<T>(bias),
                                          moments.unit(x) * w.at[i] + b.at[i]));
  }
}

template <class T>
INLINE void softmax_backward(i64 rows, i64 length, T* out, const T* in, const T* gradient,
                             Softmax kind) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    const T* own = gradient + row * length;
    bool is_log = kind == Softmax::Log;
    T total = share.sum(TERMS(Pack<T> g = spot.of(own), is_log ? g.at[i] : x * g.at[i]));
    share.write(out + row * length,
                TERMS(Pack<T> g = spot.of(own), is_log ? g.at[i] - exp(x) * total : x * (g.at[i] - total)));
  }
}

template <class T>
INLINE void norm_backward(i64 rows, i64 length, T* out, const T* in, const Operand& weight,
                          const T* gradient, T epsilon, bool center) {
  FOR_EACH_TASK(row, rows) {
    Share<T> share(in + row * length, row < rows ? length : 0);
    auto weighted = [&](Pack<T>, Spot spot) {
      Pack<T> g = spot.of(gradient + row * length), w = spot.of<T>(weight);
      EACH(i) g.at[i] *= w.at[i];
      return g;
    };
    Moments<T> moments(share, length, epsilon, center);
    T level = center ? share.sum(weighted) / length : 0;
    T along = share.sum(TERMS(Pack<T> g = weighted(pack, spot), g.at[i] * moments.unit(x))) / length;
    share.write(out + row * length, TERMS(Pack<T> g = weighted(pack, spot),
                                          (g.at[i] - level - moments.unit(x) * along) * moments.scale));
  }
}

// Two of the widest blocks at once leave each thread 64 registers.
#define ROW_KERNEL(BLOCKS) extern "C" __global__ void __launch_bounds__(WIDEST, BLOCKS)

#define KERNELS(T)                                                                              \
  ROW_KERNEL(8 / sizeof(T)) softmax_##T(i64 rows, i64 length, T* out, const T* in, i64 kind) {  \
    softmax(rows, length, out, in, Softmax(kind));                                              \
  }                                                                                             \
  ROW_KERNEL(8 / sizeof(T)) norm_##T(i64 rows, i64 length, T* out, const T* in, Operand weight, \
                                     Operand bias, f64 epsilon, i64 center) {                   \
    norm(rows, length, out, in, weight, bias, T(epsilon), center);                              \
  }                                                                                             \
  ROW_KERNEL(1) softmax_backward_##T(i64 rows, i64 length, T* out, const T* in,                 \
                                     const T* gradient, i64 kind) {                             \
    softmax_backward(rows, length, out, in, gradient, Softmax(kind));                           \
  }                                                                                             \
  ROW_KERNEL(1) norm_backward_##T(i64 rows, i64 length, T* out, const T* in, Operand weight,    \
                                  const T* gradient, f64 epsilon, i64 center) {                 \
    norm_backward(rows, length, out, in, weight, gradient, T(epsilon), center);                 \
  }
