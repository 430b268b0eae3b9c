// Products of bfloat16 on tensor cores.
// Needs sm_80.
#include "wmma.cuh"

struct Format {
  using Stored = u16;
  static constexpr int REGISTERS = 4;
  static constexpr int BLOCKS_AT_ONCE = 2;

  static INLINE Run prepared(Run run) { return run; }
  LOADS(a, "m16n16k16.shared.bf16")
  LOADS(b, "m16n16k16.shared.bf16")
  template <int ORDERS> static INLINE void add_product(f32* sums, const int* a, const int* b) {
    __mma_bf16_m16n16k16_mma_f32(sums, a, b, sums, ORDERS, 0);
  }
  static INLINE void store(f32* to, const f32* sums, int leading) {
    __hmma_m16n16k16_st_c_f32(to, sums, leading, 0);
  }
};

KERNELS(bfloat16)
