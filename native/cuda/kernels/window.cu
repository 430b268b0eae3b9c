// Windows that slide over compact [images, channels, height, width] tensors.
#include "common.cuh"

// How the window moves along one axis.
struct Slide {
  i64 input, output, size, stride, padding, dilation;

  // Where tap `tap` of the window at `position` lies in the input.
  INLINE i64 at(i64 position, i64 tap) const { return position * stride - padding + tap * dilation; }
  INLINE bool holds(i64 place) const { return u64(place) < u64(input); }

  // The first and the last position at which a window without dilation covers `place`.
  INLINE i64 first(i64 place) const { return max(place + padding - size + stride, 0LL) / stride; }
  INLINE i64 last(i64 place) const { return min((place + padding) / stride, output - 1); }

  // How many elements such a window covers, with or without the padding.
  INLINE i64 covered(i64 position, bool count_padding) const {
    i64 start = at(position, 0), margin = count_padding ? padding : 0;
    return min(start + size, input + margin) - max(start, -margin);
  }

  // The position at which `tap` meets `place`, or -1.
  INLINE i64 meeting(i64 place, i64 tap) const {
    i64 moved = place + padding - tap * dilation, position = moved;
    return moved >= 0 && peel(position, stride) == 0 && position < output ? position : -1;
  }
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

// Each thread takes one element of one plane, and gathers from the windows that cover it. So no
// sum depends on timing.
#define FOR_EACH_PLACE(index, count)                                                   \
  FOR_EACH(index, count)                                                               \
  if (i64 plane = index, x = peel(plane, w.across.input), y = peel(plane, w.down.input); true)

// The strides of unfolded images. The positions of one tap are compact.
struct Patches {
  i64 channels, image, channel, tap;

  INLINE i64 start(i64 plane) const {
    i64 within = peel(plane, channels);
    return plane * image + within * channel;
  }
};

// Lays each window out as a column, for a matrix product.
template <class T>
INLINE void unfold(i64 count, const Window& w, T* out, const T* in, const Patches& patches) {
  FOR_EACH_WINDOW(index, count) {
    T* column = out + patches.start(plane) + y * w.across.output + x;
    w.each(y, x, [&](i64 offset, i64 tap, i64, i64) {
      column[tap * patches.tap] = offset < 0 ? T(0) : in[plane * w.plane() + offset];
    });
  }
}

template <class T>
INLINE void fold(i64 count, const Window& w, T* out, const T* in, const Patches& patches) {
  FOR_EACH_PLACE(index, count) {
    const T* taps = in + patches.start(plane);
    T sum = 0;
#pragma unroll 1
    for (i64 i = 0; i < w.down.size; i++) {
      i64 row = w.down.meeting(y, i);
#pragma unroll 1
      for (i64 j = 0; row >= 0 && j < w.across.size; j++) {
        i64 column = w.across.meeting(x, j), tap = i * w.across.size + j;
        if (column >= 0) sum += taps[tap * patches.tap + row * w.across.output + column];
      }
    }
    out[index] = sum;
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

// The sum of `term(window, row, column)` over the windows that cover an element.
template <class T, class Term>
INLINE T over_windows(const Window& w, i64 plane, i64 y, i64 x, Term term) {
  i64 bottom = w.down.last(y), left = w.across.first(x), right = w.across.last(x);
  T sum = 0;
#pragma unroll 1
  for (i64 row = w.down.first(y); row <= bottom; row++) {
#pragma unroll 1
    for (i64 column = left; column <= right; column++) {
      sum += term((plane * w.down.output + row) * w.across.output + column, row, column);
    }
  }
  return sum;
}

template <class T>
INLINE void max_pool_backward(i64 count, const Window& w, T* out, const T* gradient, const T* in,
                              const T* pooled) {
  FOR_EACH_PLACE(index, count) {
    const T* image = in + plane * w.plane();
    out[index] = over_windows<T>(w, plane, y, x, [&](i64 window, i64 row, i64 column) {
      T top = pooled[window];
      auto ties = [&](T value) { return value == top || value != value; };
      if (!ties(in[index])) return T(0);
      // Backwards from here, since the nearest tie ends the search.
      i64 left = max(w.across.at(column, 0), 0LL), upper = max(w.down.at(row, 0), 0LL);
      i64 right = min(w.across.at(column, w.across.size), w.across.input);
#pragma unroll 1
      for (i64 i = y, j = x; i > upper || j > left;) {
        if (--j < left) i--, j = right - 1;
        if (ties(image[i * w.across.input + j])) return T(0);
      }
      return gradient[window];
    });
  }
}

template <class T>
INLINE void average_pool_backward(i64 count, const Window& w, T* out, const T* gradient,
                                  bool count_padding) {
  FOR_EACH_PLACE(index, count) {
    out[index] = over_windows<T>(w, plane, y, x, [&](i64 window, i64 row, i64 column) {
      i64 divisor = w.down.covered(row, count_padding) * w.across.covered(column, count_padding);
      return gradient[window] / divisor;
    });
  }
}

#define KERNELS(T)                                                                               \
  KERNEL unfold_##T(i64 count, Window w, T* out, const T* in, Patches patches) {                 \
    unfold(count, w, out, in, patches);                                                          \
  }                                                                                              \
  KERNEL fold_##T(i64 count, Window w, T* out, const T* in, Patches patches) {                   \
    fold(count, w, out, in, patches);                                                            \
  }                                                                                              \
  KERNEL_FOR(4) max_pool_backward_##T(i64 count, Window w, T* out, const T* gradient,            \
                                      const T* in, const T* pooled) {                            \
    max_pool_backward(count, w, out, gradient, in, pooled);                                      \
  }                                                                                              \
  KERNEL average_pool_backward_##T(i64 count, Window w, T* out, const T* gradient,               \
                                   i64 count_padding) {                                          \
    average_pool_backward(count, w, out, gradient, count_padding);                               \
  }                                                                                              \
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
