"""Views, and ops that join or repeat."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from oracle.book import Book
from oracle.dtypes import ALL, INTEGERS, STORED, Shape
from oracle.inputs import THREADED, Draw, Input, Number
from oracle.program import Padding, Tensor


def tensors(draw: Draw, least_rank: int = 0) -> Iterator[Input]:
    for dtype, _ in itertools.product(STORED, range(10)):
        yield draw.tensor(dtype, draw.shape(least_rank), "wild")


def regrouped(draw: Draw, shape: Shape) -> list[int]:
    """The same number of elements, with axes merged, split, shuffled, added or left to infer."""
    sizes: list[int] = []
    for size in draw.rng.permutation(shape).tolist() if draw.chance(0.3) else shape:
        if sizes and draw.chance(0.3):
            sizes[-1] *= size
        elif size % 2 == 0 and draw.chance():
            sizes += [2, size // 2]
        else:
            sizes += [size, 1] if draw.chance(0.2) else [size]
    if sizes and draw.chance(0.4):
        sizes[draw.integer(0, len(sizes) - 1)] = draw.pick([-1, -1, -1, 7])
    return sizes


def views(book: Book, draw: Draw) -> None:
    for x in tensors(draw):
        shape, rank = x.array.shape, x.array.ndim
        for sizes in (regrouped(draw, shape) for _ in range(3)):
            book.compare(x.reshape(sizes), np.reshape, x, sizes)
        book.compare(x.flatten(), np.ravel, x)
        order = draw.rng.permutation(rank).tolist() if draw.chance(0.8) else draw.axes(rank)
        book.compare(x.permuteDims(order), np.permute_dims, x, order)
        book.compare(x.matrixTranspose(), np.matrix_transpose, x)
        source, destination = draw.axis(rank), draw.axis(rank)
        book.compare(x.moveaxis(source, destination), np.moveaxis, x, source, destination)
        sources = draw.axes(rank)
        places = draw.rng.permutation(rank)[: len(sources)].tolist()
        book.compare(x.moveaxis(sources, places), np.moveaxis, x, sources, places)
        added = draw.axes(rank + 2)[:2]
        book.compare(x.expandDims(added), np.expand_dims, x, added)
        book.compare(x.squeeze(), np.squeeze, x)
        units = tuple(axis for axis in draw.axes(rank) if shape[axis:][:1] == (1,))
        for axes in (units, draw.axes(rank)):
            book.compare(x.squeeze(axes), np.squeeze, x, axes)
        book.compare(x.flip(), np.flip, x)
        book.compare(x.flip(sources), np.flip, x, sources)
    x = draw.tensor("int8", (2, 3))
    book.compare(x.reshape([-1, -1]), np.reshape, x, [-1, -1])
    book.refuse(x.reshape([-2, 3]))


def broadcasting(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(STORED, range(8)):
        shape = draw.shape()
        shapes = [draw.broadcastable(shape) for _ in range(draw.integer(0, 3))]
        shapes += [draw.shape()] if draw.chance(0.2) else []
        parts = [draw.tensor(dtype, part) for part in shapes]
        book.compare(Tensor.broadcastArrays(parts), np.broadcast_arrays, *parts)
        book.compare(
            Tensor.broadcastShapes(shapes),
            lambda *given: np.array(np.broadcast_shapes(*given), np.int64),
            *shapes,
        )
        for x in parts:
            book.compare(x.broadcastTo(shape), np.broadcast_to, x, shape)


def splits(book: Book, draw: Draw) -> None:
    for x in tensors(draw):
        axis, parts = draw.axis(x.array.ndim), draw.pick([0, 1, 1, 2, 2, 3])
        cuts = [draw.integer(-7, 7) for _ in range(draw.integer(0, 3))]
        book.compare(x.unstack(axis), partial(np.unstack, axis=axis), x)
        book.compare(x.split(parts, axis), np.split, x, parts, axis)
        book.compare(x.split(cuts, axis), np.split, x, cuts, axis)


def joins(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(STORED, range(14)):
        shape = draw.shape()
        names = [dtype if draw.chance(0.7) else draw.pick(ALL) for _ in range(draw.integer(1, 4))]
        axis = draw.axis(len(shape) + 1)
        parts = [draw.tensor(name, shape, "wild") for name in names]
        book.compare(Tensor.stack(parts, axis), np.stack, parts, axis)
        axis = draw.axis(len(shape))
        free = axis % max(len(shape), 1) if draw.chance(0.9) else 0
        shapes = [
            [draw.integer(0, 4) if a == free else n for a, n in enumerate(shape)] for _ in names
        ]
        parts = [draw.tensor(name, tuple(s), "wild") for name, s in zip(names, shapes, strict=True)]
        book.compare(Tensor.concat(parts, axis), np.concat, parts, axis)
    uneven = [draw.tensor("int8", (2,)), draw.tensor("int8", (2, 1))]
    large = [draw.tensor("float32", (401, width)) for width in (THREADED // 401, 1, 30)]
    for parts in ([], uneven, large):
        book.compare(Tensor.concat(parts, -1), np.concat, parts, -1)
        book.compare(Tensor.stack(parts, 0), np.stack, parts, 0)


def repeats(book: Book, draw: Draw) -> None:
    for x in tensors(draw):
        shape, rank = x.array.shape, x.array.ndim
        counts = [draw.pick([0, 1, 1, 2, 2, 3]) for _ in range(draw.integer(0, 4))]
        book.compare(x.tile(counts), np.tile, x, counts)
        axis, count = draw.axis(rank), draw.integer(0, 3)
        book.compare(x.repeat(count, axis), np.repeat, x, count, axis)
        size = shape[axis] if -rank <= axis < rank and draw.chance(0.9) else 2
        each = draw.given(draw.rng.integers(0, 4, size), draw.pick(INTEGERS))
        book.compare(x.repeat(each, axis), np.repeat, x, each.array.astype(np.int64), axis)
        shift, axes = draw.integer(-12, 12), [draw.axis(rank) for _ in range(draw.integer(1, 3))]
        book.compare(x.roll(shift), np.roll, x, shift)
        book.compare(x.roll(shift, axis), np.roll, x, shift, axis)
        shifts = [draw.integer(-12, 12) for _ in range(draw.pick([1, len(axes)]))]
        book.compare(x.roll(shifts, axes), np.roll, x, shifts, axes)
    x = draw.tensor("int16", (3,))
    book.compare(x.tile([-1]), np.tile, x, [-1])
    book.compare(x.repeat(-1, 0), np.repeat, x, -1, 0)
    for bad in (draw.given([1, -1, 1]), draw.given([1.0, 1.0, 1.0])):
        book.compare(x.repeat(bad, 0), np.repeat, x, bad, 0)
    book.compare(x.roll(-(2**63), 0), np.roll, x, -(2**63) % 3)


def pads(book: Book, draw: Draw) -> None:
    for x in tensors(draw, 1):
        rank = x.array.ndim
        most = 11 if rank < 3 else 2
        pairs = draw.rng.integers(0, most + 1, (draw.pick([1, rank]), 2))
        padding = Padding.of(pairs.ravel().tolist())
        book.compare(x.pad(padding), np.pad, x, pairs)
        for mode in ["edge", "reflect", "symmetric", "wrap"]:
            book.compare(x.pad(getattr(padding, mode)()), np.pad, x, pairs, mode)
        value = draw.pick([3, 2.5])
        book.compare(
            x.pad(padding.constant(value)),
            lambda x, pairs, value: np.pad(x, pairs, constant_values=value),
            *(x, pairs, Number(value)),
        )
    x = draw.tensor("uint8", (2, 3))
    for widths in [(-1, 0), (1, 1, 1), (2**63 - 1, 2**63 - 1)]:
        book.refuse(x.pad(Padding.of(widths)))
    book.refuse(x.pad(Padding.of((1, 1)).constant(256)))


def everyday_moves(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(STORED, range(5)):
        x = draw.tensor(dtype, draw.shape(), "wild")
        book.compare(x.transpose(), np.transpose, x)
        size, axis = draw.integer(1, 4), draw.axis(x.array.ndim)
        book.compare(x.splitBySize(size, axis), batches, x, size, axis)
        x, offset = draw.tensor(dtype, draw.shape(0, 3), "wild"), draw.integer(-3, 3)
        book.compare(x.diag(), np.diag, x)
        book.compare(x.diag(offset), np.diag, x, offset)
    for size in [0, -1]:
        book.refuse(draw.given([1, 2]).splitBySize(size, 0))


def batches(x: Any, size: int, axis: int) -> list[Any]:
    return [
        x.take(range(i, min(i + size, x.shape[axis])), axis) for i in range(0, x.shape[axis], size)
    ]


WRITERS = [views, broadcasting, splits, joins, repeats, pads]
WRITERS += [everyday_moves]
