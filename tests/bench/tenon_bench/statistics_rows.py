"""The row of statistics, each of which must be level with NumPy's."""

from collections.abc import Iterator
from dataclasses import replace

from .cases import Case, Input, Row

LONG = 1_000_003


def case(op: str, numpy: str, inputs: list[Input], *numbers: float) -> Case:
    shape = "x".join(map(str, inputs[0].shape))
    name = " ".join([op, inputs[0].dtype, shape, *map(str, numbers)])
    return Case(name, op, tuple(inputs), {"numpy": numpy}, numbers, targets={"numpy": 0.95})


def with_missing_values() -> Iterator[Case]:
    for dtype in ["float32", "float64"]:
        table = Input((20_011, 50), dtype, "gappy")
        for op in ["nansum", "nanmean", "nanstd", "nanmax"]:
            yield case(op, f"np.{op}(a)", [table])
            yield case(op, f"np.{op}(a, 0)", [table], 0)
        yield case("nanquantile", "np.nanquantile(a, 0.5)", [table], 0.5)
        yield case("nanquantile", "np.nanquantile(a, 0.5, 0)", [table], 0.5, 0)
        yield case("nanToNum", "np.nan_to_num(a)", [table])


def others() -> Iterator[Case]:
    values, knots = Input((LONG,), "float64"), Input((1000,), "float64", "sorted", (-3, 3))
    yield case("quantiles", "np.quantile(a, [0.05, 0.5, 0.95])", [values], 0.05, 0.5, 0.95)
    for bins in [10, 1000]:
        yield case("histogram", f"np.histogram(a, {bins})", [values], bins)
    yield case("bincount", "np.bincount(a)", [Input((LONG,), "int64", "uniform", (0, 1000))])
    yield case("interp", "np.interp(a, b, c)", [values, knots, replace(knots, fill="normal")])
    for op, shape in [("cov", (50, 20_011)), ("corrcoef", (500, 2003))]:
        yield case(op, f"np.{op}(a)", [replace(values, shape=shape)])


STATISTICS_ROW = Row("statistics", "statistics", None, (*with_missing_values(), *others()))
