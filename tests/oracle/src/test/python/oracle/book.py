"""Asks the reference, and writes cases.tsv and data.bin for the runner.

A line of cases.tsv has the op, the size of the case's largest tensor, and the case as JSON: its
steps, and either what is wanted of some of them, or that the last one is refused.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import numpy.typing as npt

from oracle import dtypes
from oracle.dtypes import Array
from oracle.inputs import Input, Number
from oracle.program import Data, Expr, Json, Literal, encode, steps_of
from oracle.tolerances import Reference, Tolerance

# PyTorch raises RuntimeError.
REFUSALS = (ValueError, TypeError, IndexError, ArithmeticError, RuntimeError)


def exactly(values: npt.ArrayLike, dtype: str = "", signed_zeros: bool = True) -> Json:
    """Wants this dtype, shape and these bits, though any NaN stands for any other."""
    dtype = dtype or np.asarray(values).dtype.name
    return {"data": Data(dtypes.convert(values, dtype), dtype), "signedZeros": signed_zeros}


def near(values: npt.ArrayLike, dtype: str, ulps: int, slack: npt.ArrayLike | None) -> Json:
    """Wants values within some ULPs, plus an absolute slack that broadcasts to them."""
    want = {**exactly(values, dtype, signed_zeros=slack is None), "ulps": ulps}
    if slack is not None:
        bounds = np.asarray(slack, np.float64)
        spread = bounds if bounds.size == 1 else np.broadcast_to(bounds, np.shape(values))
        want["slack"] = Data(spread, "float64")
    return want


def within(tolerance: Tolerance, values: npt.ArrayLike, dtype: str, *arguments: Any) -> Json:
    return near(values, dtype, *tolerance.allowance(dtype, list(arguments)))


def text(value: str) -> Json:
    return {"text": value}


class Book:
    def __init__(self, cases: TextIO, data: BinaryIO) -> None:
        self._cases = cases
        self._data = data
        self._offsets: dict[bytes, int] = {}
        self._largest = 0

    @staticmethod
    @contextmanager
    def open(folder: Path) -> Iterator["Book"]:
        folder.mkdir(parents=True, exist_ok=True)
        with (
            (folder / "cases.tsv").open("w", encoding="utf-8") as cases,
            (folder / "data.bin").open("wb") as data,
        ):
            yield Book(cases, data)

    def expect(self, call: Expr, want: Json) -> None:
        self.expect_all(call, [(call, want)])

    def expect_all(
        self, call: Expr, checks: list[tuple[Expr, Json]], effects: Sequence[Expr] = ()
    ) -> None:
        """A case of `call`, judged by other steps: parts of its result, or what it filled."""
        wants = [{"of": step, **want} for step, want in checks]
        self._write(call, [call, *effects, *(step for step, _ in checks)], {"checks": wants})

    def refuse(self, call: Expr) -> None:
        self._write(call, [call], {"refused": True})

    def compare(
        self,
        call: Expr,
        reference: Reference,
        *arguments: Any,
        tolerance: Tolerance | None = None,
        signed_zeros: bool = True,
    ) -> None:
        """NumPy decides the dtype, the shape, the values, and whether there is an answer at all.

        With a tolerance, float values come from a second run in higher precision.
        """
        names = [leaf.type for leaf in _leaves(arguments) if isinstance(leaf, Input)]

        def run(
            tensor: Callable[[Input], Array], number: Callable[[float], Any] = lambda n: n
        ) -> Any:
            return reference(*_substitute(arguments, tensor, number))

        try:
            probe = run(lambda x: x.array.astype(dtypes.stand_in(x.type, names), copy=False))
        except REFUSALS:
            return self.refuse(call)
        values = probe
        if "bfloat16" in names:
            values = run(lambda x: x.array, lambda n: float(dtypes.convert(float(n), "bfloat16")))

        def want(probed: Any, value: Any) -> Json:
            return exactly(
                value, dtypes.from_stand_in(np.asarray(probed).dtype, names), signed_zeros
            )

        if isinstance(probe, list | tuple):
            return self.expect(call, {"items": list(map(want, probe, values))})
        dtype = dtypes.from_stand_in(np.asarray(probe).dtype, names)
        if tolerance is None or dtype not in dtypes.FLOATS:
            return self.expect(call, want(probe, values))
        precise = np.longdouble if dtype == "float64" else np.float64
        wide = _widen(arguments, dtype, precise)
        return self.expect(call, within(tolerance, reference(*wide), dtype, *wide))

    def formula(
        self, call: Expr, dtype: str, tolerance: Tolerance, reference: Reference, *arguments: Any
    ) -> None:
        """Where NumPy has no say in the dtype: the reference runs in float64."""
        wide = _widen(arguments, "float64", np.float64)
        try:
            values = reference(*wide)
        except REFUSALS:
            return self.refuse(call)
        return self.expect(call, within(tolerance, values, dtype, *wide))

    def gradient(
        self, kind: str, call: Expr, results: list[Expr], inputs: list[Input], wants: list[Json]
    ) -> None:
        """A case of the gradient of `results` by `inputs`. Its op is the kind and the method."""
        verdict = {"gradient": kind, "of": results, "by": inputs, "wants": {"items": wants}}
        self._write(call, [call, *results, *inputs], verdict, f"{kind} ")

    def _write(self, call: Expr, roots: list[Expr], verdict: Json, kind: str = "") -> None:
        steps = steps_of(roots)
        places = {step.serial: place for place, step in enumerate(steps)}
        self._largest = 0
        case = {"name": kind + call.text, "steps": [step.json for step in steps], **verdict}
        case["subject"] = places[call.serial]
        line = json.dumps(encode(case, places, self._store), separators=(",", ":"))
        self._cases.write(f"{kind}{call.json['call']}\t{self._largest}\t{line}\n")

    def _store(self, data: Data) -> Json:
        raw = dtypes.to_bytes(data.array, data.dtype)
        key = hashlib.sha1(raw, usedforsecurity=False).digest()
        if key not in self._offsets:
            self._offsets[key] = self._data.tell()
            self._data.write(raw)
        self._largest = max(self._largest, data.array.size)
        return {"dtype": data.dtype.upper(), "shape": data.array.shape, "at": self._offsets[key]}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _substitute(
    value: Any, tensor: Callable[[Input], Array], number: Callable[[float], Any]
) -> Any:
    if isinstance(value, Input):
        return tensor(value)
    if isinstance(value, Number):
        return number(value.value)
    if isinstance(value, list | tuple):
        return type(value)(_substitute(item, tensor, number) for item in value)
    assert not isinstance(value, Expr | Literal), f"the reference can't take {value}"
    return value


def _widen(arguments: tuple[Any, ...], dtype: str, precise: type) -> list[Any]:
    def widen(values: npt.ArrayLike) -> Array:
        if np.iscomplexobj(values):
            return np.asarray(values).astype(np.result_type(precise, np.complex64))
        return dtypes.convert(values, dtype).astype(precise)

    return list(_substitute(arguments, lambda x: widen(x.array), widen))
