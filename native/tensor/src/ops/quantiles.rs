//! Quantiles, interpolated linearly between the two nearest values as NumPy does by default.

use super::axes::{Axes, joined};
use super::formula::of;
use super::gather::gather_checked;
use super::{reduce, sorting, views};
use crate::kernel::BinaryOp::{Equal, GreaterEqual, Maximum, Minimum};
use crate::kernel::UnaryOp::{Floor, IsFinite, IsNan, LogicalNot};
use crate::{DType, Result, Scalar, Tensor, ensure};

/// If `stacked`, the result has a first axis with a place for each of `q`. Else there is one.
pub fn quantile(x: &Tensor, q: Vec<f64>, stacked: bool, axes: Axes) -> Result<Tensor> {
    let count = axes.count(x.shape())?;
    ensure!(count > 0, "an axis is empty, so there is no result");
    of_sorted(x, &q, stacked, &axes, |sorted, q| {
        let last = Tensor::full(x.backend(), DType::F64, &[], Scalar::Int(count as i64 - 1))?;
        let greatest = sorted.narrow(sorted.rank() - 1, count - 1, 1);
        let greatest = greatest.working_float()?;
        of(&interpolated(sorted, q, &last)?).unless(greatest.unary(IsNan), &*greatest).get()
    })
}

/// As [`quantile`], of the values that are not NaN. Where there are none, it is NaN.
pub fn nan_quantile(x: &Tensor, q: Vec<f64>, stacked: bool, axes: Axes) -> Result<Tensor> {
    let count = axes.count(x.shape())?;
    of_sorted(x, &q, stacked, &axes, |sorted, q| {
        if count == 0 {
            let shape = joined(&sorted.shape()[..sorted.rank() - 1], q.shape());
            return Tensor::full(x.backend(), DType::F64, &shape, Scalar::Float(f64::NAN));
        }
        let holes = reduce::sum(&sorted.unary(IsNan)?, Axes::one(-1).kept())?;
        let last = ((count - 1) as f64 - of(&holes)).with(Maximum, 0.0).get()?;
        interpolated(sorted, q, &last)
    })
}

/// `pick` takes sorted rows and the vector of `q`, and gives a row of quantiles for each.
fn of_sorted(
    x: &Tensor,
    q: &[f64],
    stacked: bool,
    axes: &Axes,
    pick: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    for q in q {
        ensure!((0.0..=1.0).contains(q), "the quantile must be from 0 to 1, but is {q}");
    }
    let sorted = sorting::sort(&reduce::merged_last(x, axes)?, -1, false)?;
    let rows = pick(&sorted, &Tensor::from_slice(x.backend(), q, &[q.len()])?)?;
    let shape = joined(&[q.len()][..usize::from(stacked)], &axes.reduce(x.shape())?);
    views::moveaxis(&rows, &[-1], &[0])?.reshape(&shape)?.into_dtype(x.dtype().or_float64())
}

/// `last` is the place of each row's greatest value, in `float64`.
fn interpolated(sorted: &Tensor, q: &Tensor, last: &Tensor) -> Result<Tensor> {
    let axis = sorted.rank() - 1;
    let position = (q * last).get()?;
    let whole = position.unary(Floor)?;
    let ranked = |place: &Tensor| {
        let place = place.cast(DType::I64)?;
        let place = place.broadcast(&joined(&sorted.shape()[..axis], q.shape()))?;
        Ok(gather_checked(sorted, &place, axis)?.working_float()?.into_owned())
    };
    let (below, above): (Result<Tensor>, Result<Tensor>) =
        (ranked(&whole), (&whole + 1.0).with(Minimum, last).then(ranked).get());
    let (below, above, fraction) = (below?, above?, (&position - &whole).get()?);
    let narrow = |share: &Tensor| share.clone().into_dtype(below.dtype());
    let (gap, rest) = ((&above - &below).get()?, (1.0 - of(&fraction)).then(narrow).get()?);
    let share = narrow(&fraction)?;
    // Starting from the nearer end keeps the result between the two.
    (&below + &gap * &share)
        .unless(of(&fraction).with(GreaterEqual, 0.5), &above - &gap * &rest)
        // The gap is no number beside an infinity, and overflows between the greatest floats.
        .unless(of(&gap).map(IsFinite).map(LogicalNot), &below * &rest + &above * &share)
        .unless(of(&fraction).with(Equal, 0.0), &below)
        .get()
}
