//! Says what a file holds, from its headers alone.

use serde::Serialize;

use crate::signature::Format;
use crate::{Input, Result, npy, npz, safetensors};

#[derive(Debug, Serialize)]
pub struct Listing {
    pub format: Format,
    pub tensors: Vec<Listed>,
    pub metadata: Vec<(String, String)>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    /// An npy file's tensor has none.
    pub name: Option<String>,
    /// Tenon's name for the dtype, or the file's if Tenon has none.
    pub dtype: String,
    pub shape: Vec<usize>,
    /// Unknown only for an unsupported dtype in a stream.
    pub bytes: Option<u64>,
    /// Why Tenon can't read this tensor.
    pub unsupported: Option<String>,
}

/// Lists a file of any of the formats.
pub fn list(input: &Input) -> Result<Listing> {
    let format = input.format();
    let format = format.ok_or_else(|| input.mistaken_for("an npy, npz or safetensors file"))?;
    let (tensors, metadata) = match format {
        Format::Npy => (vec![npy::list(input)?], Vec::new()),
        Format::Npz => (npz::list(input)?, Vec::new()),
        Format::Safetensors => safetensors::list(input)?,
    };
    Ok(Listing { format, tensors, metadata })
}
