//! Reading and writing at positions that a tensor gives.

use std::borrow::Cow;

use bytemuck::Pod;
use tenon_backend::{Array, Kind, Layout, Output, Result, Strides};

use crate::arrays;
use crate::cursor::{Cursor, read_run, step};
use crate::reader::{BLOCK, Reader};
use crate::simd::prefetch;
use crate::storage::{self, with_bits, with_real, with_word};
use crate::threads;

/// The indexed axis of a layout, which the cursor leaves to the indices.
struct Indexed {
    other_strides: Strides,
    size: i64,
    stride: isize,
}

impl Indexed {
    fn new(layout: &Layout, axis: usize) -> Self {
        let mut other_strides = Strides::from_slice(layout.strides());
        let stride = std::mem::take(&mut other_strides[axis]);
        Self { other_strides, size: layout.shape()[axis] as i64, stride }
    }

    #[inline(always)]
    fn offset(&self, start: usize, index: i64) -> usize {
        step(start, (if index < 0 { index + self.size } else { index }) as usize, self.stride)
    }
}

pub fn gather(axis: usize, x: &Array, indices: &Array, out: &mut Output) -> Result<()> {
    let indexed = Indexed::new(x.layout(), axis);
    let walk = Cursor::new(indices.shape(), [&indexed.other_strides, indices.layout().strides()]);
    let (origins, [from_step, index_step]) =
        ([x, indices].map(|t| t.layout().offset()), walk.steps());
    let indices = storage::whole::<i64>(indices);
    if [from_step, index_step] == [1, 0] {
        let target = storage::bytes_mut(out.storage);
        return gather_rows(x, &indexed, indices, (&walk, origins), target);
    }
    let work = if index_step == 0 { 2 } else { 10 };
    with_bits!(out.dtype.width(), W => {
        let source = storage::whole::<W>(x);
        threads::for_chunks(storage::target::<W>(out), 1, work, |first, mut chunk| {
            walk.clone().at(origins, first).for_runs(chunk.len(), |[from, at], run| {
                let out = chunk.split_off_mut(..run).unwrap_or_default();
                if index_step == 0 {
                    return read_run(source, indexed.offset(from, indices[at]), from_step, out);
                }
                if [from_step, index_step] == [0, 1] {
                    let (indexed, source) = (&indexed, source);
                    let pairs = out.iter_mut().zip(&indices[at..]);
                    return pairs.for_each(|(slot, &index)| *slot = source[indexed.offset(from, index)]);
                }
                for (i, slot) in out.iter_mut().enumerate() {
                    *slot = source[indexed.offset(step(from, i, from_step), indices[step(at, i, index_step)])];
                }
            });
            Ok(())
        })
    })
}

/// Each index picks a contiguous row. The next few are asked for early, as they may lie anywhere.
fn gather_rows(
    x: &Array,
    indexed: &Indexed,
    indices: &[i64],
    (walk, origins): (&Cursor<2>, [usize; 2]),
    target: &mut [u8],
) -> Result<()> {
    const AHEAD: usize = 8;
    let (source, width) = (storage::bytes(x.storage()), x.dtype().size());
    let (shape, strides) = walk.axes();
    let (last, length) = (shape.len() - 1, walk.run() * width);
    let rows = Cursor::new(&shape[..last], strides.each_ref().map(|all| &all[..last]));
    let [from_step, index_step] = rows.steps();
    threads::for_chunks(target, length, length / 2 + 64, |first, chunk| {
        let mut out = chunk.chunks_exact_mut(length);
        rows.clone().at(origins, first).for_runs(out.len(), |[from, at], run| {
            let row = |i: usize| {
                let start =
                    indexed.offset(step(from, i, from_step), indices[step(at, i, index_step)]);
                &source[start * width..][..length]
            };
            for (i, out) in (0..run).zip(&mut out) {
                let later = row((i + AHEAD).min(run - 1));
                (0..length.min(256) + 63)
                    .step_by(64)
                    .for_each(|byte| prefetch(later.as_ptr().wrapping_add(byte)));
                out.copy_from_slice(row(i));
            }
        });
        Ok(())
    })
}

pub fn scatter(
    axis: usize,
    add: bool,
    indices: &Array,
    values: &Array,
    out: &mut Output,
) -> Result<()> {
    // Worth a copy, as whole rows then move at once. A broadcast value would only grow.
    let compact = !values.layout().strides().contains(&0);
    let values = if compact { arrays::contiguous(values)? } else { Cow::Borrowed(values) };
    let inputs = (axis, indices, &*values);
    match (add, out.dtype.kind()) {
        (false, _) => with_bits!(out.dtype.width(), W => update::<W>(inputs, out, |_, new| new)),
        (true, Kind::Float) => {
            with_real!(out.dtype, T => update::<T>(inputs, out, |old, new| old + new))
        }
        (true, Kind::Complex) => with_real!(out.dtype.real(), T => {
            update::<[T; 2]>(inputs, out, |old, new| [old[0] + new[0], old[1] + new[1]]);
        }),
        (true, Kind::Bool | Kind::Signed | Kind::Unsigned) => {
            with_word!(out.dtype.width(), W => update(inputs, out, W::wrapping_add));
        }
    }
    Ok(())
}

/// On one thread, since the order decides the result where an index repeats.
fn update<T: Pod>(
    (axis, indices, values): (usize, &Array, &Array),
    out: &mut Output,
    combine: impl Fn(T, T) -> T,
) {
    let indexed = Indexed::new(out.layout, axis);
    let strides =
        [&indexed.other_strides[..], indices.layout().strides(), values.layout().strides()];
    let origins = [out.layout.offset(), indices.layout().offset(), values.layout().offset()];
    let mut cursor = Cursor::new(indices.shape(), strides).at(origins, 0);
    let (steps, count) = (cursor.steps(), indices.len());
    let (indices, values) = (storage::whole::<i64>(indices), storage::whole::<T>(values));
    let target = storage::target::<T>(out);
    cursor.for_runs(count, |starts, run| {
        if steps == [1, 0, 1] {
            let row = &mut target[indexed.offset(starts[0], indices[starts[1]])..][..run];
            let pairs = row.iter_mut().zip(&values[starts[2]..]);
            return pairs.for_each(|(slot, &value)| *slot = combine(*slot, value));
        }
        if steps == [0, 1, 0] && indexed.stride == 1 {
            // One value for many places of a row, as when they are counted.
            let (row, value) = (&mut target[starts[0]..], values[starts[2]]);
            for &index in &indices[starts[1]..][..run] {
                let slot = &mut row[(index + (index >> 63 & indexed.size)) as usize];
                *slot = combine(*slot, value);
            }
            return;
        }
        for i in 0..run {
            let [to, at, from] = [0, 1, 2].map(|operand| step(starts[operand], i, steps[operand]));
            let slot = &mut target[indexed.offset(to, indices[at])];
            *slot = combine(*slot, values[from]);
        }
    });
}

pub fn nonzero(mask: &Array, out: &mut Output) -> Result<()> {
    let (mut reader, len) = (Reader::from(mask, mask.dtype(), 0), mask.len());
    let (positions, mut found) = (storage::target::<i64>(out), 0);
    for start in (0..len).step_by(BLOCK) {
        let block = reader.next(BLOCK.min(len - start));
        if block.iter().fold(0, |any, flag| any | flag) == 0 {
            continue;
        }
        // Writes each position and keeps only the true ones: a branch would be mispredicted.
        for (position, &flag) in (start as i64..).zip(block) {
            let Some(slot) = positions.get_mut(found) else { return Ok(()) };
            *slot = position;
            found += usize::from(flag);
        }
    }
    Ok(())
}
