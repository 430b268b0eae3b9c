// Softmax, norms and their gradients, in f64.
#include "rows.cuh"

KERNELS(f64)
