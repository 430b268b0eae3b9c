// Reductions of the dtypes that are computed in i64.
#include "reduce.cuh"

KERNELS(i64)
