"""Subscripts, updates and gathers."""

import itertools
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import REFUSALS, Book, exactly
from oracle.dtypes import ALL, HALVES, INTEGERS, SIGNED, STORED, Array, Shape
from oracle.inputs import THREADED, Draw, Input, arrays_of
from oracle.program import java_index


def positions(draw: Draw, size: int, shape: Shape) -> Input:
    """Of any integer dtype, and now and then out of range."""
    dtype = draw.pick(INTEGERS if size < 100 else ["int32", "int64", "uint32"])
    values = np.asarray(draw.rng.integers(-size * (dtype in SIGNED), max(size, 1), shape))
    if 0 < values.size < 100 and draw.chance(0.04):
        values.flat[-1] = draw.pick([size, -size - 1]) if dtype in SIGNED else size
    return draw.given(values, dtype)


def any_slice(draw: Draw) -> slice:
    bounds = [None] * 12 + [*range(-7, 8), 2**63 - 1, -(2**63)]
    steps = [None] * 12 + [1, 2, 2, 3, -1, -1, -1, -2, -3, 2**63 - 1, 1 - 2**63, -(2**63)]
    return slice(draw.pick(bounds), draw.pick(bounds), draw.pick(steps))


def subscript(draw: Draw, shape: Shape, with_tensors: bool) -> tuple[Any, ...]:
    items: list[Any] = []
    common, axis = draw.shape(0, 2), 0
    kinds = ["slice"] * 4 + ["integer"] * 2 + ["new", "ellipsis"]
    kinds += ["positions"] * 5 + ["mask"] * 2 if with_tensors else []
    while draw.chance(0.9 if axis < len(shape) else 0.1):
        kind, size = draw.pick(kinds), shape[axis] if axis < len(shape) else 1
        span = 1
        if kind == "slice":
            items.append(any_slice(draw))
        elif kind == "integer":
            items.append(draw.integer(-size, size - draw.chance(0.95)) if size else 0)
        elif kind == "positions":
            items.append(positions(draw, size, draw.broadcastable(common)))
        elif kind == "mask":
            span = draw.pick([0, 1, 1, 1, 2, 2])
            sizes = shape[axis : axis + span] if draw.chance(0.95) else (7,) * span
            items.append(draw.tensor("bool", sizes))
        elif kind == "new":
            span = 0
            items.append(None)
        else:
            span = draw.integer(0, max(len(shape) - axis, 0))
            items.append(...)
        axis += span
    return tuple(items)


def assign(x: Array, index: tuple[Any, ...], values: Array) -> Array:
    result = x.copy()
    result[index] = np.broadcast_to(values, np.shape(x[index]))
    return result


def add_at(x: Array, index: tuple[Any, ...], values: Array) -> Array:
    """Through flat positions, since `add.at` takes fewer kinds of subscript than `[]` does."""
    places, result = np.arange(x.size).reshape(x.shape)[index], x.flatten()
    np.add.at(result, np.ravel(places), np.broadcast_to(values, np.shape(places)).ravel())
    return result.reshape(x.shape)


def subscripts(book: Book, draw: Draw) -> None:
    for dtype, with_tensors, _ in itertools.product(STORED, [False, True, True], range(30)):
        x = draw.tensor(dtype, draw.shape(draw.pick([0, 2, 2])))
        items = subscript(draw, x.array.shape, with_tensors)
        java, index = [java_index(item) for item in items], arrays_of(items)
        book.compare(x.get(java), np.ndarray.__getitem__, x, index)
        try:
            selected = np.shape(x.array[index])
        except REFUSALS:
            selected = ()
        shape = draw.broadcastable(selected) if draw.chance(0.95) else (*selected, 11)
        values = draw.tensor(dtype if draw.chance(0.8) else draw.pick(ALL), shape, "wild")
        converted = dtypes.convert(values.array, dtype)
        book.compare(x.set(values, java), assign, x, index, converted)
        # Whole numbers, so that the sums are exact in every dtype.
        x = draw.given(np.round(x.array) + 0, dtype)
        ones = draw.given(draw.rng.integers(0, 2, shape), dtype)
        book.compare(x.scatterAdd(ones, java), add_at, x, index, ones)
    x = draw.tensor("int32", (4, 3))
    for items in [(slice(None, None, 0),), (draw.given([0.0]),), (0, 0, 0)]:
        call = x.get([java_index(item) for item in items])
        book.compare(call, np.ndarray.__getitem__, x, arrays_of(items))
    row = draw.tensor("int32", (1, 1, 3))
    book.compare(x.set(row, [java_index(1)]), assign, x, (1,), row.array[0, 0])
    book.refuse(x.get([java_index(draw.given([2**64 - 1], "uint64"))]))


def long_updates(book: Book, draw: Draw) -> None:
    for dtype in HALVES:
        x, one = draw.given([0], dtype), draw.given(1, dtype)
        same = draw.given(np.zeros(4096, np.int32))
        book.expect(x.scatterAdd(one, [java_index(same)]), exactly([4096], dtype))
    x, places = draw.tensor("int32", (1000,)), positions(draw, 1000, (THREADED,))
    values, java = draw.tensor("int32", (THREADED,)), [java_index(places)]
    book.compare(x.set(values, java), assign, x, (places.array,), values)
    book.compare(x.scatterAdd(values, java), add_at, x, (places.array,), values)
    mask = draw.tensor("bool", (THREADED,))
    book.compare(values.get([java_index(mask)]), np.ndarray.__getitem__, values, mask)


def sliced(x: Array, axis: int, start: int, stop: int) -> Array:
    return np.moveaxis(np.moveaxis(x, axis, 0)[start:stop], 0, axis)


def take(x: Array, places: Array, axis: int) -> Array:
    """As a subscript, which unlike `take` checks the positions even if the result is empty."""
    before = np.lib.array_utils.normalize_axis_index(axis, x.ndim)
    return x[(*[slice(None)] * before, places)]


def gathers(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(STORED, range(14)):
        x = draw.tensor(dtype, draw.shape(), "tied")
        shape, rank = x.array.shape, x.array.ndim
        axis, start, stop = draw.axis(rank), draw.integer(-7, 7), draw.integer(-7, 7)
        book.compare(x.slice(axis, start, stop), sliced, x, axis, start, stop)
        book.compare(x.nonzero(), np.nonzero, x)
        places = positions(draw, x.array.size, draw.shape(0, 2))
        book.compare(x.take(places), np.take, x, places.array.astype(np.int64))
        size = shape[axis] if -rank <= axis < rank else 1
        places = positions(draw, size, draw.shape(0, 2))
        book.compare(x.take(places, axis), take, x, places.array, axis)
        along = [3 if a == axis % rank else draw.pick([n, n, 1]) for a, n in enumerate(shape)]
        places = positions(draw, size, tuple(along))
        book.compare(x.takeAlongAxis(places, axis), np.take_along_axis, x, places.array, axis)
    x = draw.tensor("float32", (523, THREADED // 523), "tied", "compact")
    book.compare(x.nonzero(), np.nonzero, x)
    for axis in (0, 1):
        places = positions(draw, 500, (530,))
        book.compare(x.take(places, axis), np.take, x, places.array, axis)
    places = positions(draw, 500, x.array.shape)
    book.compare(x.takeAlongAxis(places, 0), np.take_along_axis, x, places.array, 0)


WRITERS = [subscripts, long_updates, gathers]
