//! Tensors, their primitives, and the rules of each op.
//!
//! The functions in [`ops`] check arguments, promote and broadcast, and come down to the primitives
//! of [`Tensor`]. Only a primitive makes a view or hands a kernel to a [`Backend`]. This crate knows
//! no device.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod derived;
pub mod fusion;
pub mod grad;
mod mutable;
pub mod ops;
mod print;
mod tensor;

pub use mutable::MutableTensor;
pub use print::Style;
pub use tenon_backend::*;
pub use tensor::{Spare, Tensor};
