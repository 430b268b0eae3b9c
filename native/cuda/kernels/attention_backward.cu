// The gradients of attention. Each tile of weights is computed again from the summaries: once for
// the queries, and once for the keys and values, so that no two blocks add to one result.
#include "attention_tiles.cuh"

// All are compact. A query's level is the dot product of its result and that result's gradient.
struct Saved {
  const f32* summaries;
  const f32* levels;
  Rows gradient;
};

// Turns scores into weights, and the weights' gradients into the scores'. The tile starts at
// `query` and `key`, and has a row for each key if BY_KEY.
template <bool BY_KEY>
INLINE void weigh(const Heads& h, const Saved& saved, const Part& part, i64 query, i64 key,
                  Square& weights, Square& slopes) {
  f32 scale = h.scale;
  EACH(q) {
    i64 i = query + (BY_KEY ? own_column() : own_row()) + q;
    i64 at = part.head * h.queries + min(i, h.queries - 1);
    f32 peak = saved.summaries[2 * at], share = saved.summaries[2 * at + 1], level = saved.levels[at];
    EACH(k) {
      f32 &weight = BY_KEY ? weights[k][q] : weights[q][k], &slope = BY_KEY ? slopes[k][q] : slopes[q][k];
      f32 term = h.term(part.place.offset[3], i, key + (BY_KEY ? own_row() : own_column()) + k);
      weight = hides(term) ? HIDDEN : exp(weight * scale + term - peak) * share;
      slope = weight == 0 ? HIDDEN : weight * (slope - level) * scale;
    }
  }
}

KERNEL_FOR(1) attention_of_queries(Heads h, Saved saved, f32* of_query) {
  Part part(h, h.queries, h.size, TILE);
  const i64* at = part.place.offset;
  Band queries = {h.query, at[0], part.top, h.queries};
  Band gradients = {saved.gradient, part.head * h.queries * h.width, part.top, h.queries};
  Square sums[1] = {};
#pragma unroll 1
  for (i64 first = 0; first < min(h.keys, part.top + TILE + h.diagonal); first += TILE) {
    Band keys = {h.key, at[1], first, h.keys};
    Square weights, slopes;
    dots(weights, queries, keys, h.size);
    dots(slopes, gradients, {h.value, at[2], first, h.keys}, h.width);
    weigh<false>(h, saved, part, part.top, first, weights, slopes);
    mix(sums, slopes, keys, part.left, h.size);
  }
  part.put(of_query, h.queries, h.size, part.left, sums[0]);
}

KERNEL_FOR(1) attention_of_keys(Heads h, Saved saved, f32* of_key, f32* of_value) {
  Part part(h, h.keys, max(h.size, h.width), TILE);
  const i64* at = part.place.offset;
  Square key_sums[1] = {}, value_sums[1] = {};
#pragma unroll 1
  for (i64 first = max(0ll, part.top - h.diagonal); first < h.queries; first += TILE) {
    Band queries = {h.query, at[0], first, h.queries};
    Band gradients = {saved.gradient, part.head * h.queries * h.width, first, h.queries};
    Square weights, slopes;
    dots(weights, {h.key, at[1], part.top, h.keys}, queries, h.size);
    dots(slopes, {h.value, at[2], part.top, h.keys}, gradients, h.width);
    weigh<true>(h, saved, part, first, part.top, weights, slopes);
    mix(value_sums, weights, gradients, part.left, h.width);
    mix(key_sums, slopes, queries, part.left, h.size);
  }
  part.put(of_key, h.keys, h.size, part.left, key_sums[0]);
  part.put(of_value, h.keys, h.width, part.left, value_sums[0]);
}
