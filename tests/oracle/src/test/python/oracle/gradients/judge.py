"""Writes the cases of one function: by finite differences alone, or with PyTorch's answers.

The runner's Gradients says what is differentiated. In short, `first` is the gradient of the results
times a fixed wave, and `second` is a Hessian-vector product of a quadratic function of them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, near
from oracle.inputs import Input
from oracle.program import Expr, Json

# As a share of the greatest element of the gradient, or of 1 if that is more.
TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 8e-2}


def wave(shape: Sequence[int], phase: float) -> Any:
    return np.sin(phase + 1.7 * np.arange(math.prod(shape))).reshape(shape)


class Judge:
    """`torch` is None where PyTorch isn't asked. References take it as their first argument."""

    def __init__(self, book: Book, torch: Any) -> None:
        self.book = book
        self.torch = torch

    def smooth(
        self,
        call: Expr,
        reference: Callable[..., Any] | None,
        *inputs: Input | None,
        of: list[Expr] | None = None,
    ) -> None:
        """To the second order. `of` are the results, where they aren't just those of the call."""
        if self.torch is None:
            if all(x.type == "float64" for x in _floats(inputs)):
                self.book.gradient("differences", call, of or [call], _floats(inputs), [])
        elif reference:
            self.kinked(call, reference, *inputs, of=of)
            if all(x.type in dtypes.WORKING for x in _floats(inputs)):
                self._ask("second", call, reference, inputs, of)

    def kinked(
        self,
        call: Expr,
        reference: Callable[..., Any],
        *inputs: Input | None,
        of: list[Expr] | None = None,
    ) -> None:
        """To the first order, at a point where differences say nothing."""
        if self.torch is not None:
            self._ask("first", call, reference, inputs, of)

    def _ask(
        self,
        order: str,
        call: Expr,
        reference: Callable[..., Any],
        inputs: Sequence[Input | None],
        of: list[Expr] | None,
    ) -> None:
        torch, floats = self.torch, _floats(inputs)
        given = [None if x is None else self._leaf(x) for x in inputs]
        leaves = [x for x in given if x is not None and x.requires_grad]
        results = list(_flat(reference(torch, *given)))
        if order == "second":
            results = self._gradient([y + y * y / 4 for y in results], leaves, 1)
        found = self._gradient(results, leaves, 1 if order == "first" else 2)
        tolerance = max(TOLERANCES[x.type] for x in floats)
        wants = [
            _want(g.numpy(force=True), x.type, tolerance)
            for g, x in zip(found, floats, strict=True)
        ]
        self.book.gradient(order, call, of or [call], floats, wants)

    def _leaf(self, x: Input) -> Any:
        is_float = x.type in dtypes.FLOATS
        values = np.array(x.array, np.float64 if is_float else None, order="C")
        return self.torch.from_numpy(values).requires_grad_(is_float)

    def _gradient(self, results: list[Any], leaves: list[Any], phase: float) -> list[Any]:
        torch = self.torch
        waves = [
            torch.from_numpy(np.asarray(wave(y.shape, phase + i))) for i, y in enumerate(results)
        ]
        total = sum((y * w).sum() for y, w in zip(results, waves, strict=True))
        if not getattr(total, "requires_grad", False):
            return [torch.zeros_like(x) for x in leaves]
        return list(torch.autograd.grad(total, leaves, create_graph=True, materialize_grads=True))


def _floats(inputs: Sequence[Input | None]) -> list[Input]:
    return [x for x in inputs if x is not None and x.type in dtypes.FLOATS]


def _flat(result: Any) -> Iterator[Any]:
    yield from result if isinstance(result, list | tuple) else [result]


def _want(values: Any, dtype: str, tolerance: float) -> Json:
    scale = np.max(np.abs(values), initial=1, where=np.isfinite(values))
    return near(values, dtype, 1, tolerance * scale)
