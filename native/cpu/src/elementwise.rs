//! Drives a loop over contiguous slices across operands of any layout.

use std::borrow::Cow;

use tenon_backend::{Array, DType, Output, Result};

use crate::arrays;
use crate::loops::{self, Loop};
use crate::reader::{Reader, space};
use crate::{copy, storage, threads};

pub fn map<const N: usize>(inputs: [&Array; N], out: &mut Output, each: Loop) -> Result<()> {
    let (dtype, width) = (out.dtype, out.dtype.size());
    let work = each.cost * inputs[0].dtype().size().max(width).div_ceil(4);
    let target = storage::bytes_mut(out.storage);
    if !each.widens && inputs.iter().all(|input| input.layout().is_contiguous()) {
        return threads::for_chunks(target, width, work, |first, chunk| {
            let (count, mut sources) = (chunk.len() >> width.ilog2(), [&[][..]; N]);
            for (source, input) in sources.iter_mut().zip(inputs) {
                let (start, width) = (input.layout().offset() + first, input.dtype().size());
                *source = &storage::bytes(input.storage())[start * width..][..count * width];
            }
            (each.body)(&sources, chunk);
            Ok(())
        });
    }
    map_strided(inputs, (target, dtype), each, work)
}

/// The array itself, or a copy if reading it in row-major order would waste the cache.
pub fn readable(x: &Array) -> Result<Cow<'_, Array>> {
    let strides = x.layout().strides();
    let rereads_gaps = x.len() >= 1 << 12
        && strides.contains(&0)
        && strides.last().is_some_and(|step| step.abs() > 1);
    if rereads_gaps || copy::reads_across_rows(x) {
        return arrays::without_gaps(x).map(Cow::Owned);
    }
    Ok(Cow::Borrowed(x))
}

#[inline(never)]
fn map_strided<const N: usize>(
    inputs: [&Array; N],
    (target, dtype): (&mut [u8], DType),
    each: Loop,
    work: usize,
) -> Result<()> {
    let width = dtype.size();
    let mut operands = inputs.map(Cow::Borrowed);
    for (operand, x) in operands.iter_mut().zip(inputs) {
        *operand = readable(x)?;
    }
    let as_read = |x: &Array| if each.widens { x.dtype().widened() } else { x.dtype() };
    let narrow = (each.widens && dtype.is_half()).then(|| loops::cast(dtype.widened(), dtype).body);
    threads::for_chunks(target, width, work + 1, |first, mut chunk| {
        let mut readers = operands.each_ref().map(|x| Reader::from(x, as_read(x), first));
        let mut wide = Vec::new();
        while !chunk.is_empty() {
            let count = readers.iter().map(Reader::preferred).fold(chunk.len() / width, usize::min);
            let block = chunk.split_off_mut(..count * width).unwrap_or_default();
            let sources = readers.each_mut().map(|reader| reader.next(count));
            if let Some(narrow) = narrow {
                let wide = space(&mut wide, count * size_of::<f32>());
                (each.body)(&sources, wide);
                narrow(&[wide], block);
            } else {
                (each.body)(&sources, block);
            }
        }
        Ok(())
    })
}
