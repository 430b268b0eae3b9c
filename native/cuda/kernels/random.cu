// The CPU's random streams: Philox-4x32-10, from Salmon et al., "Parallel random numbers: as easy
// as 1, 2, 3" (2011).
#include "dtype.cuh"

INLINE Pack<u32> philox(u64 seed, u64 stream, u64 block) {
  Pack<u32> words = {u32(block), u32(block >> 32), u32(stream), u32(stream >> 32)};
  u32 low_key = seed, high_key = seed >> 32;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    u64 first = u64(words.at[0]) * 0xD2511F53u, second = u64(words.at[2]) * 0xCD9E8D57u;
    words = {u32(second >> 32) ^ words.at[1] ^ low_key, u32(second),
             u32(first >> 32) ^ words.at[3] ^ high_key, u32(first)};
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  return words;
}

INLINE u64 joined(Pack<u32> words, int half) {
  return words.at[2 * half] | u64(words.at[2 * half + 1]) << 32;
}

KERNEL uniform_f32(i64 count, Operand out, u64 seed, u64 stream) {
  FOR_EACH(block, (count + PACK - 1) / PACK) {
    Pack<u32> words = philox(seed, stream, block);
    Pack<f32> values;
    EACH(i) values.at[i] = (words.at[i] >> 8) * 0x1p-24f;
    store(out, block * PACK, min(count - block * PACK, i64(PACK)), values);
  }
}

KERNEL uniform_f64(i64 count, Operand out, u64 seed, u64 stream) {
  FOR_EACH(block, (count + 1) / 2) {
    Pack<u32> words = philox(seed, stream, block);
    Pack<f64> values = {(joined(words, 0) >> 11) * 0x1p-53, (joined(words, 1) >> 11) * 0x1p-53};
    store(out, block * 2, min(count - block * 2, 2ll), values);
  }
}

KERNEL below(i64 count, u64* out, u64 seed, u64 stream, u64 bound) {
  FOR_EACH(block, count) {
    Pack<u32> words = philox(seed, stream, block);
    u64 middle = joined(words, 1) * bound;
    bool carries = middle + __umul64hi(joined(words, 0), bound) < middle;
    out[block] = __umul64hi(joined(words, 1), bound) + carries;
  }
}
