//! Finds CUDA installs, chooses one coherent set and opens it.
#![allow(dead_code)]

mod driver;
mod host;
mod os;
mod settings;
mod table;
mod unloadable;
mod version;
mod watch;

pub use driver::{Driver, Gpu, is_sticky, open_driver, result_name};
pub use settings::Settings;
pub use version::{Release, Version};
