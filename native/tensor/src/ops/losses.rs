//! Losses, as PyTorch defines them. Half types are computed in `float32`.

use super::axes::{Axes, resized};
use super::formula::{Formula, of};
use super::nn::{check_vector, layer_dtype, log_softmax};
use super::{elementwise, gather, reduce, statistics};
use crate::kernel::BinaryOp::{Equal, GreaterEqual, LogAddExp, LogicalAnd};
use crate::kernel::UnaryOp::{Abs, IsInf, Square};
use crate::{Result, Shape, Tensor, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Mean,
    Sum,
    None,
}

impl Reduction {
    fn apply(self, losses: &Tensor) -> Result<Tensor> {
        match self {
            Self::Mean => statistics::mean(losses, Axes::ALL),
            Self::Sum => reduce::sum(losses, Axes::ALL),
            Self::None => Ok(losses.clone()),
        }
    }
}

/// The shapes must be equal: `[n, 1]` beside `[n]` would broadcast to a loss that means nothing.
fn paired(
    [x, targets]: [&Tensor; 2],
    reduction: Reduction,
    loss: impl FnOnce(&Tensor, &Tensor) -> Formula,
) -> Result<Tensor> {
    ensure!(x.shape() == targets.shape(), "the targets must have shape {:?}", x.shape());
    let dtype = layer_dtype(x, &[Some(targets)]);
    let (x, targets) = (x.cast(dtype.widened())?, targets.cast(dtype.widened())?);
    reduction.apply(&loss(&x, &targets).get()?)?.into_dtype(dtype)
}

pub fn mse(x: &Tensor, targets: &Tensor, reduction: Reduction) -> Result<Tensor> {
    paired([x, targets], reduction, |x, y| (x - y).map(Square))
}

pub fn l1(x: &Tensor, targets: &Tensor, reduction: Reduction) -> Result<Tensor> {
    paired([x, targets], reduction, |x, y| (x - y).map(Abs))
}

pub fn huber(x: &Tensor, targets: &Tensor, delta: f64, reduction: Reduction) -> Result<Tensor> {
    ensure!(delta > 0.0, "delta must be positive, but is {delta}");
    paired([x, targets], reduction, |x, y| {
        (x - y).then(|error| {
            let size = error.unary(Abs)?;
            let is_far = of(&size).with(GreaterEqual, delta).get()?;
            let near = of(error).unless(&is_far, 0.0).map(Square) * 0.5;
            near.unless(&is_far, (&size - 0.5 * delta) * delta).get()
        })
    })
}

pub fn binary_cross_entropy_with_logits(
    logits: &Tensor,
    targets: &Tensor,
    reduction: Reduction,
) -> Result<Tensor> {
    paired([logits, targets], reduction, |x, y| (1.0 - of(y)) * x + (-of(x)).with(LogAddExp, 0.0))
}

/// What the losses over classes share. Classes are on axis 1, or on the only axis.
struct Classes<'a> {
    axis: usize,
    count: usize,
    weights: Option<&'a Tensor>,
    ignored: Option<i64>,
    smoothing: f64,
    reduction: Reduction,
}

impl<'a> Classes<'a> {
    fn new(
        x: &Tensor,
        weights: Option<&'a Tensor>,
        ignored: Option<i64>,
        smoothing: f64,
        reduction: Reduction,
    ) -> Result<Self> {
        ensure!(x.rank() > 0, "the logits need a class axis");
        ensure!(
            (0.0..=1.0).contains(&smoothing),
            "the smoothing must be from 0 to 1, not {smoothing}"
        );
        let axis = usize::from(x.rank() > 1);
        check_vector(weights, x.shape()[axis], "class weights")?;
        Ok(Self { axis, count: x.shape()[axis], weights, ignored, smoothing, reduction })
    }

    /// The sum over the classes, by their weights.
    fn total(&self, x: &Tensor) -> Result<Tensor> {
        let upright = resized(&Shape::from_elem(1, x.rank()), self.axis, self.count);
        let weighted = match self.weights {
            Some(weights) => (x * weights.cast(x.dtype())?.reshape(&upright)).get()?,
            None => x.clone(),
        };
        reduce::sum(&weighted, Axes::one(self.axis as i64))
    }

    fn of_probabilities(&self, logs: &Tensor, targets: &Tensor) -> Result<Tensor> {
        ensure!(targets.shape() == logs.shape(), "the targets must have shape {:?}", logs.shape());
        ensure!(self.ignored.is_none(), "only a label can be ignored, but the targets are floats");
        let mut targets = targets.working_float()?.into_owned();
        if self.smoothing > 0.0 {
            let even = self.smoothing / self.count as f64;
            targets = (&targets * (1.0 - self.smoothing) + even).get()?;
        }
        // A class of no probability adds nothing, even if its logit is minus infinity.
        let is_void = of(&targets).with(Equal, 0.0).with(LogicalAnd, logs.unary(IsInf));
        let terms = of(logs).unless(is_void, 0.0) * &targets;
        self.reduction.apply(&(-terms.then(|terms| self.total(terms))).get()?)
    }

    fn of_labels(&self, logs: &Tensor, labels: &Tensor) -> Result<Tensor> {
        let shape = Axes::one(self.axis as i64).reduce(logs.shape())?;
        ensure!(labels.shape() == &shape[..], "the targets must have shape {shape:?}");
        ensure!(labels.dtype().is_integer(), "labels must be integers, not {}", labels.dtype());
        let is_ignored = self.ignored.map(|label| labels.binary_int(Equal, label)).transpose()?;
        let counted = |x: Tensor| match &is_ignored {
            Some(is_ignored) => elementwise::select(is_ignored, &x.zeros_like()?, &x),
            None => Ok(x),
        };
        let labels = gather::checked_labels(&counted(labels.clone())?, self.count)?;
        let picked = gather::gather_checked(logs, &labels.with_new_axis(self.axis)?, self.axis)?;
        let weight = |all: &Tensor| gather::take_checked(&*all.cast(logs.dtype())?, &labels, 0);
        let weights = self.weights.map(weight).transpose()?;
        let mut losses = -of(&picked.reshape(&shape)?);
        if let Some(weights) = &weights {
            losses = losses * weights;
        }
        if self.smoothing > 0.0 {
            let even = of(&self.total(logs)?) * (self.smoothing / self.count as f64);
            losses = losses * (1.0 - self.smoothing) - even;
        }
        let losses = counted(losses.get()?)?;
        if self.reduction != Reduction::Mean || (weights.is_none() && is_ignored.is_none()) {
            return self.reduction.apply(&losses);
        }
        let weights = weights.map_or_else(|| (&losses.zeros_like()? + 1.0).get(), Ok)?;
        (&reduce::sum(&losses, Axes::ALL)? / reduce::sum(&counted(weights)?, Axes::ALL)).get()
    }
}

/// Integer targets are labels, and float targets are probabilities.
pub fn cross_entropy(
    logits: &Tensor,
    targets: &Tensor,
    weights: Option<&Tensor>,
    ignored: Option<i64>,
    smoothing: f64,
    reduction: Reduction,
) -> Result<Tensor> {
    let classes = Classes::new(logits, weights, ignored, smoothing, reduction)?;
    let logs = log_softmax(&*logits.working_float()?, classes.axis as i64)?;
    let loss = match targets.dtype().is_float() {
        true => classes.of_probabilities(&logs, targets),
        false => classes.of_labels(&logs, targets),
    };
    loss?.into_dtype(logits.dtype().or_float64())
}

pub fn nll(
    logs: &Tensor,
    labels: &Tensor,
    weights: Option<&Tensor>,
    ignored: Option<i64>,
    smoothing: f64,
    reduction: Reduction,
) -> Result<Tensor> {
    let classes = Classes::new(logs, weights, ignored, smoothing, reduction)?;
    classes.of_labels(&*logs.working_float()?, labels)?.into_dtype(logs.dtype().or_float64())
}
