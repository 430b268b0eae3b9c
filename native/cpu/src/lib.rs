//! The CPU backend: SIMD kernels, a thread pool and a buffer pool.
