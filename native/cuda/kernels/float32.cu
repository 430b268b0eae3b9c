// Elementwise ops on float32 and the half types.
#include "float_ops.cuh"

UNARY(unary_f32, f32, int(op))
UNARY(relu_f32, f32, Only<Relu>())
UNARY(exp_f32, f32, Only<Exp>())
UNARY(tanh_f32, f32, Only<Tanh>())
UNARY(silu_f32, f32, Only<Silu>())
UNARY(gelu_f32, f32, Only<Gelu>())

BINARY(binary_f32, f32, op)
BINARY(add_f32, f32, Add)
BINARY(subtract_f32, f32, Subtract)
BINARY(multiply_f32, f32, Multiply)
BINARY(divide_f32, f32, Divide)
