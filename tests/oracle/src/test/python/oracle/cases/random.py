"""Random tensors: against Philox written from its paper, and by their moments."""

import itertools
import math

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, near, within
from oracle.dtypes import FLOATS, INTEGERS, WORKING, Array, Shape
from oracle.inputs import THREADED, Draw
from oracle.program import DEVICE, Expr, Json, TensorRandom, java_dtype
from oracle.tolerances import Tolerance

LOW = 0xFFFFFFFF
SEEDS = [0, 42, -1, 0x0123456789ABCDEF]
SHAPES: list[Shape] = [(), (0, 2), (1,), (3, 5), (1027,)]


def philox(counter: list[Array], key: tuple[int, int]) -> Array:
    """Philox-4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), with 32-bit words held in uint64."""
    a, b, c, d = counter
    for number in range(10):
        k0, k1 = (key[0] + number * 0x9E3779B9) & LOW, (key[1] + number * 0xBB67AE85) & LOW
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (second >> 32) ^ b ^ k0, second & LOW, (first >> 32) ^ d ^ k1, first & LOW
    return np.stack([a, b, c, d], -1)


# A known answer of the authors' library, Random123.
_PI = [np.array([word], np.uint64) for word in (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)]
_ANSWER = [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]
assert philox(_PI, (0xA4093822, 0x299F31D0)).tolist() == [_ANSWER]


def words(seed: int, stream: int, blocks: int) -> Array:
    block = np.arange(blocks, dtype=np.uint64)
    counter = [block & LOW, block >> 32, np.full_like(block, stream), np.zeros_like(block)]
    return philox(counter, (seed & LOW, (seed >> 32) & LOW)).ravel()


def longs(seed: int, stream: int, blocks: int) -> Array:
    halves = words(seed, stream, blocks)
    return halves[0::2] | halves[1::2] << 32


def uniform(seed: int, stream: int, dtype: str, shape: Shape) -> Array:
    """Multiples of half the dtype's epsilon, from the high bits of a word or of a pair."""
    count, bits = math.prod(shape), 1 - round(math.log2(dtypes.float_limits(dtype)[0]))
    source, width = (longs, 64) if dtype == "float64" else (words, 32)
    high = source(seed, stream, count // 2 + 1)[:count] >> (width - bits)
    return np.asarray(high / 2.0**bits).reshape(shape)


def below(seed: int, stream: int, bound: int, count: int) -> list[int]:
    pairs = longs(seed, stream, count).reshape(count, 2).tolist()
    return [(low + (high << 64)) * bound >> 128 for low, high in pairs]


def normal(seed: int, stream: int, dtype: str, shape: Shape) -> Json:
    """By the Box-Muller transform."""
    pairs = uniform(seed, stream, dtypes.working(dtype), (*shape, 2))
    radius = np.sqrt(-2 * np.log1p(-pairs[..., 0]))
    values = radius * np.cos(2 * np.pi * pairs[..., 1])
    return within(Tolerance("exponential", lambda: radius), values, dtype)


def source_of(seed: int) -> Expr:
    return TensorRandom.seeded(seed).on(DEVICE)


def streams(book: Book, draw: Draw) -> None:
    for seed, dtype, shape in itertools.product(SEEDS, FLOATS, SHAPES):
        source, java = source_of(seed), java_dtype(dtype)
        first, second = source.uniform(java, shape), source.normal(java, shape)
        third = source.uniform(java, shape)
        checks = [(first, exactly(uniform(seed, 0, dtype, shape), dtype))]
        checks += [(second, normal(seed, 1, dtype, shape))]
        checks += [(third, exactly(uniform(seed, 2, dtype, shape), dtype))]
        book.expect_all(draw.pick([first, second]), checks)
    for dtype, shape in itertools.product(INTEGERS, SHAPES):
        limits, seed = np.iinfo(dtype), draw.pick(SEEDS)
        for low, high in [(0, 1), (3, 10), (limits.min, min(limits.max + 1, 2**63 - 1))]:
            values = [low + n for n in below(seed, 0, high - low, math.prod(shape))]
            call = source_of(seed).integers(java_dtype(dtype), shape, low, high)
            book.expect(call, exactly(np.array(values, dtype).reshape(shape)))
    for seed, count in itertools.product(SEEDS, [0, 1, 2, 10, 5000]):
        keys = np.array(below(seed, 0, 2**64 - 1, count), np.uint64)
        book.expect(source_of(seed).permutation(count), exactly(np.argsort(keys, stable=True)))
    for dtype in WORKING:
        call = source_of(7).uniform(java_dtype(dtype), [THREADED])
        book.expect(call, exactly(uniform(7, 0, dtype, (THREADED,)), dtype))
    source, real, whole = source_of(0), java_dtype("float32"), java_dtype("uint8")
    for call in [source.uniform(whole, [1]), source.normal(whole, [1]), source.permutation(-1)]:
        book.refuse(call)
    for java, low, high in [(real, 0, 1), (whole, 1, 1), (whole, -1, 1), (whole, 0, 257)]:
        book.refuse(source.integers(java, [1], low, high))


def moments(book: Book, draw: Draw) -> None:
    """Each is within five standard errors of the distribution's own."""
    count = 100_000

    def check(call: Expr, moment: list[float]) -> None:
        """`moment[k]` is the mean of the k-th power."""
        x, checks = call.astype(java_dtype("float64")), []
        for k in range(1, 5):
            error = math.sqrt((moment[2 * k] - moment[k] ** 2) / count)
            checks.append((x.pow(k).mean(), near(moment[k], "float64", 0, 5 * error)))
        centered, variance = x.subtract(moment[1]), moment[2] - moment[1] ** 2
        with_next = centered.multiply(centered.roll(1)).mean()
        checks.append((with_next, near(0.0, "float64", 0, 5 * variance / math.sqrt(count))))
        book.expect_all(call, checks)

    for dtype in WORKING:
        java = java_dtype(dtype)
        check(source_of(1).uniform(java, [count]), [1 / (k + 1) for k in range(9)])
        check(source_of(2).normal(java, [count]), [1.0, 0.0, 1.0, 0.0, 3.0, 0.0, 15.0, 0.0, 105.0])
    die = [float(np.mean(np.arange(1, 7) ** k)) for k in range(9)]
    check(source_of(3).integers(java_dtype("int8"), [count], 1, 7), die)


WRITERS = [streams, moments]
