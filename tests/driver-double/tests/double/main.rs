//! The double, called as a driver is, with small kernels written in PTX.

mod faults;
mod gpu;
mod instructions;
mod poses;
