// A batch of matrix products, as every kernel of one takes it.
#pragma once

#include "common.cuh"

// A factor's `outer` axis is the one that the result has too; the `inner` one is summed over.
template <class T> struct Factor {
  const T* data;
  i64 outer_stride;
  i64 inner_stride;
};

// The result is compact.
template <class T, class Stored = T> struct Product {
  // The operands are a, b and the bias.
  Walk<3> batches;
  i64 m, n, k;
  T* out;
  Factor<Stored> a, b;
  // Null for none.
  const T* bias;
  i64 bias_row_stride, bias_column_stride;

  INLINE T start(const Place<3>& batch, i64 row, i64 column) const {
    return bias ? bias[batch.offset[2] + row * bias_row_stride + column * bias_column_stride] : T(0);
  }
};

// What a kernel knows of a factor. With `Inward` and `Outward`, that axis is contiguous, and its
// runs of 16 bytes are aligned and whole.
enum Packing { Unknown, Inward, Outward };

// The part of the result that this block computes.
template <int TILE> struct Tile {
  i64 left, top, matrix;
  Place<3> batch;

  template <class P> INLINE Tile(const P& p) {
    // Volatile, so that a tile is worked out anew after the main loop and takes no registers in it.
    u32 block;
    asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(block));
    matrix = block;
    left = peel(matrix, (p.n + TILE - 1) / TILE) * TILE;
    top = peel(matrix, (p.m + TILE - 1) / TILE) * TILE;
    batch = locate(p.batches, matrix);
  }
};
