//! Convolution as a matrix product. The matrix of image patches is never stored: each block of it
//! is read from a padded copy of the image as the product packs it.

use tenon_backend::Result;

use super::Convolution;
use super::phases::Phases;
use crate::gemm::{self, Bias, Matrix, Method, Number, Patches, Product, Right};
use crate::simd::vectorized;
use crate::storage::HostStorage;
use crate::threads;

pub fn convolve<T: Number>(all: &Convolution<T>, out: &mut [T]) -> Result<()> {
    let &Convolution { weights, bias, groups, .. } = all;
    let (filters, depth) = (all.filters / groups, weights.len() / all.filters);
    with_patches(all, &mut |patches| {
        let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
            let (first, strides) = (number % groups * filters, [depth as isize, 1]);
            let elements = &patches.elements[number * (patches.apart / groups)..];
            run(Product {
                a: Matrix { elements: weights.into(), start: first * depth, strides },
                b: Right::Patches(Patches { elements, ..patches }),
                bias: bias.map_or(Bias::None, |bias| Bias::Rows(&bias[first..])),
            });
        };
        gemm::multiply(
            [filters, depth, all.results[0] * all.results[1]],
            Method::Packed,
            &product,
            out,
        )
    })
}

/// Shows `body` the patches of the first group of channels.
pub fn with_patches<T: Number>(
    all: &Convolution<T>,
    body: &mut dyn FnMut(Patches<T>) -> Result<()>,
) -> Result<()> {
    let &Convolution { images, batch, channels, .. } = all;
    let (phases, [out_height, out_width]) = (Phases::of(all)?, all.results);
    let (padded, total) = (phases.len, batch * channels * phases.len);
    let mut space = HostStorage::new((total + gemm::SLACK) * size_of::<T>())?;
    let (dealt, slack) = space.elements_mut::<T>().split_at_mut(total);
    slack.fill(T::default());
    threads::for_chunks(dealt, padded, 4 * padded, |first, chunk| {
        let channels = images.chunks(all.image[0] * all.image[1]).skip(first);
        vectorized(
            #[inline(always)]
            |_| {
                for (channel, planes) in channels.zip(chunk.chunks_mut(padded)) {
                    planes.fill(T::default());
                    phases.deal(channel, planes);
                }
            },
        );
        Ok(())
    })?;

    let taps = all.window.size[0] * all.window.size[1];
    let depth = channels / all.groups * taps;
    let mut offsets = HostStorage::new(depth * size_of::<usize>())?;
    let (first, later) = offsets.elements_mut().split_at_mut(taps);
    first.iter_mut().zip(phases.taps()).for_each(|(slot, tap)| *slot = tap);
    for (channel, slots) in (1..).zip(later.chunks_mut(taps)) {
        slots.iter_mut().zip(&*first).for_each(|(slot, tap)| *slot = channel * padded + tap);
    }
    let (elements, rows) = (&*space.elements_mut(), &*offsets.elements_mut());
    let (pitch, apart) = (phases.pitch(), channels * padded);
    body(Patches { elements, rows, run: out_width, pitch, runs: out_height, apart })
}
