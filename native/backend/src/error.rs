//! What an op can fail with.

use std::fmt;
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The caller's mistake. The op table puts the op and its operands in front of the text.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    OutOfMemory(Box<Shortage>),
    /// The device failed. The bridge looks for error types that it knows in here.
    #[error(transparent)]
    Backend(Arc<dyn std::error::Error + Send + Sync>),
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Limit,
    Refused,
}

/// Why memory could not be had, in bytes.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Shortage {
    pub device: String,
    pub wanted: usize,
    pub held: usize,
    pub allowed: usize,
    pub(crate) cause: Cause,
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [wanted, held, allowed] = [self.wanted, self.held, self.allowed].map(Bytes);
        write!(f, "out of memory on {}: wanted {wanted}, held {held}, ", self.device)?;
        write!(f, "allowed {allowed}; ")?;
        f.write_str(match self.cause {
            Cause::Limit => "close tensors sooner, or raise the limit (tenon.memory.max)",
            Cause::Refused => "the system has less than that to give",
        })
    }
}

struct Bytes(usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes", self.0)?;
        match self.0.checked_ilog2().unwrap_or(0) / 10 {
            0 => Ok(()),
            unit => {
                let prefix = char::from(b"KMGTPE"[unit as usize - 1]);
                write!(f, " ({:.1} {prefix}iB)", self.0 as f64 / (1u64 << (10 * unit)) as f64)
            }
        }
    }
}

/// Returns [`Error::Invalid`] with the formatted text unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($text:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($text)+));
        }
    };
}

/// Makes an [`Error::Invalid`] with the formatted text.
#[macro_export]
macro_rules! invalid {
    ($($text:tt)+) => { $crate::Error::Invalid(format!($($text)+)) };
}
