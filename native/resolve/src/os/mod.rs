//! The system's loader.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

#[cfg(unix)]
use unix as this;
#[cfg(windows)]
use windows as this;

/// A library that stays mapped while this value lives.
#[derive(Debug)]
pub(crate) struct Mapped(libloading::Library);

impl Mapped {
    /// Opens an absolute path, binding every symbol now. The error is the system's own text.
    pub fn open(path: &Path) -> Result<Self, String> {
        this::open(path).map(Self).map_err(|error| match error.source() {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        })
    }

    pub fn address(&self, symbol: &str) -> Option<*mut c_void> {
        // SAFETY: the symbol is read as an address only; nothing is called or dereferenced.
        let address = unsafe { self.0.get::<*mut c_void>(symbol.as_bytes()) }.ok().map(|it| *it);
        address.filter(|address| !address.is_null())
    }

    /// # Safety
    /// `F` must be the function pointer type of `symbol`, and is valid only while this is mapped.
    pub unsafe fn function<F: Copy>(&self, symbol: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        // SAFETY: the sizes are equal, the address isn't null, and the caller vouches for the type.
        self.address(symbol).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    /// Leaves the library mapped for the life of the process.
    pub fn keep(self) -> &'static Self {
        Box::leak(Box::new(self))
    }
}
