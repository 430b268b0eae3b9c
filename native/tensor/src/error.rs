//! What an op can fail with.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller's mistake. The op table puts the op and its operands in front of the text.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    OutOfMemory(Box<crate::memory::Shortage>),
    /// The device failed. The bridge looks for error types that it knows in here.
    #[error(transparent)]
    Backend(Box<dyn std::error::Error + Send + Sync>),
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
