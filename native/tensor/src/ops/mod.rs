//! The rules of each op: what it accepts, and the shape and dtype that it gives.

pub mod assembly;
pub mod attention;
pub mod axes;
pub mod bins;
pub mod creation;
pub mod einsum;
pub mod elementwise;
pub(crate) mod formula;
pub mod gather;
pub mod linalg;
pub mod losses;
pub mod missing;
pub mod nn;
pub mod norms;
pub mod products;
pub mod quantiles;
pub mod random;
pub mod reduce;
pub mod sorting;
pub mod statistics;
pub mod subscript;
pub mod training;
pub(crate) mod transposed;
pub mod views;
pub mod vision;
pub mod windows;
