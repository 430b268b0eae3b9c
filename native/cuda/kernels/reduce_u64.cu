// Reductions of the dtypes that are computed in u64.
#include "reduce.cuh"

KERNELS(u64)
