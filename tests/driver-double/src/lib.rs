//! A stand-in for NVIDIA's driver library, for tests on machines without a GPU.
//!
//! It knows no kernel by name: it parses the PTX that it is given ([`ptx`]), decodes it
//! ([`program`]) and runs each thread of each block ([`machine`]) against checked memory
//! ([`memory`]). Where NVIDIA's documents leave the real driver a choice, it makes the one that is
//! hardest on the caller: queued work runs only when something waits for it, and `cuMemFree` waits
//! for nothing. The variable `DRIVER_DOUBLE` says what to pose as ([`pose`]).
//!
//! It shows nothing about machine code, speed, or races on global memory.

pub mod api;
mod driver;
mod fault;
mod image;
mod machine;
mod memory;
mod pose;
mod program;
mod ptx;
mod stream;
