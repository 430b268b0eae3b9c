"""Sorting, searching and sets."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from oracle.book import Book, exactly
from oracle.dtypes import ALL, Array
from oracle.inputs import EDGES, THREADED, Draw, Input
from oracle.program import ASCENDING, DESCENDING


def argsort(x: Array, axis: int, descending: bool) -> Any:
    """Stable in either direction, as the array API standard has it."""
    np.lib.array_utils.normalize_axis_index(axis, x.ndim)
    if not descending:
        return np.argsort(x, axis, stable=True)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def sort(x: Array, axis: int, descending: bool) -> Array:
    ascending = np.sort(x, axis, stable=True)
    return np.flip(ascending, axis) if descending else ascending


def top_k(book: Book, x: Input, k: int, *options: Any) -> None:
    axis, order = (*options, *(-1, DESCENDING)[len(options) :])
    call, rank = x.topK(k, *options), x.array.ndim
    if not (-rank <= axis < rank and 0 <= k <= x.array.shape[axis]):
        return book.refuse(call)
    places = np.take(argsort(x.array, axis, order is DESCENDING), np.arange(k), axis)
    values = exactly(np.take_along_axis(x.array, places, axis), x.type)
    return book.expect_all(call, [(call.values(), values), (call.indices(), exactly(places))])


def sorts_of(book: Book, x: Input, *options: Any) -> None:
    axis, order = (*options, *(-1, ASCENDING)[len(options) :])
    book.compare(x.sort(*options), sort, x, axis, order is DESCENDING, signed_zeros=False)
    book.compare(x.argsort(*options), argsort, x, axis, order is DESCENDING)


def sorts(book: Book, draw: Draw) -> None:
    for dtype, values, _ in itertools.product(ALL, ["tied", "wild"], range(5)):
        x = draw.tensor(dtype, draw.shape(), values)
        options = (draw.axis(x.array.ndim), draw.pick([ASCENDING, DESCENDING]))
        for count in range(3):
            sorts_of(book, x, *options[:count])
            top_k(book, x, draw.pick([-1, 0, 1, 1, 1, 2, 2, 3]), *options[:count])
    for size in EDGES:
        x = draw.tensor(draw.pick(ALL), (2, size), draw.pick(["tied", "wild"]))
        order = draw.pick([ASCENDING, DESCENDING])
        sorts_of(book, x, 1, order)
        for k in {1, min(5, size), size // 2, size}:
            top_k(book, x, k, 1, order)
    for shape, axis in [((THREADED // 2,), 0), ((301, 311), 0)]:
        x = draw.tensor("float32", shape, "wild")
        sorts_of(book, x, axis, DESCENDING)
        top_k(book, x, 10, axis)


def is_in(x: Array, members: Array) -> Any:
    """By `==`, which NumPy's isin departs from for large integers of mixed signs."""
    return (x[..., None] == members.ravel()).any(-1)


def searches(book: Book, draw: Draw) -> None:
    for first, second in itertools.product(ALL, ALL):
        values = draw.wild(first, (draw.pick([0, 1, 9, 40]),))
        ordered = draw.given(np.sort(values), first)
        x = draw.tensor(second, draw.shape(0, 2), "wild")
        book.compare(ordered.searchsorted(x), np.searchsorted, ordered, x)
        book.compare(ordered.searchsortedRight(x), np.searchsorted, ordered, x, "right")
        members = draw.tensor(first, draw.shape(0, 3), "wild")
        book.compare(x.isin(members), np.isin, x, members)
    signed = draw.given(np.array([-1, 2**63 - 1, 2**53 + 1, 5]))
    unsigned = draw.given(np.array([2**64 - 1, 2**63, 2**53, 5], np.uint64))
    for x, members in [(signed, unsigned), (unsigned, signed)]:
        book.compare(x.isin(members), is_in, x, members)
    ordered = draw.given(np.sort(draw.plain("float32", (5000,))))
    x = draw.tensor("float32", (THREADED // 2,))
    book.compare(ordered.searchsorted(x), np.searchsorted, ordered, x)
    matrix = draw.tensor("int8", (2, 2))
    book.compare(matrix.searchsorted(x), partial(np.searchsorted, side="left"), matrix, x)


def sets(book: Book, draw: Draw) -> None:
    for dtype, values in itertools.product(ALL, ["tied", "wild"]):
        for shape in [(), (0, 2), draw.shape(), draw.shape(), (1500,)]:
            x = draw.tensor(dtype, shape, values)
            unique = np.unique_all(x.array)
            distinct = exactly(unique.values, dtype, signed_zeros=False)
            book.expect(x.uniqueValues(), distinct)
            wants = {
                "values": distinct,
                "indices": exactly(unique.indices),
                "inverseIndices": exactly(unique.inverse_indices),
                "counts": exactly(unique.counts),
            }
            for call in [x.uniqueAll(), x.uniqueCounts(), x.uniqueInverse()]:
                book.expect_all(call, [(getattr(call, part)(), w) for part, w in wants.items()])


WRITERS = [sorts, searches, sets]
