"""Tensors made from a few numbers, and the functions on dtypes."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, text, within
from oracle.dtypes import ALL, FLOATS, INTEGERS, STORED, Array
from oracle.inputs import THREADED, Draw
from oracle.program import DEVICE, DType, Expr, Tensor, java_dtype
from oracle.tolerances import Tolerance


def holds(dtype: str, number: float) -> bool:
    """NumPy refuses an integer that is out of range; Tenon refuses such a float too."""
    if dtype not in INTEGERS:
        return True
    limits = np.iinfo(dtype)
    return math.isfinite(number) and limits.min <= int(number) <= limits.max


def constants(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(STORED, [(), (0,), (2, 0, 3), (5,), (3, 67)]):
        like, java = draw.tensor(dtype, shape), java_dtype(dtype)
        zeros, ones = exactly(np.zeros(shape), dtype), exactly(np.ones(shape), dtype)
        for call in [Tensor.zeros(java, shape), Tensor.empty(java, shape)]:
            book.expect(call, zeros)
        for call in [like.zerosLike(), like.emptyLike()]:
            book.expect(call, zeros)
        for call in [Tensor.ones(java, shape), like.onesLike()]:
            book.expect(call, ones)
    numbers = [0, 7, -1, 255, 256, 2**53 + 1, -(2**63), -0.0, 2.7, -0.7, 1e30, math.nan, math.inf]
    for dtype, number in itertools.product(ALL, numbers):
        like = draw.tensor(dtype, (2, 3))
        for call in [Tensor.full(java_dtype(dtype), (2, 3), number), like.fullLike(number)]:
            if holds(dtype, number):
                book.expect(call, exactly(np.full((2, 3), number), dtype))
            else:
                book.refuse(call)
    book.expect(Tensor.ones(java_dtype("int16"), [THREADED]), exactly(np.ones(THREADED), "int16"))
    for shape in [(-1,), (2, -3), (2**40, 2**40), (1,) * 65]:
        book.compare(Tensor.zeros(java_dtype("int8"), shape), np.zeros, shape, "int8")


def spaced(book: Book, call: Expr, values: Array, dtype: str, *ends: float) -> None:
    if dtype in FLOATS:
        tolerance = Tolerance("sum", lambda: max(map(abs, ends)))
        book.expect(call, within(tolerance, values, dtype))
    else:
        book.expect(call, exactly(values, dtype))


def ranges(book: Book, draw: Draw) -> None:
    for stop in [0, 1, -3, 17, THREADED]:
        book.compare(Tensor.arange(stop), np.arange, stop)
    for _ in range(60):
        start, stop, step = draw.integer(-20, 20), draw.integer(-20, 20), draw.integer(-4, 4)
        book.compare(Tensor.arange(start, stop), np.arange, start, stop)
        book.compare(Tensor.arange(start, stop, step), np.arange, start, stop, step)
    # NumPy counts these in float64; Python's range is exact.
    for big in [(2**63 - 4, 2**63 - 1, 1), (-(2**63), 2**63 - 1, 2**62), (5, -(2**63), -(2**63))]:
        book.expect(Tensor.arange(*big), exactly(np.array(range(*big), np.int64)))
    for dtype, bounds in itertools.product(ALL[1:], [(0, 100, 7), (9, -1, -1), (-3, 300, 50)]):
        call, values = Tensor.arange(java_dtype(dtype), *bounds), np.arange(*bounds)
        if holds(dtype, values.min()) and holds(dtype, values.max()):
            book.expect(call, exactly(values, dtype))
        else:
            book.refuse(call)
    for reals in [(0.0, 1.0, 0.1), (1.0, 1.3, 0.1), (2.5, -7.0, -0.3), (1.0, 0.0, 0.5)]:
        spaced(book, Tensor.arange(*reals), np.arange(*reals), "float64", *reals)
        for dtype in FLOATS:
            spaced(book, Tensor.arange(java_dtype(dtype), *reals), np.arange(*reals), dtype, *reals)
    # Each element is converted; NumPy would convert the step.
    halves = (0.5, 4.0, 0.5)
    book.expect(Tensor.arange(java_dtype("int32"), *halves), exactly(np.arange(*halves), "int32"))
    for reals in [(0.0, 1.0, 0.0), (0.0, math.inf, 1.0), (math.nan, 1.0, 1.0), (0.0, 1e30, 1.0)]:
        book.compare(Tensor.arange(*reals), np.arange, *reals)


def linspaces(book: Book, draw: Draw) -> None:
    spans = [(0.0, 1.0), (5.0, -3.0), (2.0, 2.0), (-0.1, 100.7)]
    for (start, stop), count in itertools.product(spans, [0, 1, 2, 7, 50]):
        values = np.linspace(start, stop, count)
        book.expect(Tensor.linspace(start, stop, count), exactly(values))
        for dtype, endpoint in itertools.product(["int16", "int64", *FLOATS], [True, False]):
            call = Tensor.linspace(java_dtype(dtype), start, stop, count, endpoint)
            kind = dtype if dtype in INTEGERS else "float64"
            book.expect(call, exactly(np.linspace(start, stop, count, endpoint, dtype=kind), dtype))
    book.compare(Tensor.linspace(0.0, 1.0, -1), np.linspace, 0.0, 1.0, -1)


def on_a_device(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(["int16", "float32"], [(0,), (3, 67)]):
        java = java_dtype(dtype)
        for call, value in [
            (Tensor.zeros(DEVICE, java, shape), 0),
            (Tensor.empty(DEVICE, java, shape), 0),
            (Tensor.ones(DEVICE, java, shape), 1),
            (Tensor.full(DEVICE, java, shape, -7), -7),
            (Tensor.full(DEVICE, java, shape, 2.5), 2.5),
        ]:
            book.expect(call, exactly(np.full(shape, value), dtype))
        for bounds in [(9, -4, -2), (0.5, 4.0, 0.5)]:
            book.expect(Tensor.arange(DEVICE, java, *bounds), exactly(np.arange(*bounds), dtype))
        points = np.linspace(0.0, 8.0, 5)
        book.expect(Tensor.linspace(DEVICE, java, 0.0, 8.0, 5, True), exactly(points, dtype))
        book.expect(Tensor.eye(DEVICE, java, 3, 4, 1), exactly(np.eye(3, 4, 1), dtype))


def one_hot(labels: Array, classes: int) -> Any:
    return labels[..., None] == np.arange(classes)


def matrices(book: Book, draw: Draw) -> None:
    for dtype in STORED:
        java = java_dtype(dtype)
        for size in [0, 1, 5]:
            book.expect(Tensor.eye(java, size), exactly(np.eye(size), dtype))
        for _ in range(8):
            rows, columns, offset = draw.integer(0, 6), draw.integer(0, 6), draw.integer(-7, 7)
            call = Tensor.eye(java, rows, columns, offset)
            book.expect(call, exactly(np.eye(rows, columns, offset), dtype))
            x = draw.tensor(dtype, draw.shape(2), "wild")
            for op, reference in [("tril", np.tril), ("triu", np.triu)]:
                book.compare(getattr(x, op)(), reference, x)
                book.compare(getattr(x, op)(offset), reference, x, offset)
        labels = draw.given(draw.rng.integers(0, 4, draw.shape()), draw.pick(INTEGERS))
        book.expect(labels.oneHot(4, java), exactly(one_hot(labels.array, 4), dtype))
    x = draw.tensor("float32", (3, 4))
    for far, nearer in [(2**63 - 1, 9), (-(2**63), -9)]:
        book.compare(x.tril(far), np.tril, x, nearer)
        book.compare(x.triu(far), np.triu, x, nearer)
        book.expect(Tensor.eye(java_dtype("int8"), 2, 2, far), exactly(np.zeros((2, 2)), "int8"))
    book.refuse(draw.tensor("float32", (3,)).tril())
    book.refuse(Tensor.eye(java_dtype("int8"), -1))
    for bad in [[0, 4], [-1], [0.0]]:
        book.refuse(draw.given(bad).oneHot(4, java_dtype("int8")))


def grids(book: Book, draw: Draw) -> None:
    for dtype, count in itertools.product(ALL, range(4)):
        vectors = [draw.tensor(dtype, draw.shape(1, 1)) for _ in range(count)]
        book.compare(Tensor.meshgrid(vectors), np.meshgrid, *vectors)
        book.compare(Tensor.meshgridIj(vectors), partial(np.meshgrid, indexing="ij"), *vectors)
    book.refuse(Tensor.meshgrid([draw.tensor("int8", (2, 2))]))


def dtype_functions(book: Book, draw: Draw) -> None:
    known = [dtype for dtype in STORED if dtype != "bfloat16"]
    for count in (1, 2, 3):
        for names in itertools.product(STORED if count < 3 else known, repeat=count):
            call = DType.resultType([java_dtype(name) for name in names])
            book.expect(call, text(dtypes.promote(*names)))
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating", "numeric"]
    for name in known:
        dtype = DType.valueOf(name.upper())
        for target in known:
            book.compare(dtype.canCast(java_dtype(target)), np.can_cast, name, target)
        for kind in [*kinds, "complex floating", "prime"]:
            book.compare(dtype.isdtype(kind), np.isdtype, np.dtype(name), kind)
    for name in FLOATS + dtypes.COMPLEX:
        call = DType.valueOf(name.upper()).finfo()
        eps, tiny, huge = dtypes.float_limits(name)
        limits = {"eps": eps, "smallestNormal": tiny, "max": huge, "min": -huge}
        book.expect_all(call, [(getattr(call, key)(), exactly(v)) for key, v in limits.items()])
    for name in INTEGERS:
        call, info = DType.valueOf(name.upper()).iinfo(), np.iinfo(name)
        ends = [(call.min(), text(str(info.min))), (call.max(), text(str(info.max)))]
        book.expect_all(call, [*ends, (call.bits(), exactly(info.bits, "int32"))])


WRITERS = [constants, ranges, linspaces, on_a_device, matrices, grids, dtype_functions]
