"""Times Embedder beside LangChain4j's in-process MiniLM, from text to vector, in fresh JVMs."""

import json
import os
import subprocess
from argparse import Namespace
from statistics import median
from typing import Any

from model_cache import MINILM_WHOLE

from .workers import java, model_folder

# The key in Serving.java's answer, its title and its unit.
MEASURES = [
    ("first", "JVM start to first vector", "ms"),
    ("resident", "resident memory by then", "MiB"),
    ("single", "one short text", "ms"),
    ("batch", "a batch of 64 texts", "ms"),
    ("threads", "single texts from 8 threads, each", "ms"),
]
TARGETS = dict.fromkeys(["single", "batch", "threads"], 1.1)
TOLERANCE = 1e-4


def serve(options: Namespace, library: str, *arguments: object) -> dict[str, Any]:
    launch = java(options, *["langchain4j"] * (library == "langchain4j"))
    # DJL, under LangChain4j's tokenizer, would otherwise report to its makers.
    quiet = {"OPT_OUT_TRACKING": "true", "DJL_OFFLINE": "true"}
    command = [*launch, "dev.tenon.bench.Serving", library, model_folder(MINILM_WHOLE)]
    out = subprocess.check_output([*command, *map(str, arguments)], env=os.environ | quiet)
    answer: dict[str, Any] = json.loads(out.splitlines()[-1])
    return answer


def run(options: Namespace) -> bool:
    """Returns whether the two give the same vector."""
    runs: dict[str, list[dict[str, Any]]] = {"tenon": [], "langchain4j": []}
    for library in runs:
        serve(options, library, "time", 0)  # Each unpacks its libraries once for all runs.
    for _ in range(options.rounds):
        for library, answers in runs.items():
            answers.append(serve(options, library, "time", options.seconds / 4))

    print(f"\n{'serving all-MiniLM-L6-v2':40}{'Tenon':>13}{'LangChain4j':>14}  ratio")
    for key, title, unit in MEASURES:
        ours, theirs = (median(answer[key] for answer in answers) for answers in runs.values())
        ratio = f"{theirs / ours:.2f}" if ours else "unknown"
        if target := TARGETS.get(key):
            ratio += f", target {target}: {'met' if theirs / ours >= target else 'SHORT'}"
        print(f"  {title:38}{ours:9.1f} {unit:3}{theirs:10.1f} {unit:3}  {ratio}")

    sizes = serve(options, "tenon", "soak", options.requests)["resident"]
    print(f"  Tenon's MiB after each tenth of {options.requests} requests:", *map(round, sizes))
    vectors = (answers[0]["vector"] for answers in runs.values())
    distance = max(abs(a - b) for a, b in zip(*vectors, strict=True))
    print(f"  The vectors differ by {distance:.1e}")
    return bool(distance < TOLERANCE)
