//! The C functions that explain a library.
