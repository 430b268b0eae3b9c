"""What is timed: an op, spelt for each library, on seeded inputs that all read from files."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Input:
    """`shape` is what the op sees, after the `view` of the stored array has been taken."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    # normal, gappy (with NaNs), uniform (in `bounds`), sorted, definite (a matrix), boxes or ones.
    fill: str = "normal"
    bounds: tuple[float, float] = (0, 1)
    # plain, transposed (the last two axes), or stepped (every other element of the last axis).
    view: str = "plain"

    def stored_shape(self) -> tuple[int, ...]:
        if self.view == "transposed":
            return (*self.shape[:-2], self.shape[-1], self.shape[-2])
        if self.view == "stepped":
            return (*self.shape[:-1], 2 * self.shape[-1])
        return self.shape

    def values(self, seed: int) -> Any:
        random = np.random.default_rng(seed)
        shape = self.stored_shape()
        if self.fill == "normal":
            values = random.standard_normal(shape, dtype=np.float32)
            if self.dtype.startswith("complex"):
                values = values + 1j * random.standard_normal(shape, dtype=np.float32)
        elif self.fill == "gappy":
            values = np.where(random.random(shape) < 0.05, np.nan, random.normal(1, 1, shape))
        elif self.fill == "ones":
            values = np.ones(shape)
        elif self.fill in ("definite", "boxes"):
            values = random.random(self.shape)
            if self.fill == "definite":
                values = values @ values.T + np.eye(len(values)) * len(values)
            else:
                values[:, 2:] += values[:, :2]
            values = values.T if self.view == "transposed" else values
            values = np.repeat(values, 2, -1) if self.view == "stepped" else values
        elif self.dtype == "bool":
            values = random.random(shape) < 0.5
        else:
            values = random.uniform(*self.bounds, shape)
        values = np.sort(values) if self.fill == "sorted" else values
        # npy has no bfloat16: Tenon converts, and NumPy stands in with its own half type.
        return values.astype("float16" if self.dtype == "bfloat16" else self.dtype, order="C")

    def describe(self, position: int, folder: Path) -> dict[str, str]:
        """Writes the file unless it is there, and tells a worker how to read it."""
        seed = zlib.crc32(f"{position} {self}".encode())
        file = folder / f"input-{seed:08x}.npy"
        if not file.exists():
            np.save(file, self.values(seed))
        return {"file": str(file), "dtype": self.dtype, "view": self.view}


@dataclass(frozen=True)
class Case:
    name: str
    # A method of Tensor, Nn or Linalg, or a name that TenonOps.java knows.
    op: str
    inputs: tuple[Input, ...]
    # For each Python peer that has the op, an expression in the inputs a, b, c and so on.
    expressions: Mapping[str, str]
    # The op's arguments after its tensors.
    numbers: tuple[float, ...] = ()
    model: str | None = None
    # Least speeds against single peers, besides the row's target.
    targets: Mapping[str, float] = field(default_factory=dict)
    baseline: "Baseline | None" = None
    # Of the greatest magnitude in the result, where a peer computes in a narrower type than that.
    tolerance: float | None = None


@dataclass(frozen=True)
class Baseline:
    """Another case that Tenon runs in the same rounds, and the least speed against it."""

    case: Case
    target: float


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    # The least speed against the faster of NumPy and PyTorch. A row without one has only the
    # targets of its cases, and no part in the mean of the rows.
    target: float | None
    cases: tuple[Case, ...]
