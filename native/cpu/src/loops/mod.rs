//! The inner loops of elementwise kernels: one for each op and dtype, over contiguous slices.

mod binary;
mod complex;
mod slope;
mod trig;
mod unary;

use bytemuck::{cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use tenon_backend::kernel::UnaryOp;
use tenon_backend::{DType, Element, f16, with_element};

pub use self::binary::binary;
pub use self::complex::complex;
pub use self::slope::slope;
pub use self::unary::unary;
use crate::simd::vectorized;
use crate::storage::with_bits;

/// Reads the inputs and fills the output, all of one length in elements.
pub type Body = fn(&[&[u8]], &mut [u8]);

#[derive(Clone, Copy)]
pub struct Loop {
    pub body: Body,
    /// The work for one element, as [`crate::threads`] counts it.
    pub cost: usize,
    /// Whether `body` takes and gives `float32` in place of a half type.
    pub widens: bool,
}

/// The costs of a vector instruction or two, of a vector polynomial, and of a scalar call.
const CHEAP: usize = 1;
const SERIES: usize = 6;
const CALL: usize = 60;

impl Loop {
    fn widening(self) -> Self {
        Self { widens: true, cost: self.cost + 2, ..self }
    }
}

/// A [`Loop`] from an expression of one element or two. Unless it is a `CALL`, it becomes vector code.
/// `BLOCKS` compiles to a fraction of the code that a `SERIES` does, and is a little slower.
macro_rules! each {
    (CALL, |$($x:ident: $T:ty),+| $value:expr) => {
        $crate::loops::Loop {
            body: |inputs, out| {
                let out = bytemuck::cast_slice_mut(out);
                each!(@zip inputs, out, $value, $($x: $T),+)
            },
            cost: $crate::loops::CALL,
            widens: false,
        }
    };
    (CHEAP, |$($x:ident: $T:ty),+| $value:expr) => {
        $crate::loops::Loop {
            body: |inputs, out| {
                let out = bytemuck::cast_slice_mut(out);
                $crate::simd::vectorized_into(out, #[inline(always)] move |out| each!(@zip inputs, out, $value, $($x: $T),+))
            },
            cost: $crate::loops::CHEAP,
            widens: false,
        }
    };
    (SERIES, $isa:ident, |$x:ident: $T:ty| $value:expr) => {
        $crate::loops::Loop {
            body: |inputs, out| {
                let (values, out) = (bytemuck::cast_slice::<u8, $T>(inputs[0]), bytemuck::cast_slice_mut(out));
                $crate::simd::widest(#[inline(always)] |$isa| {
                    $crate::loops::interleaved(values, out, #[inline(always)] |$x| $value)
                })
            },
            cost: $crate::loops::SERIES,
            widens: false,
        }
    };
    (BLOCKS, $isa:ident, |$($x:ident),+: $T:ty| $value:expr) => {
        $crate::loops::Loop {
            body: |inputs, out| {
                $crate::loops::by_blocks::<$T, _>(inputs, out, |sources, out| {
                    $crate::simd::widest(#[inline(always)] |$isa| {
                        $crate::loops::map_blocks(sources, out, #[inline(always)] |[$($x),+]| $value)
                    })
                })
            },
            cost: 2 * $crate::loops::SERIES,
            widens: false,
        }
    };
    (@zip $inputs:ident, $out:ident, $value:expr, $x:ident: $T:ty) => {
        for (slot, &$x) in $out.iter_mut().zip(bytemuck::cast_slice::<u8, $T>($inputs[0])) {
            *slot = $value;
        }
    };
    (@zip $inputs:ident, $out:ident, $value:expr, $a:ident: $A:ty, $b:ident: $B:ty) => {{
        let pairs = bytemuck::cast_slice::<u8, $A>($inputs[0]).iter().zip(bytemuck::cast_slice::<u8, $B>($inputs[1]));
        for (slot, (&$a, &$b)) in $out.iter_mut().zip(pairs) {
            *slot = $value;
        }
    }};
}
use each;

/// Maps two vectors at a time, so that the long chain of steps for one fills the other's waits.
#[inline(always)]
fn interleaved<T: Copy>(values: &[T], out: &mut [T], function: impl Fn(T) -> T) {
    let half = values.len() / 2;
    let ((first, second), (low, high)) = (values.split_at(half), out.split_at_mut(half));
    for ((low, high), (&a, &b)) in low.iter_mut().zip(&mut *high).zip(first.iter().zip(second)) {
        (*low, *high) = (function(a), function(b));
    }
    if let (Some(slot), Some(&odd)) = (high.get_mut(half), second.get(half)) {
        *slot = function(odd);
    }
}

/// With whole blocks alone, a loop needs no copies of its body for the elements that are left over.
type Block<T> = [T; 32];
type BlockLoop<T, const N: usize> = fn([&[Block<T>]; N], &mut [Block<T>]);

/// Pads the last block.
#[inline(never)]
fn by_blocks<T: Element, const N: usize>(inputs: &[&[u8]], out: &mut [u8], body: BlockLoop<T, N>) {
    let sources: [_; N] = std::array::from_fn(|i| cast_slice::<u8, T>(inputs[i]).as_chunks());
    let (blocks, rest) = cast_slice_mut::<u8, T>(out).as_chunks_mut();
    body(sources.map(|(blocks, _)| blocks), blocks);
    if !rest.is_empty() {
        let (mut padded, mut results) = ([[Block::default()]; N], [Block::default()]);
        for ([block], (_, values)) in padded.iter_mut().zip(sources) {
            block[..values.len()].copy_from_slice(values);
        }
        body(padded.each_ref().map(|block| &block[..]), &mut results);
        rest.copy_from_slice(&results[0][..rest.len()]);
    }
}

#[inline(always)]
fn map_blocks<T: Element, const N: usize>(
    sources: [&[Block<T>]; N],
    out: &mut [Block<T>],
    function: impl Fn([T; N]) -> T,
) {
    for (number, out) in out.iter_mut().enumerate() {
        // A block of its own overlaps no input, which spares the test for that and its scalar loop.
        let (blocks, mut results) = (sources.map(|blocks| &blocks[number]), Block::default());
        for (lane, slot) in results.iter_mut().enumerate() {
            *slot = function(blocks.map(|block| block[lane]));
        }
        *out = results;
    }
}

/// Evaluates `$body` with `$T` naming the integer type of `$dtype`.
macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_integer!(@arms $dtype, $T, $body, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($variant:ident $ty:ty),*) => {
        match $dtype {
            $(tenon_backend::DType::$variant => { type $T = $ty; $body })*
            // `bool` is 0 or 1 in a byte.
            tenon_backend::DType::Bool => { type $T = u8; $body }
            tenon_backend::DType::F16 | tenon_backend::DType::BF16 | tenon_backend::DType::F32
            | tenon_backend::DType::F64 | tenon_backend::DType::C64 | tenon_backend::DType::C128 => unreachable!("the dtype is no integer"),
        }
    };
}
pub(crate) use with_integer;

fn undefined(op: &str, dtype: DType) -> Loop {
    unreachable!("the rule of {op} never computes in {dtype}")
}

pub fn cast(from: DType, to: DType) -> Loop {
    let body: Body = match (from, to) {
        // These use the CPU's own conversions where it has them.
        (DType::F16, DType::F32) => {
            |inputs, out| cast_slice::<u8, f16>(inputs[0]).convert_to_f32_slice(cast_slice_mut(out))
        }
        (DType::F32, DType::F16) => |inputs, out| {
            cast_slice_mut::<u8, f16>(out).convert_from_f32_slice(cast_slice(inputs[0]))
        },
        (DType::BF16, DType::F32) => return each!(CHEAP, |x: u16| u32::from(x) << 16),
        (DType::F32, DType::BF16) => return each!(CHEAP, |x: f32| half::bf16::from_f32(x)),
        (DType::F16, DType::BF16) | (DType::BF16, DType::F16) => {
            return unary(UnaryOp::Positive, DType::F32).widening();
        }
        (DType::F32, DType::I32) => return each!(CHEAP, |x: f32| saturate(x)),
        (DType::F64, DType::I32) => {
            return each!(CHEAP, |x: f64| {
                let within =
                    if x.is_nan() { 0.0 } else { x.clamp(i32::MIN.into(), i32::MAX.into()) };
                // SAFETY: that is no NaN, and within the range.
                unsafe { within.to_int_unchecked::<i32>() }
            });
        }
        (DType::F32, DType::U8) => return each!(CHEAP, |x: f32| saturate(x).clamp(0, 255) as u8),
        _ => return with_element!(from, A => with_element!(to, B => convert::<A, B>())),
    };
    Loop { body, cost: 2 * CHEAP, widens: false }
}

/// `x as i32`, in a form that the compiler turns into vector code.
#[inline(always)]
fn saturate(x: f32) -> i32 {
    const LIMIT: f32 = -(i32::MIN as f32);
    let within = if x.abs() < LIMIT { x } else { 0.0 };
    // SAFETY: that is no NaN, and within the range.
    let whole: i32 = unsafe { within.to_int_unchecked() };
    whole | if x >= LIMIT { i32::MAX } else { 0 } | if x <= -LIMIT { i32::MIN } else { 0 }
}

fn convert<A: Element, B: Element>() -> Loop {
    if const { A::DTYPE.is_half() || B::DTYPE.is_half() } {
        each!(CALL, |x: A| x.cast::<B>())
    } else {
        each!(CHEAP, |x: A| x.cast::<B>())
    }
}

/// `where`, on a condition and two values.
pub fn select(dtype: DType) -> Loop {
    let body: Body = with_bits!(dtype.width(), W => |inputs, out| {
        let pairs = cast_slice::<u8, W>(inputs[1]).iter().zip(cast_slice::<u8, W>(inputs[2]));
        let slots = cast_slice_mut::<u8, W>(out).iter_mut().zip(inputs[0]);
        vectorized(#[inline(always)] |_| {
            for ((slot, &condition), (&yes, &no)) in slots.zip(pairs) {
                *slot = std::hint::select_unpredictable(condition != 0, yes, no);
            }
        })
    });
    Loop { body, cost: 2 * CHEAP, widens: false }
}

#[cfg(test)]
mod tests {
    use tenon_backend::kernel::BinaryOp;

    use super::*;

    #[test]
    fn each_op_has_a_loop_for_each_dtype_that_it_computes_in() {
        for dtype in DType::reals() {
            for &op in UnaryOp::ALL {
                let found = op.rule().computes_in(dtype, dtype).map(|dtype| unary(op, dtype));
                assert!(found.is_none_or(|found| found.cost > 0), "{op:?} {dtype}");
            }
            for &op in BinaryOp::ALL {
                let found = op.rule().computes_in(dtype, dtype).map(|dtype| binary(op, dtype));
                assert!(found.is_none_or(|found| found.cost > 0), "{op:?} {dtype}");
            }
        }
    }
}
