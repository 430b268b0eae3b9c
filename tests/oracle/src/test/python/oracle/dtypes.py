"""Tenon's dtypes, by name. NumPy lacks bfloat16, so a float32 array holds its values."""

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Shape = tuple[int, ...]

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = [*SIGNED, *UNSIGNED]
HALVES = ["float16", "bfloat16"]
WORKING = ["float32", "float64"]
FLOATS = [*HALVES, *WORKING]
ALL = ["bool", *INTEGERS, *FLOATS]
COMPLEX = ["complex64", "complex128"]
# For the ops that only move elements.
STORED = [*ALL, *COMPLEX]


def part(dtype: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def from_parts(real: npt.ArrayLike, imag: npt.ArrayLike) -> Array:
    """Without arithmetic, which would spoil infinities and the signs of zeros."""
    real, imag = np.broadcast_arrays(real, imag)
    result = np.empty(real.shape, np.result_type(real, imag, np.complex64))
    result.real, result.imag = real, imag
    return result


def holder(dtype: str) -> str:
    return "float32" if dtype == "bfloat16" else dtype


def working(dtype: str) -> str:
    """The float type in which a result of this dtype is computed."""
    return "float32" if dtype in HALVES else dtype


def or_float64(dtype: str) -> str:
    return dtype if dtype in FLOATS + COMPLEX else "float64"


def stand_in(dtype: str, others: list[str]) -> str:
    """The NumPy dtype that promotes among the others as this one does."""
    if dtype != "bfloat16":
        return dtype
    return "float32" if "float16" in others else "float16"


def from_stand_in(dtype: np.dtype[Any], inputs: list[str]) -> str:
    is_brain = dtype == np.float16 and "bfloat16" in inputs and "float16" not in inputs
    return "bfloat16" if is_brain else dtype.name


def promote(*dtypes: str) -> str:
    names = list(dtypes)
    return from_stand_in(np.result_type(*(stand_in(name, names) for name in names)), names)


def convert(values: npt.ArrayLike, dtype: str) -> Array:
    """NumPy's astype, except that a float saturates as an integer, where NumPy's is undefined."""
    array = np.asarray(values)
    if dtype == "bfloat16":
        return _round_to_bfloat16(array)
    if array.dtype.kind == "f" and dtype in INTEGERS:
        limits, wide = np.iinfo(dtype), array.astype(np.float64)
        high, low = wide >= float(limits.max + 1), wide < float(limits.min)
        inside = np.where(high | low | np.isnan(wide), 0, wide).astype(dtype)
        least, greatest = np.array([limits.min, limits.max], dtype)
        return np.where(high, greatest, np.where(low, least, inside))
    return array.astype(dtype)


def _round_to_bfloat16(array: Array) -> Array:
    wide = array.astype(np.float64)
    last_place = np.maximum(np.frexp(wide)[1], -125) - 8
    return np.asarray(np.ldexp(np.rint(np.ldexp(wide, -last_place)), last_place), np.float32)


def to_bytes(array: Array, dtype: str) -> bytes:
    if dtype == "bfloat16":
        return (array.reshape(-1).view(np.uint32) >> 16).astype("<u2").tobytes()
    return array.astype(np.dtype(dtype).newbyteorder("<"), copy=False).tobytes()


def every_half(dtype: str) -> Array:
    """All 65,536 values of a half type."""
    bits = np.arange(1 << 16, dtype=np.uint32)
    if dtype == "float16":
        return bits.astype(np.uint16).view(np.float16)
    return (bits << 16).view(np.float32)


def float_limits(dtype: str) -> tuple[float, float, float]:
    """Epsilon, the least normal value and the greatest value."""
    if dtype == "bfloat16":
        return 2.0**-7, 2.0**-126, (2 - 2.0**-7) * 2.0**127
    limits = np.finfo(dtype)
    return float(limits.eps), float(limits.smallest_normal), float(limits.max)


def special_values(dtype: str) -> Array:
    if dtype == "bool":
        return np.array([False, True])
    if dtype in COMPLEX:
        parts = special_values(part(dtype))
        return from_parts(parts[:, None], parts).ravel()
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        low, high, bits = limits.min, limits.max, limits.bits
        values = [0, 1, 2, 3, 7, bits - 1, bits, high // 2 + 1, high - 1, high]
        return np.array(values + ([-1, -2, -7, low + 1, low] if low else []), dtype)
    eps, tiny, huge = float_limits(dtype)
    near_ties = [0.5 - eps / 4, 0.5, 1 - eps / 2, 1, 1 + eps, 1.5, 2, 2.5, 3, 1 / eps + 1]
    sizes = np.array([0, tiny * eps, tiny, *near_ties, huge, np.inf])
    return convert(np.concatenate([sizes, -sizes, [np.nan]]), dtype)
