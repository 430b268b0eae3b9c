// Reductions of the dtypes that are computed in f64.
#include "reduce.cuh"

KERNELS(f64)
