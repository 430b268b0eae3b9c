// Softmax, norms and their gradients, in f32.
#include "rows.cuh"

KERNELS(f32)
