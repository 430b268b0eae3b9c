"""The special cases that the array API standard, 2025.12, lists for complex functions.

An entry is `a b: x y`, for f(a + ib) = x + iy. Among the inputs, `f` is any finite number, `n` any
finite one but zero, and `p` any positive finite one. A result that starts with `?` may have either
sign, and `cis` is what NumPy gives for infinity or zero times cos(b) + i sin(b). Each function
keeps conjugates, and so each entry stands for its mirror image too.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from oracle import dtypes
from oracle.dtypes import Array

LOGARITHM = """-0 0: -inf pi; 0 0: -inf 0; f inf: inf pi/2; f nan: nan nan; -inf p: inf pi;
    inf p: inf 0; -inf inf: inf 3pi/4; inf inf: inf pi/4; inf nan: inf nan; -inf nan: inf nan;
    nan f: nan nan; nan inf: inf nan; nan nan: nan nan"""
TABLE = {
    "acos": """0 0: pi/2 -0; -0 0: pi/2 -0; 0 nan: pi/2 nan; -0 nan: pi/2 nan; f inf: pi/2 -inf;
        n nan: nan nan; -inf p: pi -inf; inf p: 0 -inf; -inf inf: 3pi/4 -inf; inf inf: pi/4 -inf;
        inf nan: nan ?inf; -inf nan: nan ?inf; nan f: nan nan; nan inf: nan -inf;
        nan nan: nan nan""",
    "acosh": """0 0: 0 pi/2; -0 0: 0 pi/2; f inf: inf pi/2; n nan: nan nan; 0 nan: nan ?pi/2;
        -inf p: inf pi; inf p: inf 0; -inf inf: inf 3pi/4; inf inf: inf pi/4; inf nan: inf nan;
        -inf nan: inf nan; nan f: nan nan; nan inf: inf nan; nan nan: nan nan""",
    "asinh": """0 0: 0 0; p inf: inf pi/2; f nan: nan nan; inf p: inf 0; inf inf: inf pi/4;
        inf nan: inf nan; nan 0: nan 0; nan n: nan nan; nan inf: ?inf nan; nan nan: nan nan""",
    "atanh": """0 0: 0 0; 0 nan: 0 nan; 1 0: inf 0; p inf: 0 pi/2; n nan: nan nan; inf p: 0 pi/2;
        inf inf: 0 pi/2; inf nan: 0 nan; nan f: nan nan; nan inf: ?0 pi/2; nan nan: nan nan""",
    "cosh": """0 0: 1 0; 0 inf: nan ?0; 0 nan: nan ?0; n inf: nan nan; n nan: nan nan;
        inf 0: inf 0; inf n: cis cis; inf inf: ?inf nan; inf nan: inf nan; nan 0: nan ?0;
        nan n: nan nan; nan nan: nan nan""",
    "exp": """0 0: 1 0; -0 0: 1 0; f inf: nan nan; f nan: nan nan; inf 0: inf 0; -inf f: cis cis;
        inf n: cis cis; -inf inf: ?0 ?0; inf inf: ?inf nan; -inf nan: ?0 ?0; inf nan: ?inf nan;
        nan 0: nan 0; nan n: nan nan; nan inf: nan nan; nan nan: nan nan""",
    "expm1": """0 0: 0 0; -0 0: 0 0; f inf: nan nan; f nan: nan nan; inf 0: inf 0; -inf f: -1 ?0;
        inf n: cis cis; -inf inf: -1 ?0; inf inf: ?inf nan; -inf nan: -1 ?0; inf nan: ?inf nan;
        nan 0: nan 0; nan n: nan nan; nan inf: nan nan; nan nan: nan nan""",
    "log": LOGARITHM,
    "log1p": "-1 0: -inf 0;" + LOGARITHM.partition("0 0: -inf 0;")[2],
    "sign": """0 0: 0 ?0; -0 0: ?0 ?0; nan f: nan nan; f nan: nan nan; nan inf: nan nan;
        inf nan: nan nan; inf p: 1 0; p inf: 0 1; inf inf: nan nan""",
    "sinh": """0 0: 0 0; 0 inf: ?0 nan; 0 nan: ?0 nan; p inf: nan nan; n nan: nan nan;
        inf 0: inf 0; inf p: cis cis; inf inf: ?inf nan; inf nan: ?inf nan; nan 0: nan 0;
        nan n: nan nan; nan nan: nan nan""",
    "sqrt": """0 0: 0 0; -0 0: 0 0; f inf: inf inf; inf inf: inf inf; -inf inf: inf inf;
        nan inf: inf inf; f nan: nan nan; -inf p: 0 inf; inf p: inf 0; -inf nan: nan ?inf;
        inf nan: inf nan; nan f: nan nan; nan nan: nan nan; -4 0: 0 2""",
    "tanh": """0 0: 0 0; n inf: nan nan; 0 inf: 0 nan; n nan: nan nan; 0 nan: 0 nan; inf p: 1 0;
        inf inf: 1 ?0; inf nan: 1 ?0; nan 0: nan 0; nan n: nan nan; nan nan: nan nan""",
}
ODD = ["asinh", "atanh", "sinh", "tanh"]
# The standard defines each of these by its twin: sin(z) = -i sinh(iz), and cos(z) = cosh(iz).
TWINS = {"asinh": "asin", "atanh": "atan", "sinh": "sin", "tanh": "tan", "cosh": "cos"}
BASES = {"log2": math.log(2), "log10": math.log(10)}

POSITIVE = [1e-30, 0.5, 2.0, 4.0, 5.5, 1000.0, 1e30]
NONZERO = [*POSITIVE, *(-x for x in POSITIVE)]
RANGES = {"p": POSITIVE, "n": NONZERO, "f": [0.0, -0.0, *NONZERO]}
ANGLES = {"pi": math.pi, "pi/2": math.pi / 2, "pi/4": math.pi / 4, "3pi/4": 3 * math.pi / 4}

# The function, its inputs, the two parts of its results, and where each may have either sign.
Listed = tuple[str, Array, list[Array], list[Array]]


def rows(entries: str) -> Iterator[list[float]]:
    """Each has a, b, x and y, and then whether the signs of x and y are free."""
    for entry in entries.split(";"):
        inputs, results = (side.split() for side in entry.split(":"))
        for a, b in itertools.product(*(RANGES.get(x) or [float(x)] for x in inputs)):
            # The same in either dtype, so that the sine of a large angle is too.
            a, b = float(np.float32(a)), float(np.float32(b))
            if results[0] == "cis":
                size = math.inf if a > 0 else 0.0
                yield [a, b, size * math.cos(b), size * math.sin(b), 0, 0]
            else:
                bare = [result.lstrip("?") for result in results]
                is_free = [result.startswith("?") for result in results]
                yield [a, b, *(ANGLES.get(x) or float(x) for x in bare), *is_free]


def listed(name: str, table: Array) -> Listed:
    a, b, x, y, *is_free = table.T
    results = [
        np.where(free, np.abs(part), part) for part, free in zip((x, y), is_free, strict=True)
    ]
    return name, dtypes.from_parts(a, b), results, [free != 0 for free in is_free]


def listed_cases() -> Iterator[Listed]:
    for name, entries in TABLE.items():
        table = np.array(list(rows(entries)))
        table = np.concatenate([table, table * [1, -1, 1, -1, 1, 1]])
        if name in ODD or name == "cosh":
            sign = -1 if name in ODD else 1
            table = np.concatenate([table, table * [-1, -1, sign, sign, 1, 1]])
        yield listed(name, table)
        if name == "cosh":
            yield listed("cos", table[:, [1, 0, 2, 3, 4, 5]] * [1, -1, 1, 1, 1, 1])
        elif name in TWINS:
            yield listed(TWINS[name], table[:, [1, 0, 3, 2, 5, 4]] * [1, -1, 1, -1, 1, 1])
        for other, divisor in BASES.items() if name == "log" else ():
            yield listed(other, table / [1, 1, divisor, divisor, 1, 1])
