"""The cases of `Fused`. TenonOps.java has the functions."""

from collections.abc import Iterator

from .cases import Baseline, Case, Input, Row

CHAIN = "{0}.tanh(a * b + a) * b"
TEN_OPS = "{0}.maximum({0}.sqrt({0}.abs((a * b + a) * b - a)) * b + a, b) - a"


def chains() -> Iterator[Case]:
    for size in [1 << 24, 16_000_057]:
        inputs = (Input((size,)),) * 2
        peers = {
            "numpy": CHAIN.format("np"),
            "torch": CHAIN.format("torch"),
            "jax": CHAIN.format("np"),
        }
        add = Baseline(Case(f"add {size}", "add", inputs, {}), 0.7)
        yield Case(
            f"fused chain {size}", "fused:chain", inputs, peers, (), None, {"jax": 0.95}, add
        )


def others() -> Iterator[Case]:
    peers = {"numpy": TEN_OPS.format("np"), "torch": TEN_OPS.format("torch")}
    yield Case("ten fused ops 16", "fused:ten", (Input((16,)),) * 2, peers, targets={"numpy": 10})
    peers = {"numpy": "np.square(a - b).sum(1)", "torch": "(a - b).square().sum(1)"}
    peers["jax"] = peers["numpy"]
    inputs = Input((100_003, 128)), Input((128,))
    yield Case("fused distances 100003x128", "fused:distances", inputs, peers)


CHAIN_ROW = Row("chain", "tanh(a*b+a)*b, 16M, fused", 3, tuple(chains()))
FUSED_ROW = Row("fused", "other fused functions", 1, tuple(others()))
