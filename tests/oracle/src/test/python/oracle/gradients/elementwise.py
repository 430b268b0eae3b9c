"""Elementwise ops, casts and choices."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.dtypes import FLOATS, Shape
from oracle.gradients.judge import Judge
from oracle.inputs import Draw, Input
from oracle.program import CPU, DEVICE, Expr, Nn, java_dtype, primitive

ANY, POSITIVE, UNIT, ABOVE_ONE = (-3, 3), (0.2, 3), (-0.9, 0.9), (1.2, 4)
UNARY = {
    ANY: "abs negative positive sign square ceil floor round trunc exp expm1 sin cos atan sinh cosh"
    " tanh asinh erf relu sigmoid silu gelu geluTanh",
    POSITIVE: "sqrt reciprocal log log1p log2 log10",
    UNIT: "tan asin acos atanh",
    ABOVE_ONE: "acosh",
}
ACTIVATIONS = ["relu", "sigmoid", "silu", "gelu", "geluTanh"]
BINARY = "add subtract multiply divide floorDivide remainder pow maximum minimum atan2 hypot"
BINARY += " copysign logaddexp nextafter"
KINKS = [-2.0, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0]


def within(draw: Draw, bounds: tuple[float, float], shape: Shape, dtype: str = "float64") -> Input:
    """In any layout, broadcast ones too."""
    if draw.chance(0.2):
        base = draw.given(draw.rng.uniform(*bounds, draw.broadcastable(shape)), dtype)
        return Input(
            base.broadcastTo(shape), np.broadcast_to(base.array, shape), dtype, "broadcast"
        )
    return draw.given(draw.rng.uniform(*bounds, shape), dtype)


def unary_of(op: str, x: Input) -> tuple[Expr, Callable[..., Any]]:
    if op == "geluTanh":
        return Nn.geluTanh(x), lambda t, x: t.nn.functional.gelu(x, approximate="tanh")
    if op in ACTIVATIONS:
        return getattr(Nn, op)(x), lambda t, x: getattr(t.nn.functional, op)(x)
    return getattr(x, op)(), lambda t, x: getattr(t, op)(x)


def unary(judge: Judge, draw: Draw) -> None:
    for bounds, ops in UNARY.items():
        for op in ops.split():
            for shape in [(), (0, 2), (3, 5), draw.shape()]:
                x = within(draw, bounds, shape)
                judge.smooth(*unary_of(op, x), x)
            for dtype in FLOATS:
                x = within(draw, bounds, (2, 37), dtype)
                judge.smooth(*unary_of(op, x), x)
            x = draw.given([k for k in KINKS if bounds is ANY or k >= min(0, bounds[0] - 0.2)])
            judge.kinked(*unary_of(op, x), x)
    for op, dtype in itertools.product([*ACTIVATIONS, "tanh"], ["float32", "float64"]):
        x = draw.given([-1e4, -90.0, -20.0, -6.0, 6.0, 20.0, 90.0, 1e4], dtype)
        judge.kinked(*unary_of(op, x), x)


def binary_of(op: str) -> Callable[..., Any]:
    if op == "floorDivide":
        return lambda t, a, b: t.div(a, b, rounding_mode="floor")
    return lambda t, a, b: getattr(t, op)(a, b)


def binary(judge: Judge, draw: Draw) -> None:
    for op in BINARY.split():
        reference = binary_of(op)
        first = POSITIVE if op == "pow" else ANY
        second = POSITIVE if op in ["divide", "floorDivide", "remainder"] else ANY
        for shape in [(), (2, 0), (3, 4), draw.shape(), draw.shape()]:
            shapes = [shape, draw.broadcastable(shape)][:: draw.pick([1, -1])]
            a, b = within(draw, first, shapes[0]), within(draw, second, shapes[1])
            judge.smooth(getattr(a, op)(b), reference, a, b)
        for one, other in [("float32", "float32"), ("float16", "float32"), ("bfloat16",) * 2]:
            a, b = within(draw, first, (3, 7), one), within(draw, second, (7,), other)
            judge.smooth(getattr(a, op)(b), reference, a, b)
        a = within(draw, first, (5,))
        judge.smooth(
            getattr(a, op)(primitive("double", 1.5)),
            lambda t, a, reference=reference: reference(t, a, t.tensor(1.5, dtype=a.dtype)),
            a,
        )
        if op not in ["floorDivide", "remainder"]:
            pairs = np.array(list(itertools.product(KINKS, KINKS)))
            a, b = draw.given(pairs[:, 0]), draw.given(pairs[:, 1])
            judge.kinked(getattr(a, op)(b), reference, a, b)
    x, counts = within(draw, ANY, (2, 3)), draw.given([0, 1, 3])
    judge.smooth(x.pow(counts), lambda t, x, counts: x**counts, x, counts)
    judge.smooth(x.multiply(x), lambda t, x: x * x, x)
    for power in [0, 1, 2, 3]:
        x = draw.given(KINKS)
        judge.smooth(x.pow(power), lambda t, x, power=power: x**power, x)


def choices(judge: Judge, draw: Draw) -> None:
    for shape in [(), (0,), (4, 3), draw.shape(), draw.shape()]:
        mask = draw.tensor("bool", draw.broadcastable(shape))
        a, b, c = (within(draw, ANY, s) for s in [shape, *[draw.broadcastable(shape)] * 2])
        judge.smooth(mask.where(b, a), lambda t, m, a, b: t.where(m, b, a), mask, a, b)
        judge.smooth(a.clip(b, c), lambda t, a, b, c: a.clamp(b, c), a, b, c)
        judge.smooth(a.clip(None, c), lambda t, a, c: a.clamp(None, c), a, c)
        judge.smooth(a.clip(-1.0, 0.5), lambda t, a: a.clamp(-1, 0.5), a)
    x, low, high = draw.given(KINKS), draw.given([-1.0]), draw.given([1.0])
    judge.kinked(x.clip(-1.0, 1.0), lambda t, x: x.clamp(-1, 1), x)
    judge.kinked(x.clip(low, high), lambda t, x, low, high: x.clamp(low, high), x, low, high)


def conversions(judge: Judge, draw: Draw) -> None:
    for source, target in itertools.product(FLOATS, [*FLOATS, "int32"]):
        # Each repeat of a broadcast tensor has a gradient of its own.
        base = draw.tensor(source, (1, 3))
        x = Input(
            base.broadcastTo((4, 3)), np.broadcast_to(base.array, (4, 3)), source, "broadcast"
        )
        cast = x.astype(java_dtype(target))
        back = cast.astype(java_dtype(source))
        if target in [source, "float64", "int32"]:
            convert = (lambda t, x: x.detach().trunc()) if target == "int32" else (lambda t, x: x)
            judge.kinked(cast, convert, x, of=[back])
    for shape in [(), (0, 3), (3, 4), draw.shape()]:
        x = within(draw, ANY, shape)
        judge.smooth(x.copy(), lambda t, x: x, x)
        moved = x.to(CPU)
        judge.smooth(moved, lambda t, x: x.sin(), x, of=[moved.sin().to(DEVICE)])
        constant = x.stopGradient()
        judge.kinked(constant, lambda t, x: x.detach() * x, x, of=[constant.multiply(x)])


WRITERS = [unary, binary, choices, conversions]
