// Attention for many queries, by the online softmax of Milakov and Gimelshein (2018). A block takes
// a tile of queries through all the keys, and never holds more than a tile of scores.
#include "attention_tiles.cuh"

template <int PACKS> INLINE void attend(const Heads& h, f32* out, f32* summaries) {
  Part part(h, h.queries, h.width, PACKS * TILE);
  const i64* at = part.place.offset;
  Band queries = {h.query, at[0], part.top, h.queries};
  i64 reach = min(h.keys, part.top + TILE + h.diagonal);
  f32 scale = h.scale, peaks[PACK], totals[PACK] = {};
  EACH(i) peaks[i] = -infinity<f32>();
  Square sums[PACKS] = {};
#pragma unroll 1
  for (i64 first = 0; first < reach; first += TILE) {
    Square scores;
    dots(scores, queries, {h.key, at[1], first, h.keys}, h.size);
    EACH(i) {
      f32 terms[PACK], peak = peaks[i];
      EACH(j) {
        terms[j] = h.term(at[3], part.top + own_row() + i, first + own_column() + j);
        scores[i][j] = hides(terms[j]) ? terms[j] : scores[i][j] * scale + terms[j];
        peak = fmax(peak, scores[i][j]);
      }
      peak = across_lanes(peak, SIDE, [](f32 a, f32 b) { return fmax(a, b); });
      f32 shift = shift_for(peak), fade = exp(peaks[i] - shift);
      peaks[i] = peak;
      totals[i] *= fade;
      EACH(j) {
        scores[i][j] = hides(terms[j]) ? HIDDEN : exp(scores[i][j] - shift);
        totals[i] += scores[i][j];
        UNROLLED(n, PACKS) sums[n][i][j] *= fade;
      }
    }
    mix(sums, scores, {h.value, at[2], first, h.keys}, part.left, h.width);
  }
  EACH(i) {
    f32 total = across_lanes(totals[i], SIDE, [](f32 a, f32 b) { return a + b; });
    UNROLLED(n, PACKS) EACH(j) sums[n][i][j] *= inverse(total);
    i64 query = part.top + own_row() + i;
    if (query < h.queries && part.left + own_column() == 0) {
      summarise(summaries + 2 * (part.head * h.queries + query), peaks[i], total);
    }
  }
  UNROLLED(n, PACKS) part.put(out, h.queries, h.width, part.left + n * TILE, sums[n]);
}

KERNEL_FOR(1) attention_64(Heads heads, f32* out, f32* summaries) { attend<1>(heads, out, summaries); }
KERNEL_FOR(1) attention_128(Heads heads, f32* out, f32* summaries) { attend<2>(heads, out, summaries); }
