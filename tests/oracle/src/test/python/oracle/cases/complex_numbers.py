"""Ops on complex tensors. Those that only move elements are with their real cases."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, within
from oracle.cases.special_values import listed_cases
from oracle.dtypes import ALL, COMPLEX, Array
from oracle.inputs import THREADED, Draw, Input, stored
from oracle.program import Expr, Json, Linalg, Nn, Tensor, java_axes, java_dtype
from oracle.tolerances import Tolerance

FUNCTIONS = """sqrt exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh
    acosh atanh sign"""
REAL_ONLY = """ceil floor trunc signbit erf bitwiseInvert max min argmax argmin sort
    argsort nanmax logSumExp histogram bincount doubleValue longValue toLongArray toIntArray"""
NEEDS_ORDER = """less lessEqual greater greaterEqual maximum minimum floorDivide remainder atan2
    hypot copysign nextafter logaddexp bitwiseAnd searchsorted"""


def precise(x: Input) -> Array:
    return x.array.astype(np.clongdouble)


def close(values: Any, dtype: str, scale: Any = None, row: str = "complex") -> Json:
    """Each part is within some ULPs of `scale`, which by default is the magnitude."""
    size = np.abs(values) if scale is None else scale
    least = dtypes.float_limits(dtype)[1]
    return within(Tolerance(row, lambda: np.maximum(size, least)), values, dtype)


def reference(name: str) -> Callable[[Array], Array]:
    def log1p(z: Array) -> Array:
        """NumPy's own adds 1 first."""
        near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
        result = np.log(dtypes.from_parts(1 + z.real, z.imag))
        return dtypes.from_parts(np.where(np.abs(z) < 0.5, near, result.real), result.imag)

    return log1p if name == "log1p" else getattr(np, name)


def finite_inputs(draw: Draw, dtype: str) -> list[Input]:
    """Moderate numbers; the cuts, poles and edges; and parts of any size."""
    eps, tiny, huge = dtypes.float_limits(dtype)
    steep = np.log(huge) + 0.2
    sizes = np.array([0, tiny * eps, tiny, eps, 0.5, 1 - eps, 1, 1 + eps, 2, 25, 1 / eps, huge])
    edges = np.concatenate([sizes, -sizes, [steep, -steep]])
    wild = draw.wild(dtype, (3000,))
    turns = np.exp(1j * draw.rng.uniform(-4, 4, 200)) * (1 + draw.rng.normal(0, 1e-3, 200))
    values = [dtypes.from_parts(edges[:, None], edges), wild[np.isfinite(wild)], turns]
    shapes = [(), (0, 2), (7, 9)]
    return [*(draw.given(z, dtype) for z in values), *(draw.tensor(dtype, s) for s in shapes)]


def functions(book: Book, draw: Draw) -> None:
    for dtype, name in itertools.product(COMPLEX, FUNCTIONS.split()):
        for z in finite_inputs(draw, dtype):
            # Beyond this the reference overflows too, and the sign of its infinity is lost.
            if name in ("exp", "expm1", "sinh", "cosh", "sin", "cos") and z.array.size > 100:
                growing = z.array.imag if name in ("sin", "cos") else z.array.real
                z = draw.given(z.array[np.abs(growing) < 1e3], dtype)
            values = reference(name)(precise(z))
            size = np.minimum(np.abs(values), dtypes.float_limits(dtype)[2])
            book.expect(getattr(z, name)(), close(values, dtype, size))


def special_values(book: Book, draw: Draw) -> None:
    for dtype, (name, inputs, results, is_free) in itertools.product(COMPLEX, listed_cases()):
        call = getattr(draw.given(inputs, dtype), name)()
        checks = []
        for part, wanted, free in zip(("real", "imag"), results, is_free, strict=True):
            found = getattr(call, part)()
            found = draw.given(free).where(found.abs(), found)
            want = within(Tolerance("elementary"), wanted, dtypes.part(dtype))
            checks.append((found, want))
        book.expect_all(call, checks)


def parts(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product([*COMPLEX * 4, *ALL], range(2)):
        z = draw.tensor(dtype, draw.shape(), "wild")
        book.expect(z.real(), exactly(z.array.real, dtypes.part(dtype)))
        book.expect(z.imag(), exactly(z.array.imag, dtypes.part(dtype)))
        book.expect(z.conj(), exactly(z.array.conj(), dtype))
    for first, second in itertools.product(ALL, ALL):
        x, y = draw.tensor(first, (3, 1), "wild"), draw.tensor(second, (4,), "wild")
        dtype = dtypes.promote(dtypes.promote(first, second), "complex64")
        wanted = dtypes.from_parts(*(dtypes.convert(v.array, dtypes.part(dtype)) for v in (x, y)))
        book.expect(Tensor.complex(x, y), exactly(wanted, dtype))
    for dtype, other in itertools.product(COMPLEX, [*ALL, *COMPLEX]):
        z, x = draw.tensor(dtype, (3, 4), "wild"), draw.tensor(other, (3, 4), "wild")
        book.expect(x.astype(java_dtype(dtype)), exactly(x.array, dtype))
        if other == "bool":
            book.expect(z.astype(java_dtype(other)), exactly(z.array != 0))
        elif other not in COMPLEX:
            book.refuse(z.astype(java_dtype(other)))


def exact_ops(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(COMPLEX, [(), (0,), (40, 9), (THREADED,)]):
        z, w = draw.tensor(dtype, shape, "wild"), draw.tensor(dtype, shape, "tied")
        for name in ["negative", "positive", "round", "isfinite", "isinf", "isnan"]:
            book.compare(getattr(z, name)(), getattr(np, name), z)
        book.compare(w.logicalNot(), np.logical_not, w)
        book.compare(z.add(w), np.add, z, w)
        book.compare(z.subtract(w), np.subtract, z, w)
        tied = draw.given(draw.rng.permutation(w.array.flatten()).reshape(shape), dtype)
        book.compare(tied.equal(w), np.equal, tied, w)
        book.compare(tied.notEqual(w), np.not_equal, tied, w)
        book.compare(tied.isClose(w, 1e-5, 1e-8), np.isclose, tied, w)
        book.compare(z.nanToNum(), np.nan_to_num, z)
        size = within(Tolerance("elementary"), np.abs(precise(z)), dtypes.part(dtype))
        book.expect(z.abs(), size)
    z = draw.given([1.25 - 0.375j, 1e3 + 12.5j])
    book.expect(z.round(1), exactly([1.2 - 0.4j, 1e3 + 12.5j]))
    book.expect(z.arrayEqual(z.conj()), exactly(False))
    book.expect(z.allClose(z.add(1e-9)), exactly(True))


def arithmetic(book: Book, draw: Draw) -> None:
    for first, second in itertools.product(COMPLEX, [*ALL, *COMPLEX * 6]):
        shape, dtype = draw.shape(), dtypes.promote(first, second)
        z, w = draw.tensor(first, shape), draw.tensor(second, draw.broadcastable(shape))
        w = draw.given(np.where(w.array == 0, 1, w.array), second)
        a, b = precise(z), precise(w)
        book.expect(w.add(z), close(a + b, dtype))
        book.expect(z.multiply(w), close(a * b, dtype))
        book.expect(z.divide(w), close(a / b, dtype))
        book.expect(w.divide(z), close(b / a, dtype))
        book.expect(z.pow(w), close(a**b, dtype, np.abs(a**b) * (1 + np.abs(b * np.log(a)))))
    for dtype in COMPLEX:
        z, huge = draw.tensor(dtype, (5, 7)), dtypes.float_limits(dtype)[2] / 8
        a = precise(z)
        book.expect(z.square(), close(a * a, dtype))
        book.expect(z.reciprocal(), close(1 / a, dtype))
        book.expect(z.multiply(2.5).subtract(1), close(a * 2.5 - 1, dtype, np.abs(a) * 3 + 1))
        for power in [-3, 0, 1, 7, 0.5]:
            book.expect(z.pow(power), close(a**power, dtype, np.abs(a**power) * (1 + abs(power))))
        book.expect(draw.given([1j], dtype).pow(4), exactly([1], dtype, signed_zeros=False))
        large = draw.given([huge + huge * 1j, huge * 1j], dtype)
        book.expect(large.divide(large), close(np.ones(2), dtype))
        zeros, others = draw.given([0] * 4, dtype), draw.given([0, 2, 1 + 1j, np.nan], dtype)
        book.compare(zeros.pow(others), np.pow, zeros, others, signed_zeros=False)
        book.compare(others.divide(zeros), np.divide, others, zeros)
        holes = draw.given([complex(np.nan, np.nan)], dtype)
        book.compare(holes.multiply(holes), np.multiply, holes, holes)
        book.compare(holes.divide(holes), np.divide, holes, holes)


def totals(book: Book, draw: Draw) -> None:
    shapes = [*(draw.shape(1) for _ in range(25)), (THREADED,), (3, 1001)]
    for dtype, shape in itertools.product(COMPLEX, shapes):
        z, axis = draw.tensor(dtype, shape), draw.integer(-len(shape), len(shape) - 1)
        a, real, size = precise(z), dtypes.part(dtype), shape[axis]
        sizes = np.abs(a).sum(axis)
        book.expect(z.sum(axis), close(a.sum(axis), dtype, sizes, "sum"))
        book.expect(z.sum(), close(a.sum(), dtype, np.abs(a).sum(), "sum"))
        running = np.abs(a).cumsum(axis) * np.sqrt(size)
        book.expect(z.cumulativeSum(axis), close(a.cumsum(axis), dtype, running, "sum"))
        book.compare(z.diff(axis, 1), lambda x, axis=axis: np.diff(x, axis=axis), z)
        if size:
            book.expect(z.mean(axis), close(a.mean(axis), dtype, sizes / size, "sum"))
            squares = (np.abs(a) ** 2).mean(axis)
            book.expect(z.var(axis), close(a.var(axis), real, squares, "sum"))
            book.expect(z.std(axis), close(a.std(axis), real, np.sqrt(squares), "sum"))
        turns = draw.given(z.array / np.abs(z.array), dtype)
        b = precise(turns)
        book.expect(turns.prod(axis), close(b.prod(axis), dtype, size, "product"))
        book.expect(turns.cumulativeProd(axis), close(b.cumprod(axis), dtype, size, "product"))
        sparse = draw.given(np.round(z.array / 4), dtype)
        for name, numpy in [("all", np.all), ("any", np.any), ("countNonzero", np.count_nonzero)]:
            book.compare(getattr(sparse, name)(axis), numpy, sparse, axis)
        book.compare(sparse.nonzero(), np.nonzero, sparse)


def statistics(book: Book, draw: Draw) -> None:
    for dtype in COMPLEX:
        values = draw.plain(dtype, (4, 30))
        z = draw.given(values, dtype)
        book.expect(z.cov(), close(np.cov(precise(z)), "complex128", 20, "dot"))
        book.expect(z.corrcoef(), close(np.corrcoef(precise(z)), "complex128", 2, "dot"))
        values[0, 3], values[2, 5] = np.nan, complex(1, np.nan)
        z = draw.given(values, dtype)
        for name in ["nansum", "nanmean", "nanvar", "nanstd"]:
            wanted = getattr(np, name)(precise(z), 1)
            kind = dtype if np.iscomplexobj(wanted) else dtypes.part(dtype)
            book.expect(getattr(z, name)(1), close(wanted, kind, 60, "sum"))


def sets(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(COMPLEX, [(0,), (1,), (9, 11)]):
        values = np.round(draw.plain(dtype, shape) / 2) + 0
        z, members = draw.given(values, dtype), draw.given([1j, 0, -1 - 1j, np.nan], dtype)
        book.compare(z.isin(members), np.isin, z, members)
        book.expect(z.uniqueValues(), exactly(np.unique(values)))
        call, wanted = z.uniqueAll(), np.unique_all(values)
        found = [call.values(), call.indices(), call.inverseIndices(), call.counts()]
        book.expect_all(call, [(f, exactly(w)) for f, w in zip(found, wanted, strict=True)])
    holes = draw.given([np.nan, 1j, complex(0, np.nan), np.nan, 1j])
    book.expect(holes.uniqueValues(), exactly([1j, complex(0, np.nan), np.nan, np.nan]))


def products(book: Book, draw: Draw) -> None:
    def check(call: Expr, numpy: Callable[..., Array], *inputs: Input) -> None:
        scale = numpy(*(np.abs(precise(x)) for x in inputs))
        dtype = dtypes.promote(*(x.type for x in inputs))
        book.expect(call, close(numpy(*map(precise, inputs)), dtype, scale, "dot"))

    shapes = [((3,), (3,)), ((40, 33), (33,)), ((33,), (33, 40)), ((2, 1, 4, 3), (5, 3, 2))]
    shapes += [((2, 3), (4, 3, 5)), ((0, 3), (3, 2)), ((2, 0), (0, 3)), ((2, 3), (3, 0))]
    shapes += [((70, 130), (130, 90)), ((2, 0, 3), (3, 4)), ((1, 1), (0, 1, 4))]
    kinds = [*itertools.product(COMPLEX, COMPLEX), ("float32", "complex64"), ("complex64", "int32")]
    for (left, right), (first, second) in itertools.product(shapes, kinds):
        a, b = draw.tensor(first, left), draw.tensor(second, right)
        check(a.matmul(b), np.matmul, a, b)
    for dtype in COMPLEX:
        a, b = draw.tensor(dtype, (4, 3)), draw.tensor(dtype, (4, 3))
        check(a.vecdot(b), np.vecdot, a, b)
        check(a.tensordot(b, 2), np.tensordot, a, b)
        check(Linalg.trace(a), np.trace, a)
        for equation in ["ij,ij->i", "ij,kj->ki", "ij,kl->l"]:
            check(Tensor.einsum(equation, [a, b]), lambda *x, e=equation: np.einsum(e, *x), a, b)
        book.expect(Linalg.cross(a, b), close(np.cross(precise(a), precise(b)), dtype, 40, "dot"))
        u, v = draw.tensor(dtype, (4,)), draw.tensor("float32", (3,))
        check(Linalg.outer(u, v), np.outer, u, v)
        square = draw.tensor(dtype, (3, 3))
        check(Linalg.matrixPower(square, 5), lambda x: np.linalg.matrix_power(x, 5), square)
        for order in [0, 1, 2, 3, np.inf]:
            wanted = np.linalg.vector_norm(precise(a), axis=1, ord=order)
            call = Linalg.vectorNorm(a, java_axes((1,)), float(order))
            book.expect(call, close(wanted, dtypes.part(dtype), row="norm"))


def interleaved(book: Book, draw: Draw) -> None:
    for dtype, real in itertools.product(COMPLEX, dtypes.WORKING):
        values = draw.wild(real, (12,))
        pairs, source = dtypes.from_parts(values[::2], values[1::2]), stored(values, real, "array")
        book.expect(
            Tensor.of(source, java_dtype(dtype), [2, 3]), exactly(pairs.reshape(2, 3), dtype)
        )
        book.expect(Tensor.of(source, java_dtype(dtype), []), exactly(pairs, dtype))
        book.expect(Tensor.of(source, java_dtype("float16"), []), exactly(values, "float16"))
        book.refuse(Tensor.of(source, java_dtype(dtype), [12]))
        book.refuse(Tensor.of(stored(values[1:], real, "array"), java_dtype(dtype), []))
        z = draw.tensor(dtype, (3, 4), "wild")
        flat = np.stack([z.array.real, z.array.imag], -1).ravel()
        array = z.toFloatArray() if real == "float32" else z.toDoubleArray()
        book.expect(array, exactly(flat, real))
        for form in ["array", "buffer"]:
            sink = stored(np.ones(24, real), real, form)
            book.expect_all(z.copyTo(sink), [(sink, exactly(flat, real))])
            book.refuse(z.copyTo(stored(np.ones(23, real), real, form)))
        for order in ["littleEndian", "bigEndian"]:
            call = Tensor.of(stored(z.array, dtype, order), java_dtype(dtype), [3, 4])
            book.expect(call, exactly(z.array))
            sink = stored(np.ones(12, dtype), dtype, order)
            book.expect_all(z.copyTo(sink), [(sink, exactly(z.array.ravel()))])
    for value in [0j, 1j, 1 + 0j]:
        book.expect(draw.given(value).booleanValue(), exactly(value != 0))


def refusals(book: Book, draw: Draw) -> None:
    for dtype in COMPLEX:
        z = draw.tensor(dtype, (1,))
        for name in REAL_ONLY.split():
            book.refuse(getattr(z, name)())
        for name in NEEDS_ORDER.split():
            book.refuse(getattr(z, name)(z))
        real = draw.tensor("float32", (1,))
        for call in [z.clip(0, 1), z.quantile(0.5), z.topK(1), Nn.softmax(z, 0), Nn.relu(z)]:
            book.refuse(call)
        for call in [Nn.mseLoss(real, z), Tensor.complex(z, real), real.set(z, []), z.less(1)]:
            book.refuse(call)


WRITERS = [functions, special_values, parts, exact_ops, arithmetic, totals, statistics, sets]
WRITERS += [products, interleaved, refusals]
