"""Times a million numbers from Clojure's vectors and back, beside NumPy with Python's lists."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from .workers import java, output_of, provision

COUNT, MOST_RATIO = 1_000_000, 2


def time_numpy(seconds: float) -> dict[str, Any]:
    """Answers as conversion.clj does: for each case, the seconds of a call and a weighted sum."""
    import numpy as np  # Only NumPy's own process has it.

    doubles = [i / 2 for i in range(COUNT)]
    rows = [doubles[i : i + 4] for i in range(0, COUNT, 4)]
    cases: dict[str, tuple[Any, Any]] = {
        "from integers": (np.array, list(range(COUNT))),
        "from doubles": (np.array, doubles),
        "from rows of 4 doubles": (np.array, rows),
        "from arrays of 4 doubles": (np.array, list(np.array(rows))),
        "to doubles": (np.ndarray.tolist, np.array(doubles)),
        "to rows of 4 doubles": (np.ndarray.tolist, np.array(rows)),
    }
    answer = {}
    for name, (convert, data) in cases.items():
        samples: list[float] = []
        while sum(samples) < seconds:
            start = perf_counter()
            result = convert(data)
            samples.append(perf_counter() - start)
        answer[name] = [median(samples), float(np.ravel(result) @ (np.arange(COUNT) % 7))]
    return answer


def run(options: Namespace) -> bool:
    """Returns whether the two give the same numbers."""
    if not (options.jars / "clojure").is_dir():
        sys.exit(f"there are no jars in {options.jars / 'clojure'}: run ./dev benchJars")
    commands: list[list[Any]] = [
        [*java(options, "clojure"), "clojure.main", Path(__file__).with_suffix(".clj")],
        [provision("python"), "-m", __name__],
    ]
    seconds = str(options.seconds / 24)
    rounds = [
        [json.loads(output_of(*command, seconds)) for command in commands]
        for _ in range(options.rounds)
    ]
    print(f"\n{'converting a million numbers':32}{'Clojure':>10}{'NumPy':>11}  times as long")
    for name in rounds[0][1]:
        ours, theirs = (median(pair[side][name][0] for pair in rounds) * 1e3 for side in (0, 1))
        verdict = "met" if ours <= MOST_RATIO * theirs else "SHORT"
        print(
            f"  {name:30}{ours:7.1f} ms{theirs:8.1f} ms"
            f"  {ours / theirs:.2f}, target at most {MOST_RATIO}: {verdict}"
        )
    tenon, numpy = rounds[0]
    wrong = [name for name in numpy if tenon[name][1] != numpy[name][1]]
    print(f"  The numbers differ in: {', '.join(wrong)}" if wrong else "  The numbers agree.")
    return not wrong


if __name__ == "__main__":
    print(json.dumps(time_numpy(float(sys.argv[1]))))
