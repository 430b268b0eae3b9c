//! Layers of neural networks, as PyTorch defines them. Half types are computed in `float32`.

use super::axes::{Axes, resized};
use super::elementwise::select;
use super::products::{matmul, matmul_bias};
use super::views::{matrix_shape, matrix_transpose};
use super::{creation, gather, reduce};
use crate::kernel::BinaryOp::{
    Add, Divide, Equal, Greater, LessEqual, LogicalAnd, Multiply, NotEqual, Subtract,
};
use crate::kernel::{Softmax, UnaryOp};
use crate::{Bool, DType, Result, Scalar, Shape, Tensor, ensure};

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

fn normalize(x: &Tensor, axis: i64, kind: Softmax) -> Result<Tensor> {
    x.working_float()?.along(axis, |x| x.softmax(kind))?.into_dtype(x.dtype().or_float64())
}

pub fn softmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    normalize(x, axis, Softmax::Plain)
}

pub fn log_softmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    normalize(x, axis, Softmax::Log)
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
        None => Tensor::full(x.backend(), working, &[size], Scalar::Int(default)),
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

/// A `bool` mask says which keys take part; any other is added to the scores. A query with no key
/// gives zeros. The default `scale` is one over the root of the head size.
pub fn attention(
    query: &Tensor,
    key: &Tensor,
    value: &Tensor,
    mask: Option<&Tensor>,
    causal: bool,
    scale: Option<f64>,
) -> Result<Tensor> {
    let ((_, queries, size), (_, keys, key_size)) = (matrix_shape(query)?, matrix_shape(key)?);
    let values = matrix_shape(value)?.1;
    ensure!(size == key_size, "queries have size {size}, but keys {key_size}");
    ensure!(keys == values, "there are {keys} keys, but {values} values");
    let dtype = layer_dtype(query, &[Some(key), Some(value)]);
    let (working, device) = (dtype.widened(), query.backend());
    let scale = scale.unwrap_or((size.max(1) as f64).sqrt().recip());
    let scaled = query.cast(working)?.binary_float(Multiply, scale)?;
    let mut scores = matmul(&scaled, &matrix_transpose(&*key.cast(working)?)?)?;
    let mut allowed = None;
    if let Some(mask) = mask {
        let is_bool = mask.dtype() == DType::Bool;
        ensure!(is_bool || mask.dtype().is_float(), "the mask must be bool or float");
        mask.broadcast(scores.shape())?;
        if !is_bool {
            scores = scores.binary(Add, &*mask.cast(working)?)?;
        }
        allowed = Some(if is_bool {
            mask.clone()
        } else {
            mask.binary_float(NotEqual, f64::NEG_INFINITY)?
        });
    }
    if causal {
        let past = creation::triangle_mask(device, [queries, keys], 0, LessEqual)?;
        allowed = Some(allowed.map_or(Ok(past.clone()), |mask| mask.binary(LogicalAnd, &past))?);
    }
    if let Some(allowed) = &allowed {
        scores = scores.or_number(allowed, f64::NEG_INFINITY)?;
    }
    let (weights, value) = (normalize(&scores, -1, Softmax::Masked)?, value.cast(working)?);
    drop(scores);
    match allowed {
        Some(allowed) => masked_product(&weights, &value, &allowed)?,
        None => matmul(&weights, &value)?,
    }
    .into_dtype(dtype)
}

/// `weights @ value`, in which a row of `value` counts only where it is `allowed`. Its weight is
/// zero elsewhere, but zero times an infinity is NaN.
fn masked_product(weights: &Tensor, value: &Tensor, allowed: &Tensor) -> Result<Tensor> {
    let is_finite = value.unary(UnaryOp::IsFinite)?;
    if reduce::all(&is_finite, Axes::ALL)?.item::<Bool>()?.0 != 0 {
        return matmul(weights, value);
    }
    let allowed = allowed.cast(value.dtype())?;
    let allowed = allowed.broadcast(weights.shape())?;
    let mut sum = matmul(weights, &value.or_number(&is_finite, 0.0)?)?;
    for special in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
        let is_it = if special.is_nan() {
            value.unary(UnaryOp::IsNan)?
        } else {
            value.binary_float(Equal, special)?
        };
        let is_met = matmul(&allowed, &*is_it.cast(value.dtype())?)?.binary_float(Greater, 0.0)?;
        sum = select(&is_met, &sum.binary_float(Add, special)?, &sum)?;
    }
    Ok(sum)
}
