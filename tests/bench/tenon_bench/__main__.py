"""Times Tenon beside NumPy, PyTorch, ONNX Runtime and ND4J. docs/performance.md has the method."""

import json
import os
import platform
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from . import conversion, footprint, generation, machine, serving, sweep
from .rows import ROWS
from .table import Table
from .workers import ROOT, TITLES, RefusedError, Workers, startup

SLOW = ("startup", "footprint", "serving", "generate", "conversion")
NAMES = [*(row.name for row in ROWS), "threads", *SLOW, "ceilings"]
PEERS = [name for name in TITLES if name != "tenon"]


def parse() -> Namespace:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser = ArgumentParser("bench.py", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(NAMES)}; by default, all")
    add("--case", default="", metavar="REGEX", help="only the cases whose names match")
    add("--peers", default=",".join(PEERS), help="by default %(default)s; may be none")
    add("--quick", action="store_true", help="short rounds, without ND4J and whole programs")
    add(
        "--requests", type=int, default=100_000, help="for serving's memory; by default %(default)s"
    )
    add("--sweep", action="store_true", help="every op, dtype and layout, listing the slow ones")
    add("--threads", type=int, default=cores, help="for every library; by default %(default)s")
    add("--avx2", action="store_true", help="holds Tenon and the peers to AVX2, but ONNX Runtime")
    add("--rounds", type=int, help="by default 3")
    add("--seconds", type=float, help="of timing for one row; by default 12")
    add("--json", type=Path, metavar="FILE", help="also writes every sample")
    add("--library", type=Path, metavar="FILE", help="a native library, in place of the jar's")
    add("--core", action="append", default=[], metavar="PATH", help="classes ahead of the jars")
    add("--jvm-option", action="append", default=[], metavar="OPTION", help="as --jvm-option=-Xint")
    add("--jars", type=Path, default=ROOT / "build/bench", metavar="DIR", help="from benchJars")
    options = parser.parse_args()

    options.peers = [name for name in options.peers.split(",") if name != "none"]
    for name in [*set(options.rows) - set(NAMES), *set(options.peers) - set(PEERS)]:
        parser.error(
            f"{name} is neither a row ({', '.join(NAMES)}) nor a peer ({', '.join(PEERS)})"
        )
    if options.quick or options.sweep:
        options.peers = [name for name in options.peers if name != "nd4j"]
    options.rows = options.rows or [n for n in NAMES if not (options.quick and n in SLOW)]
    options.rounds = options.rounds or (2 if options.quick else 3)
    options.seconds = options.seconds or (3 if options.quick else 12)
    options.serves = "serving" in options.rows and not options.case and not options.sweep
    for folder in ["lib", *{"nd4j"} & set(options.peers), *["langchain4j"] * options.serves]:
        if not (options.jars / folder).is_dir():
            parser.error(f"there are no jars in {options.jars / folder}: run ./dev benchJars")
    return options


def run_table(options: Namespace, workers: Workers) -> bool:
    if "ceilings" in options.rows and not options.case:
        print("Ceilings: " + machine.ceilings(options.threads))
    print("Each cell is the median time of a call, and half the range between the quartiles.")
    table = Table(options, workers)
    for row in ROWS:
        if row.name in options.rows:
            table.add(row)
    if "threads" in options.rows and not options.case:
        table.add_threads()
    if options.case and not table.rows:
        sys.exit(f"No case matches {options.case}")
    table.summarise()
    if "startup" in options.rows and not options.case:
        print("  " + startup(options))
    if "footprint" in options.rows and not options.case:
        footprint.run(options)
    converts = "conversion" in options.rows and not options.case
    conversion_agrees = not converts or conversion.run(options)
    serving_agrees = not options.serves or serving.run(options)
    generates = "generate" in options.rows and not options.case
    generation_agrees = not generates or generation.run(options)
    if options.json:
        options.json.write_text(json.dumps(table.as_json(), indent=1))

    compared = [result for result in table.results() if len(result.timings) > 1]
    wrong = [result.case.name for result in compared if result.is_wrong()]
    print(f"\nResults agree in {len(compared) - len(wrong)} of {len(compared)} cases.")
    for name in wrong:
        print("  differs: " + name)
    return serving_agrees and generation_agrees and conversion_agrees and not wrong


def main() -> int:
    options = parse()
    print(f"{machine.processor()}, {platform.system()}, {options.threads} threads")
    if hasattr(os, "getloadavg") and (load := os.getloadavg()[0]) > 1:
        print(f"The load average is {load:.1f}: other work will disturb these timings.")
    with closing(Workers(options)) as workers:
        try:
            fine = sweep.run(options, workers) if options.sweep else run_table(options, workers)
        except RefusedError as error:
            sys.exit(str(error))
        for name, answer in workers.abouts.items():
            print(f"{TITLES[name]} {answer['about']}")
    return 0 if fine else 1


if __name__ == "__main__":
    sys.exit(main())
