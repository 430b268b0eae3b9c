"""Java calls as Python expressions: `Tensor.arange(3).sum(0)` records two steps.

Varargs are given as one list. The runner picks the overload that the arguments fit.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.dtypes import Array

Json = dict[str, Any]
_SERIALS = itertools.count()


@dataclass(frozen=True)
class Data:
    """Elements for the data file."""

    array: Array
    dtype: str


@dataclass(frozen=True)
class Literal:
    """A value that is written to the case as it stands."""

    json: Json
    text: str

    def __repr__(self) -> str:
        return self.text


class Expr:
    """One step, and through its attributes the Java methods of its result."""

    def __init__(self, step: Json, text: str) -> None:
        self.json = step
        self.text = text
        self.serial = next(_SERIALS)

    def __getattr__(self, method: str) -> Callable[..., "Expr"]:
        if method.startswith("__"):
            raise AttributeError(method)
        return _caller({"on": self}, self.text, method)

    def __repr__(self) -> str:
        return self.text


class JavaClass:
    """The static methods of a class in dev.tenon."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, method: str) -> Callable[..., Expr]:
        return _caller({"class": self.name}, self.name, method)


def _caller(target: Json, text: str, method: str) -> Callable[..., Expr]:
    def call(*arguments: Any) -> Expr:
        step = {**target, "call": method, "args": list(arguments)}
        return Expr(step, f"{text}.{method}({', '.join(map(repr, arguments))})")

    return call


Attention, Axes, Conv, DType, Index = map(
    JavaClass, ["Attention", "Axes", "Conv", "DType", "Index"]
)
Linalg, Loss, Nn, Padding, Pool = map(JavaClass, ["Linalg", "Loss", "Nn", "Padding", "Pool"])
Fft, Transform = map(JavaClass, ["Fft", "Transform"])
Resize, Tensor, TensorRandom = map(JavaClass, ["Resize", "Tensor", "TensorRandom"])

ASCENDING = Literal({"order": "ASCENDING"}, "ASCENDING")
DESCENDING = Literal({"order": "DESCENDING"}, "DESCENDING")
DEVICE = Literal({"device": True}, "device")
CPU = Literal({"device": False}, "cpu")


def java_dtype(name: str) -> Literal:
    return Literal({"dtype": name.upper()}, name)


def primitive(java_type: str, value: float) -> Literal:
    """A number of just this Java type, where several overloads would take it."""
    text = _float_text(value) if isinstance(value, float) else str(value)
    return Literal({java_type: text}, f"({java_type}) {text}")


def java_axes(axes: tuple[int, ...] | None, keep: bool = False) -> Expr:
    chosen = Axes.all() if axes is None else Axes.of(axes)
    return chosen.keepDims() if keep else chosen


def java_index(item: Any) -> Expr:
    """One item of a Python subscript."""
    if item is None:
        return Index.newAxis()
    if item is Ellipsis:
        return Index.ellipsis()
    if isinstance(item, Expr):
        return Index.of(item)
    if not isinstance(item, slice):
        return Index.at(item)
    if item.start is None:
        bounds = Index.all() if item.stop is None else Index.until(item.stop)
    elif item.stop is None:
        bounds = getattr(Index, "from")(item.start)
    else:
        bounds = Index.range(item.start, item.stop)
    return bounds if item.step is None else bounds.step(item.step)


def steps_of(roots: list[Expr]) -> list[Expr]:
    """Every step that the roots need, in the order in which they were written."""
    found: dict[int, Expr] = {}
    pending = list(roots)
    while pending:
        expr = pending.pop()
        if expr.serial not in found:
            found[expr.serial] = expr
            pending.extend(_operands(list(expr.json.values())))
    return [found[serial] for serial in sorted(found)]


def _operands(value: Any) -> Iterator[Expr]:
    if isinstance(value, Expr):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _operands(item)


def encode(value: Any, places: dict[int, int], store: Callable[[Data], Json]) -> Any:
    """As JSON. `places` gives the position of each step, by its serial number."""
    if isinstance(value, Expr):
        return {"step": places[value.serial]}
    if isinstance(value, Data):
        return store(value)
    if isinstance(value, Literal):
        return value.json
    if isinstance(value, dict):
        return {key: encode(item, places, store) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item, places, store) for item in value]
    if isinstance(value, float):
        return {"double": _float_text(value)}
    return value.item() if isinstance(value, np.integer) else value


def _float_text(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return repr(float(value)).replace("inf", "Infinity")
