//! The rules of convolution and pooling.

use super::Gradients;
use crate::grad::term::Term;
use crate::kernel::BinaryOp::{Equal, Maximum};
use crate::kernel::{Backward, PoolOp};
use crate::ops::axes::Axes;
use crate::ops::formula::of;
use crate::ops::transposed::Transposed;
use crate::ops::{gather, reduce};
use crate::tensor::step::Slide;
use crate::tensor::tape::Node;
use crate::{DType, Result, Scalar, Tensor};

pub fn conv(slide: &Slide, groups: usize, node: &Node, g: &Tensor) -> Result<Gradients> {
    let conv = Transposed { slide, groups, weight: node.input(1), g };
    node.each(|i| match i {
        0 => conv.of_input(),
        1 => conv.of_weight(node.input(0)),
        _ => reduce::sum(&reduce::sum(g, Axes::of([2, 3]))?, Axes::one(0)),
    })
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
