// Reductions of the dtypes that are computed in f32.
#include "reduce.cuh"

KERNELS(f32)
