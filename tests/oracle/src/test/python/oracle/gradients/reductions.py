"""Reductions, statistics, running totals and norms."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.dtypes import FLOATS, Shape
from oracle.gradients.judge import Judge
from oracle.gradients.moves import distinct
from oracle.inputs import Draw
from oracle.program import Linalg, java_axes

AXES: list[tuple[Shape, tuple[int, ...]]] = [
    ((5,), (0,)),
    ((3, 4), (0,)),
    ((3, 4), (0, 1)),
    ((2, 3, 4), (-1,)),
    ((2, 3, 4), (0, 2)),
    ((0, 3), (1,)),
]


def merged(x: Any, axes: tuple[int, ...]) -> Any:
    return x.movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes))


REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda t, x: x.sum(-1),
    "prod": lambda t, x: x.prod(-1),
    "mean": lambda t, x: x.mean(-1),
    "max": lambda t, x: x.amax(-1),
    "min": lambda t, x: x.amin(-1),
    "logSumExp": lambda t, x: x.logsumexp(-1),
    "var": lambda t, x: x.var(-1, correction=0),
    "std": lambda t, x: x.std(-1, correction=0),
}


def over(axes: tuple[int, ...], reference: Callable[..., Any]) -> Callable[..., Any]:
    """The runner's waves go by position, so axes of size 1 needn't be kept."""
    return lambda t, x: reference(t, merged(x, axes))


def reductions(judge: Judge, draw: Draw) -> None:
    for (op, reference), (shape, axes) in itertools.product(REDUCTIONS.items(), AXES):
        x, java = distinct(draw, shape), java_axes(axes, draw.chance())
        judge.smooth(getattr(x, op)(java), over(axes, reference), x)
        for layout in ["broadcast", ""]:
            x = draw.tensor("float64", shape, layout=layout)
            x = x if layout else draw.given(draw.rng.integers(-1, 2, shape), "float64")
            # The deviation of repeats may be a rounding error in place of 0.
            if op != "std" or not layout:
                judge.kinked(getattr(x, op)(java), over(axes, reference), x)
    for (op, reference), dtype in itertools.product(REDUCTIONS.items(), FLOATS):
        x = draw.given(draw.rng.uniform(0.5, 1.5, (3, 9)), dtype)
        judge.smooth(getattr(x, op)(1), reference, x)
    for op in ["sum", "prod"]:
        x = draw.tensor("float64", (3, 0))
        judge.smooth(getattr(x, op)(1), REDUCTIONS[op], x)
    x = draw.given([[2.0, 0.0, 3.0], [0.0, 5.0, 0.0]])
    judge.smooth(x.prod(1), REDUCTIONS["prod"], x)
    x = draw.given([[2.0, 2.0], [1.0, 3.0]])
    judge.kinked(x.std(1), REDUCTIONS["std"], x)
    judge.smooth(x.var(java_axes((1,)), 1.0), lambda t, x: x.var(1), x)
    x = draw.given([[1.0, -math.inf, 900.0], [-900.0, -901.0, -math.inf]])
    judge.kinked(x.logSumExp(1), REDUCTIONS["logSumExp"], x)


def running(judge: Judge, draw: Draw) -> None:
    for shape, axis in [((6,), 0), ((3, 11), 1), ((5, 3), 0), ((2, 0), 1), ((1, 2), 0)]:
        holed = draw.plain("float64", shape) * (draw.rng.random(shape) < 0.7) / 2
        for x in [draw.tensor("float64", shape), draw.given(holed)]:
            judge.smooth(x.cumulativeSum(axis), lambda t, x, a=axis: x.cumsum(a), x)
            judge.smooth(x.cumulativeProd(axis), lambda t, x, a=axis: x.cumprod(a), x)
            judge.smooth(x.cumulativeProd(axis, True), None, x)
            judge.smooth(x.diff(axis, 2), lambda t, x, a=axis: x.diff(2, a), x)
    for q in [0.0, 0.3, 0.5, 1.0]:
        x = distinct(draw, (6, 3))
        judge.smooth(x.quantile(q, 0), lambda t, x, q=q: x.quantile(q, 0), x)


def norms(judge: Judge, draw: Draw) -> None:
    orders = [2.0, 1.0, 0.0, 3.0, 1.5, 0.5, -1.0, math.inf, -math.inf]
    for order, (shape, axes) in itertools.product(orders, AXES):
        reference = over(axes, lambda t, x, order=order: t.linalg.vector_norm(x, order, -1))
        x = distinct(draw, shape)
        judge.smooth(Linalg.vectorNorm(x, java_axes(axes), order), reference, x)
    for order, dtype in itertools.product([2.0, 1.0, 3.0, 0.5, math.inf], ["float64", "float16"]):
        x = draw.given([[0.0, 0.0, 0.0], [2.0, 0.0, -2.0]], dtype)
        call = Linalg.vectorNorm(x, java_axes((1,)), order)
        judge.kinked(call, lambda t, x, order=order: t.linalg.vector_norm(x, order, 1), x)
    for shape in [(3, 4), (2, 4, 3)]:
        x = distinct(draw, shape)
        judge.smooth(Linalg.trace(x, 1), lambda t, x: x.diagonal(1, -2, -1).sum(-1), x)
        judge.smooth(Linalg.matrixNorm(x), lambda t, x: t.linalg.matrix_norm(x), x)
        judge.smooth(Linalg.nuclearNorm(x), lambda t, x: t.linalg.matrix_norm(x, "nuc"), x)
        for order in [1.0, -1.0, 2.0, -2.0, math.inf, -math.inf]:
            judge.smooth(
                Linalg.matrixNorm(x, order), lambda t, x, o=order: t.linalg.matrix_norm(x, o), x
            )
    x = draw.given(np.eye(3))
    judge.kinked(Linalg.nuclearNorm(x), lambda t, x: t.linalg.matrix_norm(x, "nuc"), x)


WRITERS = [reductions, running, norms]
