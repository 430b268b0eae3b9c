"""The memory of a training step, of a long training run, and of one long attention."""

import subprocess
from argparse import Namespace
from bisect import bisect_left

from .rows import training_steps
from .workers import java, output_of, provision

STEPS, MOST_GROWTH = (1000, 10_000), 1.05
TOKENS, MOST_SCRATCH = 8192, 64
# The heap is resident from the start, so that only native memory can grow.
HEAP = ("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch")
MOST_BESIDE_PYTORCH = 1.2


def verdict(found: float, most: float) -> str:
    return f"target at most {most}: {'met' if found <= most else 'SHORT'}"


def compare_step(options: Namespace, model: str, shape: tuple[int, ...]) -> None:
    """Finds the least memory limit under which a step runs, in hundredths of PyTorch's peak."""
    sizes = list(map(str, shape))
    theirs = int(output_of(provision("python-torch"), "-m", "tenon_bench.training", model, *sizes))

    def fits(percent: int) -> bool:
        limit = f"-Dtenon.memory.max={theirs * percent // 100}"
        command = [*java(options), limit, "dev.tenon.bench.Footprint", "step", model, *sizes]
        return subprocess.check_output(command, text=True).strip() == "true"

    ratio = bisect_left(range(400), True, lo=25, key=fits) / 100
    print(
        f"  {model:12} {theirs * ratio / 2**20:6.1f} MiB, PyTorch {theirs / 2**20:6.1f} MiB;"
        f" {ratio:.2f}, {verdict(ratio, MOST_BESIDE_PYTORCH)}"
    )


def run(options: Namespace) -> None:
    def measured(*arguments: object) -> list[float]:
        command = [*java(options), *HEAP, "dev.tenon.bench.Footprint", *map(str, arguments)]
        return list(map(float, output_of(*command).split()))

    if "torch" in options.peers:
        print("\nTensor memory of a training step, at its peak")
        for case in training_steps():
            compare_step(options, case.op.removeprefix("train:"), case.inputs[0].shape)

    early, late = measured("train", *STEPS)
    if not early:
        print("\nResident memory was not measured: this system has no /proc")
        return
    [scratch] = measured("attention", TOKENS)
    print("\nResident memory")
    print(
        f"  training the MLP: {early:.0f} MiB after {STEPS[0]} steps, {late:.0f} after {STEPS[1]};"
        f" {late / early:.2f}, {verdict(late / early, MOST_GROWTH)}"
    )
    print(
        f"  attention of 8 heads at {TOKENS} tokens: {scratch:.1f} MiB of scratch,"
        f" {verdict(scratch, MOST_SCRATCH)}"
    )
