// Kernels that move elements without looking at them, so that only their size matters.
#include "dtype.cuh"

constexpr int TILE = 32;

// Copies between tensors whose elements are neighbours along different axes, through tiles in
// shared memory, so that reads and writes are both coalesced. The walk's two innermost axes count
// tiles: first along the output's rows, of `width` elements, then along the input's, of `height`.
template <class T>
INLINE void transpose(const Walk<2>& walk, i64 width, i64 height, T* out, i64 out_stride,
                      const T* in, i64 in_stride) {
  // The extra column puts the elements of a column into different banks.
  __shared__ T tile[TILE][TILE + 1];
  int lane = threadIdx.x % TILE, first = threadIdx.x / TILE;
  for (i64 index = blockIdx.x; index < walk.count; index += gridDim.x) {
    Place<2> place = locate(walk, index);
    i64 columns = width - place.column * TILE;
    i64 rows = height - u64(index) / u64(walk.size[0]) % u64(walk.size[1]) * TILE;
#pragma unroll
    for (int step = 0; step < TILE; step += BLOCK / TILE) {
      int i = first + step;
      if (i < columns && lane < rows) tile[i][lane] = in[place.offset[1] + i * in_stride + lane];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < TILE; step += BLOCK / TILE) {
      int i = first + step;
      if (i < rows && lane < columns) out[place.offset[0] + i * out_stride + lane] = tile[lane][i];
    }
    __syncthreads();
  }
}

#define KERNELS(T)                                                                              \
  KERNEL fill_##T(Walk<1> walk, i64 width, Operand out, u64 bits) {                             \
    for_each_pack(walk, width, [&](const i64* at, int count) {                                  \
      store(out, at[0], count, Pack<T>{T(bits), T(bits), T(bits), T(bits)});                    \
    });                                                                                         \
  }                                                                                             \
  KERNEL copy_##T(Walk<2> walk, i64 width, Operand out, Operand in) {                           \
    for_each_pack(walk, width, [&](const i64* at, int count) {                                  \
      store(out, at[0], count, load<T>(in, at[1], count));                                      \
    });                                                                                         \
  }                                                                                             \
  KERNEL transpose_##T(Walk<2> walk, i64 width, i64 height, T* out, i64 out_stride,             \
                       const T* in, i64 in_stride) {                                            \
    transpose(walk, width, height, out, out_stride, in, in_stride);                             \
  }                                                                                             \
  KERNEL where_##T(Walk<4> walk, i64 width, Operand out, Operand flags, Operand a, Operand b) { \
    for_each_pack(walk, width, [&](const i64* at, int count) {                                  \
      Pack<u8> chosen = load<u8>(flags, at[1], count);                                          \
      Pack<T> yes = load<T>(a, at[2], count), no = load<T>(b, at[3], count);                    \
      EACH(i) yes.at[i] = chosen.at[i] ? yes.at[i] : no.at[i];                                  \
      store(out, at[0], count, yes);                                                            \
    });                                                                                         \
  }

FOR_SIZES(KERNELS)
