"""Ops that treat each element alone."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly
from oracle.dtypes import ALL, FLOATS, HALVES, INTEGERS, SIGNED, WORKING, Array
from oracle.inputs import EDGES, LAYOUTS, THREADED, Draw, Input, Number
from oracle.program import java_dtype
from oracle.tolerances import ELEMENTARY, Reference, Tolerance


def erf(x: Array) -> Array:
    values = np.vectorize(math.erf, otypes=[np.float64])(x.astype(np.float64))
    return np.asarray(values, np.sqrt(x).dtype)


EXACT_UNARY: dict[str, Reference] = {
    **{name: getattr(np, name) for name in ["abs", "negative", "positive", "sign", "signbit"]},
    **{name: getattr(np, name) for name in ["square", "sqrt", "ceil", "floor", "trunc"]},
    **{name: getattr(np, name) for name in ["isfinite", "isinf", "isnan"]},
    "logicalNot": np.logical_not,
    "bitwiseInvert": np.bitwise_invert,
    "round": lambda x: x if x.dtype == bool else np.round(x),
    "reciprocal": lambda x: np.reciprocal(x if x.dtype.kind == "f" else x.astype(np.float64)),
}
ELEMENTARY_UNARY: dict[str, Reference] = {
    **{name: getattr(np, name) for name in ["exp", "expm1", "log", "log1p", "log2", "log10"]},
    **{name: getattr(np, name) for name in ["sin", "cos", "tan", "asin", "acos", "atan"]},
    **{name: getattr(np, name) for name in ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]},
    "erf": erf,
}
UNARY = EXACT_UNARY | ELEMENTARY_UNARY


def power(base: Any, exponent: Any) -> Any:
    """Spread out, since NumPy takes one exponent of 0.5 as a root, which differs for -inf."""
    # On Windows and Apple silicon, a long double is a double.
    if np.asarray(base).dtype.itemsize > 8 and np.any(np.isinf(base)):
        # glibc's powl(-inf, -2**63) is inf, where C asks for 0.
        double = power(np.asarray(base, np.float64), np.asarray(exponent, np.float64))
        return np.where(np.isinf(base), double, power(np.where(np.isinf(base), 1, base), exponent))
    if np.asarray(exponent).dtype.kind == "f" and isinstance(exponent, np.ndarray):
        shape = np.broadcast_shapes(np.shape(base), exponent.shape)
        pairs = [np.broadcast_to(x, (2, *shape)).copy() for x in (base, exponent)]
        return np.power(*pairs)[0]
    return np.power(base, exponent)


def logaddexp_scale(a: Array, b: Array) -> Any:
    gap = np.abs(a - b)
    return np.abs(np.maximum(a, b)) + np.nan_to_num(np.exp(-gap) * (1 + gap))


def next_after(start: Any, toward: Any) -> Any:
    """Between equal values the standard asks for the second; NumPy's float16 gives the first."""
    stepped = np.nextafter(start, toward)
    goal = np.asarray(toward).astype(stepped.dtype)
    return np.where(stepped == goal, np.where(start == goal, goal, stepped), stepped)


WITH_ANY_NUMBER: dict[str, Reference] = {
    **{name: getattr(np, name) for name in ["add", "subtract", "multiply", "divide", "remainder"]},
    **{name: getattr(np, name) for name in ["maximum", "minimum", "equal", "less", "greater"]},
    "floorDivide": np.floor_divide,
    "pow": power,
    "notEqual": np.not_equal,
    "lessEqual": np.less_equal,
    "greaterEqual": np.greater_equal,
}
WITH_LONG: dict[str, Reference] = {
    "bitwiseAnd": np.bitwise_and,
    "bitwiseOr": np.bitwise_or,
    "bitwiseXor": np.bitwise_xor,
    "bitwiseLeftShift": np.bitwise_left_shift,
    "bitwiseRightShift": np.bitwise_right_shift,
}
WITH_DOUBLE: dict[str, Reference] = {
    **{name: getattr(np, name) for name in ["atan2", "hypot", "copysign", "logaddexp"]},
    "nextafter": next_after,
}
LOGICAL: dict[str, Reference] = {
    "logicalAnd": np.logical_and,
    "logicalOr": np.logical_or,
    "logicalXor": np.logical_xor,
}
BINARY = WITH_ANY_NUMBER | WITH_LONG | WITH_DOUBLE | LOGICAL
BINARY_TOLERANCES = {
    "pow": ELEMENTARY,
    "atan2": ELEMENTARY,
    "hypot": ELEMENTARY,
    "logaddexp": Tolerance("exponential", logaddexp_scale),
}

LONGS = [0, 1, -1, 2, 3, 127, 128, 256, -129, 2**31, 2**53 + 1, -(2**63), 2**63 - 1]
DOUBLES = [0.0, -0.0, 0.5, 2.0, -1.0, 0.1, 1e10, 1e-10, 1e300, math.nan, math.inf]


def unary(book: Book, op: str, x: Input) -> None:
    tolerance = ELEMENTARY if op in ELEMENTARY_UNARY else None
    book.compare(getattr(x, op)(), UNARY[op], x, tolerance=tolerance)


def next_bfloat16(start: Array, toward: Array) -> Array:
    """A step of one float32, carried on to the next value whose low half is zero."""
    stepped = np.asarray(np.nextafter(start, toward))
    bits = stepped.view(np.uint32)
    outward = np.where(np.abs(stepped) > np.abs(start), 0xFFFF, 0).astype(np.uint32)
    return np.asarray((bits + outward) & np.uint32(0xFFFF0000)).view(np.float32)


def binary(book: Book, op: str, a: Input, b: Input | float) -> None:
    call = getattr(a, op)(b)
    names = [a.type, b.type] if isinstance(b, Input) else [a.type]
    if op == "nextafter" and dtypes.promote(*names) == "bfloat16":
        toward = b.array if isinstance(b, Input) else b
        ends = (dtypes.convert(end, "bfloat16") for end in (a.array, toward))
        return book.expect(call, exactly(next_bfloat16(*ends), "bfloat16"))
    return book.compare(
        call,
        BINARY[op],
        a,
        b if isinstance(b, Input) else Number(b),
        tolerance=BINARY_TOLERANCES.get(op),
        signed_zeros=op not in ("maximum", "minimum"),
    )


def sweep(draw: Draw, dtype: str) -> Input:
    """Dense in the ranges where an approximation changes its method, overflows or underflows."""
    spans = [draw.rng.uniform(-span, span, 700) for span in (1e-3, 1, 4, 20, 110, 760, 1e5)]
    near_one = 1 + draw.rng.normal(0, 1, 300) * np.logspace(-15, -1, 300)
    near_roots = np.arange(-100, 100) * np.pi / 2
    values = np.concatenate([*spans, near_one, -near_one, near_roots, draw.wild(dtype, (1500,))])
    return draw.given(values, dtype, "compact")


def unary_ops(book: Book, draw: Draw) -> None:
    for dtype in ALL:
        inputs = [draw.given(dtypes.special_values(dtype), dtype, "compact")]
        inputs += [draw.tensor(dtype, shape, "wild") for shape in [(), (0, 3), (3, 37)]]
        inputs += [sweep(draw, dtype)] if dtype in FLOATS else []
        for op in UNARY:
            for x in [*inputs, draw.tensor(dtype, draw.shape(), "wild")]:
                unary(book, op, x)
    for dtype in HALVES:
        every = draw.given(dtypes.every_half(dtype), dtype, "compact")
        for op in ["negative", "round", "sqrt", "exp", "tanh", "isnan"]:
            unary(book, op, every)


def binary_ops(book: Book, draw: Draw) -> None:
    for dtype in ALL:
        special = dtypes.special_values(dtype)
        grid = np.meshgrid(special, special)
        pairs = [
            [draw.given(side, dtype, "compact") for side in grid],
            [draw.given(special[:, None], dtype), draw.given(special, dtype)],
            [draw.tensor(dtype, (701,), "wild", "compact") for _ in range(2)],
            [draw.tensor(dtype, (301,), "plain", "compact") for _ in range(2)],
        ]
        for op, (a, b) in itertools.product(BINARY, pairs):
            binary(book, op, a, b)
    for dtype in SIGNED:
        exponents = draw.given(draw.wild(dtype, (200,)) & np.iinfo(dtype).max)
        binary(book, "pow", draw.tensor(dtype, (200,), "wild"), exponents)


def promotion(book: Book, draw: Draw) -> None:
    for first, second in itertools.permutations(ALL, 2):
        a = draw.given(dtypes.special_values(first)[:, None], first)
        b = draw.given(draw.wild(second, (7,)), second)
        for op in BINARY:
            binary(book, op, a, b)
        binary(book, "pow", a, draw.given([0, 1, 1, 3], second))
    # These differ, though not as float64.
    signed = draw.given(np.array([2**63 - 1, 2**53 + 1, -1, -(2**63)], np.int64)[:, None])
    unsigned = draw.given(np.array([2**63, 2**63 - 1, 2**53, 2**64 - 1], np.uint64))
    for op in ["equal", "notEqual", "less", "lessEqual", "greater", "greaterEqual"]:
        binary(book, op, signed, unsigned)
        binary(book, op, unsigned, signed)


def broadcasts(book: Book, draw: Draw) -> None:
    for op, _ in itertools.product(BINARY, range(30)):
        dtype, shape = draw.pick(ALL), draw.shape(0, 5)
        a, b = (draw.tensor(dtype, draw.broadcastable(shape), "wild") for _ in range(2))
        binary(book, op, a, b)
    for op in BINARY:
        for first, second in [((2, 3), (2,)), ((0,), (2,))]:
            binary(book, op, draw.tensor("int32", first), draw.tensor("int32", second))


def java_numbers(book: Book, draw: Draw) -> None:
    for dtype in ALL:
        x = draw.given(dtypes.special_values(dtype), dtype)
        for op, integer in itertools.product(WITH_ANY_NUMBER | WITH_LONG, LONGS):
            binary(book, op, x, integer)
        for op, real in itertools.product(WITH_ANY_NUMBER | WITH_DOUBLE, DOUBLES):
            binary(book, op, x, real)
        for number in [*LONGS, *DOUBLES]:
            book.compare(x.scalarLike(number), beside, x, Number(number))


def beside(x: Array, number: float) -> Array:
    return np.array(number, np.result_type(x, number))


def sizes(book: Book, draw: Draw) -> None:
    for dtype, size in itertools.product(["uint8", "int32", "float16", *WORKING], EDGES):
        a, b = (
            draw.tensor(dtype, (size,), "plain", draw.pick(["compact", "offset"])) for _ in "ab"
        )
        unary(book, draw.pick(["exp", "tanh", "log", "erf"]), a)
        unary(book, "negative", a)
        binary(book, "subtract", a, b)
        binary(book, "less", a, 1)
        book.compare(a.less(b).where(a, b), lambda a, b: np.where(a < b, a, b), a, b)
    for layout in [*LAYOUTS, "broadcast"]:
        dtype = draw.pick(["float32", "int16", "bfloat16"])
        a = draw.tensor(dtype, (3, 301, THREADED // 903), "plain", layout)
        binary(book, "subtract", a, draw.tensor(dtype, a.array.shape[1:]))
        binary(book, "greater", a, draw.tensor(dtype, (301, 1)))
        book.expect(a.astype(java_dtype("int8")), exactly(dtypes.convert(a.array, "int8")))
    for dtype in WORKING:
        long = draw.tensor(dtype, (THREADED,), "plain", "compact")
        for op in ["exp", "tanh", "sin"]:
            unary(book, op, long)
        binary(book, "multiply", long, 0.1)


def casts(book: Book, draw: Draw) -> None:
    limits = [2.0**bits + side for bits in (7, 8, 15, 16, 31, 32, 63, 64) for side in (-1, -0.5, 0)]
    # Just beyond a tie of each narrower float: rounding twice goes wrong here.
    ties = [1 + 2.0**-bits + side for bits in (8, 11, 24) for side in (-(2.0**-40), 0, 2.0**-40)]
    for source in ALL:
        inputs = [draw.tensor(source, (300,), "wild", "compact"), draw.tensor(source, draw.shape())]
        if source in FLOATS:
            edges = np.array([*limits, *ties, 65519.99, 65520])
            inputs.append(draw.given(np.concatenate([edges, -edges]), source))
        for x, target in itertools.product(inputs, ALL):
            book.expect(x.astype(java_dtype(target)), exactly(x.array, target))
    for source, target in itertools.product(HALVES, FLOATS):
        x = draw.given(dtypes.every_half(source), source, "compact")
        book.expect(x.astype(java_dtype(target)), exactly(x.array, target))


def selections(book: Book, draw: Draw) -> None:
    for first, second in itertools.product(ALL, ALL):
        shape = draw.shape()
        a, b = (draw.tensor(t, draw.broadcastable(shape), "wild") for t in (first, second))
        condition = draw.tensor(draw.pick(["bool", "bool", "int8", "float32"]), shape, "tied")
        book.compare(condition.where(a, b), np.where, condition, a, b)
        x = draw.tensor(draw.pick([first, second]), shape, "wild")
        for low, high in [(a, b), (a, None), (None, b)]:
            book.compare(x.clip(low, high), np.clip, x, low, high, signed_zeros=False)
    integers = [(0, 5), (-3, 3), (5, 1), (-1000, 1000), (200, 300), (-(2**63), 2**63 - 1)]
    reals = [(-0.5, 2.5), (0.1, math.inf), (math.nan, 1.0), (3.0, 1.0)]
    for dtype in ALL:
        x = draw.tensor(dtype, (40,), "wild")
        book.compare(x.clip(None, None), lambda x: x, x)
        for bounds in [*integers, *reals]:
            book.compare(x.clip(*bounds), np.clip, x, *map(Number, bounds), signed_zeros=False)


def closeness(book: Book, draw: Draw) -> None:
    def is_close(a: Array, b: Array, **bounds: float) -> Any:
        """Half types are compared in float32, as they are computed."""
        return np.isclose(*(x.astype("f4") if x.dtype == "f2" else x for x in (a, b)), **bounds)

    for dtype in ["bool", *INTEGERS, *FLOATS]:
        special = dtypes.special_values(dtype)
        a, b = draw.given(special[:, None], dtype), draw.given(special, dtype)
        for relative, absolute in [(1e-5, 1e-8), (0.3, 0.0), (0.0, 1.0), (0.0, 0.0)]:
            reference = partial(is_close, rtol=relative, atol=absolute)
            book.compare(a.isClose(b, relative, absolute), reference, a, b)
    for dtype, error in itertools.product(WORKING, [0, 1e-6, 1e-4, math.nan]):
        a = draw.tensor(dtype, (4, 5))
        b = draw.given(a.array * (1 + error), dtype)
        book.compare(a.allClose(b), np.allclose, a, b)
        book.compare(a.allClose(b, 1e-3, 0.0), partial(np.allclose, rtol=1e-3, atol=0), a, b)
        book.compare(a.arrayEqual(b), np.array_equal, a, b)
    for first, second in [((2, 2), (2,)), ((0,), (0,)), ((0, 1), (0,)), ((), ()), ((3,), (2,))]:
        a, b = draw.given(np.ones(first), "int8"), draw.given(np.ones(second), "float32")
        book.compare(a.arrayEqual(b), np.array_equal, a, b)
        book.compare(a.allClose(b), np.allclose, a, b)


def rounded(x: Array, decimals: int) -> Any:
    """NumPy's result, where its scaling doesn't overflow."""
    found = np.round(x, decimals)
    return np.where(np.isfinite(found) | (decimals < 0), found, x)


def decimal_places(book: Book, draw: Draw) -> None:
    for dtype, decimals in itertools.product(FLOATS, [0, 1, 3, 9, -1, -2]):
        for x in [
            draw.tensor(dtype, (40,), "wild"),
            draw.given(np.arange(-400, 400) * 1.25, dtype),
        ]:
            working = x.array.astype(dtypes.working(dtype))
            book.expect(x.round(decimals), exactly(rounded(working, decimals), dtype))
    x = draw.given([1.5, -1e300, np.inf])
    book.expect(x.round(400), exactly(x.array))
    book.expect(x.round(-400), exactly([0.0, -0.0, np.inf]))
    # NumPy goes through float64, where Python's integers are exact.
    for dtype, decimals in itertools.product(INTEGERS, [2, -1, -2, -18, -19, -20]):
        x = draw.given([*draw.wild(dtype, (30,)), *np.array([5, 15, 25, 50], dtype)], dtype)
        exact = [round(int(value), decimals) % 2**64 for value in x.array]
        if dtype != "int64" or decimals != -19:
            book.expect(x.round(decimals), exactly(np.array(exact, np.uint64).astype(dtype)))
    book.refuse(draw.given([True]).round(-1))


def choices_of_numbers(book: Book, draw: Draw) -> None:
    for dtype, number in itertools.product(ALL, [3, 2.5]):
        shape = draw.shape()
        flags, x = draw.tensor("bool", draw.broadcastable(shape)), draw.tensor(dtype, shape, "wild")
        book.compare(flags.where(x, number), np.where, flags, x, number)
        book.compare(flags.where(number, x), np.where, flags, number, x)
        book.compare(x.where(number, -number), np.where, x, number, -number)
    book.refuse(flags.where(draw.given(1, "int8"), 128))


WRITERS = [unary_ops, binary_ops, promotion, broadcasts, java_numbers, sizes, casts]
WRITERS += [selections, closeness]
WRITERS += [decimal_places, choices_of_numbers]
