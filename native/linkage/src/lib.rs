//! Reads ELF, PE and Mach-O files and predicts what the OS loader does with them.
#![allow(dead_code, unused_imports)]

mod binary;
mod catalog;
pub mod code;
mod host;
pub mod ld_cache;
mod report;
pub mod search_path;

pub use binary::{Arch, Binary, Format, Needed, ReadError, Symbols, VersionInfo, open_regular};
pub use catalog::{Catalog, NoCatalog, Place, Product};
pub use host::{Host, Libc, Loaded};
pub use report::{Finding, Report, Severity, escape};
