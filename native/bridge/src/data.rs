//! `DataNatives`: copies elements between Java's arrays and tensors.

use bytemuck::{cast_slice, cast_slice_mut};
use jni::objects::JPrimitiveArray;
use jni::sys::{jboolean, jobject};
use tenon_tensor::ops::subscript;
use tenon_tensor::{DType, Layout, Tensor, ensure, to_shape};

use crate::convert::{IntoJava, JavaType, Object};
use crate::failure::{Failure, Result};
use crate::handles::{operand, with_draft};
use crate::java::with_java;
use crate::ops::{in_op, to_dtype};
use crate::{devices, natives};

natives! {
    "allocate" = allocate(op: String, dtype: i32, shape: Vec<i64>) -> Tensor;
    "allocateFor" = allocate_for(op: String, dtype: i32, shape: Vec<i64>, count: i64) -> Tensor;
    "stage" = stage(x: Tensor, dtype: i32) -> Tensor;
    "element" = element(op: String, x: Tensor, dtype: i32, index: Vec<i64>) -> i64;
    "item" = item(op: String, x: Tensor, dtype: i32) -> i64;
    "overwrite" = overwrite(target: i64, start: i64, values: i64) -> ();
    "toWrite" = to_write(x: i64, offset: i64, bytes: i32) -> Window;
    "toRead" = to_read(x: Tensor, offset: i64, bytes: i32) -> Window;
    "copyIn" = copy_in(x: i64, offset: i64, array: Object, descriptor: i32, start: i32, count: i32) -> ();
    "copyOut" = copy_out(x: Tensor, offset: i64, array: Object, descriptor: i32, start: i32, count: i32) -> ();
}

/// The JVM can't collect garbage during one copy, so a long one goes in pieces of this many bytes.
/// Booleans go through a `Vec` of that size, which must be small enough that it can't fail.
const PIECE: usize = 256 << 10;

fn allocate(op: String, dtype: i32, shape: Vec<i64>) -> Result<Tensor> {
    draft(&op, to_dtype(dtype)?, &shape, None)
}

fn allocate_for(op: String, dtype: i32, shape: Vec<i64>, count: i64) -> Result<Tensor> {
    draft(&op, to_dtype(dtype)?, &shape, Some(count))
}

/// `count` is the number of elements that the shape must hold.
fn draft(op: &str, dtype: DType, shape: &[i64], count: Option<i64>) -> Result<Tensor> {
    let checked = || {
        let shape = to_shape(shape)?;
        let holds = Layout::compact(&shape)?.len() as i64;
        let count = count.unwrap_or(holds);
        ensure!(count == holds, "shape {shape:?} holds {holds} elements, not {count}");
        Tensor::draft(devices::cpu(), dtype, &shape)
    };
    Ok(checked().map_err(|error| in_op(error, op, []))?)
}

fn stage(x: Tensor, dtype: i32) -> Result<Tensor> {
    let dtype = to_dtype(dtype)?;
    let staged = x.cast(dtype).and_then(|x| x.to_host());
    Ok(staged.map_err(|error| in_op(error, "copyTo", [x.describe()]))?)
}

pub fn bits(x: &Tensor, dtype: DType) -> tenon_tensor::Result<i64> {
    x.ensure_readable()?;
    if dtype.is_float() { Ok(x.item::<f64>()?.to_bits() as i64) } else { x.cast(dtype)?.item() }
}

fn element(op: String, x: Tensor, dtype: i32, index: Vec<i64>) -> Result<i64> {
    let dtype = to_dtype(dtype)?;
    let value = subscript::element(&x, &index).and_then(|element| bits(&element, dtype));
    Ok(value.map_err(|error| in_op(error, &op, [x.describe()]))?)
}

fn item(op: String, x: Tensor, dtype: i32) -> Result<i64> {
    Ok(bits(&x, to_dtype(dtype)?).map_err(|error| in_op(error, &op, [x.describe()]))?)
}

fn overwrite(target: i64, start: i64, values: i64) -> Result<()> {
    let values = operand(values, || "put")?;
    let (dtype, len) = with_draft(target, |dtype, bytes| Ok((dtype, bytes.len() / dtype.size())))?;
    let converted = || {
        let count = values.len();
        let fits = usize::try_from(start).is_ok_and(|start| start <= len && count <= len - start);
        ensure!(fits, "{count} elements from position {start} don't fit in {len}");
        ensure!(
            !values.is_traced(),
            "a TensorBuilder has no gradient, but this tensor is being differentiated; \
             use concat, or call stopGradient on it"
        );
        values.cast(dtype)?.to_host()
    };
    let converted = converted().map_err(|error| in_op(error, "put", [values.describe()]))?;
    let source = converted.host_bytes()?;
    with_draft(target, |_, bytes| {
        bytes[start as usize * dtype.size()..][..source.len()].copy_from_slice(source);
        Ok(())
    })
}

/// Some bytes of a tensor, which Java gets as a direct `ByteBuffer`. `HostData` keeps the tensor's
/// handle open for as long as it uses that.
pub struct Window(*mut u8, usize);

impl JavaType for Window {
    type Raw = jobject;
    const SIGNATURE: &'static str = "Ljava/nio/ByteBuffer;";
}

impl IntoJava for Window {
    const ON_FAILURE: jobject = std::ptr::null_mut();

    fn into_java(self) -> Result<jobject> {
        // SAFETY: the bytes are within the tensor's storage, which outlives the buffer's use.
        with_java(|env, _| Ok(unsafe { env.new_direct_byte_buffer(self.0, self.1) }?.into_raw()))
    }
}

fn to_write(x: i64, offset: i64, bytes: i32) -> Result<Window> {
    with_draft(x, |_, all| {
        let part = &mut all[offset as usize..][..bytes as usize];
        Ok(Window(part.as_mut_ptr(), part.len()))
    })
}

fn to_read(x: Tensor, offset: i64, bytes: i32) -> Result<Window> {
    let part = &x.host_bytes()?[offset as usize..][..bytes as usize];
    Ok(Window(part.as_ptr().cast_mut(), part.len()))
}

/// Evaluates `$body` with `$T` naming the element type whose JVM descriptor is `$letter`.
macro_rules! with_primitive {
    ($letter:expr, $T:ident => $body:expr, boolean => $booleans:expr) => {
        match u8::try_from($letter) {
            Ok(b'Z') => $booleans,
            Ok(b'B') => {
                type $T = i8;
                $body
            }
            Ok(b'S') => {
                type $T = i16;
                $body
            }
            Ok(b'I') => {
                type $T = i32;
                $body
            }
            Ok(b'J') => {
                type $T = i64;
                $body
            }
            Ok(b'F') => {
                type $T = f32;
                $body
            }
            Ok(b'D') => {
                type $T = f64;
                $body
            }
            _ => Err(Failure::Internal("not an array of a primitive type".into())),
        }
    };
}

/// Calls `copy` with the array, and the place in it and in the tensor's elements of each piece.
///
/// # Safety
/// `array` is an array of `T`.
unsafe fn by_pieces<T: jni::objects::TypeArray>(
    array: &Object,
    (start, count): (i32, i32),
    mut copy: impl FnMut(
        &jni::Env,
        &JPrimitiveArray<T>,
        i32,
        std::ops::Range<usize>,
    ) -> jni::errors::Result<()>,
) -> Result<()> {
    array.with(|env, array| {
        // SAFETY: the caller knows the array's type.
        let array = unsafe { JPrimitiveArray::<T>::from_raw(env, array.as_raw()) };
        let (count, piece) = (count as usize, PIECE / size_of::<T>());
        for first in (0..count).step_by(piece) {
            copy(env, &array, start + first as i32, first..count.min(first + piece))?;
        }
        Ok(())
    })
}

fn copy_in(
    x: i64,
    offset: i64,
    array: Object,
    descriptor: i32,
    start: i32,
    count: i32,
) -> Result<()> {
    with_draft(x, |dtype, bytes| {
        let bytes = &mut bytes[offset as usize..];
        with_primitive!(descriptor,
            T => {
                let elements = cast_slice_mut::<u8, T>(&mut bytes[..count as usize * size_of::<T>()]);
                // SAFETY: `DataNatives` reads the descriptor off the array's own class.
                unsafe { by_pieces(&array, (start, count), |env, array, at, part| array.get_region(env, at, &mut elements[part])) }
            },
            // SAFETY: as above.
            boolean => unsafe {
                by_pieces::<jboolean>(&array, (start, count), |env, array, at, part| {
                    let mut flags = vec![false; part.len()];
                    array.get_region(env, at, &mut flags)?;
                    bytes[part].copy_from_slice(cast_slice(&flags));
                    Ok(())
                })
            }
        )?;
        if dtype == DType::Bool {
            bytes[..count as usize].iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
        Ok(())
    })
}

fn copy_out(
    x: Tensor,
    offset: i64,
    array: Object,
    descriptor: i32,
    start: i32,
    count: i32,
) -> Result<()> {
    let bytes = &x.host_bytes()?[offset as usize..];
    with_primitive!(descriptor,
        T => {
            let elements = cast_slice::<u8, T>(&bytes[..count as usize * size_of::<T>()]);
            // SAFETY: `DataNatives` reads the descriptor off the array's own class.
            unsafe { by_pieces(&array, (start, count), |env, array, at, part| array.set_region(env, at, &elements[part])) }
        },
        // SAFETY: as above.
        boolean => unsafe {
            by_pieces::<jboolean>(&array, (start, count), |env, array, at, part| {
                array.set_region(env, at, &Vec::from_iter(bytes[part].iter().map(|&byte| byte != 0)))
            })
        }
    )
}
