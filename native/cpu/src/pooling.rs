//! Max and average pooling: down each window's rows, as whole image rows, and then across.

use std::ops::Range;

use tenon_backend::kernel::{PoolOp, Window};
use tenon_backend::{Array, Output, Result};

use crate::arrays;
use crate::cursor::read_run;
use crate::lanes::Ordered;
use crate::math::{Real, number};
use crate::simd::vectorized;
use crate::storage::{self, HostStorage, with_real};
use crate::threads;

/// Where each element lies in this many windows of a row, they are taken from running totals.
const MANY_WINDOWS: usize = 16;

pub fn pool2d(window: Window, op: PoolOp, x: &Array, out: &mut Output) -> Result<()> {
    let x = arrays::contiguous(x)?;
    with_real!(out.dtype, T => match op {
        PoolOp::Max => pool::<T, T>(&window, &x, out, T::greater, |total, _| total),
        PoolOp::Average { count_padding } => pool::<T, f64>(&window, &x, out, |a, b| a + b, |total, counts| {
            number(total / counts[usize::from(count_padding)] as f64)
        }),
    })
}

/// The part of the image under the window at `position`, and its length with the padding.
#[inline(always)]
pub fn covered(
    window: &Window,
    axis: usize,
    position: usize,
    size: usize,
) -> (Range<usize>, usize) {
    let (start, padding) = (position * window.stride[axis], window.padding[axis]);
    let end = (start + window.size[axis]).min(size + 2 * padding);
    (start.saturating_sub(padding)..(end - padding).min(size), end - start)
}

/// `finish` gets a window's total, which is kept as `A`, and its number of elements without and with the padding.
fn pool<T: Real, A: Real>(
    window: &Window,
    x: &Array,
    out: &mut Output,
    combine: impl Fn(A, A) -> A + Sync,
    finish: impl Fn(A, [usize; 2]) -> T + Sync,
) -> Result<()> {
    let (images, [height, width]) = (storage::run_of::<T>(x)?, [2, 3].map(|axis| x.shape()[axis]));
    let [out_height, out_width] = [2, 3].map(|axis| out.layout.shape()[axis]);
    let work = width.saturating_mul(window.size[0]) + 10 * out_width * window.size[1].min(width);
    // These windows lie wholly within a row. If they are many, each tap is taken of all at once.
    let (size, stride, padding) = (window.size[1], window.stride[1], window.padding[1]);
    let inner =
        padding.div_ceil(stride)..(width + padding + 1).saturating_sub(size).div_ceil(stride);
    let overlaps = size.min(out_width * stride) >= MANY_WINDOWS * stride;
    let inner = if inner.len() >= 8 && !overlaps { inner } else { 0..0 };
    threads::for_chunks(storage::target::<T>(out), out_width, work, |first, chunk| {
        let mut space = HostStorage::new(
            (width + if overlaps { width } else { 2 * inner.len() }) * size_of::<A>(),
        )?;
        let (line, rest) = space.elements_mut::<A>().split_at_mut(width);
        let (totals, taps) = rest.split_at_mut(inner.len());
        vectorized(
            #[inline(always)]
            |_| {
                for (row, out) in (first..).zip(chunk.chunks_mut(out_width)) {
                    let plane = &images[row / out_height * height * width..];
                    let (ys, padded_height) = covered(window, 0, row % out_height, height);
                    for (total, &value) in line.iter_mut().zip(&plane[ys.start * width..]) {
                        *total = value.cast();
                    }
                    for y in ys.start + 1..ys.end {
                        for (total, &value) in line.iter_mut().zip(&plane[y * width..]) {
                            *total = combine(*total, value.cast());
                        }
                    }
                    if overlaps {
                        running_totals(line, taps, size, &combine);
                    } else if !inner.is_empty() {
                        let start = inner.start * stride - padding;
                        read_run(line, start, stride as isize, totals);
                        for tap in 1..size {
                            read_run(line, start + tap, stride as isize, taps);
                            for (total, &value) in totals.iter_mut().zip(&*taps) {
                                *total = combine(*total, value);
                            }
                        }
                        for (slot, &total) in out[inner.clone()].iter_mut().zip(&*totals) {
                            *slot = finish(total, [ys.len() * size, padded_height * size]);
                        }
                    }
                    for column in (0..inner.start).chain(inner.end..out_width) {
                        let (xs, padded_width) = covered(window, 1, column, width);
                        let (first, last) = (xs.start, xs.end - 1);
                        let total = if !overlaps {
                            line[first + 1..=last].iter().fold(line[first], |a, &b| combine(a, b))
                        } else if first.is_multiple_of(size) {
                            line[last]
                        } else if first / size == last / size {
                            // The row ends within this block.
                            taps[first]
                        } else {
                            combine(taps[first], line[last])
                        };
                        out[column] =
                            finish(total, [ys.len() * xs.len(), padded_height * padded_width]);
                    }
                }
            },
        );
        Ok(())
    })
}

/// Cuts a row into blocks of a window's size. Each value becomes the total of its block up to it,
/// and `onward` gets the total from it on. A window is then the end of one block and the start of
/// the next, and nothing is subtracted.
#[inline(always)]
fn running_totals<A: Copy>(
    row: &mut [A],
    onward: &mut [A],
    size: usize,
    combine: impl Fn(A, A) -> A,
) {
    onward.copy_from_slice(row);
    for (block, onward) in row.chunks_mut(size).zip(onward.chunks_mut(size)) {
        for (i, j) in (1..block.len()).zip((1..block.len()).rev()) {
            block[i] = combine(block[i - 1], block[i]);
            onward[j - 1] = combine(onward[j - 1], onward[j]);
        }
    }
}
