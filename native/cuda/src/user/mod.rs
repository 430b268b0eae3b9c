//! Users' own kernels: compiled with NVRTC or brought as PTX, and launched on tensors.

mod binary;
mod kernel;
mod nvrtc;

pub use binary::Binary;
pub use kernel::{Argument, UserKernel};
pub use nvrtc::Compiler;

pub use crate::module::Geometry;
