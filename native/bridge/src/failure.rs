//! What a native method can fail with, and the Java exception for each.

use jni::objects::{JClass, JLongArray};
use jni::{Env, JValue, jni_sig, jni_str};

use crate::exceptions;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// `IllegalArgumentException`.
    Argument(String),
    /// `IllegalStateException`.
    State(String),
    /// `IOException`; the message names the file.
    Io(String),
    /// `TensorMemoryException`.
    Memory { message: String, wanted: u64, held: u64, allowed: u64 },
    /// `NativeLoadError`, from a report as JSON.
    Load(String),
    /// A bug in Tenon: `RuntimeException`.
    Internal(String),
    /// Java code that was called has thrown, and its exception is still pending.
    Thrown,
    /// `OutOfMemoryError`: the Java heap had no room for a result.
    HeapFull,
}

impl Failure {
    /// The `NativeLoadError` that carries `report`.
    pub fn load(report: &impl serde::Serialize) -> Self {
        serde_json::to_string(report).map_or_else(Self::from, Self::Load)
    }

    /// Leaves the exception pending. `Natives.raise` makes it, and numbers the kinds alike, so the
    /// library needn't know the names of classes that may have been relocated.
    pub fn throw(&self, env: &mut Env, natives: &JClass) -> Result<()> {
        if env.exception_check() {
            return Ok(());
        }
        let (kind, message, numbers) = match self {
            Self::Argument(message) => (0, message.as_str(), [0; 3]),
            Self::State(message) => (1, message.as_str(), [0; 3]),
            Self::Io(message) => (2, message.as_str(), [0; 3]),
            Self::Memory { message, wanted, held, allowed } => {
                (3, message.as_str(), [*wanted, *held, *allowed])
            }
            Self::Load(json) => (4, json.as_str(), [0; 3]),
            Self::Internal(message) => (5, message.as_str(), [0; 3]),
            Self::Thrown => (5, "a Java exception was lost", [0; 3]),
            Self::HeapFull => {
                exceptions::ensure_pending(env, c"java/lang/OutOfMemoryError", c"Java heap space");
                return Ok(());
            }
        };
        let message = env.new_string(message)?;
        let array = JLongArray::new(env, numbers.len())?;
        array.set_region(env, 0, &numbers.map(|n| i64::try_from(n).unwrap_or(i64::MAX)))?;
        let arguments = [JValue::Int(kind), (&message).into(), (&array).into()];
        let signature = jni_sig!("(ILjava/lang/String;[J)V");
        match env.call_static_method(natives, jni_str!("raise"), signature, &arguments) {
            Err(jni::errors::Error::JavaException) => Ok(()),
            other => Err(Self::Internal(format!("Natives.raise did not throw: {other:?}"))),
        }
    }
}

impl From<tenon_tensor::Error> for Failure {
    #[cold]
    fn from(error: tenon_tensor::Error) -> Self {
        match error {
            tenon_tensor::Error::Invalid(message) => Self::Argument(message),
            tenon_tensor::Error::OutOfMemory(shortage) => Self::Memory {
                message: shortage.to_string(),
                wanted: shortage.wanted as u64,
                held: shortage.held as u64,
                allowed: shortage.allowed as u64,
            },
            tenon_tensor::Error::Backend(error) => crate::gpu::failure(error),
        }
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        match error {
            jni::errors::Error::JavaException => Self::Thrown,
            jni::errors::Error::JniCall(jni::errors::JniError::NoMemory) => Self::HeapFull,
            other => Self::Internal(format!("JNI: {other:?}")),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(format!("JSON between Java and Rust: {error}"))
    }
}
