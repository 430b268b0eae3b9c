// Batched matrix products in tiles, into a compact result.
#pragma once

#include "product.cuh"

// A block's threads form a square with this side.
constexpr int SIDE = 16;

// Brings one factor's TILE x DEPTH slabs into shared memory, one pack for each thread. A pack runs
// along whichever axis is contiguous, so that reads are coalesced. With a known packing, the inner
// axis holds whole slabs.
template <class T, int TILE, Packing PACKING> struct Feeder {
  static constexpr int DEPTH = BLOCK * PACK / TILE;
  // Padding spreads the transposing stores over the banks, and keeps rows aligned for packs.
  using Slab = T[DEPTH][TILE + PACK];

  const T* next;
  int outer, inner;
  // How many elements of the pack lie within the outer axis.
  int within;

  static INLINE bool runs_inward(const Factor<T>& factor) {
    return PACKING == Unknown ? factor.inner_stride == 1 : PACKING == Inward;
  }

  INLINE Feeder(const Factor<T>& factor, i64 offset, i64 first, i64 size) {
    int thread = threadIdx.x;
    bool inward = runs_inward(factor);
    outer = inward ? thread / (DEPTH / PACK) : thread % (TILE / PACK) * PACK;
    inner = inward ? thread % (DEPTH / PACK) * PACK : thread / (TILE / PACK);
    i64 left = size - first - outer;
    within = left <= 0 ? 0 : inward || left > PACK ? PACK : left;
    // Past the edge, any valid elements will do, since those results are dropped.
    i64 line = within > 0 ? first + outer : 0;
    next = factor.data + offset + line * factor.outer_stride + inner * factor.inner_stride;
  }

  // `left` is what remains of the inner axis. Beyond it, elements are zero.
  INLINE Pack<T> fetch(const Factor<T>& factor, int left) {
    bool inward = runs_inward(factor);
    int count = inward ? min(within, left - inner) : inner < left ? within : 0;
    i64 step = inward ? 1 : factor.outer_stride;
    Pack<T> pack;
    if (PACKING != Unknown || (count == PACK && step == 1 && starts_pack(next))) {
      pack = *reinterpret_cast<const Pack<T>*>(next);
    } else {
      EACH(i) pack.at[i] = i < count ? next[i * step] : T(0);
    }
    next += PACKING == Inward ? DEPTH : DEPTH * factor.inner_stride;
    return pack;
  }

  INLINE void put(const Factor<T>& factor, Slab& slab, Pack<T> pack) const {
    if (runs_inward(factor)) {
      EACH(i) slab[inner + i][outer] = pack.at[i];
    } else {
      *reinterpret_cast<Pack<T>*>(&slab[inner][outer]) = pack;
    }
  }
};

// Each block computes one tile of one product, and each thread PACKS x PACKS squares of PACK x PACK
// elements in registers. While one pair of slabs is multiplied, the next is fetched.
template <class T, int PACKS, Packing A, Packing B>
INLINE void tiled(const Product<T>& p) {
  constexpr int SPAN = SIDE * PACK, TILE = SPAN * PACKS, OWN = PACK * PACKS;
  using Feed = Feeder<T, TILE, A>;
  // A kernel that knows the packing is only given results whose rows hold whole packs, and has no
  // registers to spare for a bias.
  constexpr bool WHOLE = A != Unknown;
  __shared__ __align__(16) typename Feed::Slab slabs[2][2];

  Tile<TILE> source(p);
  Feed a(p.a, source.batch.offset[0], source.top, p.m);
  Feeder<T, TILE, B> b(p.b, source.batch.offset[1], source.left, p.n);
  // A warp covers 4 x 8 threads of the square, so it reads few distinct packs from each slab.
  int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  int row = (warp / 2 * 4 + lane / 8) * PACK, column = (warp % 2 * 8 + lane % 8) * PACK;

  T sums[OWN][OWN] = {};
  int k = p.k;
  Pack<T> a_next = a.fetch(p.a, k), b_next = b.fetch(p.b, k);
  int turn = 0;
#pragma unroll 1
  for (int rest = k - Feed::DEPTH; rest > -Feed::DEPTH; rest -= Feed::DEPTH, turn ^= 1) {
    // The other pair may still be in use, but every thread left this one before the last barrier.
    a.put(p.a, slabs[turn][0], a_next);
    b.put(p.b, slabs[turn][1], b_next);
    __syncthreads();
    if (rest > 0) {
      a_next = a.fetch(p.a, rest);
      b_next = b.fetch(p.b, rest);
    }
#pragma unroll
    for (int d = 0; d < Feed::DEPTH; d++) {
      Pack<T> x[PACKS], y[PACKS];
#pragma unroll
      for (int i = 0; i < PACKS; i++) {
        x[i] = *reinterpret_cast<const Pack<T>*>(&slabs[turn][0][d][i * SPAN + row]);
        y[i] = *reinterpret_cast<const Pack<T>*>(&slabs[turn][1][d][i * SPAN + column]);
      }
#pragma unroll
      for (int i = 0; i < OWN; i++) {
#pragma unroll
        for (int j = 0; j < OWN; j++) sums[i][j] += x[i / PACK].at[i % PACK] * y[j / PACK].at[j % PACK];
      }
    }
  }

  Tile<TILE> tile(p);
#pragma unroll
  for (int i = 0; i < OWN; i++) {
    i64 r = tile.top + i / PACK * SPAN + row + i % PACK;
    if (r >= p.m) break;
#pragma unroll
    for (int j = 0; j < PACKS; j++) {
      i64 c = tile.left + j * SPAN + column;
      if (c >= p.n) break;
      T* out = p.out + (tile.matrix * p.m + r) * p.n + c;
      Pack<T> pack;
      EACH(e) pack.at[e] = sums[i][j * PACK + e];
      if (!WHOLE && p.bias) EACH(e) if (c + e < p.n) pack.at[e] += p.start(tile.batch, r, c + e);
      if (WHOLE || (c + PACK <= p.n && starts_pack(out))) {
        *reinterpret_cast<Pack<T>*>(out) = pack;
      } else {
        EACH(e) if (c + e < p.n) out[e] = pack.at[e];
      }
    }
  }
}

#define TILED(name, BLOCKS_AT_ONCE, T, ...) \
  KERNEL_FOR(BLOCKS_AT_ONCE) name(Product<T> p) { tiled<T, __VA_ARGS__>(p); }
