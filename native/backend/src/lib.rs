//! What a device must provide: dtypes, layouts, storage and kernels.
//!
//! A [`Backend`] runs a [`Kernel`] on [`Array`]s. It knows nothing of tensors or ops, which are
//! built on this crate, so editing one of those recompiles no kernel.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod backend;
pub mod chain;
mod dtype;
mod element;
mod elementwise;
mod error;
pub mod heap;
pub mod kernel;
mod layout;
pub mod memory;
mod reduction;
mod scalar;

pub use backend::{Array, Backend, Extent, Output, Storage, unshared};
pub use dtype::{DType, Kind, Width};
pub use element::{Bool, Element};
pub use error::{Error, Result, Shortage};
pub use half::{bf16, f16};
pub use kernel::Kernel;
pub use layout::{Layout, MAX_RANK, Shape, Strides, checked_len, merge_axes, to_shape};
pub use scalar::Scalar;
