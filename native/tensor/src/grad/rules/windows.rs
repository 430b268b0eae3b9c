//! The rules of convolution and pooling.

use std::ops::Range;

use super::Gradients;
use crate::grad::term::Term;
use crate::kernel::BinaryOp::{Equal, Maximum};
use crate::kernel::{Backward, PoolOp, Window};
use crate::ops::axes::Axes;
use crate::ops::formula::of;
use crate::ops::products::matmul;
use crate::ops::views::{flip, matrix_transpose as transposed};
use crate::ops::{gather, reduce};
use crate::tensor::step::Slide;
use crate::tensor::tape::Node;
use crate::{DType, Result, Scalar, Tensor};

/// Unfolded patches are made in blocks: on the host of a size that stays in the cache, and on
/// a GPU large enough to fill it.
const HOST_BLOCK: usize = 2 << 20;
const DEVICE_BLOCK: usize = 64 << 20;
/// A block has at least this many positions if the batch does, or the weight's traffic dominates.
const LEAST_POSITIONS: usize = 1024;

pub fn conv(slide: &Slide, groups: usize, node: &Node, g: &Tensor) -> Result<Gradients> {
    let conv = Conv { slide, groups, weight: node.input(1), g };
    node.each(|i| match i {
        0 => conv.as_convolution().unwrap_or_else(|| conv.of_image()),
        1 => conv.of_weight(node.input(0)),
        _ => reduce::sum(&reduce::sum(g, Axes::of([2, 3]))?, Axes::one(0)),
    })
}

struct Conv<'a> {
    slide: &'a Slide,
    groups: usize,
    weight: &'a Tensor,
    g: &'a Tensor,
}

impl Conv<'_> {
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
            self.g.conv2d(&weight, None, window, self.groups, self.slide.image)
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

    fn of_image(&self) -> Result<Tensor> {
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

    fn of_weight(&self, x: &Tensor) -> Result<Tensor> {
        let (Slide { window, image, positions }, groups) = (*self.slide, self.groups);
        let ([_, channels, taps], [blocks, parts]) = (self.sizes(), self.blocks());
        let x = x.reshape(&[x.shape()[0], groups, channels, image[0], image[1]])?;
        let mut total = None;
        for images in &blocks {
            let g = transposed(&self.by_filter(images)?)?;
            let part = |part: &Range<usize>| {
                let x = x.narrow(0, images.start, images.len()).narrow(2, part.start, part.len());
                let x = x.reshape(&[images.len(), groups * part.len(), image[0], image[1]])?;
                let patches = x.unfold(window, positions)?;
                matmul(&patches.reshape(&[groups, part.len() * taps, g.shape()[1]])?, &g)
            };
            total = Some(Term::Whole(join(parts.iter().map(part), 1)?).added_to(total)?);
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

pub fn pool(slide: &Slide, op: PoolOp, node: &Node, g: &Tensor) -> Result<Tensor> {
    let (window, shape) =
        (slide.window, [g.shape()[0], g.shape()[1], slide.image[0], slide.image[1]]);
    match op {
        PoolOp::Max => {
            // Which element wins doesn't change with a small step.
            let (x, y) = (node.input(0).detached(), node.outputs[0].detached());
            Tensor::backward(Backward::MaxPool(window), &[x, y, g], &shape)
                .unwrap_or_else(|| max_pool(slide, x, g))
        }
        PoolOp::Average { count_padding } => {
            Tensor::backward(Backward::AveragePool { window, count_padding }, &[g], &shape)
                .unwrap_or_else(|| average_pool(slide, op, g))
        }
    }
}

fn max_pool(slide: &Slide, x: &Tensor, g: &Tensor) -> Result<Tensor> {
    let (Slide { window, image, positions }, planes) = (*slide, x.shape()[0] * x.shape()[1]);
    let (area, windows) = (image[0] * image[1], positions[0] * positions[1]);
    let by_tap = |x: &Tensor, planes: usize| {
        let patches = x.reshape(&[1, planes, image[0], image[1]])?.unfold(window, positions)?;
        patches.reshape(&[planes, window.size[0] * window.size[1], windows])
    };
    // Counted from 1, so that 0 is the padding.
    let places = by_tap(&Tensor::range(x.backend(), DType::F64, area, [Scalar::Int(1); 2])?, 1)?;
    let values = of(&by_tap(x, planes)?).unless(of(&places).with(Equal, 0.0), f64::NEG_INFINITY);
    let winners = reduce::argmax(&values.get()?, Axes::one(1).kept())?;
    let places = (of(&gather::gather_checked(&places, &winners, 1)?) - 1.0).with(Maximum, 0.0);
    let indices = places.get()?.into_dtype(DType::I64)?.reshape(&[planes, windows])?;
    let values = g.reshape(&[planes, windows])?;
    Term::Gathered { values, indices, axis: 1, size: area }.added_to(None)?.reshape(x.shape())
}

fn average_pool(slide: &Slide, op: PoolOp, g: &Tensor) -> Result<Tensor> {
    let Slide { window, image, positions } = *slide;
    let ones = Tensor::full(g.backend(), g.dtype(), &[1, 1, image[0], image[1]], Scalar::Int(1))?;
    // The mean of ones over how many there were is one over the divisor.
    let patches = ones.unfold(window, positions)?;
    let share = &ones.pool2d(window, op, positions)? / reduce::sum(&patches, Axes::one(1));
    let spread = (g * share).get()?.swap_axes(0, 1).with_new_axis(1)?;
    let shape = [g.shape()[1], patches.shape()[1], g.shape()[0], positions[0], positions[1]];
    spread.broadcast(&shape)?.fold(window, image)
}
