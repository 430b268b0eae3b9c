"""Times the example Generate beside llama.cpp's F16, on one model, in fresh processes."""

import json
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median
from typing import Any

from model_cache import SMOLLM

from .workers import java, model_folder, output_of, provision

PROMPT, TOKENS = 256, 64
TARGET = 0.95
MEASURES = {
    "promptTokensPerSecond": f"reading a prompt of {PROMPT}",
    "tokensPerSecond": f"making {TOKENS} after it",
}
# The two round differently, so their tokens may part where two are nearly as likely.
AGREEING = 8


def run(options: Namespace) -> bool:
    """Returns whether the two start with the same tokens."""
    folder, ids = model_folder(SMOLLM), ",".join(str(1000 + 37 * i % 101) for i in range(PROMPT))
    peer = [provision("python-llama"), str(Path(__file__).with_name("llama_peer.py"))]
    example = [*java(options), "dev.tenon.examples.Generate", folder, "--device=cpu", "--json"]
    runs: list[list[dict[str, Any]]] = [[], [], []]
    with tempfile.TemporaryDirectory() as scratch:
        file = str(Path(scratch, "model.gguf"))
        output_of(*peer, "convert", folder, file)
        theirs = [*peer, "run", file, ids, str(TOKENS), str(options.threads)]
        commands = [
            [*example, f"--ids={ids}", f"--tokens={TOKENS}"],
            [*theirs, "flash"],
            [*theirs, "plain"],
        ]
        for _ in range(options.rounds):
            for answers, command in zip(runs, commands, strict=True):
                answers.append(json.loads(output_of(*command)))

    print(f"\n{'SmolLM2-135M, tokens a second':40}{'Tenon':>10}{'llama.cpp':>12}  speed")
    for key, title in MEASURES.items():
        ours, *peers = (median(answer[key] for answer in answers) for answers in runs)
        speed = ours / max(peers)
        verdict = "met" if speed >= TARGET else "SHORT"
        print(
            f"  {title:38}{ours:10.1f}{max(peers):12.1f}  {speed:.2f}, target {TARGET}: {verdict}"
        )
    pairs = list(zip(runs[0][0]["ids"], runs[1][0]["ids"], strict=True))
    same = next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))
    print(f"  The first {same} of {len(pairs)} tokens are the same")
    return same >= AGREEING
