//! Convolutions whose filters each read one channel. As matrix products, they would have one row.

use tenon_backend::Result;

use super::Convolution;
use super::phases::Phases;
use crate::cursor::copy_short;
use crate::math::{Real, number};
use crate::simd::{Isa, widest};
use crate::storage::HostStorage;
use crate::threads;

/// The results that are summed in registers at once.
const RUN: usize = 64;
/// With more filters for each channel, a matrix product is faster.
const MOST_FILTERS: usize = 2;
/// A matrix product restarts its sums, which keeps longer ones accurate.
const MOST_TAPS: usize = 256;
/// Threads share out whole planes, so there must be this many, or the planes must be small.
const LEAST_PLANES: usize = 16;
const SMALL_PLANE: usize = 1 << 14;

/// Fills `out` and returns true, if the convolution is such a one.
pub fn convolve<T: Real>(all: &Convolution<T>, out: &mut [T]) -> Result<bool> {
    let ([height, width], area) = (all.results, all.image[0] * all.image[1]);
    let (count, per_channel) =
        (all.window.size[0] * all.window.size[1], all.filters / all.channels);
    let is_shared = all.batch * all.filters >= LEAST_PLANES || height * width <= SMALL_PLANE;
    if all.groups != all.channels || per_channel > MOST_FILTERS || count > MOST_TAPS || !is_shared {
        return Ok(false);
    }
    let phases = Phases::of(all)?;
    let (taps, pitch) = (Vec::from_iter(phases.taps()), phases.pitch());
    // The rows are summed as one long one, with what lies between them.
    let span = ((height - 1) * pitch + width).next_multiple_of(RUN);
    threads::for_chunks(out, height * width, span * count / 2 + 4 * phases.len, |first, chunk| {
        let mut space = HostStorage::new((span + phases.len + RUN) * size_of::<T>())?;
        let (sums, planes) = space.elements_mut::<T>().split_at_mut(span);
        planes.fill(number(0.0));
        widest(
            #[inline(always)]
            |isa| {
                for (plane, out) in (first..).zip(chunk.chunks_mut(height * width)) {
                    phases.deal(&all.images[plane / per_channel * area..][..area], planes);
                    let filter = plane % all.filters;
                    let (weights, bias) = (
                        &all.weights[filter * count..][..count],
                        all.bias.map(|bias| bias[filter]),
                    );
                    for (run, sums) in sums.as_chunks_mut().0.iter_mut().enumerate() {
                        *sums = sum(
                            &planes[run * RUN..],
                            &taps,
                            weights,
                            bias.unwrap_or_default(),
                            isa,
                        );
                    }
                    for (row, sums) in out.chunks_mut(width).zip(sums.chunks(pitch)) {
                        copy_short(&sums[..width], row);
                    }
                }
            },
        );
        Ok(())
    })?;
    Ok(true)
}

#[inline(always)]
fn sum<T: Real>(planes: &[T], taps: &[usize], weights: &[T], bias: T, isa: Isa) -> [T; RUN] {
    let mut sums = [number(0.0); RUN];
    for (&tap, &weight) in taps.iter().zip(weights) {
        for (sum, &value) in sums.iter_mut().zip(&planes[tap..][..RUN]) {
            *sum = value.mul_add(weight, *sum, isa);
        }
    }
    for sum in &mut sums {
        *sum = *sum + bias;
    }
    sums
}
