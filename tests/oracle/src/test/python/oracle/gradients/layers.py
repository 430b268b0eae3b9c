"""The layers of Nn, and the losses."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.cases import random
from oracle.cases.training import CLASS_OPTIONS, REDUCTIONS, loss_options
from oracle.dtypes import Shape
from oracle.gradients.judge import Judge
from oracle.inputs import Draw
from oracle.program import Attention, Conv, Nn, Pool, Resize, TensorRandom

DTYPES = ["float64", "float64", "float32", "float16"]


def layer(name: str, *more: Any, **options: Any) -> Callable[..., Any]:
    return lambda t, *tensors: getattr(t.nn.functional, name)(*tensors, *more, **options)


def rows(judge: Judge, draw: Draw) -> None:
    for dtype, shape in itertools.product(DTYPES, [(5,), (3, 4), (2, 3, 37), (0, 3), (2, 4500)]):
        x, axis = draw.given(draw.plain(dtype, shape), dtype), draw.integer(-len(shape), -1)
        judge.smooth(Nn.softmax(x, axis), layer("softmax", axis), x)
        judge.smooth(Nn.logSoftmax(x, axis), layer("log_softmax", axis), x)
        last = shape[-draw.integer(1, len(shape)) :] if all(shape) else shape[-1:]
        weight, bias = draw.tensor(dtype, last), draw.tensor(dtype, last)
        judge.smooth(
            Nn.layerNorm(x, weight, bias, 1e-5),
            lambda t, x, w, b: t.nn.functional.layer_norm(x, w.shape, w, b),
            x,
            weight,
            bias,
        )
        judge.smooth(Nn.layerNorm(x, None, None, 1e-5), layer("layer_norm", shape[-1:]), x)
        judge.smooth(
            Nn.rmsNorm(x, weight, 1e-5),
            lambda t, x, w: t.nn.functional.rms_norm(x, w.shape, w, 1e-5),
            x,
            weight,
        )
    x = draw.given([[0.0, -math.inf, 1.0], [900.0, 0.0, 899.0]])
    judge.kinked(Nn.softmax(x, 1), layer("softmax", 1), x)


def stored_batch_norm(t: Any, x: Any, mean: Any, variance: Any, weight: Any, bias: Any) -> Any:
    return ((x.movedim(1, -1) - mean) / (variance + 1e-5).sqrt() * weight + bias).movedim(-1, 1)


def weights(judge: Judge, draw: Draw) -> None:
    for dtype, shape in itertools.product(DTYPES, [(5, 3), (2, 3, 4), (2, 3, 2, 3)]):
        x = draw.given(draw.plain(dtype, shape), dtype)
        mean, weight, bias = (draw.tensor(dtype, (3,)) for _ in range(3))
        variance = draw.given(draw.rng.uniform(0.5, 2, 3), dtype)
        stored = x, mean, variance, weight, bias
        judge.smooth(Nn.batchNorm(*stored, 1e-5), stored_batch_norm, *stored)
        both = Nn.batchNormTraining(*stored, 0.1, 1e-5)
        judge.smooth(
            both,
            lambda t, x, m, v, w, b: t.nn.functional.batch_norm(x, None, None, w, b, True),
            *stored,
            of=[both.output()],
        )
        judge.kinked(
            both, lambda t, x, m: [m.detach()] * 2, x, mean, of=[both.mean(), both.variance()]
        )
        matrix = draw.tensor(dtype, (3, shape[-1]))
        judge.smooth(Nn.linear(x, matrix, bias), layer("linear"), x, matrix, bias)
        judge.smooth(Nn.linear(x, matrix), layer("linear"), x, matrix)
        ids = draw.given(draw.rng.integers(0, 3, draw.pick([(2, 4), (), (0,)])))
        judge.smooth(Nn.embedding(ids, matrix), lambda t, ids, table: table[ids], ids, matrix)
        kept = random.uniform(7, 0, "float32", shape) >= np.float32(0.3)
        dropped = Nn.dropout(x, 0.3, TensorRandom.seeded(7))
        judge.smooth(dropped, lambda t, x, kept=kept: x * t.from_numpy(kept) / 0.7, x)


def attend(causal: bool) -> Callable[..., Any]:
    def reference(t: Any, q: Any, k: Any, v: Any, mask: Any) -> Any:
        # Only this implementation can be differentiated twice.
        with t.nn.attention.sdpa_kernel(t.nn.attention.SDPBackend.MATH):
            return t.nn.functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal)

    return reference


def attention(judge: Judge, draw: Draw) -> None:
    sizes = [((), 3, 4), ((2, 3), 5, 5), ((2,), 1, 7), ((2,), 0, 3), ((1,), 70, 67)]
    for dtype, (batch, queries, keys), kind in itertools.product(DTYPES[1:], sizes, range(4)):
        q = draw.given(draw.plain(dtype, (*batch, queries, 4)) / 2, dtype)
        k, v = (
            draw.tensor(dtype, (*draw.broadcastable(batch), keys, 4)),
            draw.tensor(dtype, (*batch, keys, 3)),
        )
        mask = [
            None,
            None,
            draw.tensor("bool", (queries, keys)),
            draw.tensor(dtype, (*batch, 1, keys)),
        ][kind]
        options = Attention.defaults().causal() if kind == 1 else Attention.defaults()
        options = options if mask is None else options.mask(mask)
        judge.smooth(Nn.attention(q, k, v, options), attend(kind == 1), q, k, v, mask)


def over_cache(hidden: Any) -> Callable[..., Any]:
    def reference(t: Any, q: Any, k: Any, v: Any) -> Any:
        shown = ~t.from_numpy(hidden)
        past = t.ones(q.shape[-2], len(hidden), dtype=t.bool).tril(len(hidden) - q.shape[-2])
        k, v = (t.where(shown[:, None], x, 0).repeat_interleave(2, 0) for x in (k, v))
        return attend(False)(t, q, k, v, past & shown)

    return reference


def caches(judge: Judge, draw: Draw) -> None:
    """Four query heads share two key heads, some of whose keys are hidden and hold anything."""
    sizes = [(1, 40, 16), (3, 9, 16), (66, 100, 20), (20, 12, 3)]
    for dtype, (queries, keys, size), hides in itertools.product(DTYPES[1:3], sizes, [False, True]):
        q = draw.given(draw.plain(dtype, (4, queries, size)) / 4)
        k, v = (draw.plain(dtype, (2, keys, size)) for _ in range(2))
        hidden, options = (
            draw.rng.random(keys) < 0.3 * hides,
            Attention.defaults().causalLowerRight(),
        )
        k[:, hidden], v[:, hidden] = np.nan, np.inf
        given = q, draw.given(k), draw.given(v)
        call = Nn.attention(*given, options.mask(draw.given(~hidden)) if hides else options)
        judge.smooth(call, over_cache(hidden), *given)
    x, cos, sin = (draw.tensor("float64", shape) for shape in [(2, 3, 7), (3, 3), (3, 3)])
    judge.smooth(Nn.rotary(x, cos, sin), turning(0), x, cos, sin)
    judge.smooth(Nn.rotaryInterleaved(x, cos, sin), turning(1), x, cos, sin)


def turning(side: int) -> Callable[..., Any]:
    def reference(t: Any, x: Any, cos: Any, sin: Any) -> Any:
        a, b = x[..., :6].unflatten(2, (3, 2) if side else (2, 3)).unbind(2 + side)
        pairs = t.stack([a * cos - b * sin, b * cos + a * sin], 2 + side)
        return t.cat([pairs.flatten(2), x[..., 6:]], 2)

    return reference


# The input, the weight, the stride, the padding, the dilation and the groups.
CONVOLUTIONS: list[tuple[Shape, Shape, Shape, Shape, Shape, int]] = [
    ((2, 3, 6, 7), (4, 3, 3, 3), (1, 1), (1, 1), (1, 1), 1),
    ((2, 3, 6, 7), (9, 3, 3, 2), (2, 3), (1, 0), (1, 2), 1),
    ((1, 4, 5, 5), (6, 2, 2, 3), (1, 1), (3, 0), (2, 1), 2),
    ((3, 4, 7, 5), (4, 1, 3, 3), (2, 2), (1, 1), (1, 1), 4),
    ((2, 4, 5, 4), (16, 2, 3, 1), (1, 1), (2, 0), (2, 1), 2),
    ((3, 5, 4), (2, 3, 1, 1), (2, 2), (0, 0), (1, 1), 1),
    ((0, 2, 4, 4), (3, 2, 3, 3), (1, 1), (0, 0), (1, 1), 1),
    ((2, 3, 11), (4, 3, 3), (1,), (2,), (2,), 1),
    ((2, 2, 11), (4, 1, 2), (4,), (1,), (1,), 2),
]


def convolutions(judge: Judge, draw: Draw) -> None:
    # The last is unfolded in several blocks.
    large = ((5, 8, 64, 64), (3, 8, 5, 5), (2, 2), (2, 2), (1, 1), 1)
    for dtype, options in [*itertools.product(DTYPES, CONVOLUTIONS), ("float64", large)]:
        shape, kernel, stride, padding, dilation, groups = options
        x, weight = draw.tensor(dtype, shape), draw.tensor(dtype, kernel)
        bias, op = draw.tensor(dtype, kernel[:1]) if draw.chance() else None, f"conv{len(stride)}d"
        java = Conv.defaults().stride(stride).padding(padding).dilation(dilation).groups(groups)
        call = getattr(Nn, op)(x, weight, bias, java)
        judge.smooth(call, layer(op, stride, padding, dilation, groups), x, weight, bias)


# The input, the window, the stride and the padding.
POOLS: list[tuple[Shape, Shape, Shape, Shape]] = [
    ((2, 3, 6, 20), (2, 2), (2, 2), (0, 0)),
    ((2, 2, 7, 8), (3, 3), (2, 2), (1, 1)),
    ((2, 5, 6), (2, 3), (1, 4), (1, 0)),
    ((1, 2, 4, 5), (4, 5), (1, 1), (0, 0)),
    ((0, 2, 4, 4), (2, 2), (2, 2), (0, 0)),
    ((2, 3, 11), (4,), (3,), (2,)),
]


def pools(judge: Judge, draw: Draw) -> None:
    for dtype, options, ceil in itertools.product(DTYPES[1:], POOLS, [False, True]):
        shape, size, stride, padding = options
        java, dims = Pool.window(size).stride(stride).padding(padding), len(size)
        java = java.ceilMode() if ceil else java
        x = draw.given(draw.plain(dtype, shape), dtype)
        tied = draw.given(draw.rng.integers(0, 2, shape), dtype)
        largest = layer(f"max_pool{dims}d", size, stride, padding, ceil_mode=ceil)
        judge.smooth(getattr(Nn, f"maxPool{dims}d")(x, java), largest, x)
        judge.kinked(getattr(Nn, f"maxPool{dims}d")(tied, java), largest, tied)
        for counted, mode in [(True, java), (False, java.excludePadding())]:
            mean = layer(f"avg_pool{dims}d", size, stride, padding, ceil, counted)
            judge.smooth(getattr(Nn, f"avgPool{dims}d")(x, mode), mean, x)


def resizes(judge: Judge, draw: Draw) -> None:
    for sizes, (mode, name) in itertools.product(
        [(3, 9), (8, 2)], {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}.items()
    ):
        x, java = draw.tensor("float64", (1, 2, 5, 4)), getattr(Resize, mode)(sizes)
        judge.smooth(Nn.resize(x, java), layer("interpolate", sizes, mode=name), x)
        if mode != "nearest":
            for option, key in [
                (java.alignCorners(), "align_corners"),
                (java.antialias(), "antialias"),
            ]:
                judge.smooth(
                    Nn.resize(x, option), layer("interpolate", sizes, mode=name, **{key: True}), x
                )


def losses(judge: Judge, draw: Draw) -> None:
    paired = {"mseLoss": "mse_loss", "l1Loss": "l1_loss"}
    paired["binaryCrossEntropyWithLogits"] = "binary_cross_entropy_with_logits"
    for dtype, reduction, shape in itertools.product(DTYPES[1:], REDUCTIONS, [(), (4, 3)]):
        x, y = draw.tensor(dtype, shape), draw.given(draw.rng.random(shape), dtype)
        java = loss_options(reduction)
        for op, name in paired.items():
            judge.smooth(getattr(Nn, op)(x, y, java), layer(name, reduction=reduction), x, y)
        judge.smooth(Nn.huberLoss(x, y, 1.5, java), layer("huber_loss", reduction, 1.5), x, y)
    x, y = draw.given([0.0, 1.0, -1.0, 200.0, -200.0]), draw.given([0.0, 1.0, 0.0, 0.0, 1.0])
    for op, name in paired.items():
        judge.kinked(getattr(Nn, op)(x, y), layer(name), x, y)
    judge.kinked(Nn.huberLoss(x, y, 1.0), layer("huber_loss"), x, y)

    for shape, (reduction, weighted, ignored, smoothing) in itertools.product(
        [(6, 4), (2, 4, 3)], CLASS_OPTIONS
    ):
        x = draw.tensor(draw.pick(DTYPES), shape)
        labels = draw.given(draw.rng.permutation(6).reshape(shape[:1] + shape[2:]) % 4)
        each = draw.rng.uniform(0.5, 2, 4) if weighted else None
        java = loss_options(
            reduction, None if each is None else draw.given(each), ignored, smoothing
        )
        options = (each, reduction, -100 if ignored is None else ignored, smoothing)
        judge.smooth(
            Nn.crossEntropy(x, labels, java), over_classes("cross_entropy", *options), x, labels
        )
        if not smoothing:
            judge.smooth(Nn.nllLoss(x, labels, java), over_classes("nll_loss", *options), x, labels)
        if ignored is None:
            soft = draw.given(draw.rng.random(shape) * (draw.rng.random(shape) < 0.7), x.type)
            judge.smooth(
                Nn.crossEntropy(x, soft, java), over_classes("cross_entropy", *options), x, soft
            )


def over_classes(
    name: str, each: Any, reduction: str, ignored: int, smoothing: float
) -> Callable[..., Any]:
    def reference(t: Any, x: Any, targets: Any) -> Any:
        weight = None if each is None else t.from_numpy(each)
        more = {"label_smoothing": smoothing} if smoothing else {}
        loss = getattr(t.nn.functional, name)
        return loss(x, targets, weight, ignore_index=ignored, reduction=reduction, **more)

    return reference


def scaling_and_enlarging(judge: Judge, draw: Draw) -> None:
    for dtype in DTYPES:
        x = draw.given(draw.plain(dtype, (2, 4, 3, 3)), dtype)
        weight, bias = draw.tensor(dtype, (4,)), draw.tensor(dtype, (4,))
        judge.smooth(
            Nn.groupNorm(x, 2, weight, bias, 1e-5),
            lambda t, x, weight, bias: t.nn.functional.group_norm(x, 2, weight, bias),
            x,
            weight,
            bias,
        )
        judge.smooth(Nn.normalize(x, 1), layer("normalize"), x)
        judge.smooth(Nn.normalize(x, -1, 3.0, 2.0), layer("normalize", 3, -1, 2), x)
        for stride, extra, dilation in [(1, 0, 1), (2, 1, 1), (1, 1, 2)]:
            kernel = draw.tensor(dtype, (4, 2, 2, 3))
            options = Conv.defaults().stride([stride]).padding([1]).groups(2)
            options = options.dilation([dilation]).outputPadding([extra])
            reference = layer("conv_transpose2d", stride, 1, extra, 2, dilation)
            judge.smooth(Nn.convTranspose2d(x, kernel, bias, options), reference, x, kernel, bias)
    zeros = draw.given([[0.0, 0.0], [3.0, 4.0]])
    judge.kinked(Nn.normalize(zeros, 1, 2.0, 0.5), layer("normalize", 2, 1, 0.5), zeros)


WRITERS = [rows, weights, attention, caches, convolutions, pools, resizes, losses]
WRITERS += [scaling_and_enlarging]
