"""Resident memory over a long training run, and during one long attention. For Linux."""

from argparse import Namespace

from .workers import java, output_of

STEPS, MOST_GROWTH = (1000, 10_000), 1.05
TOKENS, MOST_SCRATCH = 8192, 64
# The heap is resident from the start, so that only native memory can grow.
HEAP = ("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch")


def run(options: Namespace) -> None:
    def measured(*arguments: object) -> list[float]:
        command = [*java(options), *HEAP, "dev.tenon.bench.Footprint", *map(str, arguments)]
        return list(map(float, output_of(*command).split()))

    def verdict(found: float, most: float) -> str:
        return f"target at most {most}: {'met' if found <= most else 'SHORT'}"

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
