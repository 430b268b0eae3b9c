//! A convolution run backwards: its gradients, of which that of the input is a layer of its own.

use std::ops::Range;

use super::axes::Axes;
use super::products::matmul;
use super::views::{flip, matrix_transpose as transposed};
use crate::kernel::Window;
use crate::tensor::step::Slide;
use crate::{Result, Tensor};

/// Unfolded patches are made in blocks: on the host of a size that stays in the cache, and on
/// a GPU large enough to fill it.
const HOST_BLOCK: usize = 2 << 20;
const DEVICE_BLOCK: usize = 64 << 20;
/// A block has at least this many positions if the batch does, or the weight's traffic dominates.
const LEAST_POSITIONS: usize = 1024;

pub struct Transposed<'a> {
    pub slide: &'a Slide,
    pub groups: usize,
    pub weight: &'a Tensor,
    /// Of the shape of the convolution's result, and not empty.
    pub g: &'a Tensor,
}

impl Transposed<'_> {
    pub fn of_input(&self) -> Result<Tensor> {
        self.as_convolution().unwrap_or_else(|| self.by_folding())
    }

    /// The filters and the channels of one group, and the taps.
    fn sizes(&self) -> [usize; 3] {
        let shape = self.weight.shape();
        [shape[0] / self.groups, shape[1], shape[2] * shape[3]]
    }

    /// At a stride of 1, the image's gradient is a convolution with the mirrored weight.
    fn as_convolution(&self) -> Option<Result<Tensor>> {
        let (window, [filters, channels, _]) = (self.slide.window, self.sizes());
        let [height, width] = window.size;
        let padding = |axis: usize| {
            let reach = window.dilation[axis] * (window.size[axis] - 1);
            reach.checked_sub(window.padding[axis]).filter(|_| window.stride[axis] == 1)
        };
        let window = Window { padding: [padding(0)?, padding(1)?], ..window };
        let mirrored = || {
            let grouped = self.weight.reshape(&[self.groups, filters, channels, height, width])?;
            let mirrored = flip(&grouped.swap_axes(1, 2), Axes::of([3, 4]))?;
            let weight = mirrored.reshape(&[self.groups * channels, filters, height, width])?;
            self.g.conv2d(&weight, None, window, self.groups, self.slide.image, false)
        };
        Some(mirrored())
    }

    /// The images of each block, and the channels of a group that are unfolded together.
    fn blocks(&self) -> [Vec<Range<usize>>; 2] {
        let ([_, channels, taps], images) = (self.sizes(), self.g.shape()[0]);
        let limit = if self.g.backend().is_host() { HOST_BLOCK } else { DEVICE_BLOCK };
        let positions = self.slide.positions[0] * self.slide.positions[1];
        let channel = (self.groups * taps * self.g.dtype().size()).saturating_mul(positions);
        let at_once = (limit / channel / channels).max(LEAST_POSITIONS.div_ceil(positions));
        let cut = |total: usize, most: usize| {
            let size = total.div_ceil(total.div_ceil(most));
            (0..total).step_by(size).map(|first| first..total.min(first + size)).collect()
        };
        // Channels are split only to bound memory, since each part packs the cotangent again.
        let widest = (DEVICE_BLOCK / channel / at_once.min(images)).max(1);
        [cut(images, at_once), cut(channels, widest)]
    }

    /// The cotangent of some images, as `[groups, filters, images * positions]`.
    fn by_filter(&self, images: &Range<usize>) -> Result<Tensor> {
        let g = self.g.narrow(0, images.start, images.len()).swap_axes(0, 1);
        g.reshape(&[self.groups, self.sizes()[0], g.len() / g.shape()[0]])
    }

    fn by_folding(&self) -> Result<Tensor> {
        let (Slide { window, image, positions }, groups) = (*self.slide, self.groups);
        let ([filters, channels, taps], [blocks, parts]) = (self.sizes(), self.blocks());
        let weight = self.weight.reshape(&[groups, filters, channels * taps])?;
        let weight = transposed(&weight)?.copy()?;
        let block = |images: &Range<usize>| {
            let g = self.by_filter(images)?;
            let part = |part: &Range<usize>| {
                let patches = matmul(&weight.narrow(1, part.start * taps, part.len() * taps), &g)?;
                let shape = [groups * part.len(), taps, images.len(), positions[0], positions[1]];
                let folded = patches.reshape(&shape)?.fold(window, image)?;
                folded.reshape(&[images.len(), groups, part.len(), image[0] * image[1]])
            };
            join(parts.iter().map(part), 2)
        };
        let shape = [self.g.shape()[0], groups * channels, image[0], image[1]];
        join(blocks.iter().map(block), 0)?.reshape(&shape)
    }

    pub fn of_weight(&self, x: &Tensor) -> Result<Tensor> {
        let (Slide { window, image, positions }, groups) = (*self.slide, self.groups);
        let ([_, channels, taps], [blocks, parts]) = (self.sizes(), self.blocks());
        let x = x.reshape(&[x.shape()[0], groups, channels, image[0], image[1]])?;
        let mut total: Option<Tensor> = None;
        for images in &blocks {
            let g = transposed(&self.by_filter(images)?)?;
            let part = |part: &Range<usize>| {
                let x = x.narrow(0, images.start, images.len()).narrow(2, part.start, part.len());
                let x = x.reshape(&[images.len(), groups * part.len(), image[0], image[1]])?;
                let patches = x.unfold(window, positions)?;
                matmul(&patches.reshape(&[groups, part.len() * taps, g.shape()[1]])?, &g)
            };
            let term = join(parts.iter().map(part), 1)?;
            total = Some(total.map_or(Ok(term.clone()), |total| (&total + &term).get())?);
        }
        let total = total.expect("a cotangent has an image");
        transposed(&total)?.copy()?.reshape(self.weight.shape())
    }
}

fn join(parts: impl Iterator<Item = Result<Tensor>>, axis: usize) -> Result<Tensor> {
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    if parts.len() == 1 {
        Ok(parts.remove(0))
    } else {
        Tensor::concat(&parts, axis, parts[0].dtype())
    }
}
