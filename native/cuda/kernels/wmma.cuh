// Matrix products on tensor cores, with float32 sums, in tiles of 128 x 128.
//
// A fragment is only ever loaded, multiplied and stored, so nothing here depends on which thread
// holds which element. A `Format` has the instructions for one type of factor.
#pragma once

#include "product.cuh"

// The host has this too, in wmma.rs.
constexpr int TILE = 128;
// The side of a fragment of the result.
constexpr int SIDE = 16;
// A warp's part of the tile, in fragments. The warps stand two high and four wide.
constexpr int DOWN = 4, ACROSS = 2;
constexpr int SLAB_BYTES = TILE * 80;

using Run = Pack<u32>;

// Brings one factor's slabs into shared memory, in the order that they have in global memory.
template <class Format, Packing PACKING> struct Feeder {
  using Stored = typename Format::Stored;
  static constexpr int N = sizeof(Run) / sizeof(Stored), DEPTH = 4 * N;
  static constexpr bool INWARD = PACKING == Inward;
  // One run of padding spreads the lines of a fragment over the banks.
  static constexpr int LINE = INWARD ? DEPTH : TILE, LEADING = LINE + N;
  // A thread moves two runs, this many lines apart.
  static constexpr int APART = BLOCK * N / LINE;

  const Stored* next;
  // How much of the outer axis is left from the first of them.
  int within;

  static INLINE int line() { return threadIdx.x / (LINE / N); }
  static INLINE int along() { return threadIdx.x % (LINE / N) * N; }
  static INLINE i64 stride(const Factor<Stored>& f) { return INWARD ? f.outer_stride : f.inner_stride; }

  INLINE Feeder(const Factor<Stored>& factor, i64 offset, i64 first, i64 size) {
    within = min(size - first, i64(TILE)) - (INWARD ? line() : along());
    next = factor.data + offset + first * factor.outer_stride + line() * stride(factor) + along();
  }

  // `left` is what remains of the inner axis. Beyond either axis, elements are zero.
  INLINE void fetch(const Factor<Stored>& factor, int left, Run (&runs)[2]) {
    UNROLLED(i, 2) {
      bool exists = INWARD ? i * APART < within && along() < left : 0 < within && line() + i * APART < left;
      runs[i] = exists ? *reinterpret_cast<const Run*>(next + i * APART * stride(factor)) : Run{};
    }
    next += INWARD ? DEPTH : DEPTH * factor.inner_stride;
  }

  static INLINE void put(u8* slab, const Run (&runs)[2]) {
    Stored* first = reinterpret_cast<Stored*>(slab) + line() * LEADING + along();
    UNROLLED(i, 2) *reinterpret_cast<Run*>(first + i * APART * LEADING) = Format::prepared(runs[i]);
  }

  static INLINE const int* fragment(const u8* slab, int outer, int inner) {
    int at = INWARD ? outer * LEADING + inner : inner * LEADING + outer;
    return reinterpret_cast<const int*>(slab + at * sizeof(Stored));
  }
};

// While one pair of slabs is multiplied, the next is fetched.
template <class Format, Packing A, Packing B>
INLINE void multiply(const Product<f32, typename Format::Stored>& p) {
  using Left = Feeder<Format, A>;
  using Right = Feeder<Format, B>;
  // As the instructions count them: 0 is row-major, and 1 is column-major.
  constexpr int A_ORDER = A == Outward, B_ORDER = B == Inward, DEPTH = Left::DEPTH;
  __shared__ __align__(128) u8 slabs[2][2][SLAB_BYTES];

  Tile<TILE> source(p);
  Left a(p.a, source.batch.offset[0], source.top, p.m);
  Right b(p.b, source.batch.offset[1], source.left, p.n);
  int warp = threadIdx.x / WARP, top = warp / 4 * DOWN * SIDE, left = warp % 4 * ACROSS * SIDE;

  f32 sums[DOWN][ACROSS][8] = {};
  Run a_next[2], b_next[2];
  int k = p.k, turn = 0;
  a.fetch(p.a, k, a_next);
  b.fetch(p.b, k, b_next);
#pragma unroll 1
  for (int rest = k - DEPTH; rest > -DEPTH; rest -= DEPTH, turn ^= 1) {
    // The other pair may still be in use, but every thread left this one before the last barrier.
    Left::put(slabs[turn][0], a_next);
    Right::put(slabs[turn][1], b_next);
    __syncthreads();
    a.fetch(p.a, rest, a_next);
    b.fetch(p.b, rest, b_next);
    UNROLLED(step, 2) {
      int inner = step * DEPTH / 2, x[Format::REGISTERS], y[ACROSS][Format::REGISTERS];
      UNROLLED(j, ACROSS) {
        Format::template load_b<B_ORDER>(y[j], Right::fragment(slabs[turn][1], left + j * SIDE, inner), Right::LEADING);
      }
      UNROLLED(i, DOWN) {
        Format::template load_a<A_ORDER>(x, Left::fragment(slabs[turn][0], top + i * SIDE, inner), Left::LEADING);
        UNROLLED(j, ACROSS) Format::template add_product<2 * A_ORDER + B_ORDER>(sums[i][j], x, y[j]);
      }
    }
  }

  // Each row of fragments goes through shared memory, where a lane can take one column of it.
  Tile<TILE> tile(p);
  f32* staged = reinterpret_cast<f32*>(slabs) + warp * SIDE * WARP;
  int lane = threadIdx.x % WARP;
  i64 column = tile.left + left + lane;
  UNROLLED(i, DOWN) {
    __syncthreads();
    UNROLLED(j, ACROSS) Format::store(staged + j * SIDE, sums[i][j], WARP);
    __syncthreads();
    i64 first = tile.top + top + i * SIDE;
    int rows = column < p.n ? max(0ll, min(p.m - first, i64(SIDE))) : 0;
#pragma unroll 1
    for (int r = 0; r < rows; r++) {
      p.out[(tile.matrix * p.m + first + r) * p.n + column] =
          staged[r * WARP + lane] + p.start(tile.batch, first + r, column);
    }
  }
}

// The loads of a `Format` with four registers. The compiler's own functions for those don't say that
// the memory is shared, and then can't become one instruction.
#define LOAD(instruction)                                                 \
  asm volatile("wmma.load." instruction " {%0, %1, %2, %3}, [%4], %5;"    \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])       \
               : "r"(u32(__cvta_generic_to_shared(from))), "r"(leading)   \
               : "memory")

#define LOADS(factor, format)                                                                   \
  template <int ORDER> static INLINE void load_##factor(int* to, const int* from, int leading) { \
    if (ORDER == 0) LOAD(#factor ".sync.aligned.row." format);                                  \
    else LOAD(#factor ".sync.aligned.col." format);                                             \
  }

#define WMMA(name, A, B) \
  KERNEL_FOR(Format::BLOCKS_AT_ONCE) name(Product<f32, Format::Stored> p) { multiply<Format, A, B>(p); }

#define KERNELS(name)                              \
  WMMA(wmma_in_in_##name, Inward, Inward)          \
  WMMA(wmma_in_out_##name, Inward, Outward)        \
  WMMA(wmma_out_in_##name, Outward, Inward)        \
  WMMA(wmma_out_out_##name, Outward, Outward)
