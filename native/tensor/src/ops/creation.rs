//! Tensors made from a few numbers.

use super::axes::{joined, non_negative, resized};
use super::elementwise::select;
use super::{gather, views};
use crate::kernel::BinaryOp;
use crate::{Backend, DType, MAX_RANK, Result, Scalar, Shape, Tensor, ensure};

type Device = &'static dyn Backend;

pub fn full(device: Device, dtype: DType, shape: Shape, value: Scalar) -> Result<Tensor> {
    Tensor::full(device, dtype, &shape, value)
}

pub fn scalar_beside(x: &Tensor, value: Scalar) -> Result<Tensor> {
    Tensor::scalar(x.backend(), value.dtype_beside(x.dtype()), value)
}

/// `0, 1, .., count - 1` as `int64`.
pub fn positions(device: Device, count: usize) -> Result<Tensor> {
    Tensor::range(device, DType::I64, count, [0, 1].map(Scalar::Int))
}

pub fn arange(
    device: Device,
    dtype: DType,
    start: Scalar,
    stop: Scalar,
    step: Scalar,
) -> Result<Tensor> {
    ensure!(step.to::<f64>() != 0.0, "the step must not be zero");
    let (count, last) = if let [Scalar::Int(a), Scalar::Int(b), Scalar::Int(s)] =
        [start, stop, step]
    {
        let (a, b, s) = (i128::from(a), i128::from(b), i128::from(s));
        let count = ((b - a + s - s.signum()) / s).max(0);
        (count as usize, Scalar::Int((a + (count - 1) * s) as i64))
    } else {
        let [a, b, s] = [start, stop, step].map(Scalar::to::<f64>);
        let count = ((b - a) / s).ceil();
        ensure!(count.is_finite() && s.is_finite(), "can't count from {a} to {b} in steps of {s}");
        (count as usize, Scalar::Float(a + (count - 1.0) * s))
    };
    let fits = count == 0 || (start.fits(dtype) && last.fits(dtype));
    ensure!(fits, "{start} to {last} is out of range for {dtype}");
    Tensor::range(device, dtype, count, [start, step])
}

pub fn linspace(
    device: Device,
    dtype: DType,
    start: f64,
    stop: f64,
    count: i64,
    endpoint: bool,
) -> Result<Tensor> {
    let count = non_negative(count, "the count")?;
    let intervals = count.saturating_sub(endpoint.into()).max(1) as f64;
    let numbers = [start, (stop - start) / intervals].map(Scalar::Float);
    let mut points = Tensor::range(device, DType::F64, count, numbers)?;
    if endpoint && count > 1 {
        let last = points.narrow(0, count - 1, 1);
        points =
            points.update(last, Tensor::full(device, DType::F64, &[1], Scalar::Float(stop))?)?;
    }
    if dtype.is_integer() {
        points = points.unary(crate::kernel::UnaryOp::Floor)?;
    }
    points.into_dtype(dtype)
}

pub fn eye(device: Device, dtype: DType, shape: Shape, offset: i64) -> Result<Tensor> {
    let zeros = Tensor::zeros(device, dtype, &shape)?;
    let diagonal = views::diagonal(&zeros, offset)?;
    let ones = Tensor::full(device, dtype, diagonal.shape(), Scalar::Int(1))?;
    zeros.update(diagonal, ones)
}

/// The square matrix that has a vector on one diagonal, or that diagonal of a matrix.
pub fn diag(x: &Tensor, offset: i64) -> Result<Tensor> {
    if x.rank() == 2 {
        return views::diagonal(x, offset);
    }
    ensure!(x.rank() == 1, "needs a vector or a matrix; for a batch, use Linalg.diagonal");
    let side = x.len().saturating_add(offset.unsigned_abs() as usize);
    let zeros = Tensor::zeros(x.backend(), x.dtype(), &[side, side])?;
    let diagonal = views::diagonal(&zeros, offset)?;
    zeros.update(diagonal, x.clone())
}

/// `cartesian` swaps the first two axes, as NumPy's `indexing="xy"` does.
pub fn meshgrid(vectors: &[Tensor], cartesian: bool) -> Result<Vec<Tensor>> {
    ensure!(vectors.iter().all(|vector| vector.rank() == 1), "each tensor must have one axis");
    let count = vectors.len();
    ensure!(count <= MAX_RANK, "{count} axes are more than the {MAX_RANK} that a tensor can have");
    let place = |i: usize| if cartesian && vectors.len() > 1 && i < 2 { 1 - i } else { i };
    let shape: Shape = (0..vectors.len()).map(|axis| vectors[place(axis)].len()).collect();
    let ones = Shape::from_elem(1, shape.len());
    let spread = |(i, vector): (usize, &Tensor)| {
        let upright = vector.reshape(&resized(&ones, place(i), vector.len()))?;
        Ok(upright.broadcast(&shape)?.into_owned())
    };
    vectors.iter().enumerate().map(spread).collect()
}

pub fn tril(x: &Tensor, offset: i64) -> Result<Tensor> {
    triangle(x, offset, BinaryOp::LessEqual)
}

pub fn triu(x: &Tensor, offset: i64) -> Result<Tensor> {
    triangle(x, offset, BinaryOp::GreaterEqual)
}

fn triangle(x: &Tensor, offset: i64, keep: BinaryOp) -> Result<Tensor> {
    let (_, rows, columns) = views::matrix_shape(x)?;
    if x.is_empty() {
        return Ok(x.clone());
    }
    let mask = triangle_mask(x.backend(), [rows, columns], offset, keep)?;
    select(&mask, x, &Tensor::zeros(x.backend(), x.dtype(), &[])?)
}

/// Where `column` compares with `row + offset` as `keep` asks.
pub(crate) fn triangle_mask(
    device: Device,
    [rows, columns]: [usize; 2],
    offset: i64,
    keep: BinaryOp,
) -> Result<Tensor> {
    let start = Scalar::Int(offset.clamp(-(rows as i64), columns as i64));
    let shifted = Tensor::range(device, DType::I64, rows, [start, Scalar::Int(1)])?;
    positions(device, columns)?.binary(keep, &shifted.with_new_axis(1)?)
}

pub fn one_hot(labels: &Tensor, classes: i64, dtype: DType) -> Result<Tensor> {
    let classes = non_negative(classes, "the number of classes")?;
    let labels = gather::checked_labels(labels, classes)?;
    let column = labels.reshape(&joined(labels.shape(), &[1]))?;
    column.binary(BinaryOp::Equal, &positions(labels.backend(), classes)?)?.into_dtype(dtype)
}
