//! Dtypes, layouts, the op table and its rules, and the Backend trait.
//!
//! A [`Tensor`] is shared [`Storage`] plus a strided [`Layout`]. The functions in [`ops`] check
//! arguments, promote and broadcast, then hand a [`Kernel`] to the tensor's [`Backend`]. The
//! [`table`] lists those that Java calls. This crate knows no device.

mod args;
mod backend;
mod dtype;
mod element;
mod error;
pub mod kernel;
mod layout;
pub mod memory;
pub mod ops;
mod print;
mod scalar;
pub mod table;
mod tensor;
mod transfer;

pub use args::{Args, to_shape};
pub use backend::{Backend, Output, Storage};
pub use dtype::{DType, Kind};
pub use element::{Bool, Element};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use kernel::Kernel;
pub use layout::{Layout, MAX_RANK, Shape, Strides, merge_axes};
pub use scalar::Scalar;
pub use tensor::Tensor;
