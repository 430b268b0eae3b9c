//! Statistics that pass over NaN, which stands for a missing value. Other dtypes have none.

use super::axes::Axes;
use super::formula::of;
use super::{reduce, statistics};
use crate::kernel::BinaryOp::{Equal, LessEqual, Maximum};
use crate::kernel::ReduceOp;
use crate::kernel::UnaryOp::IsNan;
use crate::{DType, Result, Tensor, bf16, f16};

/// A working float with zeros in place of its NaNs, and where those were.
struct Filled {
    values: Tensor,
    holes: Tensor,
}

impl Filled {
    fn new(x: &Tensor) -> Result<Self> {
        let holes = x.unary(IsNan)?;
        Ok(Self { values: of(&*x.working_float()?).unless(&holes, 0.0).get()?, holes })
    }

    /// How many values go into each result. This and the next keep the axes.
    fn counts(&self, axes: &Axes) -> Result<Tensor> {
        let holes = reduce::sum(&self.holes, axes.kept())?.into_dtype(DType::F64)?;
        (axes.count(self.holes.shape())? as f64 - of(&holes))
            .get()?
            .into_dtype(self.values.dtype().real())
    }

    fn variance(&self, axes: &Axes, correction: f64) -> Result<Tensor> {
        let counts = self.counts(axes)?;
        let mean = of(&reduce::sum(&self.values, axes.kept())?) / &counts;
        let squares = (&self.values - mean).unless(&self.holes, 0.0).get()?.squared_size()?;
        let freedom = (&counts - correction).get()?;
        let is_void = of(&freedom).with(LessEqual, 0.0).get()?;
        let total = reduce::sum(&squares, axes.kept())?;
        (&total / of(&freedom).unless(&is_void, 1.0)).unless(&is_void, f64::NAN).get()
    }
}

/// Gives a result whose axes were kept the shape and the dtype that it is to have.
fn finished(result: &Tensor, x: &Tensor, axes: &Axes) -> Result<Tensor> {
    let dtype = if result.dtype().is_complex() { x.dtype() } else { x.dtype().real() };
    result.reshape(&axes.reduce(x.shape())?)?.into_dtype(dtype)
}

pub fn sum(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if !x.dtype().is_inexact() {
        return reduce::sum(x, axes);
    }
    reduce::sum(&of(x).unless(x.unary(IsNan), 0.0).get()?, axes)
}

pub fn mean(x: &Tensor, axes: Axes) -> Result<Tensor> {
    if !x.dtype().is_inexact() {
        return statistics::mean(x, axes);
    }
    let filled = Filled::new(x)?;
    let mean = &reduce::sum(&filled.values, axes.kept())? / filled.counts(&axes);
    finished(&mean.get()?, x, &axes)
}

pub fn var(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    if !x.dtype().is_inexact() {
        return statistics::var(x, axes, correction);
    }
    finished(&Filled::new(x)?.variance(&axes, correction)?, x, &axes)
}

pub fn std(x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    if !x.dtype().is_inexact() {
        return statistics::std(x, axes, correction);
    }
    finished(&statistics::deviation(Filled::new(x)?.variance(&axes, correction)?)?, x, &axes)
}

pub fn max(x: &Tensor, axes: Axes) -> Result<Tensor> {
    extreme(x, axes, ReduceOp::NanMax, reduce::max, f64::NEG_INFINITY)
}

pub fn min(x: &Tensor, axes: Axes) -> Result<Tensor> {
    extreme(x, axes, ReduceOp::NanMin, reduce::min, f64::INFINITY)
}

fn extreme(
    x: &Tensor,
    axes: Axes,
    op: ReduceOp,
    plain: fn(&Tensor, Axes) -> Result<Tensor>,
    worst: f64,
) -> Result<Tensor> {
    if !x.dtype().is_inexact() {
        return plain(x, axes);
    } else if x.has_reduction(op) {
        return reduce::extreme(x, &axes, op);
    }
    let holes = x.unary(IsNan)?;
    let best = plain(&of(x.detached()).unless(&holes, worst).get()?, axes.kept())?;
    let mut best = of(&best).unless(reduce::all(&holes, axes.kept()), f64::NAN).get()?;
    if x.is_traced() {
        // Ties share the gradient, and what stands in for a NaN must not be among them.
        let wins = x.binary(Equal, &best)?;
        let total = reduce::sum(&x.working_float()?.or_number(&wins, 0.0)?, axes.kept())?;
        let ties = of(&reduce::sum(&wins, axes.kept())?).with(Maximum, 1.0);
        best = best.with_gradient_of(&(&total / ties).get()?.into_dtype(x.dtype())?)?;
    }
    finished(&best, x, &axes)
}

/// By default, the infinities become the greatest and the least finite values of the dtype.
pub fn nan_to_num(x: &Tensor, nan: f64, high: Option<f64>, low: Option<f64>) -> Result<Tensor> {
    use DType::*;
    let greatest = match x.dtype() {
        F16 => f16::MAX.into(),
        BF16 => bf16::MAX.into(),
        F32 => f32::MAX.into(),
        F64 => f64::MAX,
        C64 | C128 => return x.map_parts(|part| nan_to_num(part, nan, high, low)),
        Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 => return Ok(x.clone()),
    };
    of(x)
        .unless(x.unary(IsNan), nan)
        .unless(of(x).with(Equal, f64::INFINITY), high.unwrap_or(greatest))
        .unless(of(x).with(Equal, f64::NEG_INFINITY), low.unwrap_or(-greatest))
        .get()
}
