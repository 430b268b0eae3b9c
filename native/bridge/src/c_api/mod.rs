//! The C API of `tenon.h`.
