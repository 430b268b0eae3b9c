"""Data with structure, on both sides of each size at which an op changes its algorithm.

Random data hides the faults that need ties, zeros or a wide range of magnitudes.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from oracle.book import Book, exactly, within
from oracle.cases import linalg, products, reductions, sorting
from oracle.dtypes import Array
from oracle.inputs import Draw
from oracle.program import Attention, Linalg, Nn, Resize, Tensor, java_index
from oracle.tolerances import Tolerance

# Counting sort; the block of the readers; a line and a block of a reduction; a sort that leaves the
# cache; a segment of a reduction; the least work for two threads.
LENGTHS = [128, 1024, 4096, 16384, 49152, 65536, 131072]
# faer's recursion in LU, QR and Cholesky, and its divide and conquer in SVD and eigh.
ORDERS = [16, 17, 48, 49, 64, 65, 127, 128, 129]


def vectors(draw: Draw, length: int) -> Iterator[Array]:
    ramp = np.arange(length, dtype=np.float64)
    yield np.where(draw.rng.random(length) < 0.01, draw.rng.normal(0, 2, length), 0)
    yield ramp % 3
    yield np.full(length, 0.1)
    yield ramp
    yield -ramp
    yield draw.rng.normal(0, 1, length) * 10.0 ** draw.rng.integers(-12, 12, length)


def matrices(draw: Draw, order: int) -> Iterator[Array]:
    i, j = np.indices((order, order))
    yield (draw.rng.random((order, order)) < 1 / order).astype(np.float64)
    yield ((i ^ j) & 7).astype(np.float64)
    yield np.minimum(np.minimum(i, j), 4).astype(np.float64)
    yield ((i == 0) ^ (j == 0)).astype(np.float64)
    yield np.ones((order, order))
    yield draw.rng.normal(0, 1, (order, order)) * 10.0 ** np.linspace(-8, 8, order)


def long_vectors(book: Book, draw: Draw) -> None:
    for length in (edge + step for edge in LENGTHS for step in (-1, 1)):
        kinds = list(vectors(draw, length))
        for values in kinds if length < 5000 else [draw.pick(kinds), draw.pick(kinds)]:
            x = draw.given(values, draw.pick(["float32", "float64"]))
            sorting.sorts_of(book, x)
            for op in ["sum", "max", "argmax", "argmin", "mean"]:
                reductions.over_axes(book, op, x, None, False)
            # Eighths add up exactly; a running sum of like terms otherwise drifts, as NumPy's does.
            eighths = draw.given(np.round(x.array * 8) / 8, x.type)
            reductions.running(book, eighths, "cumulativeSum", 0, False)
            book.compare(x.abs(), np.abs, x)


def decompositions(book: Book, draw: Draw) -> None:
    sparse = [(draw.rng.random((150, 150)) < 1 / 150).astype(np.float64) for _ in range(12)]
    every = [matrix for order in ORDERS for matrix in matrices(draw, order)]
    for values in [*every, *sparse, sparse[0][:130], sparse[1][:, :130]]:
        a = draw.given(values, layout="compact")
        linalg.svd(book, a)
        book.expect(Linalg.matrixRank(a), exactly(np.linalg.matrix_rank(values)))
    for values in [*sparse, np.ones((100, 100))]:
        # On some processors, NumPy's own rounding passes its default tolerance.
        inverse = linalg.solved(np.linalg.pinv(values, rtol=1e-13), "float64", values, 1e-13)
        book.expect(Linalg.pinv(draw.given(values, layout="compact")), inverse)
    for values in every:
        a = draw.given(values, layout="compact")
        linalg.qr(book, a)
        linalg.eigh(book, a)
        products.matmul(book, a, a)
        # A heavy diagonal makes it regular, and its lower triangle positive definite.
        regular = linalg.definite(draw, a)
        inverse, lower = np.linalg.inv(regular.array), np.linalg.cholesky(regular.array)
        book.expect(Linalg.inv(regular), linalg.solved(inverse, "float64", regular.array))
        want = linalg.decomposed(lower, "float64", lower, linalg.largest(lower))
        book.expect(Linalg.cholesky(regular), want)


def fits(book: Book, draw: Draw) -> None:
    """NumPy's own defaults, on data as people have it."""
    for x, dtype in itertools.product(
        [np.arange(2000, 2021), np.linspace(0, 1000, 20000)], ["float32", "float64"]
    ):
        a, y = draw.given(np.stack([x, np.ones_like(x)], 1), dtype), draw.given(3 * x - 6000, dtype)
        wide = linalg.wide(a)
        line = np.linalg.lstsq(wide, linalg.wide(y))[0]
        book.expect(Linalg.lstsq(a, y), linalg.solved(line, dtype, wide))
        book.expect(Linalg.pinv(a), linalg.solved(np.linalg.pinv(wide), dtype, wide))


def shared_systems(book: Book, draw: Draw) -> None:
    for own, columns in itertools.product([(), (2, 1, 1), (3, 1), (1, 4)], [1, 130]):
        a = linalg.definite(draw, draw.tensor("float64", (*own, 5, 5)))
        b = draw.tensor("float64", (2, 3, 4, 5, columns))
        x = np.linalg.solve(a.array, b.array)
        book.expect(Linalg.solve(a, b), linalg.solved(x, "float64", a.array))


def long_repeats(book: Book, draw: Draw) -> None:
    x = draw.given(np.arange(5), "int8")
    for counts in [(0, 2**20, 0, 0, 3), (2**20 - 1, 0, 2, 2**20, 0), (0, 0, 0, 0, 0)]:
        book.expect(x.repeat(draw.given(counts), 0), exactly(np.repeat(x.array, counts)))


def long_chains(book: Book, draw: Draw) -> None:
    factors = [draw.given([1, -1], "int32") for _ in range(1001)]
    for count in (32, 33, 41):
        book.expect(
            Tensor.einsum(",".join("i" * count) + "->i", factors[:count]),
            exactly([1, (-1) ** count], "int32"),
        )
    book.refuse(Tensor.einsum(",".join("i" * 1001), factors))


def masked_infinities(book: Book, draw: Draw) -> None:
    """What is masked, or has no weight, has no effect. NumPy and PyTorch give NaN for some."""
    inf, nan = np.inf, np.nan
    for values, median in [
        ([1, 2, inf, inf], inf),
        ([-inf, -inf, -inf, 1], -inf),
        ([-3e38, 3e38], 0),
    ]:
        book.expect(draw.given(values, "float32").quantile(0.5), exactly(median, "float32"))

    def column(*values: float) -> Array:
        return np.array(values, np.float64)[:, None]

    query, first = draw.given(column(1, 1)), Attention.defaults().mask(draw.given([True, False]))
    added = Attention.defaults().mask(draw.given([0, -inf]))
    for hole, options in itertools.product([inf, -inf, nan], [first, added]):
        for key, value in [(column(1, hole), column(5, 7)), (column(1, 1), column(5, hole))]:
            call = Nn.attention(query, draw.given(key), draw.given(value), options)
            book.expect(call, exactly(column(5, 5)))
    for hole in (inf, -inf, nan):
        call = Nn.attention(
            query, query, draw.given(column(5, hole)), Attention.defaults().causal()
        )
        book.expect(call, exactly(column(5, hole)))

    loss = Nn.crossEntropy(draw.given([[1, 1, -inf]]), draw.given([[0.5, 0.5, 0]]))
    book.expect(loss, within(Tolerance("exponential"), np.log(2), "float64"))
    stretched = Nn.resize(draw.given([1, nan, 3]), Resize.linear([5]).alignCorners())
    book.expect(stretched, exactly([1, nan, nan, nan, 3]))


def empty_selections(book: Book, draw: Draw) -> None:
    x = draw.tensor("float64", (4, 5))
    for shape in [(0,), (4, 0), (0, 5), (0, 0)]:
        mask = draw.given(np.zeros(shape, bool))
        book.expect(x.get([java_index(mask)]), exactly(x.array[mask.array]))
        book.expect(x.set(draw.given(1.0), [java_index(mask)]), exactly(x.array))
    book.refuse(x.get([java_index(draw.given(np.zeros((3, 0), bool)))]))
    for shape, axis in [((0, 3), 1), ((3, 0), 0)]:
        empty, beyond = draw.tensor("float64", shape), draw.given([5])
        book.compare(empty.take(beyond, axis), np.take, empty, beyond, axis)


WRITERS = [long_vectors, decompositions, fits, shared_systems, long_repeats, long_chains]
WRITERS += [masked_infinities, empty_selections]
