//! Drives a loop over contiguous slices across operands of any layout.

use std::borrow::Cow;

use tenon_tensor::{Output, Result, Tensor};

use crate::loops::{self, Loop};
use crate::reader::{Reader, space};
use crate::{copy, storage, threads};

pub fn map<const N: usize>(inputs: [&Tensor; N], out: &mut Output, each: Loop) -> Result<()> {
    let (dtype, width) = (out.dtype, out.dtype.size());
    let work = each.cost * inputs[0].dtype().size().max(width).div_ceil(4);
    let target = storage::bytes_mut(out.storage);
    if !each.widens && inputs.iter().all(|input| input.layout().is_contiguous()) {
        let sources = inputs.map(|input| {
            let width = input.dtype().size();
            (&storage::bytes(input.storage())[input.layout().offset() * width..], width)
        });
        return threads::for_chunks(target, width, work, |first, chunk| {
            let count = chunk.len() / width;
            (each.body)(&sources.map(|(all, width)| &all[first * width..][..count * width]), chunk);
            Ok(())
        });
    }
    let mut operands = inputs.map(Cow::Borrowed);
    for operand in operands.iter_mut().filter(|operand| copy::reads_against_the_grain(operand)) {
        *operand = Cow::Owned(operand.copy()?);
    }
    let as_read = |x: &Tensor| if each.widens { x.dtype().widened() } else { x.dtype() };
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
