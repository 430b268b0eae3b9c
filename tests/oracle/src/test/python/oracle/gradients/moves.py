"""Views, joins, indexing, updates and sorting."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.dtypes import Shape
from oracle.gradients.judge import Judge
from oracle.inputs import Draw, Input
from oracle.program import DESCENDING, Expr, Linalg, Padding, Tensor, java_index

SHAPES: list[Shape] = [(3, 4, 2), (3, 4, 2), (1, 4, 1), (5, 2, 3), (2, 4, 0)]


def picking(arrange: Callable[[Any], Any]) -> Callable[..., Any]:
    """For an op that only moves elements: NumPy moves their positions, counted from 1."""

    def reference(t: Any, x: Any) -> Any:
        moved = arrange(np.arange(1, x.numel() + 1).reshape(tuple(x.shape)))
        padded = t.cat([x.new_zeros(1), x.flatten()])
        parts = moved if isinstance(moved, list | tuple) else [moved]
        return [padded[t.from_numpy(np.array(part))] for part in parts]

    return reference


def rearrangements(judge: Judge, draw: Draw) -> None:
    for shape in SHAPES:
        x = draw.tensor("float64", shape)
        counts = draw.rng.integers(0, 4, shape[1])
        calls: list[tuple[Expr, Callable[[Any], Any]]] = [
            (
                x.reshape([2, shape[0] * shape[1] * shape[2] // 2]),
                lambda a: a.reshape(2, a.size // 2),
            ),
            (x.flatten(), np.ravel),
            (x.permuteDims([2, 0, 1]), lambda a: a.transpose(2, 0, 1)),
            (x.matrixTranspose(), lambda a: a.mT),
            (x.moveaxis(0, -1), lambda a: np.moveaxis(a, 0, -1)),
            (x.expandDims([1]), lambda a: a[:, None]),
            (x.squeeze(), np.squeeze),
            (x.flip([0, 2]), lambda a: np.flip(a, (0, 2))),
            (x.broadcastTo([2, *shape]), lambda a: np.broadcast_to(a, (2, *a.shape))),
            (x.unstack(1), lambda a: np.unstack(a, axis=1)),
            (x.split(2, 1), lambda a: np.split(a, 2, 1)),
            (x.split([3, 1], 1), lambda a: np.split(a, [3, 1], 1)),
            (x.tile([2, 1, 3]), lambda a: np.tile(a, (2, 1, 3))),
            (x.repeat(2, 0), lambda a: a.repeat(2, 0)),
            (x.repeat(draw.given(counts), 1), lambda a, counts=counts: a.repeat(counts, 1)),
            (x.roll(3), lambda a: np.roll(a, 3)),
            (x.roll(-1, 1), lambda a: np.roll(a, -1, 1)),
            (x.slice(1, 1, -1), lambda a: a[:, 1:-1]),
            (x.tril(-1), lambda a: np.tril(a, -1)),
            (x.triu(), np.triu),
            (Linalg.diagonal(x, -1), lambda a: np.linalg.diagonal(a, offset=-1)),
        ]
        widths = [1, 2, 5, 0, 0, 0]
        for mode in ["constant", "edge", "reflect", "symmetric", "wrap"]:
            options = (
                Padding.of(widths) if mode == "constant" else getattr(Padding.of(widths), mode)()
            )
            calls.append(
                (x.pad(options), lambda a, mode=mode: np.pad(a, [(1, 2), (5, 0), (0, 0)], mode))
            )
        for call, arrange in calls:
            judge.smooth(call, picking(arrange), x)


def joins(judge: Judge, draw: Draw) -> None:
    for dtype, layout in [("float64", ""), ("float64", "transposed"), ("float32", "")]:
        a, b = (
            draw.tensor("float64", (2, 3), layout=layout),
            draw.tensor(dtype, (2, 3), layout=layout),
        )
        none, row = draw.tensor(dtype, (2, 0)), draw.tensor(dtype, (3,))
        judge.smooth(
            Tensor.concat([a, none, b, a], 1), lambda t, a, b, e: t.cat([a, e, b, a], 1), a, b, none
        )
        judge.smooth(Tensor.stack([a, b], -1), lambda t, a, b: t.stack([a, b], -1), a, b)
        judge.smooth(
            Tensor.broadcastArrays([a, row]), lambda t, *x: t.broadcast_tensors(*x), a, row
        )
        other = draw.tensor(dtype, (2,))
        judge.smooth(
            Tensor.meshgrid([row, other]), lambda t, *x: t.meshgrid(*x, indexing="xy"), row, other
        )
        judge.smooth(
            Tensor.meshgridIj([row, other]), lambda t, *x: t.meshgrid(*x, indexing="ij"), row, other
        )


def subscripts(draw: Draw) -> list[tuple[Any, ...]]:
    """Of a tensor of shape (4, 5, 6). Some name a place twice."""
    rows, columns = np.array([3, -1, 0, 1]), np.array([[1], [1], [-2]])
    return [
        (),
        (2,),
        (1, -2, 3),
        (slice(None, None, -1), slice(1, None, 2)),
        (..., None, slice(4, 1, -2)),
        (slice(2, 2),),
        (rows,),
        (rows, columns),
        (rows[:2], slice(None, None, -2), rows[2:]),
        (slice(None), np.array([1]), np.array([2])),
        (draw.rng.random((4, 5)) < 0.5,),
        (slice(None), np.zeros(5, bool)),
    ]


def indexing(judge: Judge, draw: Draw) -> None:
    for items in subscripts(draw) + subscripts(draw):
        x = draw.tensor("float64", (4, 5, 6))
        java = [java_index(draw.given(i) if isinstance(i, np.ndarray) else i) for i in items]
        judge.smooth(x.get(java), picking(lambda a, items=items: a[items]), x)
        places = np.arange(120).reshape(4, 5, 6)[items]
        values = draw.tensor("float64", draw.broadcastable(places.shape))
        judge.smooth(x.set(values, java), setting(items), x, values)
        judge.smooth(x.scatterAdd(values, java), adding(places), x, values)
    for dtype in ["float64", "float32", "float16"]:
        x = draw.tensor(dtype, (4, 3))
        picks, along = np.array([[2, 2], [-1, 0]]), draw.rng.integers(-3, 3, (1, 5))
        judge.smooth(x.take(draw.given(picks), 1), picking(lambda a, p=picks: a.take(p, 1)), x)
        reference = picking(lambda a, p=along: np.take_along_axis(a, p, 1))
        judge.smooth(x.takeAlongAxis(draw.given(along), 1), reference, x)


def setting(items: tuple[Any, ...]) -> Callable[..., Any]:
    """Where a place is named twice, the value that lost has no gradient. PyTorch gives it one."""

    def reference(t: Any, x: Any, values: Any) -> Any:
        sources = np.arange(x.numel()).reshape(tuple(x.shape))
        sources[items] = x.numel() + np.arange(values.numel()).reshape(tuple(values.shape))
        return t.cat([x.flatten(), values.flatten()])[t.from_numpy(sources)]

    return reference


def adding(places: Any) -> Callable[..., Any]:
    def reference(t: Any, x: Any, values: Any) -> Any:
        spread = values.broadcast_to(places.shape).flatten()
        return (
            x.flatten().index_add(0, t.from_numpy(np.array(places).ravel()), spread).view(x.shape)
        )

    return reference


def distinct(draw: Draw, shape: Shape) -> Input:
    return draw.given(draw.plain("float64", shape))


def sorting(judge: Judge, draw: Draw) -> None:
    for shape in [(7,), (3, 6), (4, 0), (4, 2, 3)]:
        x, tied = distinct(draw, shape), draw.given(draw.rng.integers(0, 3, shape), "float64")
        for judged, y in [(judge.smooth, x), (judge.kinked, tied)]:
            judged(y.sort(0), lambda t, y: y.sort(dim=0, stable=True)[0], y)
            judged(y.sort(-1, DESCENDING), lambda t, y: y.sort(stable=True, descending=True)[0], y)
        best = x.topK(2, 0)
        judge.smooth(best, lambda t, x: x.topk(2, 0)[0], x, of=[best.values()])
        judge.smooth(x.uniqueValues(), lambda t, x: x.flatten().sort()[0], x)
        for found in [x.uniqueAll(), x.uniqueCounts(), x.uniqueInverse()]:
            judge.smooth(found, lambda t, x: x.flatten().sort()[0], x, of=[found.values()])


def everyday_moves(judge: Judge, draw: Draw) -> None:
    for shape in [(3,), (2, 5)]:
        x = distinct(draw, shape)
        judge.smooth(x.diag(1), lambda t, x: x.diag(1), x)
        judge.smooth(x.transpose(), lambda t, x: x.t(), x)
        judge.smooth(x.splitBySize(2, -1), lambda t, x: x.split(2, -1), x)
        judge.smooth(x.greater(0).where(x, 2.0), lambda t, x: x.where(x > 0, 2.0), x)
        judge.smooth(x.round(1), lambda t, x: x.round(decimals=1), x)


WRITERS = [rearrangements, joins, indexing, sorting]
WRITERS += [everyday_moves]
