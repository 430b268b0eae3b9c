//! Reads ELF, PE and Mach-O files and predicts what the OS loader does with them.

mod catalog;
pub mod code;
mod report;

pub use catalog::{Catalog, NoCatalog, Place, Product};
pub use report::{Finding, Report, Severity, escape};
