"""Seeded input tensors, in every kind of layout."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from oracle import dtypes
from oracle.dtypes import Array, Shape
from oracle.program import Data, Expr, java_index

T = TypeVar("T")

LAYOUTS = ["compact", "transposed", "stepped", "reversed", "offset"]

# Either side of the widths of vectors, of unrolled loops and of blocks.
EDGES = [1, 2, *(2**power + side for power in range(2, 13) for side in (-1, 0, 1))]
# Enough elements for every kernel to split its work among threads, and not evenly.
THREADED = 270_011


class Input(Expr):
    """A tensor on the device under test, with its values."""

    def __init__(self, view: Expr, array: Array, dtype: str, layout: str) -> None:
        super().__init__(view.json, f"{dtype}{list(array.shape)}:{layout}")
        self.array = array
        self.type = dtype


@dataclass(frozen=True)
class Number:
    """A Java number beside a tensor, which takes the dtype of the computation."""

    value: float


def stored(array: Array, dtype: str, form: str = "tensor") -> Expr:
    """Elements as a tensor, or in one of the Java forms that the runner's Elements lists."""
    return Expr({"data": Data(array, dtype), "as": form}, f"{form} {dtype}{list(array.shape)}")


class Draw:
    """A source of inputs. Its seed is a name, so that one writer's cases never shift another's."""

    def __init__(self, name: str) -> None:
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))

    def integer(self, low: int, high: int) -> int:
        """Both bounds are included."""
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.integer(0, len(choices) - 1)]

    def shape(self, least_rank: int = 0, greatest_rank: int = 4) -> Shape:
        sizes = [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 9]
        return tuple(self.pick(sizes) for _ in range(self.integer(least_rank, greatest_rank)))

    def broadcastable(self, shape: Shape) -> Shape:
        """A shape that broadcasts to this one."""
        suffix = shape[self.integer(0, len(shape)) :] if self.chance(0.4) else shape
        return tuple(1 if self.chance(0.25) else size for size in suffix)

    def axis(self, rank: int) -> int:
        """Now and then, and always for rank 0, one that is out of range."""
        if rank == 0 or self.chance(0.04):
            return self.pick([rank + 1, -rank - 2] if rank == 0 else [rank, -rank - 1])
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int) -> tuple[int, ...]:
        """Now and then with one repeated or out of range."""
        chosen = self.rng.permutation(rank)[: self.integer(0, rank)]
        axes = tuple(int(axis) - rank * self.chance() for axis in chosen)
        return (*axes, self.axis(rank)) if self.chance(0.06) else axes

    def plain(self, dtype: str, shape: Shape) -> Array:
        """Moderate values, whose sums and products stay in range."""
        if dtype in dtypes.COMPLEX:
            return self._paired(self.plain, dtype, shape)
        if dtype in dtypes.FLOATS:
            return dtypes.convert(self.rng.normal(0, 2, shape), dtype)
        least, greatest = (-9 if dtype in dtypes.SIGNED else 0), (1 if dtype == "bool" else 9)
        return np.asarray(self.rng.integers(least, greatest + 1, shape)).astype(dtype)

    def holed(self, dtype: str, shape: Shape) -> Array:
        """Plain floats with a few NaNs, infinities and zeros; integers of any size."""
        if dtype in dtypes.COMPLEX:
            return self._paired(self.holed, dtype, shape)
        if dtype not in dtypes.FLOATS:
            return self.wild(dtype, shape)
        values = self.plain(dtype, shape)
        for _ in range(self.integer(0, 3) if values.size else 0):
            hole = self.pick([np.nan, np.inf, -np.inf, 0.0, -0.0])
            values.flat[self.integer(0, values.size - 1)] = hole
        return values

    def tied(self, dtype: str, shape: Shape) -> Array:
        """A few values, special ones among them, each many times."""
        few = self.rng.choice(dtypes.special_values(dtype), 5)
        if dtype in dtypes.FLOATS and self.chance():
            few[:3] = [np.nan, 0.0, -0.0]
        return np.asarray(self.rng.choice(few, shape))

    def wild(self, dtype: str, shape: Shape) -> Array:
        """Plain values, special ones, and some from the dtype's whole range."""
        if dtype in dtypes.COMPLEX:
            return self._paired(self.wild, dtype, shape)
        if dtype == "bool":
            return self.plain(dtype, shape)
        if dtype in dtypes.INTEGERS:
            limits = np.iinfo(dtype)
            spread = self.rng.integers(limits.min, limits.max, shape, np.dtype(dtype), True)
        else:
            eps, tiny, huge = dtypes.float_limits(dtype)
            sizes = np.exp2(self.rng.uniform(np.log2(tiny * eps), np.log2(huge) - 0.01, shape))
            spread = dtypes.convert(sizes * self.rng.choice([-1, 1], shape), dtype)
        special = self.rng.choice(dtypes.special_values(dtype), shape)
        options = [self.plain(dtype, shape), special, spread]
        return np.asarray(np.choose(self.rng.integers(0, 3, shape), options))

    def _paired(self, values: Callable[[str, Shape], Array], dtype: str, shape: Shape) -> Array:
        return dtypes.from_parts(*(values(dtypes.part(dtype), shape) for _ in range(2)))

    def tensor(self, dtype: str, shape: Shape, values: str = "plain", layout: str = "") -> Input:
        """`values` names one of the methods above. With no layout given, any may come."""
        layout = layout or self.pick([*LAYOUTS, "compact", "broadcast"])
        if layout != "broadcast":
            return self.given(getattr(self, values)(dtype, shape), dtype, layout)
        base = self.tensor(dtype, self.broadcastable(shape), values, self.pick(LAYOUTS))
        return Input(base.broadcastTo(shape), np.broadcast_to(base.array, shape), dtype, layout)

    def given(self, values: npt.ArrayLike, dtype: str = "", layout: str = "") -> Input:
        """These values, as a view of some other tensor unless the layout is compact."""
        dtype = dtype or np.asarray(values).dtype.name
        array = dtypes.convert(values, dtype)
        layout = layout or self.pick(LAYOUTS)
        if layout == "compact":
            view = stored(array, dtype)
        elif layout == "transposed":
            order = self.rng.permutation(array.ndim) if array.ndim > 2 else np.arange(array.ndim)
            order = order[::-1]
            view = stored(array.transpose(order), dtype).permuteDims(np.argsort(order).tolist())
        else:
            view = self._window(array, dtype, layout)
        return Input(view, array, dtype, layout)

    def _window(self, array: Array, dtype: str, layout: str) -> Expr:
        """Poison lies around and between the elements, so that a stray read shows."""
        if array.ndim == 0:
            return stored(np.stack([_poison(dtype), array]), dtype).get([java_index(1)])
        sizes, items = [], []
        certain = self.pick([array.ndim - 1, self.integer(0, array.ndim - 1)])
        for axis, size in enumerate(array.shape):
            outer, item = size, slice(None)
            if axis == certain or self.chance(0.3):
                outer, item = {
                    "stepped": (2 * size, self.pick([slice(1, None, 2), slice(None, None, -2)])),
                    "reversed": (size, slice(None, None, -1)),
                    "offset": (size + 2, slice(1, -1)),
                }[layout]
            sizes.append(outer)
            items.append(item)
        base = np.full(sizes, _poison(dtype))
        base[tuple(items)] = array
        return stored(base, dtype).get([java_index(item) for item in items])


def _poison(dtype: str) -> Array:
    return dtypes.convert(np.nan if dtypes.part(dtype) in dtypes.FLOATS else 113, dtype)


def arrays_of(value: Any) -> Any:
    """A subscript, or any tuple, with each input replaced by its values."""
    return tuple(item.array if isinstance(item, Input) else item for item in value)
