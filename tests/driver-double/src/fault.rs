//! The mistakes that the double catches, and the driver's result codes.

use std::fmt;

/// A `CUresult`.
pub type Code = u32;

pub mod code {
    use super::Code;

    macro_rules! codes {
        ($($name:ident = $value:literal,)*) => {
            $(pub const $name: Code = $value;)*

            /// The name of a code, with a closing NUL.
            pub fn name(code: Code) -> Option<&'static str> {
                match code {
                    0 => Some("CUDA_SUCCESS\0"),
                    $($name => Some(concat!("CUDA_ERROR_", stringify!($name), "\0")),)*
                    _ => None,
                }
            }
        };
    }

    codes! {
        INVALID_VALUE = 1,
        OUT_OF_MEMORY = 2,
        NOT_INITIALIZED = 3,
        DEVICE_UNAVAILABLE = 46,
        NO_DEVICE = 100,
        INVALID_DEVICE = 101,
        INVALID_IMAGE = 200,
        INVALID_CONTEXT = 201,
        NO_BINARY_FOR_GPU = 209,
        ECC_UNCORRECTABLE = 214,
        INVALID_PTX = 218,
        JIT_COMPILER_NOT_FOUND = 221,
        UNSUPPORTED_PTX_VERSION = 222,
        INVALID_HANDLE = 400,
        NOT_FOUND = 500,
        ILLEGAL_ADDRESS = 700,
        LAUNCH_OUT_OF_RESOURCES = 701,
        LAUNCH_TIMEOUT = 702,
        MISALIGNED_ADDRESS = 716,
        LAUNCH_FAILED = 719,
        NOT_SUPPORTED = 801,
        UNKNOWN = 999,
    }

    /// Whether NVIDIA documents the code as leaving the context unusable.
    pub fn is_sticky(code: Code) -> bool {
        matches!(code, ECC_UNCORRECTABLE | ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | 710 | 714..=719)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    OutOfBounds,
    Misaligned,
    Uninitialised,
    UseAfterFree,
    WrongDevice,
    SharedRace,
    Divergence,
    Trap,
    MissingSync,
    MissingContext,
    LaunchLimit,
    BadPtx,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    pub detail: String,
}

impl Fault {
    #[cold]
    pub fn new(kind: Kind, detail: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, detail: detail.into() })
    }

    /// What the real driver would return, or the nearest to it where it would notice nothing.
    pub fn code(&self) -> Code {
        match self.kind {
            Kind::OutOfBounds | Kind::UseAfterFree | Kind::WrongDevice => code::ILLEGAL_ADDRESS,
            Kind::Misaligned => code::MISALIGNED_ADDRESS,
            Kind::MissingContext => code::INVALID_CONTEXT,
            Kind::LaunchLimit => code::INVALID_VALUE,
            Kind::BadPtx => code::INVALID_PTX,
            Kind::Uninitialised
            | Kind::SharedRace
            | Kind::Divergence
            | Kind::Trap
            | Kind::MissingSync => code::LAUNCH_FAILED,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.detail)
    }
}

/// Boxed, so that the interpreter's results stay one word wide.
pub type Checked<T> = Result<T, Box<Fault>>;

/// Why a driver call fails.
pub enum Failure {
    /// An answer that a correct caller may get.
    Code(Code),
    /// A mistake of the caller's.
    Fault(Box<Fault>),
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self::Code(code)
    }
}

impl From<Box<Fault>> for Failure {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault)
    }
}

pub type Outcome<T = ()> = Result<T, Failure>;
