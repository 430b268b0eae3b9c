// Products of float16 on tensor cores.
// Needs sm_70.
#include "wmma.cuh"

struct Format {
  using Stored = u16;
  static constexpr int REGISTERS = 8;
  static constexpr int BLOCKS_AT_ONCE = 2;

  static INLINE Run prepared(Run run) { return run; }
  template <int ORDER> static INLINE void load_a(int* to, const int* from, int leading) {
    __hmma_m16n16k16_ld_a(to, from, leading, ORDER);
  }
  template <int ORDER> static INLINE void load_b(int* to, const int* from, int leading) {
    __hmma_m16n16k16_ld_b(to, from, leading, ORDER);
  }
  template <int ORDERS> static INLINE void add_product(f32* sums, const int* a, const int* b) {
    __hmma_m16n16k16_mma_f32f32(sums, a, b, sums, ORDERS, 0);
  }
  static INLINE void store(f32* to, const f32* sums, int leading) {
    __hmma_m16n16k16_st_c_f32(to, sums, leading, 0);
  }
};

KERNELS(float16)
