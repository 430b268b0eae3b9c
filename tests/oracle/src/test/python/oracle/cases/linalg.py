"""Solvers and norms by their values; factors, whose signs are free, by what must hold of them."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from oracle import dtypes
from oracle.book import Book, exactly, text, within
from oracle.dtypes import ALL, COMPLEX, Array, Shape
from oracle.inputs import Draw, Input
from oracle.program import Expr, Json, Linalg, java_axes, java_dtype
from oracle.tolerances import Reference, Tolerance, of_terms

# Squares of these underflow or overflow.
EXTREMES = [("float64", 2.0**-1000), ("float64", 2.0**-540), ("float64", 2.0**540)]
EXTREMES += [("float64", 2.0**1000), ("float32", 2.0**-100), ("float32", 2.0**100)]
EXTREMES += [("complex128", 2.0**-1000), ("complex128", 2.0**1000)]
SQUARES: list[Shape] = [(0, 0), (1, 1), (2, 2), (5, 5), (0, 3, 3), (2, 0, 0), (2, 3, 4, 4)]
OBLONGS: list[Shape] = [(0, 3), (3, 0), (1, 4), (4, 1), (7, 3), (3, 7), (2, 5, 2)]
LARGE_SQUARES: list[Shape] = [(17, 17), (65, 65), (140, 140), (300, 6, 6)]
LARGE_OBLONGS: list[Shape] = [(150, 40), (33, 70)]


def largest(x: Array) -> Any:
    return np.max(np.abs(x), initial=0)


def matrices(draw: Draw, square: bool) -> Iterator[Input]:
    """Of full rank."""

    def full_rank(dtype: str, shape: Shape, factor: float = 1) -> Input:
        while True:
            values = draw.plain(dtype, shape)
            if not values.size or np.all(np.linalg.cond(values.astype(np.complex128)) < 1e5):
                return draw.given(values * factor if factor != 1 else values, dtype)

    shapes = SQUARES if square else SQUARES + OBLONGS
    for dtype, shape in itertools.product(dtypes.WORKING + COMPLEX, shapes):
        yield full_rank(dtype, shape)
    for dtype in ALL:
        yield full_rank(dtype, (3, 3) if square else draw.pick([(3, 3), (4, 3), (3, 4)]))
    for shape in LARGE_SQUARES if square else LARGE_SQUARES + LARGE_OBLONGS:
        yield full_rank("float64", shape)
        yield full_rank("complex128", shape)
    for (dtype, factor), size in itertools.product(EXTREMES, [4, 20]):
        yield full_rank(dtype, (size, size if square else size - 1), factor)


def deficient(draw: Draw) -> Iterator[Input]:
    """Singular without rounding."""
    for dtype in ["float32", "float64", "int32", "complex128"]:
        yield draw.given(np.zeros((3, 3)), dtype)
        yield draw.given(np.ones((4, 4)), dtype)
        yield draw.given([np.eye(2), [[1, 2], [2, 4]]], dtype)
        for m, n, rank in [(6, 4, 2), (4, 6, 1), (30, 40, 5)]:
            factors = draw.plain("int64", (m, rank)), draw.plain("int64", (rank, n))
            yield draw.given(factors[0] @ factors[1], dtype)


def wide(x: Input) -> Array:
    return x.array.astype(np.result_type(x.array, np.float64))


def result_type(*inputs: Input) -> str:
    return dtypes.promote(*(dtypes.or_float64(x.type) for x in inputs))


def condition(a: Array, cutoff: float = 0) -> float:
    """The greatest in the batch, over the singular values that count."""
    values = np.linalg.svdvals(a / (largest(a) or 1))
    ratios = values[..., :1] / values
    return float(np.max(ratios, initial=1, where=values > cutoff * values[..., :1]))


def decomposed(values: npt.ArrayLike, dtype: str, a: Array, scale: Any) -> Json:
    return within(Tolerance("decomposition", lambda: max(a.shape[-2:]) * scale), values, dtype)


def solved(values: Array, dtype: str, a: Array, cutoff: float = 0) -> Json:
    return decomposed(values, dtype, a, condition(a, cutoff) * largest(values))


def solvers(book: Book, draw: Draw) -> None:
    for a in matrices(draw, square=True):
        *batch, size = a.array.shape[:-1]
        book.expect(Linalg.inv(a), solved(np.linalg.inv(wide(a)), result_type(a), wide(a)))
        for shape in [(size,), (*draw.broadcastable(tuple(batch)), size, draw.integer(0, 3))]:
            b = draw.tensor(draw.pick([a.type, a.type, "float32"]), shape)
            x = np.linalg.solve(wide(a), wide(b))
            book.expect(Linalg.solve(a, b), solved(x, result_type(a, b), wide(a)))
    a, b = draw.tensor("float64", (3, 3), layout="compact"), draw.tensor("float64", (4, 3, 2))
    book.expect(Linalg.solve(a, b), solved(np.linalg.solve(a.array, b.array), "float64", a.array))
    for a in deficient(draw):
        b = draw.tensor("float64", a.array.shape[-2:-1])
        book.compare(Linalg.inv(a), np.linalg.inv, a)
        book.compare(Linalg.solve(a, b), np.linalg.solve, a, b)


def determinants(book: Book, draw: Draw) -> None:
    singular = [a for a in deficient(draw) if a.array.shape[-1] == a.array.shape[-2]]
    for a in [*matrices(draw, square=True), *singular]:
        values, dtype = wide(a), result_type(a)
        sign, logarithm = np.linalg.slogdet(values)
        # NumPy's determinant is the exponential of its logarithm, and no more exact than that.
        spread = condition(values, 1e-12) + np.abs(logarithm)
        det = np.linalg.det(values)
        book.expect(Linalg.det(a), decomposed(det, dtype, values, spread * det))
        call = Linalg.slogdet(a)
        magnitude = decomposed(logarithm, dtypes.part(dtype), values, spread)
        signs = exactly(sign, dtype, signed_zeros=False)
        if dtype in COMPLEX:
            signs = decomposed(sign, dtype, values, condition(values, 1e-12))
        book.expect_all(call, [(call.sign(), signs), (call.logabsdet(), magnitude)])
    balanced = np.diag([1e200, 1e200, 1e-200, -1e-200])
    book.expect(Linalg.det(draw.given(balanced)), decomposed(-1.0, "float64", balanced, 1))


def wide_ranges(book: Book, draw: Draw) -> None:
    """The least entries decide these results. All are powers of two, so nothing is rounded."""
    big = 2.0**600
    a = draw.given([[big, 1 / big], [big, 2 / big]])
    book.expect(Linalg.det(a), exactly(1.0))
    book.expect(Linalg.inv(a), exactly([[2 / big, -1 / big], [-big, big]]))
    root = np.diag([2.0**300, 2.0**-300])
    book.expect(Linalg.cholesky(draw.given(root * root)), exactly(root))
    tiny = draw.given([2.0**-100] * 4, "float32")
    book.expect(Linalg.vectorNorm(tiny, java_axes(None), 1 / 64), exactly(2.0**28, "float32"))
    zeros = draw.given([0, 0], "float32")
    book.expect(Linalg.vectorNorm(zeros, java_axes(None), 1e50), exactly(0, "float32"))


def definite(draw: Draw, a: Input) -> Input:
    """Only the lower triangle counts, so the upper keeps other values."""
    values, size = wide(a), a.array.shape[-1]
    return draw.given(np.where(np.eye(size), largest(values) * (size + 1), values), a.type)


def choleskys(book: Book, draw: Draw) -> None:
    for a in (definite(draw, a) for a in matrices(draw, square=True) if a.type != "bool"):
        lower = np.linalg.cholesky(wide(a))
        book.expect(Linalg.cholesky(a), decomposed(lower, result_type(a), lower, largest(lower)))
    for values in [[[1, 2], [2, 1]], [[0]], [[-1]], [[1, 1], [1, 1]], [np.eye(2), -np.eye(2)]]:
        a = draw.given(np.array(values), "float64")
        book.compare(Linalg.cholesky(a), np.linalg.cholesky, a)


class Factors:
    """Checks on the factors of one matrix. Products are taken in float64, by Tenon's matmul."""

    def __init__(self, a: Input, values: Array) -> None:
        self.values = values
        self.dtype, self.wide = result_type(a), wide(a).dtype.name
        # Rounding the factors to their dtype moves a product by about that dtype's epsilon.
        self.rounding = 1 + dtypes.float_limits(self.dtype)[0] / np.finfo(np.float64).eps / 8
        self.checks: list[tuple[Expr, Json]] = []

    def part(self, factor: Expr, like: Array) -> Expr:
        self.checks.append((factor.shape(), exactly(np.array(like.shape, np.int64))))
        self.checks.append((factor.dtype(), text(self.dtype)))
        return factor.astype(java_dtype(self.wide))

    def orthonormal(self, columns: Expr, like: Array) -> None:
        count = like.shape[-1]
        identity = np.broadcast_to(np.eye(count), (*like.shape[:-2], count, count))
        want = decomposed(identity, self.wide, self.values, self.rounding)
        self.checks.append((columns.conj().matrixTranspose().matmul(columns), want))

    def rebuild(self, product: Expr) -> None:
        scale = largest(self.values) * self.rounding
        self.checks.append((product, decomposed(self.values, self.wide, self.values, scale)))

    def spectrum(self, found: Expr, values: Array) -> None:
        real = dtypes.part(self.dtype)
        self.checks.append((found, decomposed(values, real, self.values, largest(values))))


def qr(book: Book, a: Input) -> None:
    for call, (q, r) in [
        (Linalg.qr(a), np.linalg.qr(wide(a), "reduced")),
        (Linalg.qrComplete(a), np.linalg.qr(wide(a), "complete")),
    ]:
        factors = Factors(a, wide(a))
        left, right = factors.part(call.q(), q), factors.part(call.r(), r)
        factors.orthonormal(left, q)
        factors.rebuild(left.matmul(right))
        factors.checks.append((right.tril(-1), exactly(np.zeros_like(r), signed_zeros=False)))
        book.expect_all(call, factors.checks)


def qrs(book: Book, draw: Draw) -> None:
    for a in [*matrices(draw, square=False), *deficient(draw)]:
        qr(book, a)


def svd(book: Book, a: Input) -> None:
    for call, full in [(Linalg.svd(a), True), (Linalg.svdReduced(a), False)]:
        u, s, vh = np.linalg.svd(wide(a), full)
        factors, count = Factors(a, wide(a)), s.shape[-1]
        left, right = factors.part(call.u(), u), factors.part(call.vh(), vh)
        factors.orthonormal(left, u)
        factors.orthonormal(right.matrixTranspose(), vh.mT)
        factors.spectrum(call.s(), s)
        scaled = left.slice(-1, 0, count).multiply(call.s().expandDims([-2]))
        factors.rebuild(scaled.matmul(right.slice(-2, 0, count)))
        book.expect_all(call, factors.checks)
    book.expect(Linalg.svdvals(a), decomposed(s, dtypes.part(result_type(a)), wide(a), largest(s)))


def svds(book: Book, draw: Draw) -> None:
    for a in [*matrices(draw, square=False), *deficient(draw)]:
        svd(book, a)


def eigh(book: Book, a: Input) -> None:
    below = np.tril(wide(a), -1)
    whole = below + below.conj().mT + np.tril(np.triu(wide(a).real))
    values, vectors = np.linalg.eigh(wide(a))
    call, factors = Linalg.eigh(a), Factors(a, whole)
    columns = factors.part(call.eigenvectors(), vectors)
    factors.orthonormal(columns, vectors)
    factors.spectrum(call.eigenvalues(), values)
    scaled = columns.multiply(call.eigenvalues().expandDims([-2]))
    factors.rebuild(scaled.matmul(columns.conj().matrixTranspose()))
    book.expect_all(call, factors.checks)
    book.expect(
        Linalg.eigvalsh(a), decomposed(values, dtypes.part(result_type(a)), whole, largest(values))
    )


def eighs(book: Book, draw: Draw) -> None:
    repeated = [draw.given(x) for x in (np.zeros((3, 3)), np.eye(40), np.ones((150, 150)))]
    for a in [*matrices(draw, square=True), *repeated]:
        eigh(book, a)


def least_squares(book: Book, draw: Draw) -> None:
    for a, given in itertools.product([*matrices(draw, False), *deficient(draw)], [(), (0.3,)]):
        values, dtype = wide(a), result_type(a)
        # With no tolerance given, NumPy takes its own default too.
        relative = {"rtol": given[0]} if given else {}
        cutoff = given[0] if given else max(values.shape[-2:]) * float(np.finfo(np.float64).eps)
        working = values.astype(dtypes.working(dtype))
        rank = (
            np.linalg.matrix_rank(working, **relative)
            if values.size
            else np.zeros(values.shape[:-2], np.int64)
        )
        book.expect(Linalg.matrixRank(a, *given), exactly(rank))
        inverse = np.linalg.pinv(values, **relative)
        book.expect(Linalg.pinv(a, *given), solved(inverse, dtype, values, cutoff))
        rows = values.shape[-2]
        b = draw.tensor(a.type, draw.pick([(rows,), (rows, 2)]))
        is_plain = values.ndim == 2 and values.size > 0
        x = np.linalg.lstsq(values, wide(b), *given)[0] if is_plain else inverse @ wide(b)
        scale = condition(values, cutoff) * largest(inverse) * largest(wide(b))
        book.expect(Linalg.lstsq(a, b, *given), decomposed(x, dtype, values, scale))


def refusals(book: Book, draw: Draw) -> None:
    of_squares = ["inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh"]
    of_any = ["qr", "qrComplete", "svd", "svdReduced", "svdvals", "pinv", "matrixRank"]
    square, vector = draw.given(np.eye(3)), draw.given(np.ones(3))
    for hole in (np.nan, np.inf, -np.inf):
        holed = draw.given(np.diag([1, hole, 1]))
        for op in [*of_squares, *of_any, "nuclearNorm"]:
            book.refuse(getattr(Linalg, op)(holed))
        for solver in (Linalg.solve, Linalg.lstsq):
            book.refuse(solver(holed, vector))
            book.refuse(solver(square, holed))
    for op in [*of_squares, *of_any, "trace", "diagonal", "matrixNorm", "nuclearNorm"]:
        book.refuse(getattr(Linalg, op)(vector))
    for op in of_squares:
        book.refuse(getattr(Linalg, op)(draw.tensor("float64", (2, 3))))
    for solver in (Linalg.solve, Linalg.lstsq):
        book.refuse(solver(square, draw.given(np.ones(2))))
    for bad in (-1.0, math.nan):
        book.refuse(Linalg.pinv(square, bad))


def norm(book: Book, call: Expr, x: Input, reference: Reference) -> None:
    """Norms are homogeneous, so NumPy's is taken near 1, where it can't overflow."""

    def scaled(values: Array) -> Any:
        factor = np.exp2(np.frexp(largest(values[np.isfinite(values)]))[1] - 1.0)
        return reference(values / factor) * factor

    book.formula(call, dtypes.part(result_type(x)), Tolerance("norm", scaled), scaled, x)


def norms(book: Book, draw: Draw) -> None:
    inputs = [draw.tensor(t, draw.shape(), draw.pick(["plain", "holed"])) for t in ALL * 8]
    inputs += [draw.given(draw.plain(t, (5, 40)) * factor, t) for t, factor in EXTREMES * 3]
    for x in inputs:
        axes, keep = draw.axes(x.array.ndim), draw.chance()
        over = partial(np.linalg.vector_norm, axis=axes, keepdims=keep)
        norm(book, Linalg.vectorNorm(x), x, np.linalg.vector_norm)
        norm(book, Linalg.vectorNorm(x, java_axes(axes, keep)), x, over)
        order = draw.pick([1.0, 3.0, 0.5, -1.0, -2.0, math.inf, -math.inf])
        norm(book, Linalg.vectorNorm(x, java_axes(axes, keep), order), x, partial(over, ord=order))
        call, counted = Linalg.vectorNorm(x, java_axes(axes, keep), 0.0), partial(over, ord=0)
        book.formula(call, dtypes.part(result_type(x)), Tolerance("norm"), counted, x)
    for a in matrices(draw, square=False):
        norm(book, Linalg.matrixNorm(a), a, np.linalg.matrix_norm)
        for order in [1.0, -1.0, math.inf, -math.inf, 3.0]:
            norm(book, Linalg.matrixNorm(a, order), a, partial(np.linalg.matrix_norm, ord=order))
        spectral = Tolerance("decomposition", lambda a: largest(a) * max(a.shape[-2:]) ** 2)
        for name in (2.0, -2.0, "nuc"):
            call = Linalg.nuclearNorm(a) if name == "nuc" else Linalg.matrixNorm(a, name)
            reference = partial(np.linalg.matrix_norm, ord=name)
            book.formula(call, dtypes.part(result_type(a)), spectral, reference, a)


def diagonals(book: Book, draw: Draw) -> None:
    for dtype, given in itertools.product(ALL * 2, [(), (1,), (-2,), (9,)]):
        x, offset = draw.tensor(dtype, draw.shape(2), "holed"), given[0] if given else 0
        book.compare(Linalg.diagonal(x, *given), partial(np.linalg.diagonal, offset=offset), x)
        trace = partial(np.linalg.trace, offset=offset)
        book.compare(Linalg.trace(x, *given), trace, x, tolerance=of_terms("sum", trace))


def triangular_solves(book: Book, draw: Draw) -> None:
    for a in (definite(draw, a) for a in matrices(draw, square=True) if a.type != "bool"):
        *batch, size = a.array.shape[:-1]
        for solver, part in [
            (Linalg.solveTriangular, np.triu),
            (Linalg.solveTriangularLower, np.tril),
        ]:
            shape = draw.pick(
                [(size,), (*draw.broadcastable(tuple(batch)), size, draw.integer(0, 3))]
            )
            b, triangle = draw.tensor(a.type, shape), part(wide(a))
            x = np.linalg.solve(triangle, wide(b))
            book.expect(solver(a, b), solved(x, result_type(a, b), triangle))
    a, b = draw.given([[2, 1], [np.nan, 4]]), draw.given([3.0, 4.0])
    book.expect(Linalg.solveTriangular(a, b), exactly([1.0, 1.0]))
    book.refuse(Linalg.solveTriangularLower(a, b))
    for solver in [Linalg.solveTriangular, Linalg.solveTriangularLower]:
        for bad in [[[0.0, 1.0], [1.0, 1.0]], np.eye(3), np.ones((2, 3)), [1.0, 1.0]]:
            book.refuse(solver(draw.given(bad), b))
        book.refuse(solver(draw.given([[1.0]]), draw.given(1.0)))


def powers(book: Book, draw: Draw) -> None:
    for dtype, power in itertools.product(ALL, [0, 1, 2, 3, 6, 13]):
        a = draw.tensor(dtype, draw.pick([*SQUARES, (2, 3), (3,)]))
        a = draw.given(a.array / 4, dtype) if dtype in dtypes.FLOATS else a
        terms = Tolerance("dot", lambda a, n: n * np.linalg.matrix_power(np.abs(a), n))
        book.compare(
            Linalg.matrixPower(a, power), np.linalg.matrix_power, a, power, tolerance=terms
        )
    for dtype, shape in itertools.product(["float32", "float64", "int16"], SQUARES):
        a = definite(draw, draw.given(draw.plain(dtype, shape) + 10, dtype))
        cube = np.linalg.matrix_power(wide(a), -3)
        book.expect(Linalg.matrixPower(a, -3), solved(cube, result_type(a), wide(a)))
    swap = draw.given([[0, 1], [1, 0]])
    book.expect(Linalg.matrixPower(swap, 2**63 - 1), exactly(swap.array))
    book.expect(Linalg.matrixPower(swap, -(2**63)), exactly(np.eye(2), signed_zeros=False))
    book.refuse(Linalg.matrixPower(draw.given(np.ones((2, 2))), -1))


def tolerances_for_each(book: Book, draw: Draw) -> None:
    a = draw.tensor("float64", (2, 3, 5, 4))
    for shape, dtype in itertools.product([(), (3,), (2, 1), (2, 3)], dtypes.WORKING):
        each = draw.given(draw.rng.uniform(0.1, 0.9, shape), dtype)
        rank = np.linalg.matrix_rank(a.array, rtol=wide(each))
        book.expect(Linalg.matrixRank(a, each), exactly(rank))
        inverse = np.linalg.pinv(a.array, rtol=wide(each))
        book.expect(Linalg.pinv(a, each), solved(inverse, "float64", a.array, 0.1))
    for bad in [[0.1, 0.2], [0.1, -0.1, 0.1], [np.nan], np.zeros((2, 2, 3))]:
        book.refuse(Linalg.pinv(a, draw.given(bad)))
        book.refuse(Linalg.matrixRank(a, draw.given(bad)))


WRITERS = [solvers, determinants, choleskys, qrs, svds, eighs, least_squares, refusals]
WRITERS += [wide_ranges, norms, diagonals]
WRITERS += [triangular_solves, powers, tolerances_for_each]
