//! NumPy's spelling of dtypes, such as `<f4`.

use tenon_tensor::{DType, Kind, invalid};

use crate::error::{quoted, shortened};
use crate::{Error, Result};

pub enum Descr {
    Plain { dtype: DType, big_endian: bool },
    Unsupported { name: String, reason: String },
}

impl Descr {
    pub fn parse(text: &str) -> Self {
        let bare = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
        let bare = if bare == "?" { "b1" } else { bare };
        let matches =
            |&dtype: &DType| code(dtype).is_some_and(|c| c == bare || dtype.name() == text);
        if let Some(dtype) = DType::ALL.into_iter().find(matches) {
            return Self::Plain { dtype, big_endian: text.starts_with('>') };
        }
        let (what, advice) = match bare.as_bytes() {
            [b'O', ..] => (
                "pickled Python objects",
                "Tenon never loads a pickle, which can run code: save arrays of numbers instead",
            ),
            b"c24" | b"c32" => ("complex long doubles", "save them as complex128 instead"),
            [b'U' | b'S' | b'a', ..] => ("strings", "tensors hold only numbers"),
            [b'M' | b'm', ..] => ("dates or durations", "save them as int64 instead"),
            b"f12" | b"f16" => ("long doubles", "save them as float64 instead"),
            b"V2" => ("raw bytes", "if they are bfloat16, save them as safetensors instead"),
            [b'V', ..] => ("raw bytes", "save them as uint8 instead"),
            _ => ("an unknown dtype", "the header may be damaged"),
        };
        let reason = format!("it holds {what} ({}); {advice}", quoted(text));
        Self::Unsupported { name: shortened(text), reason }
    }

    pub fn structured() -> Self {
        let reason = "it holds a structured array; save each field as an array of its own instead";
        Self::Unsupported { name: "structured".into(), reason: reason.into() }
    }

    /// The dtype, and whether it is big-endian.
    pub fn plain(&self) -> Result<(DType, bool)> {
        match self {
            Self::Plain { dtype, big_endian } => Ok((*dtype, *big_endian)),
            Self::Unsupported { reason, .. } => Err(Error::File(reason.clone())),
        }
    }
}

/// The little-endian descr of `dtype`.
pub fn of(dtype: DType) -> Result<String> {
    let code = code(dtype).ok_or_else(|| invalid!("npy has no dtype for {dtype}"))?;
    Ok(format!("{}{code}", if dtype.size() == 1 { '|' } else { '<' }))
}

fn code(dtype: DType) -> Option<String> {
    let letter = match dtype.kind() {
        _ if dtype == DType::BF16 => return None,
        Kind::Bool => 'b',
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    };
    Some(format!("{letter}{}", dtype.size()))
}
