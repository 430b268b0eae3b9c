//! `FileNatives`: tensor files. Java opens them, so every path and stream that it knows works, and
//! is called back for the bytes.

use std::io::{self, BufWriter, Write};

use jni::objects::JObject;
use jni::strings::JNIStr;
use jni::{Env, JValue, jni_sig, jni_str};
use tenon_formats::{Error, Extent, Input, Source, npy, npz, safetensors};
use tenon_tensor::Tensor;

use crate::convert::Object;
use crate::failure::{Failure, Result};
use crate::{devices, natives};

natives! {
    "readNpy" = read_npy(origin: Object) -> Tensor;
    "readNpz" = read_npz(origin: Object, only: Option<String>) -> Vec<Tensor>;
    "readSafetensors" = read_safetensors(origin: Object, only: Option<String>) -> Vec<Tensor>;
    "readMetadata" = read_metadata(origin: Object) -> String;
    "list" = list(origin: Object) -> String;
    "writeNpy" = write_npy(destination: Object, tensor: Tensor) -> ();
    "writeSafetensors" = write_safetensors(
        destination: Object, names: String, tensors: Vec<Tensor>, metadata: String
    ) -> ();
}

/// A `ByteBuffer` is indexed by `int`.
const MAX_BUFFER_BYTES: usize = 1 << 30;

/// Gathers small tensors into fewer calls.
const WRITE_BUFFER_BYTES: usize = 64 << 10;

fn read_npy(origin: Object) -> Result<Tensor> {
    read(&origin, npy::read)
}

fn read_npz(origin: Object, only: Option<String>) -> Result<Vec<Tensor>> {
    pass_names(&origin, read(&origin, |input| npz::read(input, only.as_deref()))?)
}

fn read_safetensors(origin: Object, only: Option<String>) -> Result<Vec<Tensor>> {
    pass_names(&origin, read(&origin, |input| safetensors::read(input, only.as_deref()))?)
}

fn read_metadata(origin: Object) -> Result<String> {
    Ok(serde_json::to_string(&read(&origin, safetensors::read_metadata)?)?)
}

fn list(origin: Object) -> Result<String> {
    Ok(serde_json::to_string(&read(&origin, tenon_formats::list)?)?)
}

fn write_npy(destination: Object, tensor: Tensor) -> Result<()> {
    write(&destination, |out| npy::write(&tensor, out))
}

fn write_safetensors(
    destination: Object,
    names: String,
    tensors: Vec<Tensor>,
    metadata: String,
) -> Result<()> {
    let names: Vec<String> = serde_json::from_str(&names)?;
    let named: Vec<_> = names.into_iter().zip(tensors).collect();
    let metadata = serde_json::from_str(&metadata)?;
    write(&destination, |out| safetensors::write(&named, metadata, out))
}

fn read<T>(origin: &Object, parse: impl FnOnce(&Input) -> tenon_formats::Result<T>) -> Result<T> {
    let extent = origin.with(|env, origin| {
        let size = env.call_method(origin, jni_str!("size"), jni_sig!("()J"), &[])?.j()?;
        let exact = env.call_method(origin, jni_str!("isExact"), jni_sig!("()Z"), &[])?.z()?;
        Ok(match u64::try_from(size) {
            Ok(size) if exact => Extent::Exact(size),
            Ok(size) => Extent::Claimed(size),
            Err(_) => Extent::Unknown,
        })
    })?;
    let source = Origin { object: origin, extent };
    Ok(parse(&Input::open(&source, devices::cpu())?)?)
}

fn write(
    destination: &Object,
    body: impl FnOnce(&mut dyn Write) -> tenon_formats::Result<()>,
) -> Result<()> {
    let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, Destination(destination));
    let outcome = body(&mut out).and_then(|()| Ok(out.flush()?));
    // Dropping the writer would write what a failure left in it.
    drop(out.into_parts());
    Ok(outcome?)
}

/// The names go by a callback, so that the tensors can be the result.
fn pass_names(origin: &Object, named: Vec<(String, Tensor)>) -> Result<Vec<Tensor>> {
    let (names, tensors): (Vec<_>, Vec<_>) = named.into_iter().unzip();
    let names = serde_json::to_string(&names)?;
    origin.with(|env, origin| {
        let names = env.new_string(names)?;
        let signature = jni_sig!("(Ljava/lang/String;)V");
        env.call_method(origin, jni_str!("setNames"), signature, &[(&names).into()])?;
        Ok(tensors)
    })
}

struct Origin<'a> {
    object: &'a Object,
    extent: Extent,
}

impl Source for Origin<'_> {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn read_at(&self, position: u64, to: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        for part in to.chunks_mut(MAX_BUFFER_BYTES) {
            let Ok(position) = i64::try_from(position.saturating_add(filled as u64)) else { break };
            // SAFETY: `part` is borrowed mutably until the call returns.
            let count = unsafe { transfer(self.object, part.as_mut_ptr(), part.len(), position) }?;
            filled += count;
            if count < part.len() {
                break;
            }
        }
        Ok(filled)
    }
}

struct Destination<'a>(&'a Object);

impl Write for Destination<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(MAX_BUFFER_BYTES);
        // SAFETY: `bytes` outlives the call, and a `Destination` only reads its buffer.
        unsafe { transfer(self.0, bytes.as_ptr().cast_mut(), count, 0) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lends memory to `Port.transfer` as a direct buffer. That method keeps any exception for Java
/// to rethrow, and shows the buffer to no code that could keep it.
///
/// # Safety
/// The `count` bytes at `start` stay valid until this returns, and writable if the port reads.
unsafe fn transfer(port: &Object, start: *mut u8, count: usize, at: i64) -> io::Result<usize> {
    const METHOD: &JNIStr = jni_str!("transfer");
    let call = |env: &mut Env, port: &JObject| {
        if env.exception_check() {
            return Err(Failure::Thrown);
        }
        // A frame, since one native call may come here millions of times.
        env.with_local_frame(4, |env| {
            let raw = env.get_raw();
            // SAFETY: by this function's contract; Java is done with the buffer when it returns.
            // The `jni` crate's own method would hide why this failed, such as a full stack.
            let buffer = unsafe {
                let buffer = ((**raw).v1_4.NewDirectByteBuffer)(raw, start.cast(), count as i64);
                JObject::from_raw(env, buffer)
            };
            if env.exception_check() {
                return Err(Failure::Thrown);
            }
            let arguments = [(&buffer).into(), JValue::Long(at)];
            Ok(env
                .call_method(port, METHOD, jni_sig!("(Ljava/nio/ByteBuffer;J)I"), &arguments)?
                .i()?)
        })
    };
    let moved = port.with(call).map_err(|failure| io::Error::other(format!("{failure:?}")))?;
    usize::try_from(moved).map_err(|_| io::Error::other("the stream failed"))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            // Java puts the file's name in front.
            Error::File(cause) => Self::Io(cause),
            Error::Tensor(error) => error.into(),
        }
    }
}
