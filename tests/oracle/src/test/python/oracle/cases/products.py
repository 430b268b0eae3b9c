"""Matrix products and other contractions."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from oracle import dtypes, formulas
from oracle.book import Book, exactly
from oracle.dtypes import ALL, FLOATS, HALVES, WORKING, Array, Shape
from oracle.inputs import LAYOUTS, Draw, Input
from oracle.program import Expr, Linalg, Nn, Tensor, java_dtype
from oracle.tolerances import Reference, Tolerance, of_terms


def contract(book: Book, call: Expr, reference: Reference, *arguments: Any) -> None:
    book.compare(call, reference, *arguments, tolerance=of_terms("dot", reference))


def matmul(book: Book, a: Input, b: Input) -> None:
    contract(book, a.matmul(b), np.matmul, a, b)


def pair(draw: Draw, dtype: str, first: Shape, second: Shape) -> tuple[Input, Input]:
    """Now and then of two dtypes."""
    other = dtype if draw.chance(0.75) else draw.pick(ALL)
    values = draw.pick(["plain", "holed"]) if other == dtype else "plain"
    return draw.tensor(dtype, first, values), draw.tensor(other, second, values)


def small_products(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(ALL, range(40)):
        batch, (m, k, n) = draw.shape(0, 2), draw.shape(3, 3)
        inner = k if draw.chance(0.95) else k + 1
        left = (*draw.broadcastable(batch), m, k) if draw.chance(0.8) else (k,)
        right = (*draw.broadcastable(batch), inner, n) if draw.chance(0.8) else (inner,)
        matmul(book, *pair(draw, dtype, left, right))
    for first, second in itertools.product(ALL, ALL):
        matmul(book, draw.tensor(first, (2, 3)), draw.tensor(second, (3, 2)))
    for left, right in [((), (1,)), ((1, 1), ()), ((2, 1, 1), (3, 1, 1))]:
        matmul(book, *pair(draw, "float32", left, right))


def tiles(book: Book, draw: Draw) -> None:
    """Every remainder of a register tile, then either side of each cache block."""
    for dtype in WORKING:
        for m in range(1, 30):
            for n in (draw.integer(1, 16), draw.integer(17, 70), draw.pick([16, 32, 48, 64])):
                k = draw.integer(1, 20)
                matmul(book, draw.tensor(dtype, (m, k)), draw.tensor(dtype, (k, n)))
        for edge, side in itertools.product([64, 96, 128, 192, 256, 384, 512, 1024, 4096], [0, 1]):
            for place in range(3):
                sizes = [draw.pick([1, 2, 7, 19, 35]) for _ in range(3)]
                sizes[place] = edge + side
                m, k, n = sizes
                matmul(book, draw.tensor(dtype, (m, k)), draw.tensor(dtype, (k, n)))
    for left, right in itertools.product([*LAYOUTS, "broadcast"], repeat=2):
        a = draw.tensor("float32", (37, 41), "plain", left)
        matmul(book, a, draw.tensor("float32", (41, 53), "plain", right))


def large_products(book: Book, draw: Draw) -> None:
    shapes: list[tuple[Shape, Shape]] = [
        ((211, 530), (530, 157)),
        ((1, 700), (700, 601)),
        ((601, 700), (700,)),
        ((3, 40_001), (40_001, 2)),
        ((2, 1023), (1023, 6)),
        ((2, 1024), (1024, 6)),
        ((3, 1, 1024), (3, 1024, 2)),
        ((2, 1024), (1024, 7)),
        ((150_001,), (150_001,)),
        ((7, 5, 33, 65), (5, 65, 47)),
        ((1500, 4, 4), (1500, 4, 4)),
        ((6, 50, 70), (70, 130)),
    ]
    for (left, right), layout in itertools.product(shapes, ["compact", "transposed"]):
        for dtype in ["float32", draw.pick(["float64", "float16", "bfloat16", "int8", "int64"])]:
            a = draw.tensor(dtype, left, "plain", draw.pick(["compact", layout]))
            matmul(book, a, draw.tensor(dtype, right, "plain", layout))


def thin_products(book: Book, draw: Draw) -> None:
    """Results of one or two vectors a row. An infinity must not reach the lanes beside it."""
    layouts = [*LAYOUTS, "broadcast"]
    for dtype, n in itertools.product(WORKING, range(1, 35)):
        for m, k in [(draw.integer(1, 20), draw.integer(1, 20)), (draw.pick([3, 15, 67]), 531)]:
            values = "holed" if k < 20 else "plain"
            a, b = draw.tensor(dtype, (2, m, k), values), draw.tensor(dtype, (k, n), values)
            matmul(book, a, b)
            weight, bias = draw.tensor(dtype, (n, k)), draw.tensor(dtype, (n,))
            tolerance = of_terms("dot", formulas.linear)
            call = Nn.linear(a, weight, bias)
            book.formula(call, dtype, tolerance, formulas.linear, a, weight, bias)
    for left, right in itertools.product(layouts, repeat=2):
        a = draw.tensor("float32", (13, 41), "plain", left)
        matmul(book, a, draw.tensor("float32", (41, 11), "plain", right))
    for layout in ["compact", "transposed"]:
        points = draw.tensor("float32", (50_001, 3), "plain", layout)
        matmul(book, points, draw.tensor("float32", (3, 3)))


BYTES = ["int8", "uint8"]
# Each way in which a product is computed, as rows, depth and columns: dots of each number of rows,
# and of each remainder of the depth; tiles that stream, that read in place, and that pack.
NARROW_SIZES = [
    *[(m, k, 9) for m, k in enumerate([31, 32, 33, 47, 64, 65, 95, 97], 1)],
    *[(1, 4097, 5), (2, 130, 67), (6, 70, 129), (17, 257, 35), (33, 400, 133), (70, 513, 21)],
    *[(67, 100, 1), (131, 77, 5), (7, 9, 65), (3, 1030, 4)],
]


def matmul_as(book: Book, a: Input, b: Input, dtype: str) -> None:
    call = a.matmulAs(b, java_dtype(dtype))
    if any(dtypes.promote(x.type, dtype) != dtype for x in (a, b)):
        book.refuse(call)
    elif dtype in FLOATS:
        book.formula(call, dtype, of_terms("dot", np.matmul), np.matmul, a, b)
    else:
        book.expect(call, exactly(a.array.astype(dtype) @ b.array.astype(dtype)))


def wider_results(book: Book, draw: Draw) -> None:
    for first, dtype in itertools.product(ALL, ALL):
        for second in [first, draw.pick(ALL)]:
            matmul_as(book, draw.tensor(first, (2, 3)), draw.tensor(second, (3, 2)), dtype)
    shapes = [((4,), (4,)), ((2, 0), (0, 3)), ((0, 3), (3,)), ((2, 1, 3, 4), (5, 4, 2))]
    for (left, right), (dtype, wider) in itertools.product(
        shapes, [("int8", "int32"), ("float16", "float32")]
    ):
        matmul_as(book, draw.tensor(dtype, left), draw.tensor(dtype, right), wider)
    x = draw.tensor("int8", (2, 3))
    for other in [x, draw.tensor("int8", ())]:
        book.refuse(x.matmulAs(other, java_dtype("int32")))


def half_operands(book: Book, draw: Draw) -> None:
    pairs = [it for it in itertools.product([*HALVES, "float32"], repeat=2) if set(it) & {*HALVES}]
    for (m, k, n), layout in itertools.product(NARROW_SIZES, ["compact", "transposed"]):
        for first, second in [("float32", draw.pick(HALVES)), draw.pick(pairs)]:
            a = draw.tensor(first, (m, k), "holed", draw.pick(["compact", ""]))
            matmul_as(book, a, draw.tensor(second, (k, n), "holed", layout), "float32")
    for (first, second), rows in itertools.product(pairs, [1, 5, 40]):
        x, weight = draw.tensor(first, (rows, 70)), draw.tensor(second, (37, 70))
        bias, dtype = draw.tensor(second, (37,)), dtypes.promote(first, second)
        tolerance = of_terms("dot", formulas.linear)
        book.formula(Nn.linear(x, weight, bias), dtype, tolerance, formulas.linear, x, weight, bias)
        einsum(book, "ik,jk->ij", [x, weight])
        contract(book, x.tensordot(weight, [1], [1]), np.tensordot, x, weight, ([1], [1]))
    for dtype in HALVES:
        # Enough for several threads, by dots and by streaming.
        for rows, layout in itertools.product([1, 5], ["compact", "transposed"]):
            a = draw.tensor("float32", (rows, 300), "plain", "compact")
            matmul(book, a, draw.tensor(dtype, (300, 501), "plain", layout))
        # A sum in the half type itself would stop growing at 256 or 2048, or overflow on its way.
        ones = draw.given(np.ones((3, 4096)), dtype)
        matmul(book, ones, draw.given(np.ones((4096, 2)), dtype))
        large = draw.given([[512.0, 512.0], [1.0, 3.0]], dtype)
        small = draw.given([2.0**-10, 2.0**-9], dtype)
        for equation in ["ij,kj,k->i", "ij,ij,i->", "ij,kl,k->i"]:
            einsum(book, equation, [large, large, small])


def byte_operands(book: Book, draw: Draw) -> None:
    for (m, k, n), layout in itertools.product(NARROW_SIZES, ["compact", "transposed"]):
        for first in [draw.pick(BYTES), draw.pick([*BYTES, "int16", "int32"])]:
            a = draw.tensor(first, (m, k), "wild", draw.pick(["compact", ""]))
            b = draw.tensor(draw.pick(BYTES), (k, n), "wild", layout)
            matmul_as(book, a, b, "int32")
        matmul(book, a, b)
    extremes = [("int8", -128), ("int8", 127), ("uint8", 255)]
    for (first, x), (second, y) in itertools.product(extremes, repeat=2):
        for layout in ["compact", "transposed"]:
            a = draw.given(np.full((2, 100), x), first, "compact")
            matmul_as(book, a, draw.given(np.full((100, 65), y), second, layout), "int32")
    # The sum passes the greatest int32, and wraps.
    long = draw.given(np.full(40_001, 255), "uint8", "compact")
    for dtype in ["int32", "uint32", "int64"]:
        matmul_as(book, long, long, dtype)
    table = draw.tensor("int8", (1501, 130), "wild", "compact")
    matmul_as(book, table, draw.tensor("int8", (130, 3), "wild"), "int32")


def cross_scale(a: Array, b: Array, axis: int = -1) -> Any:
    return np.abs(a).sum(axis, keepdims=True) * np.abs(b).sum(axis, keepdims=True)


def contractions(book: Book, draw: Draw) -> None:
    for dtype, _ in itertools.product(ALL, range(10)):
        shared, rows, columns = draw.shape(0, 2), draw.shape(0, 2), draw.shape(0, 2)
        a, b = pair(draw, dtype, (*rows, *shared), (*shared, *columns))
        count = len(shared) + draw.chance(0.1)
        contract(book, a.tensordot(b, count), np.tensordot, a, b, count)
        order = draw.rng.permutation(len(shared)).tolist()
        axes = ([axis - len(shared) for axis in order], order)
        contract(book, a.tensordot(b, *axes), np.tensordot, a, b, axes)

        batch, size = draw.shape(0, 2), draw.pick([0, 1, 5, 70])
        a, b = pair(draw, dtype, (*batch, size), (*draw.broadcastable(batch), size))
        contract(book, a.vecdot(b), np.vecdot, a, b)
        axis = draw.axis(len(batch) + 1)
        contract(book, a.vecdot(b, axis), partial(np.vecdot, axis=axis), a, b)

        a, b = pair(draw, dtype, draw.shape(1, 1), draw.shape(1, 1 + draw.chance(0.2)))
        book.compare(Linalg.outer(a, b), np.linalg.outer, a, b)

        size = 3 if draw.chance(0.9) else 2
        a = draw.tensor(dtype, (*batch, size))
        b = draw.tensor(dtype, (*draw.broadcastable(batch), size))
        tolerance = Tolerance("dot", cross_scale)
        book.compare(Linalg.cross(a, b), np.linalg.cross, a, b, tolerance=tolerance)
        a, b = draw.tensor(dtype, (3, *batch)), draw.tensor(dtype, (3, *batch))
        tolerance = Tolerance("dot", partial(cross_scale, axis=0))
        reference = partial(np.linalg.cross, axis=0)
        book.compare(Linalg.cross(a, b, 0), reference, a, b, tolerance=tolerance)


EQUATIONS = [
    *["ij,jk->ik", "ij,jk", "bij,bjk->bik", "ij->ji", "ji", "ii", "ii->i", "iij->j", "iji->ij"],
    *["i,i", "i,j", "ij->", "ij,ij->ij", "ij,j->", ",ij", "->", "Ba,aC", "aB", " i j , j -> i "],
    *["...ij,...jk->...ik", "...i,...i", "i...->...", "i...j,j...", "...ii->...i", "...,...->..."],
    *["ij,jk,kl->il", "i,ij,j", "ab,cd,bc,da->", "bhqd,bhkd->bhqk", "ij,ij,ij->j", "ia,ja,ka"],
]
BAD_EQUATIONS = ["ij->ii", "ij->k", "i", "ijk", "ij,jk", "i1", "..ij", "ij->i->j", "...j->j", "ii"]


def einsum(book: Book, equation: str, operands: list[Input]) -> None:
    contract(book, Tensor.einsum(equation, operands), np.einsum, equation, *operands)


def einsums(book: Book, draw: Draw) -> None:
    for equation, dtype in itertools.product(EQUATIONS, ALL):
        terms = equation.replace(" ", "").split("->")[0].split(",")
        sizes = {letter: draw.shape(1, 1) for letter in sorted(set(equation))}
        hidden, operands = draw.shape(0, 2), []
        for term in terms:
            sizes["*"] = draw.broadcastable(hidden)
            shape = tuple(size for letter in term.replace("...", "*") for size in sizes[letter])
            operands.append(draw.tensor(dtype if draw.chance(0.9) else draw.pick(ALL), shape))
        einsum(book, equation, operands)
    x = draw.tensor("float32", (2, 3))
    for equation in BAD_EQUATIONS:
        einsum(book, equation, [x])
    for other in [(1, 4), (4, 4)]:
        einsum(book, "ij,jk", [x, draw.tensor("float32", other)])


WRITERS = [
    small_products,
    tiles,
    large_products,
    thin_products,
    wider_results,
    half_operands,
    byte_operands,
    contractions,
    einsums,
]
