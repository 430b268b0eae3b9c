"""The Fourier transforms."""

import itertools
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import REFUSALS, Book, within
from oracle.dtypes import ALL, COMPLEX, WORKING
from oracle.inputs import Draw, Input
from oracle.program import DEVICE, Expr, Fft, Transform, java_axes, java_dtype
from oracle.tolerances import ELEMENTARY, Tolerance

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
OF_REALS = ["rfft", "ihfft", "rfftn"]
TO_REALS = ["irfft", "hfft", "irfftn"]
# Each way in which a length is planned: primes, their powers and products, and large factors.
LENGTHS = [*range(1, 40), 64, 97, 121, 210, 243, 719, 1009, 1024, 2 * 1009, 3000, 4099, 1 << 16]


def java_options(axes: Any, sizes: Any, norm: str) -> Expr:
    options = Transform.defaults()
    options = options if axes is None else options.axes(np.atleast_1d(axes).tolist())
    options = options if sizes is None else options.sizes(np.atleast_1d(sizes).tolist())
    return options if norm == "backward" else getattr(options, f"norm{norm.title()}")()


def check(book: Book, name: str, x: Input, *options: Any) -> None:
    """`options` are none, or the axes, the sizes and the norm."""
    call = getattr(Fft, name)(x, *([java_options(*options)] if options else []))
    axes, sizes, norm = options or (None, None, "backward")
    if axes is None and name in ONE_AXIS:
        axes = -1
    elif axes is None and sizes is not None:
        axes = range(-len(sizes), 0)
    try:
        wide = x.array.astype(np.clongdouble if x.type in COMPLEX else np.longdouble)
        values = getattr(np.fft, name)(wide, sizes, axes, norm)
    except REFUSALS:
        return book.refuse(call)
    dtype = dtypes.promote(dtypes.or_float64(x.type), "complex64")
    dtype = dtypes.part(dtype) if name in TO_REALS else dtype
    scale = np.max(np.abs(values), initial=0)
    return book.expect(call, within(Tolerance("fourier", lambda: scale), values, dtype))


def lengths(book: Book, draw: Draw) -> None:
    for name, length, real in itertools.product(ONE_AXIS, LENGTHS, WORKING):
        dtype = real if name in OF_REALS else dtypes.promote(real, "complex64")
        if name in TO_REALS:
            check(book, name, draw.tensor(dtype, (length // 2 + 1,)), None, length, "backward")
        else:
            check(book, name, draw.tensor(dtype, (length,)))
    for name, shape in itertools.product(["fft", "rfft", "irfft"], [(301, 256), (3, 10_007)]):
        x = draw.tensor("float32" if name in OF_REALS else "complex64", shape)
        for axis in (0, 1):
            check(book, name, x, axis, None, "ortho")


def options(book: Book, draw: Draw) -> None:
    for name, dtype in itertools.product(ONE_AXIS + MANY_AXES, [*ALL, *(COMPLEX + WORKING) * 8]):
        shape = draw.shape(1, 3)
        x, norm = draw.tensor(dtype, shape), draw.pick(["backward", "ortho", "forward"])
        axes: Any = draw.integer(-len(shape), len(shape))
        sizes: Any = draw.integer(0, 12)
        if name in MANY_AXES:
            axes = draw.rng.permutation(len(shape))[: draw.integer(1, len(shape))].tolist()
            sizes = [draw.pick([-1, 1, 2, 5, 8]) for _ in axes]
        axes, sizes = (value if draw.chance(0.7) else None for value in (axes, sizes))
        # NumPy pads an axis that has no elements, but may leave the result unwritten.
        if x.array.size or sizes is None:
            check(book, name, x, axes, sizes, norm)
        check(book, name, x)


def refusals(book: Book, draw: Draw) -> None:
    x = draw.tensor("float64", (3, 4))
    for name in ONE_AXIS + MANY_AXES:
        book.refuse(getattr(Fft, name)(draw.tensor("float64", ())))
        for axes, sizes in [([0, 0], None), ([0], [2, 2]), (None, [2, 2, 2]), (None, [-2])]:
            book.refuse(getattr(Fft, name)(x, java_options(axes, sizes, "backward")))
    book.refuse(Fft.fft(x, java_options([0, 1], None, "backward")))
    book.refuse(Fft.fftfreq(DEVICE, java_dtype("int32"), 4, 1.0))


def frequencies(book: Book, draw: Draw) -> None:
    for name, length in itertools.product(["fftfreq", "rfftfreq"], [-1, 0, 1, 2, 7, 8, 1000]):
        ours, numpy = getattr(Fft, name), getattr(np.fft, name)
        for call, dtype, spacing in [
            (ours(length), "float64", 1),
            (ours(length, 1 / 44_100), "float64", 1 / 44_100),
            (ours(DEVICE, java_dtype("float32"), length, -0.3), "float32", -0.3),
        ]:
            if length > 0:
                book.expect(call, within(ELEMENTARY, numpy(length, spacing), dtype))
            else:
                book.refuse(call)
    for name, dtype in itertools.product(["fftshift", "ifftshift"], ALL + COMPLEX):
        x = draw.tensor(dtype, draw.shape(1), "wild")
        axis = draw.integer(-x.array.ndim, x.array.ndim - 1)
        book.compare(getattr(Fft, name)(x), getattr(np.fft, name), x)
        book.compare(getattr(Fft, name)(x, java_axes((axis,))), getattr(np.fft, name), x, axis)


WRITERS = [lengths, options, refusals, frequencies]
