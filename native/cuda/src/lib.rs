//! The CUDA backend, on the driver API alone.
//!
//! [`open`] gives a [`Device`], which is a `Backend`. All its work goes into one stream, from any
//! thread, so the order of the calls is the order of execution and freed memory can be reused at
//! once. The kernels are `kernels/*.cu`, built into the library as PTX for the driver to compile.
//!
//! A failure of the driver is an `Error::Backend` that holds a `tenon_report::Report`.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod argument;
mod buffer;
mod compiling;
mod context;
mod cublas;
mod device;
mod driver;
mod extent;
mod launch;
mod memory;
mod module;
mod modules;
mod ops;
mod pool;
mod product;
mod proof;
mod signature;
mod staging;
pub mod user;
mod view;

pub use device::{Device, Options, open, opened};
