//! The parsers against files that are damaged or hostile. `tests/formats` holds them against NumPy.

mod mutation;
mod refusals;
mod samples;
mod support;
