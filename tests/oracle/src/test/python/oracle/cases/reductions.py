"""Reductions, statistics and running totals."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book
from oracle.dtypes import ALL, FLOATS, WORKING, Array, Shape
from oracle.inputs import EDGES, THREADED, Draw, Input
from oracle.program import Expr, java_axes
from oracle.tolerances import Reference, Tolerance, of_terms

Axis = int | tuple[int, ...] | None


def locate(find: Reference, x: Array, axis: Axis, keepdims: bool) -> Any:
    """NumPy's argmax takes one axis; over several, the position is the row-major one in them."""
    if not isinstance(axis, tuple):
        return find(x, axis=axis, keepdims=keepdims)
    axes = sorted(np.lib.array_utils.normalize_axis_tuple(axis, x.ndim))
    moved = np.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    kept = moved.shape[: x.ndim - len(axes)]
    found = find(moved.reshape(*kept, int(np.prod(moved.shape[len(kept) :]))), axis=-1)
    return np.expand_dims(found, axes) if keepdims else found


def log_sum_exp(x: Array, axis: Axis, keepdims: bool) -> Any:
    x = x if x.dtype.kind == "f" else x.astype(np.float64)
    peak = np.max(x, axis, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, 0)
    total = np.log(np.sum(np.exp(x - peak), axis, keepdims=True)) + peak
    return total if keepdims else np.squeeze(total, axis)


def pairwise(reduction: Reference, x: Array, axis: Axis, **more: Any) -> Any:
    """Lays the axes out so that NumPy sums pairwise. Not every system has a wider long double."""
    if axis is not None and x.ndim:
        last = range(-np.size(axis), 0)
        x = np.moveaxis(np.ascontiguousarray(np.moveaxis(x, axis, last)), last, axis)
    return reduction(x, axis=axis, **more)


REDUCTIONS: dict[str, Reference] = {
    **{name: partial(pairwise, getattr(np, name)) for name in ["sum", "mean", "var", "std"]},
    **{name: getattr(np, name) for name in ["prod", "max", "min", "all", "any"]},
    "countNonzero": np.count_nonzero,
    "argmax": partial(locate, np.argmax),
    "argmin": partial(locate, np.argmin),
    "logSumExp": log_sum_exp,
}
ROUNDED = ["sum", "prod", "mean", "var", "std", "logSumExp"]


def tolerance_of(op: str, dtype: str, reference: Reference, over: dict[str, Any]) -> Tolerance:
    if op in ("sum", "mean"):
        return of_terms("sum", reference)
    if op == "prod":
        return Tolerance("product", lambda x: reference(x) * np.sum(np.ones_like(x), **over))
    if op == "logSumExp":
        return Tolerance("exponential", lambda x: np.abs(reference(x)) + np.log(x.size + 2))
    if op == "std":
        return Tolerance("sum", lambda x: reference(x) + np.mean(np.abs(x), **over))
    # An error in the mean counts squared, which a one-pass variance would far exceed.
    eps = dtypes.float_limits(dtypes.working(dtypes.or_float64(dtype)))[0]
    return Tolerance("sum", lambda x: reference(x) + 8 * eps * np.mean(x * x, **over))


def reduce(
    book: Book, op: str, x: Input, call: Expr, axis: Axis, keep: bool, **more: float
) -> None:
    over = {"axis": axis, "keepdims": keep}
    reference = partial(REDUCTIONS[op], **over, **more)
    tolerance = tolerance_of(op, x.type, reference, over) if op in ROUNDED else None
    book.compare(call, reference, x, tolerance=tolerance, signed_zeros=False)


def over_axes(book: Book, op: str, x: Input, axes: tuple[int, ...] | None, keep: bool) -> None:
    reduce(book, op, x, getattr(x, op)(java_axes(axes, keep)), axes, keep)


def small_reductions(book: Book, draw: Draw) -> None:
    for op, dtype in itertools.product(REDUCTIONS, ALL):
        for shape in [(), (0,), (3, 0, 2), *(draw.shape(1, 3 + (op != "prod")) for _ in range(5))]:
            values = draw.pick(["plain", "holed"] if op in ROUNDED else ["tied", "wild", "plain"])
            x = draw.tensor(dtype, shape, values)
            if op == "prod" and dtype in FLOATS:
                # Near 1, so that no order of the factors overflows on the way.
                steady = np.copysign(1 + x.array / 32, x.array)
                x = draw.given(np.where(x.array == 0, x.array, steady), dtype)
            axis = draw.axis(len(shape))
            reduce(book, op, x, getattr(x, op)(), None, False)
            reduce(book, op, x, getattr(x, op)(axis), axis, False)
            axes, keep = draw.axes(len(shape)) if draw.chance(0.85) else None, draw.chance()
            over_axes(book, op, x, axes, keep)
            if op in ("var", "std"):
                correction = draw.pick([1.0, 1.0, 0.5, 3.0])
                call = getattr(x, op)(java_axes(axes, keep), correction)
                reduce(book, op, x, call, axes, keep, correction=correction)
    for op in REDUCTIONS:
        book.refuse(getattr(draw.tensor("float32", ()), op)(0))


def edge_shapes() -> Iterator[tuple[Shape, tuple[int, ...]]]:
    for size in EDGES:
        yield (size,), (0,)
        yield (3, size), (1,)
        yield (size, 3), (0,)
        yield (5, size), (0,)


LARGE: list[tuple[Shape, tuple[int, ...]]] = [
    ((THREADED,), (0,)),
    ((THREADED // 3, 3), (0,)),
    ((THREADED // 3, 3), (1,)),
    ((3, THREADED // 3), (1,)),
    ((521, 519), (0,)),
    ((521, 519), (1,)),
    ((67, 61, 71), (0, 2)),
    ((67, 61, 71), (1,)),
]


def large_reductions(book: Book, draw: Draw) -> None:
    for shape, axes in edge_shapes():
        for dtype in ["float32", draw.pick(ALL)]:
            x = draw.tensor(dtype, shape, draw.pick(["plain", "holed"]), draw.pick(["compact", ""]))
            for op in ["sum", "max", "argmin", draw.pick(["min", "argmax", "var", "any"])]:
                over_axes(book, op, x, axes, False)
    for (shape, axes), dtype in itertools.product(LARGE, ["float32", "int8", "float16"]):
        x = draw.tensor(dtype, shape, draw.pick(["plain", "holed"]), draw.pick(["compact", ""]))
        for op in ["sum", "mean", "max", "argmax", "countNonzero"]:
            over_axes(book, op, x, axes, False)
    for shape, axes in LARGE:
        over_axes(book, "prod", draw.given(draw.wild("int16", shape) | 1), axes, False)


def narrow_tables(book: Book, draw: Draw) -> None:
    """Rows that are joined to fill the vectors, and rows that are converted as one run."""
    for width, dtype in itertools.product([2, 3, 4, 7, 10, 16, 33, 63, 64], ALL):
        height = draw.pick([64, 65, 257, 16_384 // width + 1, 40_000 // width])
        x = draw.tensor(dtype, (height, width), draw.pick(["plain", "holed"]), "compact")
        for op, axis in itertools.product(["sum", draw.pick(["max", "min", "any"])], [0, 1]):
            over_axes(book, op, x, (axis,), False)


def hard_sums(book: Book, draw: Draw) -> None:
    """Equal terms round alike, so adding them in a row is off by thousands of ULPs."""
    for (shape, axes), dtype in itertools.product(LARGE, FLOATS):
        for layout in ["compact", "transposed", "stepped"][: 3 if dtype == "float32" else 1]:
            x = draw.given(np.full(shape, 0.1), dtype, layout)
            # NumPy's own sum is pairwise only along a compact axis.
            reference = partial(pairwise_sum, axes=axes)
            book.compare(x.sum(java_axes(axes)), reference, x, tolerance=of_terms("sum", reference))
    for dtype in FLOATS:
        over_axes(book, "mean", draw.given(np.full(70_001, 3.0), dtype), None, False)
    for dtype in WORKING:
        far_from_zero = draw.given(1000 + draw.plain(dtype, (50, 300)), dtype)
        for op, axes in itertools.product(["var", "std", "logSumExp"], [(0,), (1,), None]):
            over_axes(book, op, far_from_zero, axes, False)
        over_axes(book, "logSumExp", draw.given([[-np.inf] * 2, [-1e30] * 2], dtype), (1,), False)


def steady_products(book: Book, draw: Draw) -> None:
    """Every other factor alone would overflow."""
    for dtype in FLOATS:
        for values in [np.arange(400), np.tile([2, 0.5], 5000)]:
            book.compare(draw.given(values, dtype).prod(), np.prod, draw.given(values, dtype))
        x = draw.given(np.tile([[4, 1], [0.25, 1]], (3000, 9)), dtype)
        book.compare(x.prod(0), np.prod, x, 0)


def pairwise_sum(x: Array, axes: tuple[int, ...]) -> Any:
    last = tuple(range(-len(axes), 0))
    return np.ascontiguousarray(np.moveaxis(x, axes, last)).sum(last)


def quantile(x: Array, q: float, axis: Axis, keepdims: bool = False) -> Any:
    x = x if x.dtype.kind == "f" else x.astype(np.float64)
    np.max(x, axis)  # Refuses an empty axis.
    if x.size == 0:
        return np.sum(x, axis, keepdims=keepdims)
    return np.quantile(x, q, axis, keepdims=keepdims)


def quantiles(book: Book, draw: Draw) -> None:
    tolerance = Tolerance("sum", lambda x, *_: np.nanmax(np.abs(x), initial=0))
    for dtype, _ in itertools.product(ALL, range(12)):
        values = draw.holed(dtype, draw.shape())
        x = draw.given(np.where(np.isinf(values), 0, values), dtype)
        q = draw.pick([0.0, 1.0, 0.5, 0.25, 0.9, 1 / 3])
        axis, axes, keep = draw.axis(values.ndim), draw.axes(values.ndim), draw.chance()
        book.compare(x.quantile(q), quantile, x, q, None, tolerance=tolerance)
        book.compare(x.quantile(q, axis), quantile, x, q, axis, tolerance=tolerance)
        call = x.quantile(q, java_axes(axes, keep))
        book.compare(call, quantile, x, q, axes, keep, tolerance=tolerance)
    x = draw.given([np.inf, 1, -np.inf, 2, 3])
    for q in (0.0, 0.25, 0.75, 1.0):
        book.compare(x.quantile(q), partial(np.quantile, method="nearest"), x, q)
    for q in (-0.1, 1.1, np.nan):
        book.compare(x.quantile(q), np.quantile, x, q)


def running(book: Book, x: Input, op: str, axis: int, initial: bool) -> None:
    function = np.cumulative_sum if op == "cumulativeSum" else np.cumulative_prod
    reference = partial(function, axis=axis, include_initial=initial)
    call = getattr(x, op)(axis, True) if initial else getattr(x, op)(axis)
    by_factors = Tolerance("product", lambda x: reference(x) * x.shape[axis])
    tolerance = of_terms("sum", reference) if op == "cumulativeSum" else by_factors
    book.compare(call, reference, x, tolerance=tolerance)


def scans(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(ALL, range(14)):
        x = draw.tensor(dtype, draw.shape(), "holed")
        axis, order = draw.axis(x.array.ndim), draw.integer(-1, 4)
        for op in ["cumulativeSum", "cumulativeProd"]:
            running(book, x, op, axis, draw.chance())
        book.compare(x.diff(), np.diff, x)
        book.compare(x.diff(axis), np.diff, x, 1, axis)
        book.compare(x.diff(axis, order), diff, x, order, axis, dtype)
    for shape, axes in LARGE[:6]:
        running(book, draw.tensor("int8", shape), "cumulativeSum", axes[0], False)
    for shape, axes in [LARGE[0], LARGE[4]]:
        running(book, draw.given(np.full(shape, 0.1), "float32"), "cumulativeSum", axes[0], False)


def diff(x: Array, order: int, axis: int, dtype: str) -> Array:
    """One order at a time, so that bfloat16 is rounded at each, as float16 is."""
    np.diff(x, order or 1, axis)  # Checks the axis for order 0 too.
    for _ in range(order):
        x = dtypes.convert(np.diff(x, 1, axis), dtype).astype(x.dtype)
    return x


WRITERS = [
    small_reductions,
    large_reductions,
    narrow_tables,
    hard_sums,
    steady_products,
    quantiles,
    scans,
]
