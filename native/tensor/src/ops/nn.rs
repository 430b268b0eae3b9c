//! Layers of neural networks, as PyTorch defines them. Half types are computed in `float32`.

use super::axes::{Axes, resized};
use super::products::matmul_bias;
use super::views::matrix_transpose;
use super::{elementwise, gather, norms};
use crate::kernel::BinaryOp::{Add, Divide, Multiply, Subtract};
use crate::kernel::{Softmax, UnaryOp};
use crate::{DType, Result, Scalar, Shape, Tensor, ensure};

/// The float type of a layer's result.
pub(crate) fn layer_dtype(x: &Tensor, parameters: &[Option<&Tensor>]) -> DType {
    parameters.iter().flatten().fold(x.dtype(), |all, p| all.promote(p.dtype())).or_float64()
}

/// Checks that a parameter is a vector of `size`.
pub(crate) fn check_vector(parameter: Option<&Tensor>, size: usize, what: &str) -> Result<()> {
    let found = parameter.map_or(std::slice::from_ref(&size), Tensor::shape);
    ensure!(found == [size], "the {what} must have shape [{size}], not {found:?}");
    Ok(())
}

fn shares(x: &Tensor, axis: i64, kind: Softmax) -> Result<Tensor> {
    x.working_float()?.along(axis, |x| x.softmax(kind))?.into_dtype(x.dtype().or_float64())
}

pub fn softmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    shares(x, axis, Softmax::Plain)
}

pub fn log_softmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    shares(x, axis, Softmax::Log)
}

/// Over the last axis, or over as many as the weight or the bias has.
fn norm(x: &Tensor, affine: [Option<&Tensor>; 2], epsilon: f64, center: bool) -> Result<Tensor> {
    ensure!(epsilon >= 0.0, "epsilon must not be negative, but is {epsilon}");
    let axes = affine.iter().flatten().next().map_or(1, |parameter| parameter.rank().max(1));
    ensure!(axes <= x.rank(), "the input needs at least {axes} axes");
    let (rows, normalized) = x.shape().split_at(x.rank() - axes);
    let (dtype, size) = (layer_dtype(x, &affine), normalized.iter().product());
    let working = dtype.widened();
    let vector = |parameter: Option<&Tensor>, what: &str, default: i64| match parameter {
        Some(given) => {
            let found = given.shape();
            ensure!(
                found == normalized,
                "the {what} must have shape {normalized:?}, not {found:?}"
            );
            given.cast(working)?.flattened()
        }
        None => Ok(Tensor::scalar(x.backend(), working, Scalar::Int(default))?
            .broadcast(&[size])?
            .into_owned()),
    };
    let (weight, bias) = (vector(affine[0], "weight", 1)?, vector(affine[1], "bias", 0)?);
    let input = x.cast(working)?.reshape(&super::axes::joined(rows, &[size]))?;
    input.norm(&weight, &bias, epsilon, center)?.reshape(x.shape())?.into_dtype(dtype)
}

pub fn layer_norm(
    x: &Tensor,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    epsilon: f64,
) -> Result<Tensor> {
    norm(x, [weight, bias], epsilon, true)
}

pub fn rms_norm(x: &Tensor, weight: Option<&Tensor>, epsilon: f64) -> Result<Tensor> {
    norm(x, [weight, None], epsilon, false)
}

/// Over each of so many groups of the channels on axis 1, with all later axes.
pub fn group_norm(
    x: &Tensor,
    groups: i64,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    epsilon: f64,
) -> Result<Tensor> {
    ensure!(x.rank() >= 2, "the input needs a batch axis and a channel axis");
    let (channels, dtype) = (x.shape()[1], layer_dtype(x, &[weight, bias]));
    ensure!(
        groups > 0 && channels.is_multiple_of(groups as usize),
        "{channels} channels don't divide into {groups} groups"
    );
    let size = x.shape()[1..].iter().product::<usize>() / groups as usize;
    let grouped = x.cast(dtype.widened())?.reshape(&[x.shape()[0], groups as usize, size])?;
    let mut y = norm(&grouped, [None, None], epsilon, true)?.reshape(x.shape())?;
    let upright = resized(&Shape::from_elem(1, x.rank() - 1), 0, channels);
    for (parameter, what, op) in [(weight, "weight", Multiply), (bias, "bias", Add)] {
        check_vector(parameter, channels, what)?;
        if let Some(parameter) = parameter {
            y = y.binary(op, &parameter.cast(y.dtype())?.reshape(&upright)?)?;
        }
    }
    y.into_dtype(dtype)
}

/// Divides by the norm along an axis, or by `epsilon` where that is more.
pub fn normalize(x: &Tensor, axis: i64, order: f64, epsilon: f64) -> Result<Tensor> {
    ensure!(epsilon >= 0.0, "epsilon must not be negative, but is {epsilon}");
    let wide = x.working_float()?;
    let floor = Tensor::scalar(x.backend(), wide.dtype(), Scalar::Float(epsilon))?;
    let norms = norms::vector_norm(&wide, Axes::one(axis).kept(), order)?;
    let divisors = elementwise::clip(&norms, Some(&floor), None)?;
    wide.binary(Divide, &divisors)?.into_dtype(x.dtype().or_float64())
}

/// With stored statistics, for the channels on axis 1.
pub fn batch_norm(
    x: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    epsilon: f64,
) -> Result<Tensor> {
    ensure!(x.rank() >= 2, "the input needs a batch axis and a channel axis");
    ensure!(epsilon >= 0.0, "epsilon must not be negative, but is {epsilon}");
    let parameters = [Some(mean), Some(variance), weight, bias];
    for (parameter, what) in parameters.into_iter().zip(["mean", "variance", "weight", "bias"]) {
        check_vector(parameter, x.shape()[1], what)?;
    }
    let dtype = layer_dtype(x, &parameters);
    let shape = resized(&Shape::from_elem(1, x.rank() - 1), 0, x.shape()[1]);
    let channels = |parameter: &Tensor| parameter.cast(dtype.widened())?.reshape(&shape);
    let deviation = channels(variance)?.binary_float(Add, epsilon)?.unary(UnaryOp::Sqrt)?;
    let scale = match weight {
        Some(weight) => channels(weight)?.binary(Divide, &deviation)?,
        None => deviation.unary(UnaryOp::Reciprocal)?,
    };
    let mut shift = channels(mean)?.binary(Multiply, &scale)?;
    if let Some(bias) = bias {
        shift = shift.binary(Subtract, &channels(bias)?)?;
    }
    x.cast(dtype.widened())?.binary(Multiply, &scale)?.binary(Subtract, &shift)?.into_dtype(dtype)
}

/// `x @ weight.T + bias`, with the weight as `[out, in]`.
pub fn linear(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    ensure!(weight.rank() == 2, "the weight must have shape [out, in]");
    check_vector(bias, weight.shape()[0], "bias")?;
    matmul_bias(x, &matrix_transpose(weight)?, bias)
}

pub fn embedding(ids: &Tensor, table: &Tensor) -> Result<Tensor> {
    ensure!(table.rank() == 2, "the table must have shape [entries, size]");
    gather::take_checked(table, &gather::checked_labels(ids, table.shape()[0])?, 0)
}
