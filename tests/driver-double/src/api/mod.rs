//! The exported functions: the driver's, under its names, and three for tests to steer by.
//!
//! Each asks of its caller what NVIDIA's documents ask for the function of that name.
#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

mod control;
mod device;
mod memory;
mod module;
mod stream;

pub use control::*;
pub use device::*;
pub use memory::*;
pub use module::*;
pub use stream::*;

use crate::fault::{Outcome, code};

/// Where a function puts a result: a C pointer, which may be null.
pub type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

fn put<T>(out: Out<T>, value: T) -> Outcome {
    out.ok_or(code::INVALID_VALUE)?.write(value);
    Ok(())
}

/// Exports functions whose bodies get the locked driver, and may be failed by the pose.
macro_rules! export {
    ($(fn $name:ident($driver:pat $(, $argument:ident: $of:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $of),*) -> crate::fault::Code {
            crate::driver::call(stringify!($name), |$driver| $body)
        }
    )*};
}
use export;
