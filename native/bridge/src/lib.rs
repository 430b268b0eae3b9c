//! The shared library: JNI entry points, handles, logging and the C API.
//!
//! Each Java class in `dev.tenon.internal.jni` has one file here, which declares its methods with
//! [`natives!`]. They are bound by `RegisterNatives`, name only JDK types and keep no global
//! reference, so relocated classes work and class loaders can share one mapped library.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod binding;
mod c_api;
mod call;
mod collector;
mod convert;
mod data;
mod devices;
mod exceptions;
mod explain;
mod failure;
mod faults;
mod files;
mod fusion;
#[cfg(test)]
mod generate;
mod gpu;
mod gradients;
mod handles;
mod handshake;
mod headroom;
mod java;
mod logging;
mod mutables;
mod on_load;
mod ops;
mod orphans;
mod refusals;
mod resolve;
mod runtime;
mod tensors;
mod tokenizers;
mod wire;

pub(crate) use binding::natives;

#[global_allocator]
static ALLOCATOR: tenon_tensor::heap::Allocator = tenon_tensor::heap::Allocator;
