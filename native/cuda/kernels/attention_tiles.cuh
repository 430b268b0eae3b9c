// The two products of attention on a tile of 64 x 64 scores, of which each thread holds 4 x 4.
#pragma once

#include "attention.cuh"

// The host has this too, in attention.rs.
constexpr int TILE = 64;
constexpr int SIDE = TILE / PACK;
constexpr int DEPTH = 16;

using Square = f32[PACK][PACK];

INLINE int own_row() { return threadIdx.x / SIDE * PACK; }
INLINE int own_column() { return threadIdx.x % SIDE * PACK; }
INLINE Pack<f32>& pack_at(f32& first) { return reinterpret_cast<Pack<f32>&>(first); }

// Up to TILE rows of one head's matrix, from row `first` on.
struct Band {
  const Rows& rows;
  i64 offset, first, end;

  INLINE Pack<f32> pack(int row, int column, int columns) const {
    return rows.pack(offset, first + row, end, column, columns);
  }
};

// The dot product of each row of `a` with each of `b`.
INLINE void dots(Square& sums, const Band& a, const Band& b, int length) {
  __shared__ __align__(16) f32 slabs[2][DEPTH][TILE + PACK];
  int row = threadIdx.x / (DEPTH / PACK), inner = threadIdx.x % (DEPTH / PACK) * PACK;
  EACH(i) EACH(j) sums[i][j] = 0;
  Pack<f32> a_next = a.pack(row, inner, length), b_next = b.pack(row, inner, length);
#pragma unroll 1
  for (int start = 0; start < length; start += DEPTH) {
    __syncthreads();
    EACH(i) slabs[0][inner + i][row] = a_next.at[i], slabs[1][inner + i][row] = b_next.at[i];
    __syncthreads();
    a_next = a.pack(row, start + DEPTH + inner, length);
    b_next = b.pack(row, start + DEPTH + inner, length);
#pragma unroll 8
    for (int d = 0; d < DEPTH; d++) {
      Pack<f32> x = pack_at(slabs[0][d][own_row()]), y = pack_at(slabs[1][d][own_column()]);
      EACH(i) EACH(j) sums[i][j] += x.at[i] * y.at[j];
    }
  }
}

// Adds the tile of `weights` times the band, from its column `first` on, to PACKS squares.
template <int PACKS>
INLINE void mix(Square (&sums)[PACKS], const Square& weights, const Band& band, int first, int columns) {
  __shared__ __align__(16) f32 by_column[TILE][TILE + PACK], slab[DEPTH][PACKS * TILE];
  __syncthreads();
  EACH(j) {
    pack_at(by_column[own_column() + j][own_row()]) = {weights[0][j], weights[1][j], weights[2][j], weights[3][j]};
  }
  int row = threadIdx.x / SIDE, count = min(band.end - band.first, i64(TILE));
  Pack<f32> next[PACKS];
  UNROLLED(n, PACKS) next[n] = band.pack(row, first + n * TILE + own_column(), columns);
#pragma unroll 1
  for (int start = 0; start < count; start += DEPTH) {
    if (start > 0) __syncthreads();
    UNROLLED(n, PACKS) pack_at(slab[row][n * TILE + own_column()]) = next[n];
    __syncthreads();
    if (start + DEPTH < count) {
      UNROLLED(n, PACKS) next[n] = band.pack(start + DEPTH + row, first + n * TILE + own_column(), columns);
    }
#pragma unroll 4
    for (int d = 0; d < DEPTH; d++) {
      Pack<f32> x = pack_at(by_column[start + d][own_row()]);
      UNROLLED(n, PACKS) {
        Pack<f32> y = pack_at(slab[d][n * TILE + own_column()]);
        EACH(i) if (counts(x.at[i])) EACH(j) sums[n][i][j] += x.at[i] * y.at[j];
      }
    }
  }
}

// The rows of one head that a block computes, and from which column on.
struct Part {
  i64 head, top;
  int left;
  Place<4> place;

  // The last rows go first, since causal ones have the most work.
  INLINE Part(const Heads& heads, i64 rows, i64 columns, int span) {
    i64 tiles = (rows + TILE - 1) / TILE;
    head = blockIdx.x;
    left = peel(head, (columns + span - 1) / span) * span;
    top = (tiles - 1 - peel(head, tiles)) * TILE;
    place = locate(heads.walk, head);
  }

  // Into compact matrices.
  INLINE void put(f32* out, i64 rows, int columns, int first, const Square& values) const {
    int column = first + own_column(), count = min(PACK, columns - column);
    EACH(i) {
      i64 row = top + own_row() + i;
      Pack<f32> pack = {values[i][0], values[i][1], values[i][2], values[i][3]};
      if (row < rows && count > 0) store({out, F32, 1}, (head * rows + row) * columns + column, count, pack);
    }
  }
};
