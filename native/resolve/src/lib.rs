//! Finds CUDA installs, chooses one coherent set and opens it.
