// Attention for a few queries over many keys, as when text is generated. Keys and values are read
// once, in whole aligned packs. Each block takes FEW queries through a chunk of one head's keys, and gives what those
// alone would; `attention_merge` then weighs the chunks' results against each other.
#include "attention.cuh"

// The host has these too, in attention.rs. Each query has a warp.
constexpr int FEW = BLOCK / WARP;
constexpr int LONGEST = 256;
constexpr int ROUND = 128;

// So many lanes share a key.
constexpr int TEAM = 8;
constexpr int TEAMS = BLOCK / TEAM;

template <class Stored> INLINE const Stored* row_of(const Rows& rows, i64 offset, i64 row) {
  return static_cast<const Stored*>(rows.operand.data) + offset + row * rows.stride;
}

template <class Stored> INLINE Pack<f32> widened_pack(const Heads& h, const Stored* first) {
  Pack<Stored> stored = aligned_pack(first);
  Pack<f32> pack;
  EACH(i) pack.at[i] = widen<f32>(stored.at[i], h.key.operand.dtype);
  return pack;
}

template <class Stored>
INLINE void score(const Heads& h, const f32 (&queries)[FEW][LONGEST], int few, const Stored* keys, int count,
                  f32 (&scores)[FEW][ROUND]) {
  int team = threadIdx.x / TEAM;
  f32 sums[FEW][ROUND / TEAMS] = {};
#pragma unroll 1
  for (int at = threadIdx.x % TEAM * PACK; at < h.size; at += TEAM * PACK) {
    Pack<f32> packs[ROUND / TEAMS] = {};
    UNROLLED(n, ROUND / TEAMS) {
      if (team + n * TEAMS < count) packs[n] = widened_pack(h, keys + (team + n * TEAMS) * h.key.stride + at);
    }
    UNROLLED(q, FEW) {
      if (q >= few) break;
      Pack<f32> query = aligned_pack(&queries[q][at]);
      UNROLLED(n, ROUND / TEAMS) EACH(i) sums[q][n] += query.at[i] * packs[n].at[i];
    }
  }
  UNROLLED(q, FEW) {
    if (q >= few) break;
#pragma unroll 1
    for (int distance = TEAM / 2; distance > 0; distance /= 2) {
      UNROLLED(n, ROUND / TEAMS) sums[q][n] += __shfl_xor_sync(WHOLE_WARP, sums[q][n], distance);
    }
    if (threadIdx.x % TEAM == 0) UNROLLED(n, ROUND / TEAMS) scores[q][team + n * TEAMS] = sums[q][n];
  }
}

// The results are [heads, chunks, queries, width], and their summaries. `lanes` is a power of two
// of threads that spans a value.
template <class Stored>
INLINE void attend(const Heads& h, i64 chunks, i64 chunk_length, i64 lanes, f32* out, f32* summaries) {
  __shared__ __align__(16) f32 queries[FEW][LONGEST], weights[FEW][ROUND], parts[BLOCK * PACK];
  __shared__ f32 factors[FEW];
  i64 head = blockIdx.x, top = peel(head, (h.queries + FEW - 1) / FEW) * FEW, row = head * h.queries + top;
  i64 start = peel(head, chunks) * chunk_length, end = min(start + chunk_length, h.keys);
  Place<4> place = locate(h.walk, head);
  int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, few = min(h.queries - top, i64(FEW)), width = h.width;
  int column = (threadIdx.x & (lanes - 1)) * PACK, team = threadIdx.x / u32(lanes), teams = BLOCK / u32(lanes);
  if (warp < few) {
#pragma unroll 1
    for (int at = lane; at < h.size; at += WARP) {
      queries[warp][at] = row_of<f32>(h.query, place.offset[0], top + warp)[at * h.query.operand.step];
    }
  }
  f32 peak = -infinity<f32>(), total = 0, sums[FEW][PACK] = {};
#pragma unroll 1
  for (i64 first = start; first < end; first += ROUND) {
    int count = min(end - first, i64(ROUND));
    __syncthreads();
    score(h, queries, few, row_of<Stored>(h.key, place.offset[1], first), count, weights);
    __syncthreads();
    if (warp < few) {
      f32 terms[PACK], scores[PACK], old = peak;
      EACH(i) {
        terms[i] = h.term(place.offset[3], top + warp, first + i * WARP + lane);
        scores[i] = hides(terms[i]) ? terms[i] : weights[warp][i * WARP + lane] * f32(h.scale) + terms[i];
        peak = fmax(peak, scores[i]);
      }
      peak = across_lanes(peak, WARP, [](f32 a, f32 b) { return fmax(a, b); });
      f32 fade = exp(old - shift_for(peak));
      total *= fade;
      EACH(i) {
        f32 weight = hides(terms[i]) ? HIDDEN : exp(scores[i] - shift_for(peak));
        weights[warp][i * WARP + lane] = weight;
        total += weight;
      }
      if (lane == 0) factors[warp] = fade;
    }
    __syncthreads();
    UNROLLED(q, FEW) if (q < few) EACH(i) sums[q][i] *= factors[q];
    const Stored* values = row_of<Stored>(h.value, place.offset[2], first) + column;
#pragma unroll 1
    for (int next = column < width ? team : count; next < count; next += PACK * teams) {
      Pack<f32> packs[PACK] = {};
      EACH(n) if (next + n * teams < count) packs[n] = widened_pack(h, values + (next + n * teams) * h.value.stride);
      EACH(n) {
        if (next + n * teams >= count) break;
        UNROLLED(q, FEW) {
          if (q >= few) break;
          f32 weight = weights[q][next + n * teams];
          if (counts(weight)) EACH(i) sums[q][i] += weight * packs[n].at[i];
        }
      }
    }
  }
  __syncthreads();
  total = across_lanes(total, WARP, [](f32 a, f32 b) { return a + b; });
  if (warp < few && lane == 0) {
    factors[warp] = inverse(total);
    summarise(summaries + 2 * (row + warp), peak, total);
  }
  UNROLLED(q, FEW) {
    if (q >= few) break;
    __syncthreads();
    EACH(i) parts[threadIdx.x * PACK + i] = sums[q][i];
    __syncthreads();
    if (threadIdx.x >= width) continue;
    f32 sum = 0;
#pragma unroll 1
    for (int at = threadIdx.x; at < BLOCK * PACK; at += lanes * PACK) sum += parts[at];
    out[(row + q) * width + threadIdx.x] = sum * factors[q];
  }
}

#define ATTEND(name, Stored)                                                                           \
  KERNEL_FOR(1) name(Heads h, i64 chunks, i64 chunk_length, i64 lanes, f32* out, f32* summaries) { \
    attend<Stored>(h, chunks, chunk_length, lanes, out, summaries);                                    \
  }

ATTEND(attention_cache, f32)
ATTEND(attention_cache_half, u16)

// A thread for each of the result's `count` packs, of which a query has `packs`.
KERNEL attention_merge(i64 count, i64 chunks, i64 queries, i64 packs, const Pack<f32>* parts,
                       const f32* part_summaries, Pack<f32>* out, f32* summaries) {
  FOR_EACH(index, count) {
    i64 head = index, pack = peel(head, packs), query = peel(head, queries);
    f32 peak = -infinity<f32>(), total = 0;
    Pack<f32> sums = {};
#pragma unroll 2
    for (i64 chunk = 0; chunk < chunks; chunk++) {
      i64 row = (head * chunks + chunk) * queries + query;
      f32 own_peak = part_summaries[2 * row], share = part_summaries[2 * row + 1];
      Pack<f32> part = parts[row * packs + pack];
      if (share == 0) continue;
      f32 old = peak;
      peak = fmax(peak, own_peak);
      f32 fade = exp(old - shift_for(peak)), weight = exp(own_peak - shift_for(peak)) / share;
      total = total * fade + weight;
      EACH(i) sums.at[i] = sums.at[i] * fade + part.at[i] * weight;
    }
    EACH(i) sums.at[i] *= inverse(total);
    out[index] = sums;
    if (pack == 0) summarise(summaries + 2 * (head * queries + query), peak, total);
  }
}
