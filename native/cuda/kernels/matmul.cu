// Matrix products of any sizes and strides.
#include "tiles.cuh"

// For products too thin to fill a tile: each row of a block's threads sums one chunk of one dot
// product. With several chunks, the result is [chunks, batches, m, n], for the host to add up.
template <class T> INLINE void dots(const Product<T>& p, i64 chunks, i64 chunk_length) {
  i64 tasks = chunks * p.batches.count * p.m * p.n;
  FOR_EACH_TASK(task, tasks) {
    i64 chunk = task, column = peel(chunk, p.n), row = peel(chunk, p.m);
    Place<3> batch = locate(p.batches, peel(chunk, p.batches.count));
    i64 first = chunk * chunk_length;
    int length = task < tasks ? min(chunk_length, p.k - first) : 0;
    const T* a = p.a.data + batch.offset[0] + row * p.a.outer_stride + first * p.a.inner_stride;
    const T* b = p.b.data + batch.offset[1] + column * p.b.outer_stride + first * p.b.inner_stride;
    T sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < length; i += blockDim.x) {
      sum += a[i * p.a.inner_stride] * b[i * p.b.inner_stride];
    }
    sum = across_lanes(sum, blockDim.x, [](T x, T y) { return x + y; });
    if (threadIdx.x == 0 && task < tasks) p.out[task] = chunk == 0 ? sum + p.start(batch, row, column) : sum;
  }
}

#define KERNELS(T)                                \
  TILED(tiles_##T, 1, T, 1, Unknown, Unknown)     \
  KERNEL dots_##T(Product<T> p, i64 chunks, i64 chunk_length) { dots(p, chunks, chunk_length); }

KERNELS(f32)
KERNELS(f64)
KERNELS(u32)
KERNELS(u64)
