// Elementwise ops on float64.
#include "float_ops.cuh"

UNARY(unary_f64, f64, int(op))
BINARY(binary_f64, f64, op)
