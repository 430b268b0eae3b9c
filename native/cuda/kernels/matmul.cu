// Matrix products of any sizes and strides.
#include "dtype.cuh"
#include "tiles.cuh"

// For products too thin to fill a tile: each row of a block's threads sums one chunk of one dot
// product. With several chunks, the result is [chunks, batches, m, n], for the host to add up.
template <class T, class Read> INLINE void dots(const Product<T>& p, i64 chunks, i64 chunk_length, Read read) {
  i64 tasks = chunks * p.batches.count * p.m * p.n;
  FOR_EACH_TASK(task, tasks) {
    i64 chunk = task, column = peel(chunk, p.n), row = peel(chunk, p.m);
    Place<3> batch = locate(p.batches, peel(chunk, p.batches.count));
    i64 first = chunk * chunk_length;
    int length = task < tasks ? min(chunk_length, p.k - first) : 0;
    i64 a = batch.offset[0] + row * p.a.outer_stride + first * p.a.inner_stride;
    i64 b = batch.offset[1] + column * p.b.outer_stride + first * p.b.inner_stride;
    T sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < length; i += blockDim.x) {
      sum += read(p.a.data, a + i * p.a.inner_stride, 0) * read(p.b.data, b + i * p.b.inner_stride, 1);
    }
    sum = across_lanes(sum, blockDim.x, [](T x, T y) { return x + y; });
    if (threadIdx.x == 0 && task < tasks) p.out[task] = chunk == 0 ? sum + p.start(batch, row, column) : sum;
  }
}

#define KERNELS(T)                                \
  TILED(tiles_##T, 1, T, 1, Unknown, Unknown)     \
  KERNEL dots_##T(Product<T> p, i64 chunks, i64 chunk_length) {                  \
    dots(p, chunks, chunk_length, [](const T* data, i64 at, int) { return data[at]; }); \
  }

// Either factor may be of a half type.
KERNEL_FOR(4) dots_half(Product<f32> p, i64 chunks, i64 chunk_length, i64 a_dtype, i64 b_dtype) {
  dots(p, chunks, chunk_length, [=](const f32* data, i64 at, int factor) {
    int dtype = factor ? b_dtype : a_dtype;
    return dtype == F32 ? data[at] : from_half(reinterpret_cast<const u16*>(data)[at], dtype);
  });
}

KERNELS(f32)
KERNELS(f64)
KERNELS(u32)
KERNELS(u64)
