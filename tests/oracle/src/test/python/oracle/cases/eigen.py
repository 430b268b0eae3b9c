"""eig and eigvals. Their order is free, so the values are held to NumPy's by distance."""

from collections.abc import Iterator

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, text, within
from oracle.cases.linalg import deficient, largest, matrices, wide
from oracle.dtypes import Array
from oracle.inputs import Draw, Input
from oracle.program import Expr, Json, Linalg, java_axes, java_dtype
from oracle.tolerances import Tolerance

COMPLEX128 = java_dtype("complex128")


def hard(draw: Draw) -> Iterator[Array]:
    """Matrices on which a plain QR iteration stalls, or loses digits."""
    for size in [2, 3, 4, 9, 40, 100]:
        yield np.roll(np.eye(size), 1, 0)
        yield np.eye(size) + np.eye(size, k=1)
        yield np.tril(np.ones((size, size)))
        yield np.eye(size, k=1) - np.eye(size, k=-1)
        yield np.ones((size, size))
        sparse = draw.rng.random((size, size)) < 3 / size
        yield sparse * 1.0
        yield np.kron(np.eye(size), [[0, -1], [1, 0]])
    yield np.polynomial.polynomial.polycompanion(np.poly(np.geomspace(1e-3, 1e3, 7))[::-1])
    units = np.geomspace(1e-9, 1e9, 6)
    yield draw.rng.normal(size=(6, 6)) * units / units[:, None]


def small(values: Array, dtype: str, allowed: Array | float) -> Json:
    """Zeros of the shape of `values`, within the row's bound times `allowed`."""
    rounding = 1 + dtypes.float_limits(dtype)[0] / np.finfo(np.float64).eps / 8
    tolerance = Tolerance("decomposition", lambda: allowed * rounding)
    return within(tolerance, np.zeros(values.shape), "float64")


def spectrum(draw: Draw, found: Expr, a: Input, dtype: str) -> list[tuple[Expr, Json]]:
    """Each of NumPy's values is near one that was found, and the reverse."""
    factor = largest(wide(a)) or 1
    values, vectors = np.linalg.eig(wide(a) / factor)
    checks = [(found.dtype(), text(dtype)), (found.shape(), exactly(np.array(values.shape)))]
    if not values.size:
        return checks
    # The values of a defective matrix move by a root of the rounding, unless it is triangular.
    is_triangular = not np.triu(wide(a), 1).any() or not np.tril(wide(a), -1).any()
    sensitivity = 1 if is_triangular else min(np.linalg.cond(vectors).max(), 1e12)
    # Balancing makes a matrix in badly chosen units no harder than one in good ones.
    allowed = values.shape[-1] * min(sensitivity, max(sensitivity * largest(values), 1e-12))
    wanted = draw.given(values[..., None].astype(complex))
    gaps = found.astype(COMPLEX128).divide(float(factor)).expandDims([-2]).subtract(wanted).abs()
    return checks + [(gaps.min(axis), small(values, dtype, allowed)) for axis in (-1, -2)]


def eig(book: Book, draw: Draw, a: Input) -> None:
    dtype, size = dtypes.promote(dtypes.or_float64(a.type), "complex64"), a.array.shape[-1]
    call = Linalg.eigvals(a)
    book.expect_all(call, spectrum(draw, call, a, dtype))
    call = Linalg.eig(a)
    vectors, rows = call.eigenvectors().astype(COMPLEX128), a.array[..., 0] if size else a.array
    checks = spectrum(draw, call.eigenvalues(), a, dtype)
    checks.append((call.eigenvectors().dtype(), text(dtype)))
    if a.array.size:
        moved = a.astype(COMPLEX128).matmul(vectors)
        residual = moved.subtract(vectors.multiply(call.eigenvalues().expandDims([-2]))).abs()
        lengths = Linalg.vectorNorm(vectors, java_axes((-2,))).subtract(1)
        # Against the 1-norm, as in the tests of LAPACK.
        checks.append((residual, small(a.array, dtype, size * np.abs(wide(a)).sum(-2).max())))
        checks.append((lengths, small(rows, dtype, size)))
    book.expect_all(call, checks)


def eigs(book: Book, draw: Draw) -> None:
    singular = [a for a in deficient(draw) if a.array.shape[-1] == a.array.shape[-2]]
    for a in [*matrices(draw, square=True), *singular]:
        eig(book, draw, a)
    for values in hard(draw):
        eig(book, draw, draw.given(values))
        eig(book, draw, draw.given(values * (0.6 + 0.8j)))
    turn = Linalg.eig(draw.given([[0.0, -1], [1, 0]]))
    book.expect_all(turn, [(turn.eigenvalues(), exactly([1j, -1j], signed_zeros=False))])
    for values in [np.ones((2, 3)), np.ones(3), [[np.nan]], [[complex(0, np.inf)]]]:
        book.refuse(Linalg.eig(draw.given(values)))
        book.refuse(Linalg.eigvals(draw.given(values)))


WRITERS = [eigs]
