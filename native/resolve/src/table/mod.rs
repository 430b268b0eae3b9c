//! What is known of CUDA: its releases and its libraries.

mod releases;

