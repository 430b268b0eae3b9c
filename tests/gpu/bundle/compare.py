"""Times PyTorch on the rows of a `selftest --bench`, whose output comes on standard input.

usage: compare.py [DEVICE]   (by default, each GPU that was measured)
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

try:
    import torch
    import torch.nn.functional as functional
except ImportError:
    print("There is no PyTorch here to compare with.")
    sys.exit()

Work = Callable[[], object]


def seconds(device: str, work: Work) -> float:
    def timed(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            work()
        if device != "cpu":
            torch.cuda.synchronize(device)
        return (time.perf_counter() - start) / runs

    timed(1)
    runs = min(max(int(0.05 / timed(1)), 1), 1000)
    return statistics.median(timed(runs) for _ in range(5))


def row(name: str, side: int, device: str) -> tuple[int, Work] | None:
    """The bytes or operations that Tenon counts for a row, and the same work in PyTorch."""
    attend = functional.scaled_dot_product_attention
    if name == "attentionCache":
        keys, values = torch.rand(2, 1, 8, side, 128, device=device)
        return 8 * keys.numel(), lambda: attend(keys[:, :, :4], keys, values)
    if name == "large":
        return None
    a, b = torch.rand(2, side, side, device=device)
    half, first, count, cube = a.half(), b[0], side * side, 2 * side**3
    half_row, heads = first.half(), a.reshape(1, -1, side, min(side, 128))
    return {
        "add": (12 * count, lambda: a + b),
        "gelu": (8 * count, lambda: functional.gelu(a)),
        "sum": (4 * count, a.sum),
        "columns": (4 * count, lambda: a.sum(0)),
        "oneRow": (2 * count, lambda: functional.linear(half_row, half)),
        "transpose": (8 * count, a.T.contiguous),
        "softmax": (8 * count, lambda: a.softmax(-1)),
        "layerNorm": (8 * count, lambda: functional.layer_norm(a, [side], first, first)),
        "launch": (0, lambda: first + first),
        "roundTrip": (0, lambda: (first + first).cpu()),
        "gemm": (cube, lambda: a @ b),
        "gemmHalf": (cube, lambda: half @ half),
        "attention": (cube, lambda: attend(heads, heads, heads, is_causal=True)),
    }.get(name)


def compare(rates: dict[str, Any], device: str) -> None:
    print(f"\nTenon's speed beside PyTorch {torch.__version__}, on {device}")
    for name, ours in rates.items():
        if found := row(name, ours["side"], device):
            amount, taken = found[0], seconds(device, found[1])
            theirs = amount / taken / 1e9 if amount else taken * 1e6
            speed = ours["rate"] / theirs if amount else theirs / ours["rate"]
            print(f"  {name:16}{theirs:12.2f} {ours['unit']:8} {speed:.2f}")


def main(device: str = "") -> None:
    if not device and not torch.cuda.is_available():
        print("The PyTorch here has no GPU to compare on.")
        return
    text = sys.stdin.read()
    report = json.loads(text[text.rindex("```json") :].strip().strip("`").removeprefix("json"))
    for name, details in report.items():
        if name.startswith("cuda:"):
            compare(details["rates"], device or name)


if __name__ == "__main__":
    main(*sys.argv[1:])
