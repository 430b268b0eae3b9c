"""PyTorch's layers, on NumPy arrays. The module formulas has the same functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as functional

from oracle.dtypes import Array, Shape

torch.set_num_threads(1)


def _on_arrays(layer: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    def run(*arguments: Any, **more: Any) -> Any:
        given = [torch.from_numpy(a.copy()) if isinstance(a, np.ndarray) else a for a in arguments]
        return layer(*given, **options, **more).numpy()

    return run


relu = _on_arrays(functional.relu)
sigmoid = _on_arrays(torch.sigmoid)
silu = _on_arrays(functional.silu)
gelu = _on_arrays(functional.gelu)
gelu_tanh = _on_arrays(functional.gelu, approximate="tanh")
softmax = _on_arrays(functional.softmax)
log_softmax = _on_arrays(functional.log_softmax)
group_norm = _on_arrays(functional.group_norm)
normalize = _on_arrays(functional.normalize)
conv_transpose = _on_arrays(functional.conv_transpose2d)
linear = _on_arrays(functional.linear)
embedding = _on_arrays(functional.embedding)
cross_entropy = _on_arrays(functional.cross_entropy)
mse_loss = _on_arrays(functional.mse_loss)
l1_loss = _on_arrays(functional.l1_loss)
huber_loss = _on_arrays(functional.huber_loss)
binary_cross_entropy_with_logits = _on_arrays(functional.binary_cross_entropy_with_logits)


def rms_norm(x: Array, weight: Array | None, rank: int, epsilon: float) -> Any:
    return _on_arrays(functional.rms_norm)(x, x.shape[-rank:], weight, epsilon)


def layer_norm(x: Array, weight: Array | None, bias: Array | None, rank: int, eps: float) -> Any:
    return _on_arrays(functional.layer_norm)(x, x.shape[-rank:], weight, bias, eps)


def batch_norm(
    x: Array, mean: Array, variance: Array, weight: Array | None, bias: Array | None, eps: float
) -> Any:
    return _on_arrays(functional.batch_norm)(x, mean, variance, weight, bias, eps=eps)


def attention(query: Array, key: Array, value: Array, bias: Array, scale: float | None) -> Any:
    layer = _on_arrays(functional.scaled_dot_product_attention)
    return layer(query, key, value, bias, scale=scale)


def conv(x: Array, weight: Array, bias: Array | None, stride: Shape, *options: Any) -> Any:
    layer = functional.conv1d if len(stride) == 1 else functional.conv2d
    return _on_arrays(layer)(x, weight, bias, stride, *options)


def max_pool(x: Array, size: Shape, stride: Shape, padding: Shape, ceil: bool) -> Any:
    # Only the two-dimensional layer takes integers.
    if len(size) == 1 and x.dtype.kind != "f":
        return max_pool(x[..., None], (*size, 1), (*stride, 1), (*padding, 0), ceil)[..., 0]
    layer = functional.max_pool1d if len(size) == 1 else functional.max_pool2d
    return _on_arrays(layer)(x, size, stride, padding, ceil_mode=ceil)


def avg_pool(x: Array, size: Shape, *options: Any) -> Any:
    layer = functional.avg_pool1d if len(size) == 1 else functional.avg_pool2d
    return _on_arrays(layer)(x, size, *options)


def resize(x: Array, sizes: Shape, mode: str, align_corners: bool, antialias: bool) -> Any:
    if antialias and sizes[1:] == (1,) and sizes[0] > 1:
        # For a result one column wide, PyTorch 2.13 repeats its first row.
        return resize(x.mT, sizes[::-1], mode, align_corners, antialias).mT
    names = {"linear": ["linear", "bilinear", "trilinear"], "cubic": ["", "bicubic"]}
    return _on_arrays(functional.interpolate)(
        x,
        sizes,
        mode=names[mode][len(sizes) - 1] if mode in names else mode,
        align_corners=align_corners if mode in names else None,
        antialias=antialias,
    )


def batch_norm_training(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array | None,
    bias: Array | None,
    *numbers: float,
) -> Any:
    running = [torch.from_numpy(mean.copy()), torch.from_numpy(variance.copy())]
    output = _on_arrays(functional.batch_norm)(x, *running, weight, bias, True, *numbers)
    return output, *(each.numpy() for each in running)


def class_loss(
    x: Array,
    targets: Array,
    weights: Array | None,
    logits: bool,
    reduction: str,
    ignored: int | None,
    smoothing: float,
) -> Any:
    loss = (
        partial(functional.cross_entropy, label_smoothing=smoothing)
        if logits
        else functional.nll_loss
    )
    targets = targets if targets.shape == x.shape else targets.astype(np.int64)
    ignore = -100 if ignored is None else ignored
    return _on_arrays(loss)(x, targets, weights, ignore_index=ignore, reduction=reduction)
