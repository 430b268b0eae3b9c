//! Ops that place each value among bins or knots: counting, and linear interpolation.

use super::axes::{Axes, non_negative};
use super::formula::of;
use super::gather::{scatter, take_checked};
use super::reduce::holds;
use super::sorting::searchsorted;
use super::{creation, reduce, statistics};
use crate::kernel::BinaryOp::{
    self, Add, Equal, Greater, GreaterEqual, Less, LessEqual, LogicalOr, Maximum, Minimum, Subtract,
};
use crate::kernel::ReduceOp;
use crate::kernel::UnaryOp::{IsFinite, IsNan};
use crate::{DType, Result, Scalar, Tensor, ensure};

/// Whether each element of a vector stands in that order to the next, and none is NaN.
fn is_ordered(x: &Tensor, order: BinaryOp) -> Result<bool> {
    let pairs = x.len() - 1;
    Ok(holds(&x.narrow(0, 0, pairs).binary(order, &x.narrow(0, 1, pairs))?)?
        && holds(&x.binary(Equal, x)?)?)
}

/// Adds up the weights, or ones, at each of a vector of places, which are below `size`.
fn tally(places: &Tensor, weights: Option<Tensor>, size: usize) -> Result<Tensor> {
    let one = || Tensor::scalar(places.backend(), DType::I64, Scalar::Int(1));
    let weights = weights.map_or_else(one, Ok)?;
    let zeros = Tensor::zeros(places.backend(), weights.dtype(), &[])?;
    scatter(&*zeros.broadcast(&[size])?, 0, places, &*weights.broadcast(places.shape())?, true)
}

pub fn bincount(x: &Tensor, weights: Option<&Tensor>, least_length: i64) -> Result<Tensor> {
    ensure!(x.rank() == 1, "the values must have one axis");
    ensure!(!x.dtype().is_float(), "the values must be integers; for floats, use histogram");
    ensure!(weights.is_none_or(|it| it.shape() == x.shape()), "each value needs one weight");
    let mut size = non_negative(least_length, "the least length")?;
    if !x.is_empty() {
        let [least, greatest] = x.extent()?;
        ensure!(least >= 0, "the values must not be negative, but one is {least}");
        size = size.max(usize::try_from(greatest + 1).unwrap_or(usize::MAX));
    }
    let weights = weights.map(|it| it.clone().into_dtype(DType::F64)).transpose()?;
    tally(&*x.cast(DType::I64)?, weights, size)
}

/// The counts and the edges of so many equal bins, by default from the least value to the greatest.
pub fn histogram(
    x: &Tensor,
    bins: i64,
    low: Option<f64>,
    high: Option<f64>,
) -> Result<[Tensor; 2]> {
    ensure!(bins > 0, "there must be at least one bin, not {bins}");
    let x = x.detached().working_float()?;
    let [low, high] = match low.zip(high) {
        Some(range) => range.into(),
        None if x.is_empty() => [0.0, 1.0],
        None => {
            let range = [x.extreme::<f64>(ReduceOp::Min)?, x.extreme(ReduceOp::Max)?];
            ensure!(
                range.iter().all(|end| end.is_finite()),
                "the input holds a NaN or an infinity; give a range, and those are left out"
            );
            range
        }
    };
    ensure!(
        (high - low).is_finite() && low <= high,
        "the range must be finite and ascending, not {low:?} to {high:?}"
    );
    let margin = if low == high { 0.5 } else { 0.0 };
    let count = bins.saturating_add(1);
    let edges =
        creation::linspace(x.backend(), x.dtype(), low - margin, high + margin, count, true)?;
    ensure!(
        holds(&edges.unary(IsFinite)?)?,
        "{low:?} to {high:?} is out of range for {}",
        x.dtype()
    );
    ensure!(
        is_ordered(&edges, Less)?,
        "{} can't tell {bins} bins from {low:?} to {high:?} apart",
        x.dtype()
    );
    let places = match nearest_edges(&x, [low - margin, high + margin], bins as f64)? {
        Some(nearest) => {
            nearest.binary(Add, &x.binary(GreaterEqual, &take_checked(&edges, &nearest, 0)?)?)?
        }
        None => searchsorted(&edges, &x, true)?,
    };
    counted(&x, &edges, &places)
}

/// The number of each value's nearest edge, by arithmetic, unless rounding could spoil that.
fn nearest_edges(x: &Tensor, [low, high]: [f64; 2], bins: f64) -> Result<Option<Tensor>> {
    let (width, reach) = ((high - low) / bins, low.abs().max(high.abs()));
    let epsilon = if x.dtype().computes_in_f32() { f32::EPSILON.into() } else { f64::EPSILON };
    if width < 32.0 * epsilon * reach || !(1e-20..1e20).contains(&reach) {
        return Ok(None);
    }
    let scaled = ((x - (low - width / 2.0)) * width.recip()).with(Maximum, 0.0).with(Minimum, bins);
    // A NaN becomes 0, and then lies before the first edge.
    scaled.get()?.into_dtype(DType::I64).map(Some)
}

pub fn histogram_by_edges(x: &Tensor, edges: &Tensor) -> Result<[Tensor; 2]> {
    ensure!(edges.rank() == 1 && edges.len() >= 2, "the edges must be a vector of at least two");
    ensure!(is_ordered(edges, LessEqual)?, "the edges must be ascending, with no NaN");
    counted(x.detached(), edges.detached(), &searchsorted(edges, x, true)?)
}

/// `places` says how many edges each value has reached. The last bin has its right edge too.
fn counted(x: &Tensor, edges: &Tensor, places: &Tensor) -> Result<[Tensor; 2]> {
    let bins = edges.len() - 1;
    let counts = tally(&places.flattened()?, None, bins + 2)?;
    let at_end = reduce::sum(&x.binary(Equal, &edges.at(0, bins)?)?, Axes::ALL)?;
    let parts = [counts.narrow(0, 1, bins - 1), counts.narrow(0, bins, 1).binary(Add, &at_end)?];
    Ok([Tensor::concat(&parts, 0, DType::I64)?, edges.clone()])
}

/// The line through `heights` at `knots`. Beyond them it is `left` or `right`, or else stays level.
pub fn interp(
    x: &Tensor,
    knots: &Tensor,
    heights: &Tensor,
    left: Option<f64>,
    right: Option<f64>,
) -> Result<Tensor> {
    ensure!(knots.rank() == 1 && !knots.is_empty(), "the points must be a vector, and not empty");
    ensure!(heights.shape() == knots.shape(), "each point needs one value");
    let [x, knots, heights] = [x, knots, heights].map(|x| x.clone().into_dtype(DType::F64));
    let (x, knots, heights) = (x?, knots?, heights?);
    ensure!(is_ordered(&knots, LessEqual)?, "the points must be ascending, with no NaN");

    // Of repeated knots the search finds the last, so no value takes the slope between them.
    let (last, widths) = (knots.len() - 1, statistics::diff(&knots, 0, 1)?);
    let are_finite = holds(&knots.unary(IsFinite)?)? && holds(&widths.unary(IsFinite)?)?;
    ensure!(are_finite, "the points, and the gaps between them, must be finite");
    let widths = of(&widths).unless(of(&widths).with(Equal, 0.0), 1.0);
    let slopes = (&statistics::diff(&heights, 0, 1)? / widths).get()?;
    let level = Tensor::zeros(x.backend(), DType::F64, &[1])?;
    let slopes = Tensor::concat(&[slopes, level], 0, DType::F64)?;
    let places = searchsorted(&knots, &x, true)?.binary_int(Subtract, 1)?.binary_int(Maximum, 0)?;
    let at = |table: &Tensor| take_checked(table, &places, 0);
    let (is_left, is_right) =
        (x.binary(Less, &knots.at(0, 0)?)?, x.binary(Greater, &knots.at(0, last)?)?);
    let offsets = (&x - at(&knots)).unless(is_left.binary(LogicalOr, &is_right), 0.0).get()?;
    let mut y = (&offsets * at(&slopes) + at(&heights)).get()?;
    if !holds(&slopes.unary(IsFinite)?)? {
        // Beside an infinite height the line is infinite, but at a knot it has that knot's height.
        let next = [heights.narrow(0, 1, last), heights.narrow(0, last, 1)];
        let sums = (&heights + Tensor::concat(&next, 0, DType::F64)).get()?;
        y = of(&y)
            .unless(y.unary(IsNan), &at(&sums)? + &offsets)
            .unless(of(&offsets).with(Equal, 0.0), at(&heights))
            .get()?;
    }
    let beyond = |given: Option<f64>, end: usize| match given {
        Some(value) => Tensor::scalar(x.backend(), DType::F64, Scalar::Float(value)),
        None => heights.at(0, end),
    };
    of(&y).unless(&is_left, beyond(left, 0)).unless(&is_right, beyond(right, last)).get()
}
