"""Measures rows and prints them as they come, and then their summary."""

import math
import re
import tempfile
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from .cases import Row
from .measure import Measurement, Timing, measure
from .rows import LEAST_TARGET, MEAN_ROWS, MEAN_TARGET, SMALL_ADD, TWO_THREADS_TARGET
from .workers import TITLES, Workers

LONGEST_TURN = 0.6


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "us")] if seconds >= 0.9995 * pair[0]),
        (1e-9, "ns"),
    )
    return f"{seconds / scale:#.3g}".rstrip(".") + " " + unit


def cell(timing: Timing | None) -> str:
    return f"{duration(timing.median)} {timing.spread:>4.0%}" if timing else "-"


def verdict(speed: float, target: float) -> str:
    return f"{speed:.2f}, target {target:g}: {'met' if speed >= target else 'SHORT'}"


def line(name: str, cells: Iterable[str], rest: str) -> str:
    return f"{name:<36}" + "".join(f"{text:>14}" for text in cells) + "  " + rest


def print_case(result: Measurement, columns: list[str]) -> None:
    speed = result.speed("numpy", "torch")
    notes = [f"{speed:5.2f}" if speed else "    -"]
    if result.case.op == "matmul":
        left, right = result.case.inputs
        work = 2 * math.prod(left.shape) * right.shape[-1]
        notes.append(f"{work / result.timings['tenon'].median / 1e9:.0f} GFLOP/s")
    print(
        line(
            "  " + result.case.name,
            (cell(result.timings.get(n)) for n in columns),
            "  ".join(notes),
        )
    )
    if result.case.baseline:
        print(line("    " + result.case.baseline.case.name, [cell(result.baseline)], "").rstrip())
    for name, how in result.disagreements.items():
        print(f"    Tenon and {TITLES[name]} disagree: {how}")


class Table:
    def __init__(self, options: Namespace, workers: Workers) -> None:
        self.options = options
        self.workers = workers
        self.rows: list[tuple[Row, list[Measurement]]] = []
        self.scaling: dict[str, float] = {}

    def add(self, row: Row) -> None:
        cases = [case for case in row.cases if re.search(self.options.case, case.name)]
        if not cases:
            return
        turns = self.options.rounds * sum(
            len(self.workers.have(case)) + bool(case.baseline) for case in cases
        )
        turn = min(LONGEST_TURN, self.options.seconds / turns)
        present = {worker.name for case in cases for worker in self.workers.have(case)}
        columns = [name for name in TITLES if name in present]
        print("\n" + line(row.name, (TITLES[name] for name in columns), "speed"))
        with tempfile.TemporaryDirectory(prefix="tenon-bench") as folder:
            self.rows.append((row, []))
            for case in cases:
                workers = self.workers.have(case)
                result = measure(case, workers, Path(folder), self.options.rounds, turn)
                print_case(result, columns)
                self.rows[-1][1].append(result)

    def add_threads(self) -> None:
        """Small ops on two Java threads, which a lock or a shared counter would hold back."""
        print("\n" + line("threads", ["one thread", "two threads"], "throughput"))
        tenon = self.workers["tenon"]
        share = min(LONGEST_TURN, self.options.seconds / self.options.rounds / 4) / 3
        with tempfile.TemporaryDirectory(prefix="tenon-bench") as folder:
            for name, copies in [("own tensors", 2), ("shared tensors", 1)]:
                tenon.prepare(SMALL_ADD, Path(folder), None, copies)
                tenon.time(6 * share, share, 1, jmh=True, threads=2)
                one, two = Timing(), Timing()
                for _ in range(self.options.rounds):
                    for threads, timing in [(1, one), (2, two)]:
                        timing.samples += tenon.time(share, share, 3, jmh=True, threads=threads)
                self.scaling[name] = 2 * one.median / two.median
                print(
                    line(f"  add 16, {name}", map(cell, [one, two]), f"{self.scaling[name]:5.2f}")
                )

    def summarise(self) -> None:
        print("\nSpeed against the faster of NumPy and PyTorch (geometric mean of a row's cases)")
        means = []
        for row, results in self.rows:
            speeds = [(s, r.case.name) for r in results if (s := r.speed("numpy", "torch"))]
            if speeds and row.target:
                mean = geometric_mean(speed for speed, _ in speeds)
                means += [mean] * (row in MEAN_ROWS)
                least = "least {:.2f}: {}".format(*min(speeds))
                print(f"  {row.title:<34}{verdict(mean, row.target):<26}{least}")
        whole = not self.options.case and {"numpy", "torch"} <= set(self.options.peers)
        if whole and len(means) == len(MEAN_ROWS):
            title = "geometric mean, small to resnet"
            print(f"  {title:<34}{verdict(geometric_mean(means), MEAN_TARGET)}")

        slow = [(s, r.case.name) for r in self.results() if (s := r.speed("numpy", "torch"))]
        for speed, name in sorted(slow)[: max(1, sum(s < LEAST_TARGET for s, _ in slow))]:
            print(f"  {'a slowest case':<34}{verdict(speed, LEAST_TARGET):<26}{name}")

        others = [
            (f"{result.case.name} against {TITLES[peer]}", speed, target)
            for result in self.results()
            for peer, target in result.case.targets.items()
            if (speed := result.speed(peer))
        ]
        for result in self.results():
            if (baseline := result.case.baseline) and (speed := result.gain()):
                is_same_op = baseline.case.op == result.case.op
                other = baseline.case.inputs[-1].dtype if is_same_op else baseline.case.op
                others.append((f"{result.case.name} against {other}", speed, baseline.target))
        for name, gain in self.scaling.items():
            others.append((f"two threads against one, {name}", gain, TWO_THREADS_TARGET))
        if others:
            print("\nOther targets")
        for name, speed, target in others:
            print(f"  {name:<50}{verdict(speed, target)}")

    def results(self) -> list[Measurement]:
        return [result for _, results in self.rows for result in results]

    def as_json(self) -> dict[str, Any]:
        return {
            "seconds": {
                result.case.name: {name: timing.samples for name, timing in result.timings.items()}
                for result in self.results()
            },
            "baselineSeconds": {
                result.case.name: result.baseline.samples
                for result in self.results()
                if result.baseline
            },
            "twoThreads": self.scaling,
        }
