//! Scaled dot-product attention, and rotary embedding. Half types are computed in `float32`.

use super::axes::{Axes, broadcast_shapes, joined, resized};
use super::elementwise::select;
use super::formula::of;
use super::nn::layer_dtype;
use super::products::matmul;
use super::views::{matrix_shape, matrix_transpose};
use super::{creation, reduce};
use crate::kernel::BinaryOp::{Add, Equal, Greater, LessEqual, LogicalAnd, NotEqual};
use crate::kernel::{Attention, Softmax, UnaryOp};
use crate::{Bool, DType, Result, Tensor, ensure, invalid};

/// Which keys a query may see, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Causal {
    No,
    /// The first query sees the first key.
    UpperLeft,
    /// The last query sees the last key.
    LowerRight,
}

/// A `bool` mask says which keys take part; any other is added to the scores. A query with no key
/// gives zeros. The default `scale` is one over the root of the head size.
pub fn attention(
    query: &Tensor,
    key: &Tensor,
    value: &Tensor,
    mask: Option<&Tensor>,
    causal: Causal,
    scale: Option<f64>,
) -> Result<Tensor> {
    let ((_, queries, size), (_, keys, key_size)) = (matrix_shape(query)?, matrix_shape(key)?);
    let (_, values, width) = matrix_shape(value)?;
    ensure!(size == key_size, "queries have size {size}, but keys {key_size}");
    ensure!(keys == values, "there are {keys} keys, but {values} values");
    let dtype = layer_dtype(query, &[Some(key), Some(value)]);
    let diagonal = match causal {
        Causal::No => None,
        Causal::UpperLeft => Some(0),
        Causal::LowerRight => Some(keys as i64 - queries as i64),
    };
    let options = Attention {
        scale: scale.unwrap_or((size.max(1) as f64).sqrt().recip()),
        // One query at the end of a cache sees all of it.
        diagonal: diagonal.filter(|&diagonal| diagonal + 1 < keys as i64),
    };
    let working = |x: &Tensor| x.clone().into_dtype(dtype.widened());
    let mask = match mask {
        Some(mask) if mask.dtype().is_float() => Some(working(mask)?),
        Some(mask) if mask.dtype() != DType::Bool => {
            return Err(invalid!("the mask must be bool or float"));
        }
        other => other.cloned(),
    };
    let inputs = [working(query)?, key.clone(), value.clone()];
    let Some(groups) = groups(query, key, value)? else {
        return attend(inputs, mask, options)?.into_dtype(dtype);
    };

    // The heads that share a key get an axis of their own, along which that key is broadcast.
    let heads = query.shape()[query.rank() - 3];
    let split = |x: &Tensor, parts: [usize; 2]| {
        let (batch, rows, columns) = matrix_shape(x)?;
        let parts = if batch.last().is_some_and(|&size| size > 1) { parts } else { [1, 1] };
        let batch = &batch[..batch.len().saturating_sub(1)];
        x.reshape(&joined(batch, &[parts[0], parts[1], rows, columns]))
    };
    let [query, key, value] = &inputs;
    let (own, shared) = ([groups, heads / groups], [groups, 1]);
    let (query, key, value) = (split(query, own)?, split(key, shared)?, split(value, shared)?);
    let by_head = |mask: Tensor| {
        let batch = &mask.shape()[..mask.rank().saturating_sub(3)];
        split(&*mask.broadcast(&joined(batch, &[heads, queries, keys]))?, own)
    };
    let result = if queries == 1 && mask.is_none() && options.diagonal.is_none() {
        // As queries of one head, they read the keys once.
        let query = query.swap_axes(query.rank() - 3, query.rank() - 2);
        attend([query, key, value], None, options)?
    } else {
        attend([query, key, value], mask.map(by_head).transpose()?, options)?
    };
    let shape = joined(&result.shape()[..result.rank() - 4], &[heads, queries, width]);
    result.reshape(&shape)?.into_dtype(dtype)
}

/// The number of key heads, if each serves several query heads but not all.
fn groups(query: &Tensor, key: &Tensor, value: &Tensor) -> Result<Option<usize>> {
    let heads = |x: &Tensor| x.rank().checked_sub(3).map_or(1, |axis| x.shape()[axis]);
    let (heads, keys, values) = (heads(query), heads(key), heads(value));
    let groups = keys.max(values);
    if heads <= 1 || groups <= 1 || heads == groups {
        return Ok(None);
    }
    ensure!(
        keys == values || keys.min(values) == 1,
        "there are {keys} key heads, but {values} value heads"
    );
    ensure!(
        heads.is_multiple_of(groups),
        "{heads} query heads are no multiple of {groups} key heads"
    );
    Ok(Some(groups))
}

fn attend(inputs: [Tensor; 3], mask: Option<Tensor>, options: Attention) -> Result<Tensor> {
    let [query, key, value] = &inputs;
    let ((query_batch, queries, _), (key_batch, keys, _)) =
        (matrix_shape(query)?, matrix_shape(key)?);
    let batch = broadcast_shapes(query_batch, key_batch)?;
    if let Some(mask) = &mask {
        mask.detached().broadcast(&joined(&batch, &[queries, keys]))?;
    }
    let batch = broadcast_shapes(&batch, matrix_shape(value)?.0)?;
    let fused = |inputs: [&Tensor; 3]| -> Result<Option<Tensor>> {
        if inputs.into_iter().any(Tensor::is_empty) {
            return Ok(None);
        }
        let spread =
            |x: &Tensor, last: &[usize]| Ok(x.broadcast(&joined(&batch, last))?.into_owned());
        let all = inputs.into_iter().map(|x| spread(x, &x.shape()[x.rank() - 2..]));
        let all = all.chain(mask.iter().map(|mask| spread(mask, &[queries, keys])));
        let all = all.collect::<Result<Vec<_>>>()?;
        Tensor::attention(options, &Vec::from_iter(&all)).transpose()
    };
    // A backend may read a cache of a half type as it is, but has no gradient for that.
    let is_half = key.dtype().is_half() && key.dtype() == value.dtype();
    if is_half
        && !inputs.iter().any(Tensor::is_traced)
        && let Some(result) = fused([query, key, value])?
    {
        return Ok(result);
    }
    let (key, value) = (key.cast(query.dtype())?, value.cast(query.dtype())?);
    let composed = Composed { query, key: &key, mask: mask.as_ref(), options };
    fused([query, &key, &value])?.map_or_else(|| composed.result(&value), Ok)
}

/// Attention from products and a softmax, which holds every score.
pub(crate) struct Composed<'a> {
    pub query: &'a Tensor,
    pub key: &'a Tensor,
    pub mask: Option<&'a Tensor>,
    pub options: Attention,
}

fn is_finite(x: &Tensor) -> Result<bool> {
    Ok(reduce::all(&x.unary(UnaryOp::IsFinite)?, Axes::ALL)?.item::<Bool>()?.0 != 0)
}

/// Zero in place of what isn't finite. A masked key has no weight, but zero times NaN is NaN.
pub(crate) fn cleaned(x: &Tensor) -> Result<Tensor> {
    x.or_number(&x.unary(UnaryOp::IsFinite)?, 0.0)
}

impl Composed<'_> {
    fn allowed(&self) -> Result<Option<Tensor>> {
        let by_mask = |mask: &Tensor| match mask.dtype() == DType::Bool {
            true => Ok(mask.clone()),
            false => mask.binary_float(NotEqual, f64::NEG_INFINITY),
        };
        let allowed = self.mask.map(by_mask).transpose()?;
        let Some(diagonal) = self.options.diagonal else { return Ok(allowed) };
        let size = [matrix_shape(self.query)?.1, matrix_shape(self.key)?.1];
        let past = creation::triangle_mask(self.query.backend(), size, diagonal, LessEqual)?;
        allowed.map_or(Ok(past.clone()), |mask| mask.binary(LogicalAnd, &past)).map(Some)
    }

    pub fn weights(&self) -> Result<Tensor> {
        let scaled = (self.query * self.options.scale).get()?;
        let mut scores = matmul(&scaled, &matrix_transpose(self.key)?)?;
        if let Some(mask) = self.mask.filter(|mask| mask.dtype().is_float()) {
            scores = scores.binary(Add, mask)?;
        }
        if let Some(allowed) = self.allowed()? {
            scores = scores.or_number(&allowed, f64::NEG_INFINITY)?;
        }
        let weights = scores.softmax(Softmax::Masked)?;
        if weights.is_traced() { self.visible(weights) } else { Ok(weights) }
    }

    /// Zero for each hidden key, and likewise in the gradient, where the product with a huge
    /// hidden value may be infinite.
    pub fn visible(&self, by_key: Tensor) -> Result<Tensor> {
        self.allowed()?.map_or(Ok(by_key.clone()), |allowed| by_key.or_number(&allowed, 0.0))
    }

    fn result(&self, value: &Tensor) -> Result<Tensor> {
        if self.mask.is_none() && self.options.diagonal.is_none() {
            return matmul(&self.weights()?, value);
        }
        let is_traced =
            [self.query, self.key, value].into_iter().chain(self.mask).any(Tensor::is_traced);
        if is_finite(value)? && (!is_traced || is_finite(self.key)?) {
            return matmul(&self.weights()?, value);
        }
        let result = self.with_specials(value)?;
        if !is_traced {
            return Ok(result);
        }
        let weights = Composed { key: &cleaned(self.key)?, ..*self }.weights()?;
        result.with_gradient_of(&matmul(&weights, &cleaned(value)?)?)
    }

    /// Lets an infinity or a NaN in `value` reach only the queries that may see its key.
    fn with_specials(&self, value: &Tensor) -> Result<Tensor> {
        let weights = self.weights()?;
        let allowed = self.allowed()?.expect("there is a mask").into_dtype(value.dtype())?;
        let allowed = allowed.broadcast(weights.shape())?;
        let mut sum = matmul(&weights, &cleaned(value)?)?;
        for special in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
            let is_it = match special.is_nan() {
                true => value.unary(UnaryOp::IsNan)?,
                false => value.binary_float(Equal, special)?,
            };
            let is_met =
                matmul(&allowed, &*is_it.cast(value.dtype())?)?.binary_float(Greater, 0.0)?;
            sum = select(&is_met, &sum.binary_float(Add, special)?, &sum)?;
        }
        Ok(sum)
    }
}

/// Turns pairs of the last axis by the angles whose `cos` and `sin` are given. With `n` angles,
/// element `i` pairs with `i + n`, or if `interleaved` with its neighbour. The rest stay.
pub fn rotary(x: &Tensor, cos: &Tensor, sin: &Tensor, interleaved: bool) -> Result<Tensor> {
    ensure!(x.rank() > 0 && cos.rank() > 0, "each tensor needs at least one axis");
    ensure!(cos.shape() == sin.shape(), "the cosines and the sines must have one shape");
    let (last, count) = (x.rank() - 1, cos.shape()[cos.rank() - 1]);
    let size = x.shape()[last];
    ensure!(
        count <= size / 2,
        "{count} angles are too many for {size} elements, which make {} pairs",
        size / 2
    );
    let dtype = x.dtype().or_float64();
    let wide = dtype.widened();
    let (x, cos, sin) = (x.cast(wide)?, cos.cast(wide)?, sin.cast(wide)?);
    let angles = resized(x.shape(), last, count);
    let spread = [cos.broadcast(&angles)?, sin.broadcast(&angles)?];
    if count > 0
        && let Some(turned) = Tensor::rotary(interleaved, [&x, &spread[0], &spread[1]])
    {
        return turned?.into_dtype(dtype);
    }

    let within = usize::from(interleaved);
    let pairs = if interleaved { [count, 2] } else { [2, count] };
    let paired = x.narrow(last, 0, 2 * count).reshape(&joined(&x.shape()[..last], &pairs))?;
    let side = cos.rank() - 1 + within;
    let (cos, sin) = (cos.with_new_axis(side)?, sin.with_new_axis(side)?);
    let signed = Tensor::concat(&[sin.unary(UnaryOp::Negative)?, sin], side, wide)?;
    let partners = paired.slice(last + within, 1, 2, -1);
    let turned = (&paired * &cos + of(&partners) * &signed).get()?;
    let turned = turned.reshape(&resized(x.shape(), last, 2 * count))?;
    if 2 * count == size {
        return turned.into_dtype(dtype);
    }
    Tensor::concat(&[turned, x.narrow(last, 2 * count, size - 2 * count)], last, dtype)
}
