"""Statistics with missing values, counts, correlations and interpolation."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.gradients.judge import Judge
from oracle.gradients.moves import distinct
from oracle.inputs import Draw
from oracle.program import java_axes

# PyTorch lacks most of the `nan` forms, so each row's values are picked out.
OF_VALUES: dict[str, Callable[[Any], Any]] = {
    "nansum": lambda row: row.sum(),
    "nanmean": lambda row: row.mean(),
    "nanmax": lambda row: row.amax(),
    "nanmin": lambda row: row.amin(),
    "nanvar": lambda row: row.var(correction=0),
    "nanstd": lambda row: row.std(correction=0),
}


def by_row(reference: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda t, x: t.stack([reference(row[~row.isnan()]) for row in x], -1)


def missing_values(judge: Judge, draw: Draw) -> None:
    for dtype in ["float64", "float64", "float32"]:
        x = draw.given(np.where(np.tri(3, 6, -1), np.nan, draw.plain(dtype, (3, 6))), dtype)
        for op, reference in OF_VALUES.items():
            judge.smooth(getattr(x, op)(1), by_row(reference), x)
        judge.smooth(x.nanvar(java_axes((1,)), 1.0), by_row(lambda row: row.var()), x)
        for q in [0.3, [0.0, 0.6, 1.0]]:
            judge.smooth(
                x.nanquantile(q, 1), lambda t, x, q=q: x.nanquantile(x.new_tensor(q), 1), x
            )
        judge.smooth(x.nanToNum(2.0), lambda t, x: x.nan_to_num(2.0), x)
    tied = draw.given([[2.0, np.nan, 2.0], [1.0, 1.0, 1.0]])
    for op, reference in OF_VALUES.items():
        judge.kinked(getattr(tied, op)(1), by_row(reference), tied)
        # A row with no value gives NaN, but spoils no gradient.
        void = draw.given([[np.nan, np.nan], [1.0, 3.0]])
        call, rest = getattr(void, op)(1), by_row(reference)
        judge.kinked(call, lambda t, x, f=rest: f(t, x[1:]), void, of=[call.slice(0, 1, 2)])
    for op, value in [("nanmax", -np.inf), ("nanmin", np.inf)]:
        x = draw.given([[np.nan, value]])
        judge.kinked(getattr(x, op)(1), by_row(OF_VALUES[op]), x)
    x = distinct(draw, (5, 3))
    judge.smooth(x.quantile([0.1, 0.5], 0), lambda t, x: x.quantile(x.new_tensor([0.1, 0.5]), 0), x)


def line(t: Any, x: Any, xp: Any, fp: Any) -> Any:
    j = (t.searchsorted(xp.detach(), x.detach()) - 1).clamp(0, len(xp) - 2)
    share = ((x - xp[j]) / (xp[j + 1] - xp[j])).clamp(0, 1)
    return fp[j] + share * (fp[j + 1] - fp[j])


def others(judge: Judge, draw: Draw) -> None:
    for shape, dtype in itertools.product([(6,), (3, 7)], ["float64", "float32"]):
        x = draw.given(draw.plain(dtype, shape))
        judge.smooth(x.cov(), lambda t, x: x.cov(), x)
        judge.smooth(x.corrcoef(), lambda t, x: x.corrcoef(), x)
        xp, fp = draw.given(np.array([-2, -0.5, 0.25, 2.5]), dtype), draw.tensor(dtype, (4,))
        judge.smooth(x.interp(xp, fp), line, x, xp, fp)
    places, weights = draw.given([2, 0, 2, 3]), draw.tensor("float64", (4,))
    judge.smooth(
        places.bincount(weights, 5),
        lambda t, places, weights: weights.new_zeros(5).index_add(0, places, weights),
        places,
        weights,
    )


WRITERS = [missing_values, others]
