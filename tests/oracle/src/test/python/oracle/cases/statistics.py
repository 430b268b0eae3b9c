"""Statistics with missing values, counts, correlations and interpolation."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, near
from oracle.cases.reductions import LARGE, Axis, edge_shapes, pairwise, quantile
from oracle.dtypes import ALL, FLOATS, INTEGERS, WORKING, Array, Shape
from oracle.inputs import THREADED, Draw, Input
from oracle.program import Expr, java_axes
from oracle.tolerances import Tolerance, of_terms

SKIPPING = ["nansum", "nanmean", "nanvar", "nanstd", "nanmax", "nanmin"]


def gappy(draw: Draw, dtype: str, shape: Shape, values: str = "plain") -> Input:
    """With few NaNs, many, or nothing else."""
    array = getattr(draw, values)(dtype, shape)
    if dtype in FLOATS:
        array = np.where(
            draw.rng.random(shape) < draw.pick([0.05, 0.3, 0.3, 0.8, 1]), np.nan, array
        )
    return draw.given(array, dtype)


def skip(book: Book, op: str, x: Input, call: Expr, axis: Axis, keep: bool, **more: float) -> None:
    over = {"axis": axis, "keepdims": keep}
    reference = partial(pairwise, getattr(np, op), **over, **more)
    eps = dtypes.float_limits(dtypes.working(dtypes.or_float64(x.type)))[0]
    tolerance = {
        "nansum": of_terms("sum", reference),
        "nanmean": of_terms("sum", reference),
        "nanvar": Tolerance("sum", lambda x: reference(x) + 8 * eps * np.nanmean(x * x, **over)),
        "nanstd": Tolerance("sum", lambda x: reference(x) + np.nanmean(np.abs(x), **over)),
    }.get(op)
    book.compare(call, reference, x, tolerance=tolerance, signed_zeros=False)


def missing_values(book: Book, draw: Draw) -> None:
    for op, dtype in itertools.product(SKIPPING, [*ALL, *FLOATS]):
        for shape in [(), (0,), (3, 0, 2), *(draw.shape(1) for _ in range(4))]:
            x = gappy(draw, dtype, shape, draw.pick(["plain", "holed"]))
            axis, axes, keep = draw.axis(len(shape)), draw.axes(len(shape)), draw.chance()
            skip(book, op, x, getattr(x, op)(), None, False)
            skip(book, op, x, getattr(x, op)(axis), axis, False)
            skip(book, op, x, getattr(x, op)(java_axes(axes, keep)), axes, keep)
            if op in ("nanvar", "nanstd") and dtype in FLOATS:
                ddof = draw.pick([1.0, 0.5, 3.0])
                skip(
                    book, op, x, getattr(x, op)(java_axes(axes, keep), ddof), axes, keep, ddof=ddof
                )
    for shape, axes in [*edge_shapes(), *LARGE[::2]]:
        x = gappy(draw, draw.pick(FLOATS), shape)
        for op in ["nanmax", "nanmin", draw.pick(SKIPPING[:4])]:
            skip(book, op, x, getattr(x, op)(java_axes(axes)), axes, False)
    x = draw.given([[np.nan, -np.inf], [np.inf, np.nan], [np.nan, np.nan]])
    for op in SKIPPING:
        skip(book, op, x, getattr(x, op)(1), 1, False)


def replacements(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(ALL, range(4)):
        x = draw.tensor(dtype, draw.shape(), "wild")
        most = dtypes.float_limits(dtype)[2] if dtype in FLOATS else 0
        for given in [(), (7.0,), (-1.5, 2.0, math.inf)]:
            nan, high, low = (*given, *(0, most, -most)[len(given) :])
            found = np.nan_to_num(x.array, nan=nan, posinf=high, neginf=low)
            book.expect(x.nanToNum(*given), exactly(found, dtype))


def nan_quantile(x: Array, q: Any, axis: Axis, keepdims: bool = False) -> Any:
    x = x if x.dtype.kind == "f" else x.astype(np.float64)
    if x.size == 0 or np.size(q) == 0:
        means = np.mean(x, axis, keepdims=keepdims)
        return np.broadcast_to(means, (*np.shape(q), *np.shape(means)))
    return np.asarray(np.nanquantile(x, q, axis, keepdims=keepdims), x.dtype)


def several(x: Array, q: list[float], axis: Axis, keepdims: bool = False) -> Any:
    return np.stack([quantile(x, each, axis, keepdims) for each in [0.0, *q]])[1:]


def quantiles(book: Book, draw: Draw) -> None:
    tolerance = Tolerance("sum", lambda x, *_: np.nanmax(np.abs(x), initial=0))
    for dtype, _ in itertools.product([*ALL, *FLOATS], range(8)):
        x = gappy(draw, dtype, draw.shape(1))
        axis, axes, keep = draw.axis(x.array.ndim), draw.axes(x.array.ndim), draw.chance()
        many = [draw.pick([0.0, 1.0, 0.5, 0.25, 0.9, 1 / 3]) for _ in range(draw.integer(0, 4))]
        for op, reference, q in [
            ("nanquantile", nan_quantile, draw.pick([0.0, 1.0, 0.5, 0.3])),
            ("nanquantile", nan_quantile, many),
            ("quantile", several, many),
        ]:
            call = partial(getattr(x, op), q)
            book.compare(call(), reference, x, q, None, tolerance=tolerance)
            book.compare(call(axis), reference, x, q, axis, tolerance=tolerance)
            if axes:
                chosen = java_axes(axes, keep)
                book.compare(call(chosen), reference, x, q, axes, keep, tolerance=tolerance)
    x = draw.given([np.inf, np.nan, 1, -np.inf, 2, 3])
    book.expect(x.nanquantile([0.0, 0.1, 0.25, 0.9]), exactly([-np.inf, -np.inf, 1, np.inf]))
    for bad in (-0.1, 1.1, np.nan):
        book.refuse(x.quantile([0.5, bad]))
        book.refuse(x.nanquantile(bad))


def bincounts(book: Book, draw: Draw) -> None:
    for dtype, size in [*itertools.product(["bool", *INTEGERS], [0, 1, 50]), ("int32", THREADED)]:
        x = draw.given(np.abs(draw.plain(dtype, (size,))), dtype)
        values, least = x.array.astype(np.int64), draw.pick([0, 4, 30])
        book.expect(x.bincount(), exactly(np.bincount(values)))
        book.expect(x.bincount(None, least), exactly(np.bincount(values, minlength=least)))
        # Quarters add up exactly in any order.
        weights = draw.given(draw.plain("int8", (size,)) / 4, draw.pick(FLOATS))
        sums = np.bincount(values, weights.array, least)
        book.expect(x.bincount(weights, least), exactly(sums, "float64", signed_zeros=False))
    x = draw.given([1, 2], "int8")
    for bad in [draw.given([1, -1]), draw.given([1.0]), draw.given([[1]]), draw.given(1)]:
        book.refuse(bad.bincount())
    book.refuse(x.bincount(None, -1))
    book.refuse(x.bincount(draw.given([1.0]), 0))


def histogram(book: Book, x: Input, *given: Any) -> None:
    """Tenon computes its edges in float64 and rounds them once, as NumPy does for a given range."""
    call, dtype = x.histogram(*given), dtypes.working(dtypes.or_float64(x.type))
    try:
        wide = x.array.astype(np.float64)
        edges = np.histogram_bin_edges(wide, *given[:1], given[1:] or None) if given else None
        edges = np.histogram_bin_edges(wide) if edges is None else edges
    except ValueError:
        return book.refuse(call)
    counts = np.histogram(x.array.astype(dtype), edges.astype(dtype))[0]
    rounded = exactly(edges, dtype, signed_zeros=False)
    return book.expect_all(call, [(call.counts(), exactly(counts)), (call.edges(), rounded)])


def histograms(book: Book, draw: Draw) -> None:
    for dtype, values in itertools.product(ALL, ["plain", "plain", "plain", "holed"]):
        x = draw.tensor(dtype, draw.shape(), values if dtype in FLOATS else "plain")
        for given in [(), (1,), (7,), (6, -3.0, 3.0), (2, 1.0, 1.0)]:
            histogram(book, x, *given)
        edges = draw.given(np.sort(draw.plain("int8", (draw.integer(2, 7),))), draw.pick(FLOATS))
        call, wide = x.histogram(edges), x.array.astype(np.float64)
        counts = exactly(np.histogram(wide[~np.isnan(wide)], edges.array)[0])
        book.expect_all(
            call, [(call.counts(), counts), (call.edges(), exactly(edges.array, edges.type))]
        )
    for dtype in WORKING:
        histogram(book, draw.tensor(dtype, (THREADED,)), 1000)
        histogram(book, draw.given(np.arange(11) / 10, dtype))
        # Values on and beside each edge, in bins down to a few units in the last place.
        for low, high in [(-1.0, 2.3), (1000.0, 1001.0), (1000.0, 1000.01), (0.0, 1e-30)]:
            edges = np.linspace(low, high, 101).astype(dtype)
            beside = [np.nextafter(edges, -np.inf), edges, np.nextafter(edges, np.inf)]
            histogram(book, draw.given(np.stack(beside)), 100, low, high)
    x = draw.given([np.inf, -np.inf, 0, np.nan])
    call = x.histogram(draw.given([-np.inf, 0, np.inf]))
    book.expect_all(call, [(call.counts(), exactly([1, 2]))])
    for bad in [(0,), (-1,), (2, 1.0, 0.0), (2, 0.0, math.inf), (2, math.nan, 1.0)]:
        histogram(book, draw.given([1.0]), *bad)
    for edges in [[1.0], [2.0, 1.0], [0.0, np.nan], [[0.0, 1.0]]]:
        book.refuse(x.histogram(draw.given(edges)))
    book.refuse(draw.given([1, np.inf], "float32").histogram(1, 0.0, 1e300))
    book.refuse(draw.given([1, 1 + 2**-23], "float32").histogram())


def covariances(book: Book, draw: Draw) -> None:
    shapes: list[Shape] = [(7,), (1, 5), (2, 2), (4, 30), (3, 1), (2, 0), (0, 3), (2, 2, 2)]
    for dtype, shape in [*itertools.product(ALL, shapes), ("float32", (40, 3000))]:
        x = draw.given(draw.plain(dtype, shape))
        products = Tolerance("dot", lambda x: 4 * np.max(x * x, initial=0))
        book.formula(x.cov(), "float64", products, np.cov, x)
        book.formula(x.cov(-1, 0.0), "float64", products, partial(np.cov, ddof=0), x)
        book.formula(x.corrcoef(), "float64", Tolerance("dot", lambda _: 4), np.corrcoef, x)
    table = draw.tensor("float32", (30, 4), layout="compact")
    book.formula(table.cov(0), "float64", products, partial(np.cov, rowvar=False), table)
    by_columns = partial(np.corrcoef, rowvar=False)
    book.formula(table.corrcoef(0), "float64", Tolerance("dot", lambda _: 4), by_columns, table)
    for call in [table.cov(2), table.cov(0, math.nan), draw.given(1.0).cov()]:
        book.refuse(call)
    far = draw.given(1e8 + draw.plain("float64", (3, 50)))
    book.expect(far.cov(), near(np.cov(far.array - 1e8), "float64", 1, 1e-12))


def interpolations(book: Book, draw: Draw) -> None:
    tolerance = Tolerance(
        "sum", lambda x, xp, fp, *_: np.max(np.abs(fp), initial=0, where=np.isfinite(fp))
    )
    for dtype, count in itertools.product([*ALL, *WORKING * 4], [1, 2, 9]):
        x = draw.tensor(dtype, draw.shape(), "holed" if dtype in FLOATS and count > 1 else "plain")
        # Whole numbers repeat, and are met exactly.
        kind = draw.pick(["int8", "float32", "float64"])
        xp = draw.given(np.sort(draw.plain(kind, (count,))))
        fp = draw.given(draw.plain(draw.pick(ALL), (count,)))
        for ends in [(), (-7.0, math.nan)]:
            book.formula(x.interp(xp, fp, *ends), "float64", tolerance, np.interp, x, xp, fp, *ends)
    x, xp = draw.given([*np.arange(-1, 7, 0.5), np.nan]), draw.given(np.arange(6))
    for heights in [[1, np.inf, np.inf, -np.inf, 2, 3], [np.nan, 1, 2, np.nan, 3, np.inf]]:
        fp = draw.given(heights)
        book.formula(x.interp(xp, fp), "float64", tolerance, np.interp, x, xp, fp)
    two = draw.given([0.0, 1.0])
    for points in [
        [],
        [1.0, 0.0],
        [0.0, np.nan],
        [0.0, np.inf],
        [-1e308, 1e308],
        [0.0],
        [[0.0, 1.0]],
    ]:
        book.refuse(x.interp(draw.given(points), two))


WRITERS = [missing_values, replacements, quantiles, bincounts, histograms]
WRITERS += [covariances, interpolations]
