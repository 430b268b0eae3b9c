//! The CUDA backend, on the driver API alone.
