// Large, aligned float32 matrix products, in tiles of 128 x 128.
#include "tiles.cuh"

TILED(sgemm_in_in, 2, f32, 2, Inward, Inward)
TILED(sgemm_in_out, 2, f32, 2, Inward, Outward)
TILED(sgemm_out_in, 2, f32, 2, Outward, Inward)
TILED(sgemm_out_out, 2, f32, 2, Outward, Outward)
