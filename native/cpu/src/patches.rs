//! Lays the windows of images out as a matrix, and adds such a matrix back onto images.

use std::ops::Range;

use tenon_backend::kernel::Window;
use tenon_backend::{Array, Output, Result};

use crate::cursor::read_run;
use crate::math::{Real, number};
use crate::simd::vectorized;
use crate::storage::{self, with_real};
use crate::{arrays, threads};

struct Geometry {
    window: Window,
    image: [usize; 2],
    positions: [usize; 2],
}

impl Geometry {
    fn new(window: Window, images: &[usize], patches: &[usize]) -> Self {
        Self { window, image: [images[2], images[3]], positions: [patches[3], patches[4]] }
    }

    /// The positions at which a tap is within the image, and where it is at the first of them.
    #[inline(always)]
    fn inside(&self, axis: usize, tap: usize) -> (Range<usize>, usize) {
        let (stride, padding) = (self.window.stride[axis], self.window.padding[axis]);
        let shift = tap * self.window.dilation[axis];
        let reaching =
            |padded: usize| padded.saturating_sub(shift).div_ceil(stride).min(self.positions[axis]);
        let first = reaching(padding);
        (
            first..reaching(padding + self.image[axis]),
            (first * stride + shift).saturating_sub(padding),
        )
    }

    /// Calls `visit` with each run of a tap's plane that is within the image, and its start there.
    #[inline(always)]
    fn for_runs(&self, tap: usize, mut visit: impl FnMut(Range<usize>, usize)) {
        let across = self.window.size[1];
        let ((ys, top), (xs, left)) = (self.inside(0, tap / across), self.inside(1, tap % across));
        for y in ys.clone().filter(|_| !xs.is_empty()) {
            let (row, line) = (top + (y - ys.start) * self.window.stride[0], y * self.positions[1]);
            visit(line + xs.start..line + xs.end, row * self.image[1] + left);
        }
    }
}

pub fn unfold(window: Window, x: &Array, out: &mut Output) -> Result<()> {
    let (x, geometry) =
        (arrays::contiguous(x)?, Geometry::new(window, x.shape(), out.layout.shape()));
    let [channels, taps, images, height, width] =
        std::array::from_fn(|axis| out.layout.shape()[axis]);
    let (area, plane) = (x.shape()[2] * x.shape()[3], height * width);
    with_real!(out.dtype, T => {
        let source = storage::run_of::<T>(&x)?;
        threads::for_chunks(storage::target::<T>(out), plane, 2 * plane + 16 * height, |first, chunk| {
            for (number, out) in (first..).zip(chunk.chunks_exact_mut(plane)) {
                let (image, tap, channel) = (number % images, number / images % taps, number / images / taps);
                let source = &source[(image * channels + channel) * area..][..area];
                out.fill(0.0);
                geometry.for_runs(tap, |run, start| {
                    read_run(source, start, window.stride[1] as isize, &mut out[run]);
                });
            }
            Ok(())
        })
    })
}

pub fn fold(window: Window, patches: &Array, out: &mut Output) -> Result<()> {
    with_real!(out.dtype, T => typed_fold::<T>(window, &*arrays::contiguous(patches)?, out))
}

fn typed_fold<T: Real>(window: Window, patches: &Array, out: &mut Output) -> Result<()> {
    let geometry = Geometry::new(window, out.layout.shape(), patches.shape());
    let [channels, taps, images, height, width] = std::array::from_fn(|axis| patches.shape()[axis]);
    let (area, plane) = (geometry.image[0] * geometry.image[1], height * width);
    let source = storage::run_of::<T>(patches)?;
    threads::for_chunks(storage::target::<T>(out), area, area + 2 * taps * plane, |first, chunk| {
        chunk.fill(number(0.0));
        vectorized(
            #[inline(always)]
            |_| {
                for (number, out) in (first..).zip(chunk.chunks_exact_mut(area)) {
                    let (image, channel) = (number / channels, number % channels);
                    for tap in 0..taps {
                        let source = &source[((channel * taps + tap) * images + image) * plane..];
                        geometry.for_runs(tap, |run, start| {
                            add_run(&source[run], &mut out[start..], window.stride[1]);
                        });
                    }
                }
            },
        );
        Ok(())
    })
}

#[inline(always)]
fn add_run<T: Real>(values: &[T], out: &mut [T], stride: usize) {
    let add = |(slot, &value): (&mut T, &T)| *slot = *slot + value;
    match stride {
        1 => out.iter_mut().zip(values).for_each(add),
        _ => out.iter_mut().step_by(stride).zip(values).for_each(add),
    }
}
