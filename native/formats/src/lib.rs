//! Reads and writes npy, npz and safetensors files.
