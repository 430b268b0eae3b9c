// Products of float32 on tensor cores, with each factor rounded to TF32's 11 bits.
// Needs sm_80.
#include "wmma.cuh"

struct Format {
  using Stored = f32;
  static constexpr int REGISTERS = 4;
  static constexpr int BLOCKS_AT_ONCE = 1;

  static INLINE Run prepared(Run run) {
    EACH(i) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(run.at[i]) : "f"(__uint_as_float(run.at[i])));
    return run;
  }
  LOADS(a, "m16n16k8.shared.tf32")
  LOADS(b, "m16n16k8.shared.tf32")
  template <int ORDERS> static INLINE void add_product(f32* sums, const int* a, const int* b) {
    __mma_tf32_m16n16k8_mma_f32(sums, a, b, sums, ORDERS, 0);
  }
  static INLINE void store(f32* to, const f32* sums, int leading) {
    __mma_m16n16k8_st_c_f32(to, sums, leading, 0);
  }
};

KERNELS(float32)
