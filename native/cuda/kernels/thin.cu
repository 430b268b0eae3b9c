// Products of a few rows with a large factor, which is read once, in its own dtype and in runs of
// 16 bytes. Each block takes GROUP columns of the result, and keeps the few rows in shared memory.
#include "dtype.cuh"
#include "product.cuh"

// The host has these too, in thin.rs.
constexpr int GROUP = 32;
constexpr int MOST_ROWS = 8;

constexpr int WARPS = BLOCK / WARP;
constexpr int STAGED = 8192;

using Run = Pack<u32>;

template <int DTYPE> constexpr int PER_RUN = DTYPE == F32 ? 4 : 8;

template <int DTYPE> INLINE f32 element(const Run& run, int i) {
  if (DTYPE == F32) return __uint_as_float(run.at[i % PACK]);
  u32 pair = run.at[i / 2];
  if (DTYPE == BF16) return __uint_as_float(i % 2 ? pair & 0xFFFF0000 : pair << 16);
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(u16(i % 2 ? pair >> 16 : pair)));
  return value;
}

// The few rows are `a`, of any dtype that is computed in f32. A `flipped` result is transposed.
template <class Stored> struct Thin {
  Product<f32, Stored> p;
  i64 few_dtype;
  i64 flipped;

  // Puts element `i` of each row, counted from `start`, at `place(i)`.
  template <int M, class Arrange>
  INLINE void stage(f32 (&slab)[M][STAGED / M], i64 offset, i64 start, int length, Arrange place) const {
    Operand few = {const_cast<Stored*>(p.a.data), few_dtype, p.a.inner_stride};
    __syncthreads();
#pragma unroll 1
    for (int row = 0; row < p.m; row++) {
#pragma unroll 1
      for (int i = threadIdx.x * PACK; i < length; i += BLOCK * PACK) {
        i64 at = offset + row * p.a.outer_stride + (start + i) * few.step;
        *reinterpret_cast<Pack<f32>*>(&slab[row][place(i)]) = read<f32>(few, at, min(PACK, length - i));
      }
    }
    __syncthreads();
  }

  INLINE void finish(const Tile<GROUP>& tile, int row, i64 column, f32 sum) const {
    if (row >= p.m || column >= p.n) return;
    i64 at = flipped ? column * p.m + row : row * p.n + column;
    p.out[tile.matrix * p.m * p.n + at] = sum + p.start(tile.batch, row, column);
  }
};

// Each warp walks along OWN lines of the large factor.
template <int M, int DTYPE, class Stored> INLINE void inward(const Thin<Stored>& thin) {
  constexpr int N = PER_RUN<DTYPE>, OWN = GROUP / WARPS, SLAB = STAGED / M, AT_ONCE = M == 1 ? 4 : 2;
  __shared__ __align__(16) f32 slab[M][SLAB];
  // Lanes read neighbouring packs, so the second halves of their runs lie apart from the first.
  auto place = [](int i) { return N == PACK ? i : i & ~255 | (i & 4) << 5 | (i >> 1) & 124; };
  const auto& p = thin.p;
  Tile<GROUP> tile(p);
  int lane = threadIdx.x % WARP, m = M == 1 ? 1 : p.m;
  i64 first = tile.left + threadIdx.x / WARP * OWN;
  const Stored* lines[OWN];
  UNROLLED(j, OWN) lines[j] = p.b.data + tile.batch.offset[1] + min(first + j, p.n - 1) * p.b.outer_stride;

  f32 sums[M][OWN] = {};
#pragma unroll 1
  for (i64 start = 0; start < p.k; start += SLAB) {
    int length = min(i64(SLAB), p.k - start);
    thin.stage(slab, tile.batch.offset[0], start, length, place);
#pragma unroll 1
    for (int next = lane * N; next < length; next += AT_ONCE * WARP * N) {
      Run runs[AT_ONCE][OWN] = {};
      UNROLLED(u, AT_ONCE) {
        int at = next + u * WARP * N;
        if (at < length) UNROLLED(j, OWN) runs[u][j] = *reinterpret_cast<const Run*>(lines[j] + start + at);
      }
      UNROLLED(u, AT_ONCE) {
        int at = next + u * WARP * N;
        if (at >= length) break;
        UNROLLED(row, M) {
          if (row >= m) break;
          UNROLLED(half, N / PACK) {
            Pack<f32> x = aligned_pack(&slab[row][place(at + half * PACK)]);
            UNROLLED(j, OWN) EACH(i) sums[row][j] += x.at[i] * element<DTYPE>(runs[u][j], half * PACK + i);
          }
        }
      }
    }
  }
  f32 own = 0;
  UNROLLED(row, M) {
    if (row >= m) break;
    UNROLLED(j, OWN) {
      f32 total = across_lanes(sums[row][j], WARP, [](f32 x, f32 y) { return x + y; });
      if (lane == row * OWN + j) own = total;
    }
  }
  thin.finish(tile, lane / OWN, first + lane % OWN, own);
}

// A few threads span the block's columns, and such teams take turns down the inner axis.
template <int M, int DTYPE, class Stored> INLINE void outward(const Thin<Stored>& thin) {
  constexpr int N = PER_RUN<DTYPE>, TEAM = GROUP / N, TEAMS = BLOCK / TEAM, SLAB = STAGED / M;
  constexpr int AT_ONCE = M == 1 ? 8 : 4;
  __shared__ __align__(16) f32 slab[M][SLAB];
  const auto& p = thin.p;
  Tile<GROUP> tile(p);
  int column = threadIdx.x % TEAM * N, m = M == 1 ? 1 : p.m;
  const Stored* top = p.b.data + tile.batch.offset[1] + min(tile.left + column, p.n - N);

  f32 sums[M][N] = {};
#pragma unroll 1
  for (i64 start = 0; start < p.k; start += SLAB) {
    int length = min(i64(SLAB), p.k - start);
    thin.stage(slab, tile.batch.offset[0], start, length, [](int i) { return i; });
#pragma unroll 1
    for (int next = threadIdx.x / TEAM; next < length; next += AT_ONCE * TEAMS) {
      Run runs[AT_ONCE] = {};
      UNROLLED(u, AT_ONCE) {
        int at = next + u * TEAMS;
        if (at < length) runs[u] = *reinterpret_cast<const Run*>(top + (start + at) * p.b.inner_stride);
      }
      UNROLLED(u, AT_ONCE) {
        int at = next + u * TEAMS;
        if (at >= length) break;
        UNROLLED(row, M) {
          if (row >= m) break;
          UNROLLED(j, N) sums[row][j] += slab[row][at] * element<DTYPE>(runs[u], j);
        }
      }
    }
  }
  __syncthreads();
  int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  UNROLLED(row, M) {
    if (row >= m) break;
#pragma unroll 1
    for (int distance = TEAM; distance < WARP; distance *= 2) {
      UNROLLED(j, N) sums[row][j] += __shfl_xor_sync(WHOLE_WARP, sums[row][j], distance);
    }
    if (lane < TEAM) UNROLLED(j, N) slab[row][warp * GROUP + column + j] = sums[row][j];
  }
  __syncthreads();
  if (warp >= m) return;
  f32 total = 0;
  UNROLLED(other, WARPS) total += slab[warp][other * GROUP + lane];
  thin.finish(tile, warp, tile.left + lane, total);
}

#define KERNELS(name, DTYPE, Stored)                                                        \
  KERNEL_FOR(2) row_in_##name(Thin<Stored> thin) { inward<1, DTYPE>(thin); }                  \
  KERNEL_FOR(2) row_out_##name(Thin<Stored> thin) { outward<1, DTYPE>(thin); }                \
  KERNEL_FOR(2) rows_in_##name(Thin<Stored> thin) { inward<MOST_ROWS, DTYPE>(thin); }         \
  KERNEL_FOR(2) rows_out_##name(Thin<Stored> thin) { outward<MOST_ROWS, DTYPE>(thin); }

KERNELS(float32, F32, f32)
KERNELS(float16, F16, u16)
KERNELS(bfloat16, BF16, u16)
