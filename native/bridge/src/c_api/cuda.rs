//! The C functions that find and preload CUDA.
