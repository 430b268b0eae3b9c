"""Elements on their way in from Java, and out again."""

import itertools

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, text
from oracle.dtypes import ALL
from oracle.inputs import LAYOUTS, THREADED, Draw, stored
from oracle.program import DEVICE, Tensor, java_dtype, primitive

PRIMITIVES = {
    "bool": "Boolean",
    "int8": "Byte",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float32": "Float",
    "float64": "Double",
}
BUFFERS = ["int16", "int32", "int64", "float32", "float64"]
BYTE_ORDERS = ["littleEndian", "bigEndian"]
SHAPES = [(0,), (2, 0), (1,), (2, 3, 4), (3, 6007)]


def into_tensors(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(ALL, SHAPES):
        values = draw.wild(dtype, shape)
        for order in BYTE_ORDERS:
            call = Tensor.of(stored(values, dtype, order), java_dtype(dtype), shape)
            book.expect(call, exactly(values, dtype))
        forms = ["array"] * (dtype in PRIMITIVES) + ["buffer"] * (dtype in BUFFERS)
        for source in (stored(values, dtype, form) for form in forms):
            book.expect(Tensor.of(source, shape), exactly(values))
            book.expect(Tensor.of(source, []), exactly(values.ravel()))
            book.refuse(Tensor.of(source, [values.size + 1]))
        if dtype in PRIMITIVES:
            book.expect(Tensor.fromNested(stored(values, dtype, "nested")), exactly(values))
    for flag in (True, False):
        book.expect(Tensor.scalar(flag), exactly(flag))
    for dtype in ["int32", "int64", "float32", "float64"]:
        for value in dtypes.special_values(dtype):
            call = Tensor.scalar(primitive(PRIMITIVES[dtype].lower(), value.item()))
            book.expect(call, exactly(value))


def builders(book: Book, draw: Draw) -> None:
    for dtype in ALL:
        run, values = draw.tensor("uint8", (2, 2), layout="transposed"), np.zeros((3, 4))
        values[0, 1], values[-1, -1], values.flat[3:7] = 1, 2.5, run.array
        call = Tensor.builder(java_dtype(dtype), (3, 4))
        built = call.set((0, 1), 1).set((-1, -1), 2.5).put(3, run).build()
        book.expect_all(call, [(built, exactly(values, dtype))])


def out_of_tensors(book: Book, draw: Draw) -> None:
    for dtype, shape in itertools.product(ALL, [(), (0, 2), (3, 4, 5)]):
        x = draw.tensor(dtype, shape, "wild")
        flat = x.array.ravel()
        for target, name in PRIMITIVES.items():
            book.expect(getattr(x, f"to{name}Array")(), exactly(flat, target))
        sinks = [(target, "array") for target in PRIMITIVES] + [(t, "buffer") for t in BUFFERS]
        for target, form in [*sinks, *((dtype, order) for order in BYTE_ORDERS)]:
            # The element to spare must stay as it is.
            room = dtypes.convert(np.ones(flat.size + 1), target)
            sink = stored(room, target, form)
            filled = np.concatenate([dtypes.convert(flat, target), room[:1]])
            book.expect_all(x.copyTo(sink), [(sink, exactly(filled, target))])
            if flat.size:
                book.refuse(x.copyTo(stored(room[2:], target, form)))


def elements(book: Book, draw: Draw) -> None:
    for dtype in ALL:
        for value in dtypes.special_values(dtype):
            x = draw.given(np.full(draw.pick([(), (1, 1)]), value), dtype)
            book.expect(x.doubleValue(), exactly(value, "float64"))
            book.expect(x.longValue(), exactly(value, "int64"))
            book.expect(x.booleanValue(), exactly(value, "bool"))
        x = draw.tensor(dtype, (3, 4), "wild")
        for index in [(0, 0), (2, 1), (-1, -4)]:
            book.expect(x.getDouble(index), exactly(x.array[index], "float64"))
            book.expect(x.getLong(index), exactly(x.array[index], "int64"))
    x = draw.tensor("int8", (3, 4))
    for call in [x.doubleValue(), x.longValue(), x.booleanValue(), x.getLong((0,))]:
        book.refuse(call)
    for outside in [(3, 0), (0, -5), (0, 0, 0)]:
        book.refuse(x.getDouble(outside))


def properties(book: Book, draw: Draw) -> None:
    for dtype, layout in itertools.product(ALL, [*LAYOUTS, "broadcast"]):
        x = draw.tensor(dtype, draw.shape(), "wild", layout)
        shape, axis = x.array.shape, draw.axis(x.array.ndim)
        book.expect(x.shape(), exactly(np.array(shape, np.int64)))
        book.expect(x.ndim(), exactly(len(shape), "int32"))
        book.expect(x.size(), exactly(x.array.size))
        book.compare(x.size(axis), np.size, x, axis)
        book.expect(x.dtype(), text(dtype))
        book.expect(x.copy(), exactly(x.array, dtype))
        book.expect(x.to(DEVICE), exactly(x.array, dtype))
    for dtype in ["int8", "float16", "float32", "int64"]:
        for shape in [(33, 65), (5, 63, 17), (521, THREADED // 521)]:
            x = draw.tensor(dtype, shape, "plain", "transposed")
            book.expect(x.copy(), exactly(x.array, dtype))


WRITERS = [into_tensors, builders, out_of_tensors, elements, properties]
