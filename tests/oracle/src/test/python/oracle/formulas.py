"""Layers from their definitions, on float64 arrays. The module pytorch has the same functions."""

import math
from typing import Any

import numpy as np

from oracle.dtypes import Array, Shape

_erfc = np.vectorize(math.erfc, otypes=[np.float64])


def relu(x: Array) -> Any:
    return np.maximum(x, 0)


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def silu(x: Array) -> Any:
    return x * sigmoid(x)


def gelu(x: Array) -> Any:
    return x / 2 * _erfc(-x / math.sqrt(2))


def gelu_tanh(x: Array) -> Any:
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def log_softmax(x: Array, axis: int) -> Any:
    shifted = x - np.max(x, (axis,), keepdims=True, initial=-np.inf)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


def softmax(x: Array, axis: int) -> Any:
    return np.exp(log_softmax(x, axis))


def _affine(x: Array, weight: Array | None, bias: Array | None) -> Any:
    return x * (1 if weight is None else weight) + (0 if bias is None else bias)


def rms_norm(x: Array, weight: Array | None, rank: int, epsilon: float) -> Any:
    square = np.mean(x * x, tuple(range(-rank, 0)), keepdims=True)
    return _affine(x / np.sqrt(square + epsilon), weight, None)


def layer_norm(x: Array, weight: Array | None, bias: Array | None, rank: int, eps: float) -> Any:
    centered = x - np.mean(x, tuple(range(-rank, 0)), keepdims=True)
    return _affine(rms_norm(centered, None, rank, eps), weight, bias)


def group_norm(x: Array, groups: int, weight: Array | None, bias: Array | None, eps: float) -> Any:
    grouped = x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
    normalized = layer_norm(grouped, None, None, 1, eps).reshape(x.shape)
    return np.moveaxis(_affine(np.moveaxis(normalized, 1, -1), weight, bias), -1, 1)


def normalize(x: Array, order: float, axis: int, eps: float) -> Any:
    return x / np.maximum(np.linalg.vector_norm(x, axis=axis, keepdims=True, ord=order), eps)


def batch_norm(
    x: Array, mean: Array, variance: Array, weight: Array | None, bias: Array | None, eps: float
) -> Any:
    normalized = (np.moveaxis(x, 1, -1) - mean) / np.sqrt(variance + eps)
    return np.moveaxis(_affine(normalized, weight, bias), -1, 1)


def linear(x: Array, weight: Array, bias: Array | None) -> Any:
    return _affine(x @ weight.T, None, bias)


def embedding(ids: Array, table: Array) -> Any:
    return table[ids]


def attention(query: Array, key: Array, value: Array, bias: Array, scale: float | None) -> Any:
    scores = query @ key.mT * (1 / math.sqrt(query.shape[-1]) if scale is None else scale) + bias
    unseeing = np.all(scores == -np.inf, -1, keepdims=True)
    return np.where(unseeing, 0, softmax(scores, -1)) @ value


def cross_entropy(logits: Array, targets: Array) -> Any:
    axis = min(1, logits.ndim - 1)
    logs = log_softmax(logits, axis)
    if targets.dtype.kind == "f":
        return -np.mean(np.sum(logs * targets, axis))
    return -np.mean(np.take_along_axis(logs, np.expand_dims(targets, axis), axis))


def _windows(x: Array, size: Shape, stride: Shape, dilation: Shape) -> Array:
    """With the positions of the windows in place of the last axes, and their contents after."""
    reach = tuple(d * (n - 1) + 1 for n, d in zip(size, dilation, strict=True))
    every = np.lib.stride_tricks.sliding_window_view(x, reach, tuple(range(-len(size), 0)))
    return every[(..., *(slice(None, None, step) for step in (*stride, *dilation)))]


def _padded(x: Array, before: Shape, after: Shape, value: float) -> Array:
    widths = [(0, 0)] * (x.ndim - len(before)) + list(zip(before, after, strict=True))
    return np.pad(x, widths, constant_values=value)


def conv(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: int,
) -> Any:
    dims = len(stride)
    windows = _windows(_padded(x, padding, padding, 0), weight.shape[2:], stride, dilation)
    channels_last = np.moveaxis(windows, -2 * dims - 1, -dims - 1)
    shares = zip(np.split(channels_last, groups, -dims - 1), np.split(weight, groups), strict=True)
    parts = [np.tensordot(share, np.moveaxis(w, 0, -1), dims + 1) for share, w in shares]
    return np.moveaxis(_affine(np.concatenate(parts, -1), None, bias), -1, -dims - 1)


def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Shape,
    padding: Shape,
    extra: Shape,
    groups: int,
    dilation: Shape,
) -> Any:
    """Each element of the input adds the kernel, scaled, to the output."""
    spans = [(n - 1) * s + 1 for n, s in zip(x.shape[-2:], stride, strict=True)]
    reaches = [(k - 1) * d for k, d in zip(weight.shape[2:], dilation, strict=True)]
    sides = [sum(parts) for parts in zip(spans, reaches, extra, strict=True)]
    if any(side <= 2 * p for side, p in zip(sides, padding, strict=True)):
        raise ValueError("the padding leaves no output")
    whole = np.zeros((*x.shape[:-3], groups * weight.shape[1], *sides), x.dtype)
    shares = list(zip(np.split(x, groups, -3), np.split(weight, groups), strict=True))
    for i, j in np.ndindex(weight.shape[2:]):
        terms = [np.einsum("...chw,cf->...fhw", share, w[:, :, i, j]) for share, w in shares]
        corner = whole[..., i * dilation[0] :, j * dilation[1] :]
        corner[..., : spans[0] : stride[0], : spans[1] : stride[1]] += np.concatenate(terms, -3)
    cut = whole[..., padding[0] : sides[0] - padding[0], padding[1] : sides[1] - padding[1]]
    return cut if bias is None else cut + bias[:, None, None]


def _pooled(
    x: Array, size: Shape, stride: Shape, padding: Shape, ceil: bool, fills: tuple[float, float]
) -> Array:
    """Each window on one axis. The fills are of the padding, and of what hangs over its end."""
    overhang = []
    for n, k, s, p in zip(x.shape[-len(size) :], size, stride, padding, strict=True):
        last_start = math.ceil((n + 2 * p - k) / s) * s
        overhang.append(last_start + k - n - 2 * p if ceil and 0 <= last_start < n + p else 0)
    padded = _padded(x, padding, padding, fills[0])
    padded = _padded(padded, (0,) * len(size), tuple(overhang), fills[1])
    windows = _windows(padded, size, stride, (1,) * len(size))
    return windows.reshape(*windows.shape[: x.ndim], math.prod(size))


def max_pool(x: Array, size: Shape, stride: Shape, padding: Shape, ceil: bool) -> Any:
    least = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return _pooled(x, size, stride, padding, ceil, (least, least)).max(-1)


def avg_pool(
    x: Array, size: Shape, stride: Shape, padding: Shape, ceil: bool, count_padding: bool
) -> Any:
    counts = _pooled(np.ones_like(x), size, stride, padding, ceil, (count_padding, 0)).sum(-1)
    return _pooled(x, size, stride, padding, ceil, (0, 0)).sum(-1) / counts


def resize(x: Array, sizes: Shape, mode: str, align_corners: bool, antialias: bool) -> Any:
    """Nearest and plain linear only: the other filters are whatever PyTorch's are."""
    assert mode in ("nearest", "linear") and not antialias
    for axis, new in enumerate(sizes, -len(sizes)):
        old, outputs = x.shape[axis], np.arange(new)
        if mode == "nearest":
            x = np.take(x, outputs * old // new, axis)
            continue
        centers = (outputs + 0.5) * old / new - 0.5
        places = np.linspace(0, old - 1, new) if align_corners else np.clip(centers, 0, old - 1)
        weights = np.maximum(0, 1 - np.abs(np.arange(old)[:, None] - places))
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ weights, -1, axis)
    return x


def _reduced(losses: Array, reduction: str) -> Any:
    return {"mean": np.mean, "sum": np.sum, "none": np.asarray}[reduction](losses)


def mse_loss(x: Array, y: Array, reduction: str) -> Any:
    return _reduced((x - y) ** 2, reduction)


def l1_loss(x: Array, y: Array, reduction: str) -> Any:
    return _reduced(np.abs(x - y), reduction)


def huber_loss(x: Array, y: Array, reduction: str, delta: float) -> Any:
    size = np.abs(x - y)
    return _reduced(np.where(size < delta, size**2 / 2, delta * (size - delta / 2)), reduction)


def binary_cross_entropy_with_logits(x: Array, y: Array, reduction: str) -> Any:
    return _reduced(-y * np.log(sigmoid(x)) - (1 - y) * np.log(sigmoid(-x)), reduction)


def class_loss(
    x: Array,
    targets: Array,
    weights: Array | None,
    logits: bool,
    reduction: str,
    ignored: int | None,
    smoothing: float,
) -> Any:
    logs, classes = np.moveaxis(log_softmax(x, 1) if logits else x, 1, -1), x.shape[1]
    weights = np.ones(classes) if weights is None else weights
    is_soft = targets.shape == x.shape
    shares = np.moveaxis(targets, 1, -1) if is_soft else np.eye(classes)[targets.astype(int)]
    counts = is_soft or targets != ignored
    losses = -((shares * (1 - smoothing) + smoothing / classes) * weights * logs).sum(-1) * counts
    if reduction == "mean" and not is_soft:
        return losses.sum() / (shares @ weights * counts).sum()
    return _reduced(losses, reduction)


def batch_norm_training(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array | None,
    bias: Array | None,
    momentum: float,
    eps: float,
) -> Any:
    rows = np.moveaxis(x, 1, 0).reshape(x.shape[1], -1)
    return (
        batch_norm(x, rows.mean(1), rows.var(1), weight, bias, eps),
        mean + momentum * (rows.mean(1) - mean),
        variance + momentum * (rows.var(1, ddof=1) - variance),
    )
