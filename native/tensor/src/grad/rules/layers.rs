//! The rules of the matrix product, softmax, the norms and attention.

use super::Gradients;
use crate::kernel::UnaryOp::{Exp, Sqrt};
use crate::kernel::{Attention, Backward, Softmax};
use crate::ops::attention::{Composed, cleaned};
use crate::ops::axes::Axes;
use crate::ops::formula::of;
use crate::ops::views::matrix_transpose as transposed;
use crate::ops::{products, reduce, statistics};
use crate::tensor::tape::Node;
use crate::{Result, Scalar, Tensor};

/// The sum of all rows.
fn over_rows(x: &Tensor) -> Result<Tensor> {
    if x.rank() == 1 { Ok(x.clone()) } else { reduce::sum(x, Axes::of(0..x.rank() as i64 - 1)) }
}

pub fn matmul(by_columns: [bool; 2], node: &Node, g: &Tensor) -> Result<Gradients> {
    node.each(|i| {
        let (left, right) = match i {
            0 => (g.clone(), transposed(node.input(1))?),
            1 => (transposed(node.input(0))?, g.clone()),
            _ => return over_rows(g),
        };
        // A gradient that lies as its parameter does keeps an optimiser's passes contiguous.
        match by_columns[i] {
            true => transposed(&products::matmul(&transposed(&right)?, &transposed(&left)?)?),
            false => products::matmul(&left, &right),
        }
    })
}

pub fn softmax(kind: Softmax, y: &Tensor, g: &Tensor) -> Result<Tensor> {
    let total = |x: &Tensor| reduce::sum(x, Axes::one(-1).kept());
    Tensor::backward(Backward::Softmax(kind), &[y, g], g.shape()).unwrap_or_else(|| match kind {
        Softmax::Log => (g - of(y).map(Exp) * total(g)).get(),
        Softmax::Plain | Softmax::Masked => (y * (g - (g * y).then(total))).get(),
    })
}

pub fn norm(epsilon: f64, center: bool, node: &Node, g: &Tensor) -> Result<Gradients> {
    let (x, weight) = (node.input(0), node.input(1));
    let normalized = || {
        let ones = Tensor::full(x.backend(), x.dtype(), weight.shape(), Scalar::Int(1))?;
        x.norm(&ones, &ones.zeros_like()?, epsilon, center)
    };
    let composed = || {
        let mean = |x: &Tensor| statistics::mean(x, Axes::one(-1).kept());
        let centered = |x: &Tensor| if center { (x - mean(x)).get() } else { Ok(x.clone()) };
        let (d, g) = (centered(x)?, (g * weight).get()?);
        let deviation = ((&d * &d).then(mean) + epsilon).map(Sqrt).get()?;
        let unit = (&d / &deviation).get()?;
        ((&centered(&g)? - &unit * (&g * &unit).then(mean)) / &deviation).get()
    };
    node.each(|i| match i {
        0 => Tensor::backward(Backward::Norm { epsilon, center }, &[x, weight, g], g.shape())
            .unwrap_or_else(composed),
        1 => (g * normalized()).then(over_rows).get(),
        _ => over_rows(g),
    })
}

pub fn attention(options: Attention, node: &Node, g: &Tensor) -> Result<Gradients> {
    let [query, key, value] = [0, 1, 2].map(|i| node.input(i));
    let mask = (node.inputs.len() > 3).then(|| node.input(3));
    let inputs = [query, key, value, &node.outputs[0], &node.outputs[1], g].into_iter().chain(mask);
    if let Some(gradients) = Tensor::attention_backward(options, &Vec::from_iter(inputs)) {
        return Ok(gradients?.into_iter().map(Some).collect());
    }
    let is_masked = mask.is_some() || options.diagonal.is_some();
    let safe = |x: &Tensor| if is_masked { cleaned(x) } else { Ok(x.clone()) };
    let (key, value) = (&safe(key)?, &safe(value)?);
    let composed = Composed { query, key, mask, options };
    let weights = composed.weights()?;
    let of_weights = composed.visible(products::matmul(g, &transposed(value)?)?)?;
    let of_scores = composed.visible(softmax(Softmax::Masked, &weights, &of_weights)?)?;
    let of_scores = (&of_scores * options.scale).get()?;
    node.each(|i| match i {
        0 => products::matmul(&of_scores, key),
        1 => products::matmul(&transposed(&of_scores)?, query),
        _ => products::matmul(&transposed(&weights)?, g),
    })
}
