// Windows that slide over compact [images, channels, height, width] tensors.
#include "common.cuh"

// How the window moves along one axis.
struct Slide {
  i64 input, output, size, stride, padding, dilation;

  // Where tap `tap` of the window at `position` lies in the input.
  INLINE i64 at(i64 position, i64 tap) const { return position * stride - padding + tap * dilation; }
  INLINE bool holds(i64 place) const { return u64(place) < u64(input); }
};

struct Window {
  Slide down, across;

  INLINE i64 plane() const { return down.input * across.input; }

  // Calls `visit(offset, tap, row, column)` for each tap of a window, with -1 as the offset of one
  // that lies outside the image.
  template <class Visit> INLINE void each(i64 y, i64 x, Visit visit) const {
#pragma unroll 1
    for (i64 i = 0; i < down.size; i++) {
      i64 row = down.at(y, i);
#pragma unroll 1
      for (i64 j = 0; j < across.size; j++) {
        i64 column = across.at(x, j);
        bool inside = down.holds(row) && across.holds(column);
        visit(inside ? row * across.input + column : -1, i * across.size + j, row, column);
      }
    }
  }
};

// Each thread takes one output position of one plane.
#define FOR_EACH_WINDOW(index, count)                                                  \
  FOR_EACH(index, count)                                                               \
  if (i64 plane = index, x = peel(plane, w.across.output), y = peel(plane, w.down.output); true)

// Lays each window out as a column of a [planes, taps, positions] tensor, for a matrix product.
template <class T> INLINE void unfold(i64 count, const Window& w, T* out, const T* in) {
  i64 positions = w.down.output * w.across.output, taps = w.down.size * w.across.size;
  FOR_EACH_WINDOW(index, count) {
    T* column = out + plane * taps * positions + y * w.across.output + x;
    w.each(y, x, [&](i64 offset, i64 tap, i64, i64) {
      column[tap * positions] = offset < 0 ? T(0) : in[plane * w.plane() + offset];
    });
  }
}

// The channels of a convolution. `inputs` and `outputs` count those of one group.
struct Channels {
  i64 groups, inputs, outputs;
};

// For groups with too few outputs to repay unfolding, as in a depthwise convolution.
template <class T>
INLINE void convolve(i64 count, const Window& w, T* out, const T* in, const T* weights, const T* bias,
                     const Channels& channels) {
  i64 taps = w.down.size * w.across.size;
  FOR_EACH_WINDOW(index, count) {
    i64 filter = u64(plane) % u64(channels.groups * channels.outputs);
    const T* source = in + u64(plane) / u64(channels.outputs) * channels.inputs * w.plane();
    const T* kernel = weights + filter * channels.inputs * taps;
    T sum = 0;
#pragma unroll 1
    for (i64 c = 0; c < channels.inputs; c++, source += w.plane(), kernel += taps) {
      w.each(y, x, [&](i64 offset, i64 tap, i64, i64) {
        sum += (offset < 0 ? T(0) : source[offset]) * kernel[tap];
      });
    }
    out[index] = bias ? sum + bias[filter] : sum;
  }
}

template <class T> INLINE void max_pool(i64 count, const Window& w, T* out, const T* in) {
  FOR_EACH_WINDOW(index, count) {
    T top = -infinity<T>();
    w.each(y, x, [&](i64 offset, i64, i64, i64) {
      if (offset >= 0) top = greater_of(top, in[plane * w.plane() + offset]);
    });
    out[index] = top;
  }
}

template <class T>
INLINE void average_pool(i64 count, const Window& w, T* out, const T* in, bool count_padding) {
  FOR_EACH_WINDOW(index, count) {
    CompensatedSum<T> sum;
    i64 divisor = 0;
    w.each(y, x, [&](i64 offset, i64, i64 row, i64 column) {
      if (offset >= 0) sum.add(in[plane * w.plane() + offset]);
      bool padded = row < w.down.input + w.down.padding && column < w.across.input + w.across.padding;
      divisor += count_padding ? padded : offset >= 0;
    });
    out[index] = sum.value() / divisor;
  }
}

#define KERNELS(T)                                                                               \
  KERNEL unfold_##T(i64 count, Window w, T* out, const T* in) { unfold(count, w, out, in); }     \
  KERNEL convolve_##T(i64 count, Window w, T* out, const T* in, const T* weights, const T* bias, \
                      Channels channels) {                                                       \
    convolve(count, w, out, in, weights, bias, channels);                                        \
  }                                                                                              \
  KERNEL max_pool_##T(i64 count, Window w, T* out, const T* in) { max_pool(count, w, out, in); } \
  KERNEL average_pool_##T(i64 count, Window w, T* out, const T* in, i64 count_padding) {         \
    average_pool(count, w, out, in, count_padding);                                              \
  }

KERNELS(f32)
KERNELS(f64)
