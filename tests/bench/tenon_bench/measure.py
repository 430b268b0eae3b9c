"""Times a case in alternating rounds, after checking that the libraries agree on its result."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import numpy as np

from .cases import Case
from .workers import Worker

# Of the greatest magnitude in the result. Libraries sum in different orders; integers are exact.
TOLERANCE = {"float32": 2e-4, "float64": 1e-11, "complex64": 2e-4, "complex128": 1e-11}
SAMPLES_A_TURN = 3
# A peer that sets no target, and needs this many seconds for a call, gets one round.
SLOW = 0.25


@dataclass
class Timing:
    samples: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return median(self.samples)

    @property
    def spread(self) -> float:
        """Half of the range between the quartiles, as a share of the median."""
        if len(self.samples) < 2:
            return 0
        low, _, high = quantiles(self.samples, method="inclusive")
        return (high - low) / 2 / self.median


@dataclass
class Measurement:
    case: Case
    timings: dict[str, Timing]
    # How each peer's result differs from Tenon's, if it does.
    disagreements: dict[str, str]
    # Tenon's, for the case's baseline.
    baseline: Timing | None = None

    def speed(self, *peers: str) -> float | None:
        """Tenon's speed against the fastest of these peers that ran."""
        medians = [self.timings[peer].median for peer in peers if peer in self.timings]
        return min(medians) / self.timings["tenon"].median if medians else None

    def is_wrong(self) -> bool:
        """ND4J sums with less care than the rest, so its word counts only where it is alone."""
        peers = set(self.timings) - {"tenon", "nd4j"} or {"nd4j"}
        return bool(peers & set(self.disagreements))

    def gain(self) -> float | None:
        """Tenon's speed against its own in the baseline."""
        return self.baseline.median / self.timings["tenon"].median if self.baseline else None


def disagreement(actual: Any, expected: Any, tolerance: float | None = None) -> str | None:
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return f"{actual.dtype}{list(actual.shape)} against {expected.dtype}{list(expected.shape)}"
    allowed = (tolerance or TOLERANCE.get(expected.dtype.name, 0)) * np.abs(expected).max()
    error = np.abs(actual - expected).max()
    return None if error <= allowed else f"off by {error:.3g}, where {allowed:.3g} is allowed"


def check(
    case: Case, workers: list[Worker], folder: Path
) -> tuple[dict[str, float], dict[str, str]]:
    """Prepares each worker. Returns the time of its first call, and how results differ."""
    results = {worker.name: folder / f"result-{worker.name}.npy" for worker in workers}
    firsts = {w.name: w.prepare(case, folder, results[w.name])["seconds"] for w in workers}
    ours = np.load(results.pop("tenon"))
    differences = {
        name: disagreement(ours, np.load(file), case.tolerance) for name, file in results.items()
    }
    return firsts, {name: how for name, how in differences.items() if how}


def measure(
    case: Case, workers: list[Worker], folder: Path, rounds: int, turn: float
) -> Measurement:
    """`turn` is the seconds that one library has in one round, its warm-up included."""
    estimates, disagreements = check(case, workers, folder)
    timings = {worker.name: Timing() for worker in workers}
    baseline = Timing() if case.baseline else None
    share = turn / (SAMPLES_A_TURN + 1)
    for number in range(rounds):
        first = number % len(workers)
        for worker in workers[first:] + workers[:first]:
            estimate = estimates[worker.name]
            if worker.name == "nd4j" and number > 0 and estimate > SLOW:
                continue
            samples = max(1, min(SAMPLES_A_TURN, int(turn / estimate) - 1))
            # The longer first warm-up lets a JVM compile the op's path.
            warm_up = turn if number == 0 else share
            timings[worker.name].samples += worker.time(warm_up, share, samples, jmh=True)
            estimates[worker.name] = timings[worker.name].median
        if case.baseline and baseline:
            # A worker holds one case at a time.
            tenon = next(worker for worker in workers if worker.name == "tenon")
            tenon.prepare(case.baseline.case, folder, None)
            baseline.samples += tenon.time(turn, share, SAMPLES_A_TURN, jmh=True)
            tenon.prepare(case, folder, None)
    return Measurement(case, timings, disagreements, baseline)
