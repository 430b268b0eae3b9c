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
    let &Convolution { images, weights, bias, batch, groups, channels, filters, .. } = all;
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

    let (channels, filters) = (channels / groups, filters / groups);
    let taps = all.window.size[0] * all.window.size[1];
    let depth = channels * taps;
    let mut offsets = HostStorage::new(depth * size_of::<usize>())?;
    let (first, later) = offsets.elements_mut().split_at_mut(taps);
    first.iter_mut().zip(phases.taps()).for_each(|(slot, tap)| *slot = tap);
    for (channel, slots) in (1..).zip(later.chunks_mut(taps)) {
        slots.iter_mut().zip(&*first).for_each(|(slot, tap)| *slot = channel * padded + tap);
    }
    let (dealt, rows) = (&*space.elements_mut::<T>(), &*offsets.elements_mut::<usize>());
    let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
        let (first, elements) = (number % groups * filters, &dealt[number * channels * padded..]);
        run(Product {
            a: Matrix {
                elements: weights.into(),
                start: first * depth,
                strides: [depth as isize, 1],
            },
            b: Right::Patches(Patches { elements, rows, run: out_width, pitch: phases.pitch() }),
            bias: bias.map_or(Bias::None, |bias| Bias::Rows(&bias[first..])),
        });
    };
    let size = [filters, depth, out_height * out_width];
    gemm::multiply(size, Method::Packed, &product, out)
}
