"""How far a result may be from the reference. TolerancesTest holds docs/numpy.md to these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.dtypes import Array

Reference = Callable[..., Any]

ULPS = {
    "elementary": 4,
    "exponential": 8,
    "sum": 8,
    "product": 1,
    "dot": 8,
    "winograd": 8,
    "norm": 8,
    "decomposition": 16,
    "complex": 8,
    "fourier": 16,
}


@dataclass(frozen=True)
class Tolerance:
    """A row of the table. `scale` takes the reference's arguments; without one, it's the result."""

    row: str
    scale: Reference | None = None

    def allowance(self, dtype: str, arguments: list[Any]) -> tuple[int, Array | None]:
        """The ULPs of the result by which it may be off, and an absolute error on top of them."""
        ulps = ULPS[self.row]
        if self.scale is None:
            return (1 if dtype in dtypes.HALVES else ulps), None
        computed_in = "float64" if self.row == "decomposition" else dtypes.working(dtype)
        slack = ulps * dtypes.float_limits(computed_in)[0] * np.abs(self.scale(*arguments))
        return 1, np.nan_to_num(np.asarray(slack, np.float64), nan=0, posinf=0)


def of_terms(row: str, reference: Reference) -> Tolerance:
    """For a sum of products: the scale is what it gives for the magnitudes of its inputs."""

    def magnitude(argument: Any) -> Any:
        is_float = isinstance(argument, np.ndarray) and argument.dtype.kind == "f"
        return np.abs(argument) if is_float else argument

    return Tolerance(row, lambda *arguments: reference(*map(magnitude, arguments)))


ELEMENTARY = Tolerance("elementary")
