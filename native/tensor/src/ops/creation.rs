//! Tensors made from a few numbers.

use super::axes::{joined, non_negative, resized};
use super::elementwise::select;
use super::{gather, views};
use crate::kernel::BinaryOp;
use crate::{Backend, DType, Kernel, Result, Scalar, Shape, Tensor, ensure};

type Device = &'static dyn Backend;

/// Runs a kernel that has no input.
pub(crate) fn generate(
    device: Device,
    kernel: Kernel,
    dtype: DType,
    shape: &[usize],
) -> Result<Tensor> {
    let mut result = Tensor::allocate(device, dtype, shape)?;
    result.write(&kernel, &[], None)?;
    Ok(result)
}

pub fn full(device: Device, dtype: DType, shape: Shape, value: Scalar) -> Result<Tensor> {
    generate(device, Kernel::Fill(value.to_bits(dtype)?), dtype, &shape)
}

pub fn zeros(device: Device, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    generate(device, Kernel::Fill(0), dtype, shape)
}

pub fn scalar(device: Device, dtype: DType, value: Scalar) -> Result<Tensor> {
    full(device, dtype, Shape::new(), value)
}

pub fn scalar_beside(x: &Tensor, value: Scalar) -> Result<Tensor> {
    scalar(x.backend(), value.dtype_beside(x.dtype()), value)
}

/// `0, 1, .., count - 1` as `int64`.
pub fn positions(device: Device, count: usize) -> Result<Tensor> {
    let kernel = Kernel::Range { start: Scalar::Int(0), step: Scalar::Int(1) };
    generate(device, kernel, DType::I64, &[count])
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
    generate(device, Kernel::Range { start, step }, dtype, &[count])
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
    let step = Scalar::Float((stop - start) / intervals);
    let kernel = Kernel::Range { start: Scalar::Float(start), step };
    let mut points = generate(device, kernel, DType::F64, &[count])?;
    if endpoint && count > 1 {
        let end = generate(device, Kernel::Fill(stop.to_bits()), DType::F64, &[1])?;
        points.write(&Kernel::Copy, &[&end], Some(&points.layout().slice(0, count - 1, 1, 1)))?;
    }
    if dtype.is_integer() {
        points = points.unary(crate::kernel::UnaryOp::Floor)?;
    }
    points.into_dtype(dtype)
}

pub fn eye(device: Device, dtype: DType, shape: Shape, offset: i64) -> Result<Tensor> {
    let mut result = zeros(device, dtype, &shape)?;
    let diagonal = views::diagonal(&result, offset)?.layout().clone();
    let one = scalar(device, dtype, Scalar::Int(1))?;
    result.write(&Kernel::Copy, &[&*one.broadcast(diagonal.shape())?], Some(&diagonal))?;
    Ok(result)
}

/// `cartesian` swaps the first two axes, as NumPy's `indexing="xy"` does.
pub fn meshgrid(vectors: &[Tensor], cartesian: bool) -> Result<Vec<Tensor>> {
    ensure!(vectors.iter().all(|vector| vector.rank() == 1), "each tensor must have one axis");
    let place = |i: usize| if cartesian && vectors.len() > 1 && i < 2 { 1 - i } else { i };
    let shape: Shape = (0..vectors.len()).map(|axis| vectors[place(axis)].len()).collect();
    let ones = Shape::from_elem(1, shape.len());
    let spread = |(i, vector): (usize, &Tensor)| {
        let upright = vector.with_shape(&resized(&ones, place(i), vector.len()))?;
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
    select(&mask, x, &zeros(x.backend(), x.dtype(), &[])?)
}

/// Where `column` compares with `row + offset` as `keep` asks.
pub(crate) fn triangle_mask(
    device: Device,
    [rows, columns]: [usize; 2],
    offset: i64,
    keep: BinaryOp,
) -> Result<Tensor> {
    let start = Scalar::Int(offset.clamp(-(rows as i64), columns as i64));
    let kernel = Kernel::Range { start, step: Scalar::Int(1) };
    positions(device, columns)?.binary(keep, &generate(device, kernel, DType::I64, &[rows, 1])?)
}

pub fn one_hot(labels: &Tensor, classes: i64, dtype: DType) -> Result<Tensor> {
    let classes = non_negative(classes, "the number of classes")?;
    let labels = gather::checked_labels(labels, classes)?;
    let column = labels.with_shape(&joined(labels.shape(), &[1]))?;
    column.binary(BinaryOp::Equal, &positions(labels.backend(), classes)?)?.into_dtype(dtype)
}
