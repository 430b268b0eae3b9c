"""The rows for products of half types and of bytes, which must beat Tenon's own float32."""

from collections.abc import Iterator
from dataclasses import replace

from .cases import Baseline, Case, Input, Row

# PyTorch rounds its operands and its result to the half type, where Tenon keeps float32.
TOLERANCES = {"float16": 2**-9, "bfloat16": 2**-6}
NEIGHBOURS = 10


def linear(dtype: str, outputs: int, inputs: int) -> Case:
    operands = Input((1, inputs)), Input((outputs, inputs), dtype)
    expressions = {"torch": "F.linear(a.to(b.dtype), b).float()"}
    name = f"linear {dtype} 1x{inputs}x{outputs}"
    return Case(name, "linear", operands, expressions, tolerance=TOLERANCES.get(dtype))


def linears() -> Iterator[Case]:
    for shape in [(49152, 576), (4096, 4096)]:
        baseline = Baseline(linear("float32", *shape), 1.7)
        for dtype in TOLERANCES:
            yield replace(linear(dtype, *shape), targets={"torch": 0.95}, baseline=baseline)


def nearest(dtype: str, queries: int) -> Case:
    """The greatest dot products of each query with the rows of a table."""
    values = Input((queries, 384), dtype)
    scores = "(a @ b).float()"
    if dtype == "int8":
        values, scores = replace(values, fill="uniform", bounds=(-128, 128)), "torch._int_mm(a, b)"
    return Case(
        f"nearest {dtype} {queries}x384x200000",
        "nearest",
        (values, replace(values, shape=(384, 200_000), view="transposed")),
        {"torch": f"{scores}.topk({NEIGHBOURS})"},
        (NEIGHBOURS,),
        tolerance=TOLERANCES.get(dtype),
    )


def searches() -> Iterator[Case]:
    for queries in [1, 4]:
        for dtype, target in [("float16", 1.7), ("int8", 3)]:
            baseline = Baseline(nearest("float32", queries), target)
            yield replace(nearest(dtype, queries), baseline=baseline)


HALF_ROWS = (
    Row("half", "one row times a half weight", None, tuple(linears())),
    Row("nearest", "nearest neighbours", None, tuple(searches())),
)
