//! The layers that only training uses, and the updates of the optimisers, as PyTorch defines them.

use super::axes::{Axes, resized};
use super::formula::{Formula, of};
use super::nn::{check_vector, layer_dtype};
use super::{random, statistics};
use crate::kernel::AdamW;
use crate::kernel::BinaryOp::Less;
use crate::kernel::UnaryOp::{Sqrt, Square};
use crate::{DType, Result, Shape, Tensor, ensure};

pub fn dropout(x: &Tensor, probability: f64, seed: i64, stream: i64) -> Result<Tensor> {
    ensure!(
        (0.0..=1.0).contains(&probability),
        "the probability must be from 0 to 1, not {probability}"
    );
    ensure!(x.dtype().is_float(), "needs a float dtype, not {}", x.dtype());
    if probability == 0.0 {
        return Ok(x.clone());
    }
    let draws = random::uniform(x.backend(), seed, stream, DType::F32, x.shape().into())?;
    let scale = if probability < 1.0 { (1.0 - probability).recip() } else { 1.0 };
    let kept = of(&*x.working_float()?).unless(of(&draws).with(Less, probability), 0.0);
    (kept * scale).get()?.into_dtype(x.dtype())
}

/// Normalises by the batch's own statistics. Also gives the running ones, moved toward those.
pub fn batch_norm(
    x: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    momentum: f64,
    epsilon: f64,
) -> Result<[Tensor; 3]> {
    ensure!(x.rank() >= 2, "the input needs a batch axis and a channel axis");
    ensure!(epsilon >= 0.0, "epsilon must not be negative, but is {epsilon}");
    ensure!((0.0..=1.0).contains(&momentum), "the momentum must be from 0 to 1, not {momentum}");
    let parameters = [Some(mean), Some(variance), weight, bias];
    for (parameter, what) in parameters.into_iter().zip(["mean", "variance", "weight", "bias"]) {
        check_vector(parameter, x.shape()[1], what)?;
    }
    let others = Axes::of((0..x.rank() as i64).filter(|&axis| axis != 1)).kept();
    let count = others.count(x.shape())? as f64;
    ensure!(count > 1.0, "each channel needs more than one value, but has {count}");
    let dtype = layer_dtype(x, &[weight, bias]);
    let shape = resized(&Shape::from_elem(1, x.rank()), 1, x.shape()[1]);
    let channels = |parameter: &Tensor| parameter.cast(dtype.widened())?.reshape(&shape);

    let x = x.cast(dtype.widened())?;
    let center = statistics::mean(&x, others.clone())?;
    let deviations = (&*x - &center).get()?;
    let spread = statistics::mean(&deviations.unary(Square)?, others)?;
    let mut scale = 1.0 / (&spread + epsilon).map(Sqrt);
    if let Some(weight) = weight {
        scale = scale * channels(weight);
    }
    let mut output = &deviations * scale;
    if let Some(bias) = bias {
        output = output + channels(bias);
    }
    let moved = |old: &Tensor, new: &Tensor, factor: f64| {
        let kept = Formula::from(channels(old.detached())) * (1.0 - momentum);
        let moved = (kept + new.detached() * (momentum * factor)).get()?;
        moved.flattened()?.into_dtype(old.dtype().or_float64())
    };
    Ok([
        output.get()?.into_dtype(dtype)?,
        moved(mean, &center, 1.0)?,
        moved(variance, &spread, count / (count - 1.0))?,
    ])
}

/// A parameter and its gradient, in the dtype in which an optimiser keeps its state.
fn widened(parameter: &Tensor, gradient: &Tensor) -> Result<[Tensor; 2]> {
    let shape = parameter.shape();
    ensure!(gradient.shape() == shape, "the gradient must have shape {shape:?}");
    let dtype = parameter.dtype().widened();
    Ok([parameter.clone().into_dtype(dtype)?, gradient.clone().into_dtype(dtype)?])
}

/// Gives the new parameter, and the running means of the gradient and of its square. `step` counts
/// from 1.
#[expect(clippy::too_many_arguments, reason = "they are those of a row of the op table")]
pub fn adam_w(
    parameter: &Tensor,
    gradient: &Tensor,
    mean: &Tensor,
    square: &Tensor,
    step: i64,
    rate: f64,
    beta1: f64,
    beta2: f64,
    epsilon: f64,
    decay: f64,
) -> Result<[Tensor; 3]> {
    let [x, g] = widened(parameter, gradient)?;
    let fits = |state: &Tensor| state.shape() == x.shape() && state.dtype() == x.dtype();
    ensure!(fits(mean) && fits(square), "the state must be {}", x.describe());
    let factors = adam_w_factors(step, [rate, beta1, beta2, epsilon, decay]);
    let AdamW { size, epsilon, shrink, .. } = factors;
    if let Some(results) = Tensor::adam_w(factors, [&x, &g, mean, square]) {
        let [x, mean, square] = results?;
        return Ok([x.into_dtype(parameter.dtype())?, mean, square]);
    }
    let mean = (mean * beta1 + &g * (1.0 - beta1)).get()?;
    let square = (square * beta2 + &g * (1.0 - beta2) * &g).get()?;
    let change = &mean / (of(&square).map(Sqrt) + epsilon) * size;
    let x = (&x * shrink - change).get()?;
    Ok([x.into_dtype(parameter.dtype())?, mean, square])
}

fn adam_w_factors(step: i64, [rate, beta1, beta2, epsilon, decay]: [f64; 5]) -> AdamW {
    let correction = (1.0 - beta2.powf(step as f64)).sqrt();
    let size = rate * correction / (1.0 - beta1.powf(step as f64));
    let (epsilon, shrink) = (epsilon * correction, 1.0 - rate * decay);
    AdamW { in_place: false, betas: [beta1, beta2], size, epsilon, shrink }
}

/// As [`adam_w`] for each state, which is a parameter and its two means, but in their own memory. The
/// options are the last five of that function. Returns false, and changes nothing, unless all can be
/// updated so: none is shared, traced or of a half type.
pub fn adam_w_in_place(
    states: &mut [[Tensor; 3]],
    gradients: &[Tensor],
    step: i64,
    options: [f64; 5],
) -> Result<bool> {
    let factors = AdamW { in_place: true, ..adam_w_factors(step, options) };
    // All that could be refused memory comes before the first write.
    let mut prepared = Vec::new();
    for (state, g) in states.iter_mut().zip(gradients) {
        let g = g.cast(state[0].dtype().widened())?.contiguous()?.into_owned();
        if state.iter().any(|x| x.shape() != g.shape()) || !Tensor::can_update(factors, state, &g) {
            return Ok(false);
        }
        prepared.push(g);
    }
    for (state, g) in states.iter_mut().zip(&prepared) {
        Tensor::adam_w_in_place(factors, state, g)?;
    }
    Ok(true)
}
