"""toString, against the layout of NumPy's repr."""

import itertools

import numpy as np

from oracle.book import Book, text
from oracle.dtypes import FLOATS, STORED, Shape, part
from oracle.inputs import Draw, Input

PREFIX = "tensor("
SHAPES: list[Shape] = [(), (0,), (2, 0), (1,), (5,), (40,), (3, 4), (2, 30), (2, 3, 4)]
SHAPES += [(2, 1, 2, 19), (1000,), (1001,), (40, 50), (6, 200), (7, 3, 100), (1001, 1)]
FLOAT_ROWS = [
    [0.0, -0.0],
    [1.0, 2.5, -3.25],
    [0.1, 0.2, 0.3],
    [1 / 3, 2 / 3],
    [np.nan, np.inf, -np.inf],
    [np.nan, 1.0],
    [-np.inf, 1.5],
    [np.nan, 1e-5, 1.0],
    [1e-4, 1e-3],
    [9e-5, 1e-3],
    [1.0, 1000.0],
    [1.0, 1001.0],
    [999.0],
    [1000.0],
    [999999.0],
    [1e6],
    [99999999.0],
    [1e8],
    [1e16, 1.5e-7],
    [1e100, 1.0],
    [0.999999999, 9.9999999999],
    [123456.789, 1234.5],
    [0.1, 1.23456789e-7],
]


def printed(book: Book, x: Input) -> None:
    array = x.array.astype(np.float16) if x.type == "bfloat16" else x.array
    body = np.array2string(array, 75, separator=", ", prefix=PREFIX, suffix=")")
    if array.dtype == bool:
        body = body.lower()
    says_shape = array.size > 1000 or (array.size == 0 and array.ndim > 1)
    shape = f", shape={list(array.shape)}" if says_shape else ""
    book.expect(x.toString(), text(f"{PREFIX}{body}{shape}, dtype={x.type})"))


def layouts(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(STORED, SHAPES):
        if dtype == "bfloat16":
            # Halves need the same digits in either half type.
            printed(book, draw.given(draw.plain("int8", shape) / 2, dtype))
            continue
        for values in ["plain", "holed", "wild"][: 3 if part(dtype) in FLOATS else 2]:
            printed(book, draw.tensor(dtype, shape, values))
    for dtype, row in itertools.product(["float16", "float32", "float64"], FLOAT_ROWS):
        printed(book, draw.given(row, dtype))
    for flags in [[True], [True, True], [False], True]:
        printed(book, draw.given(flags))
    for digits, rank in itertools.product(range(19), range(3)):
        printed(book, draw.given(np.full((*[1] * rank, 30), 10**digits)))


WRITERS = [layouts]
