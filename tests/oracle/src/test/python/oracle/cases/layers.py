"""Activations, norms, attention and losses. `nn` is the module formulas, or pytorch."""

import itertools
import math
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from oracle import dtypes, formulas
from oracle.book import Book, exactly
from oracle.cases.elementwise import sweep
from oracle.dtypes import ALL, FLOATS, INTEGERS, WORKING, Array, Shape
from oracle.inputs import EDGES, THREADED, Draw, Input
from oracle.program import Attention, Nn
from oracle.tolerances import Tolerance, of_terms

MOSTLY_FLOATS = [*FLOATS, *FLOATS, "int8", "uint32"]
LARGE_ROWS: list[Shape] = [(THREADED // 385, 385), (3, THREADED // 3)]


def layer_type(*inputs: Input | None) -> str:
    return dtypes.or_float64(dtypes.promote(*(x.type for x in inputs if x is not None)))


def underflow(dtype: str) -> float:
    """The scale at which a value below the least normal float may be lost."""
    eps, tiny, _ = dtypes.float_limits(dtypes.working(dtype))
    return tiny / eps


def maybe(draw: Draw, dtype: str, shape: Shape) -> Input | None:
    return draw.tensor(dtype, shape) if draw.chance(0.7) else None


def activate(book: Book, nn: ModuleType, x: Input) -> None:
    dtype = dtypes.promote(x.type, x.type if x.type in FLOATS else "float16")
    floor = underflow(dtype)
    scales = {
        "sigmoid": (nn.sigmoid, lambda x: formulas.sigmoid(x) + floor),
        "silu": (nn.silu, lambda x: np.abs(x) * (formulas.sigmoid(x) + floor)),
        "gelu": (nn.gelu, np.abs),
        "geluTanh": (nn.gelu_tanh, np.abs),
    }
    for op, (reference, scale) in scales.items():
        book.formula(getattr(Nn, op)(x), dtype, Tolerance("exponential", scale), reference, x)
    if x.type in FLOATS:
        book.expect(Nn.relu(x), exactly(nn.relu(x.array), x.type, signed_zeros=False))
    elif x.type in INTEGERS:
        book.compare(Nn.relu(x), formulas.relu, x)


def activations(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype in ALL:
        for shape in [(), (0, 2), draw.shape(), (3, 37)]:
            activate(book, nn, draw.tensor(dtype, shape))
    for dtype in FLOATS:
        values = sweep(draw, dtype).array
        # At the ends of the range the formulas overflow, or multiply an infinity by zero.
        activate(book, nn, draw.given(np.where(np.abs(values) > 1e100, 0, values), dtype))
        infinity = draw.given([np.inf], dtype)
        for op in ["silu", "gelu", "geluTanh"]:
            book.expect(getattr(Nn, op)(infinity), exactly([np.inf], dtype))
    activate(book, nn, draw.tensor("float32", (THREADED // 2,), "plain", "compact"))
    book.refuse(Nn.relu(draw.given([True])))


def softmax(book: Book, nn: ModuleType, x: Input, axis: int) -> None:
    dtype = layer_type(x)

    def log_scale(x: Array, axis: int) -> Any:
        return 1 - formulas.log_softmax(x, axis)

    def scale(x: Array, axis: int) -> Any:
        return formulas.softmax(x, axis) * log_scale(x, axis) + underflow(dtype)

    book.formula(Nn.softmax(x, axis), dtype, Tolerance("exponential", scale), nn.softmax, x, axis)
    tolerance = Tolerance("exponential", log_scale)
    book.formula(Nn.logSoftmax(x, axis), dtype, tolerance, nn.log_softmax, x, axis)


def softmaxes(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, _ in itertools.product(MOSTLY_FLOATS, range(8)):
        x = draw.tensor(dtype, draw.shape(1), "holed" if dtype in FLOATS else "plain")
        softmax(book, nn, x, draw.axis(x.array.ndim))
    for dtype, size in itertools.product(WORKING, EDGES):
        values = draw.plain(dtype, (2, size)) * draw.pick([1, 30]) + draw.pick([0, 1e4, -1e4])
        softmax(book, nn, draw.given(values, dtype), draw.pick([1, 1, 0]))
    for dtype in FLOATS:
        rows = [[-np.inf, -np.inf], [-np.inf, 0], [np.inf, 0], [np.nan, 0], [6e4, -6e3]]
        softmax(book, nn, draw.given(rows, dtype), -1)
    for shape in LARGE_ROWS:
        softmax(book, nn, draw.tensor("float32", shape), -1)
    softmax(book, nn, draw.given(np.arange(100_000) == 0, "float32"), 0)


def norm_scale(
    center: bool, x: Array, weight: Array | None, bias: Array | None, rank: int, epsilon: float
) -> Any:
    mean = partial(np.mean, axis=tuple(range(-rank, 0)), keepdims=True)
    deviation = np.sqrt(mean((x - center * mean(x)) ** 2) + epsilon)
    gain = np.abs(1 if weight is None else weight) / deviation
    return (np.abs(x) + center * mean(np.abs(x))) * gain + (0 if bias is None else np.abs(bias))


def normalize(book: Book, draw: Draw, nn: ModuleType, x: Input, rank: int) -> None:
    shape, epsilon = x.array.shape[-rank:], draw.pick([1e-5, 1e-12, 0.1])
    kind = draw.pick([x.type, x.type, "float32"])
    weight = maybe(draw, kind, shape) if rank == 1 else draw.tensor(kind, shape)
    bias = maybe(draw, kind, shape)
    call, dtype = Nn.layerNorm(x, weight, bias, epsilon), layer_type(x, weight, bias)
    tolerance = Tolerance("norm", partial(norm_scale, True))
    book.formula(call, dtype, tolerance, nn.layer_norm, x, weight, bias, rank, epsilon)
    tolerance = Tolerance("norm", lambda x, w, *rest: norm_scale(False, x, w, None, *rest))
    call, dtype = Nn.rmsNorm(x, weight, epsilon), layer_type(x, weight)
    book.formula(call, dtype, tolerance, nn.rms_norm, x, weight, rank, epsilon)


def norms(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, _ in itertools.product(MOSTLY_FLOATS, range(8)):
        x = draw.tensor(dtype, draw.shape(1), draw.pick(["plain", "plain", "holed"]))
        normalize(book, draw, nn, x, draw.integer(1, min(2, x.array.ndim)))
    for dtype, size in itertools.product(WORKING, EDGES):
        values = draw.plain(dtype, (2, size)) + draw.pick([0, 1000])
        normalize(book, draw, nn, draw.given(values, dtype), 1)
    for shape in LARGE_ROWS:
        normalize(book, draw, nn, draw.tensor("float32", shape), 1)
    x, three = draw.tensor("float32", (2, 4)), draw.tensor("float32", (3,))
    for call in [Nn.layerNorm(x, three, None, 0.1), Nn.layerNorm(x, None, three, 0.1)]:
        book.refuse(call)
    for call in [Nn.rmsNorm(x, three, 0.1), Nn.rmsNorm(x, None, -1.0)]:
        book.refuse(call)
    book.refuse(Nn.batchNorm(x, three, three, None, None, 0.1))


def batch_norm_scale(x: Array, mean: Array, variance: Array, *affine: Any) -> Any:
    weight, bias, epsilon = (None if a is None else np.abs(a) for a in affine)
    return formulas.batch_norm(np.abs(x), -np.abs(mean), variance, weight, bias, epsilon or 0)


def batch_norms(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, _ in itertools.product(FLOATS, range(12)):
        channels = (draw.integer(1, 5),)
        x = draw.tensor(dtype, (draw.integer(0, 3), *channels, *draw.shape(0, 2)))
        variance = draw.given(np.abs(draw.plain(dtype, channels)), dtype)
        given = (x, draw.tensor(dtype, channels), variance)
        affine = (maybe(draw, dtype, channels), maybe(draw, dtype, channels), 1e-5)
        tolerance = Tolerance("norm", batch_norm_scale)
        book.formula(
            Nn.batchNorm(*given, *affine), dtype, tolerance, nn.batch_norm, *given, *affine
        )


def linears(book: Book, draw: Draw, nn: ModuleType) -> None:
    sizes = [(draw.shape(0, 3), *draw.shape(2, 2)) for _ in range(12)]
    sizes += [((5,), 33, 17), ((1,), 384, 130), ((2, 45), 530, 150)]
    for dtype, (batch, inputs, outputs) in itertools.product(FLOATS, sizes):
        x, weight = draw.tensor(dtype, (*batch, inputs)), draw.tensor(dtype, (outputs, inputs))
        bias, tolerance = maybe(draw, dtype, (outputs,)), of_terms("dot", formulas.linear)
        book.formula(Nn.linear(x, weight), dtype, tolerance, nn.linear, x, weight, None)
        book.formula(Nn.linear(x, weight, bias), dtype, tolerance, nn.linear, x, weight, bias)
    x, weight = draw.tensor("int32", (2, 3)), draw.tensor("int32", (4, 3))
    bias = draw.tensor("int32", (4,))
    book.expect(Nn.linear(x, weight, bias), exactly(nn.linear(x.array, weight.array, bias.array)))
    for call in [Nn.linear(x, bias), Nn.linear(bias, weight), Nn.linear(x, x, bias)]:
        book.refuse(call)


def embeddings(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, kind in itertools.product(FLOATS, INTEGERS):
        table = draw.tensor(dtype, (11, draw.pick([1, 5, 384])), "wild")
        ids = draw.given(draw.rng.integers(0, 11, draw.shape(0, 2)), kind)
        rows = nn.embedding(ids.array.astype(np.int64), table.array)
        book.expect(Nn.embedding(ids, table), exactly(rows, dtype))
    for bad in [[11], [-1], [1.0]]:
        book.refuse(Nn.embedding(draw.given(bad), table))


def attention_scale(query: Array, key: Array, value: Array, bias: Array, scale: Any) -> Any:
    """An error in a score moves its weight by as much, relatively."""
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else abs(scale)
    scores = np.abs(query) @ np.abs(key.mT) * factor + np.abs(np.where(np.isinf(bias), 0, bias))
    weighted = formulas.attention(query, key, np.abs(value), bias, scale)
    return weighted * (1 + np.max(scores, -1, keepdims=True))


def attentions(book: Book, draw: Draw, nn: ModuleType) -> None:
    def sizes() -> tuple[Shape, int, int, int]:
        return draw.shape(0, 2), draw.integer(1, 9), draw.integer(1, 9), draw.integer(1, 9)

    cases = [(dtype, sizes()) for dtype in FLOATS * 16]
    cases += [("float32", large) for large in [((2, 6), 65, 130, 32), ((3,), 1, 600, 64)] * 3]
    for dtype, (batch, queries, keys, size) in cases:
        shared = (*batch[:-1], 1) if batch and draw.chance(0.2) else batch
        shapes = [(*batch, queries, size), (*shared, keys, size), (*shared, keys, size + 2)]
        given = [draw.tensor(dtype, shape) for shape in shapes]
        options, bias = Attention.defaults(), np.zeros((queries, keys))
        tolerance = Tolerance("exponential", attention_scale)
        book.formula(Nn.attention(*given), dtype, tolerance, nn.attention, *given, bias, None)
        kind, scale = draw.pick(["", "bool", dtype]), draw.pick([None, 0.3])
        if kind:
            shape = draw.broadcastable((*batch, queries, keys))
            mask = draw.tensor(kind, shape)
            if kind != "bool":
                mask = draw.given(np.where(draw.plain("bool", shape), mask.array, -np.inf), kind)
            options = options.mask(mask)
            bias = bias + (np.where(mask.array, 0, -np.inf) if kind == "bool" else mask.array)
        if draw.chance():
            options, bias = options.causal(), bias + np.triu(np.full(bias.shape, -np.inf), 1)
        call = Nn.attention(*given, options if scale is None else options.scale(scale))
        book.formula(call, dtype, tolerance, nn.attention, *given, bias, scale)
    a, b = draw.tensor("float32", (2, 3)), draw.tensor("float32", (3, 2))
    for call in [Nn.attention(a, b, b), Nn.attention(a, a, b)]:
        book.refuse(call)
    book.refuse(Nn.attention(a, a, a, Attention.defaults().mask(a)))


def losses(book: Book, draw: Draw, nn: ModuleType) -> None:
    shapes: list[Shape] = [(5,), (1, 1), (4, 7), (0, 3), (2, 3, 4), (2, 5, 3, 2), (70, 1000)]
    for dtype, shape in itertools.product(FLOATS, shapes):
        axis = min(1, len(shape) - 1)
        logits = draw.given(draw.plain(dtype, shape) * draw.pick([1, 50]), dtype)
        classes = draw.rng.integers(0, shape[axis], shape[:axis] + shape[axis + 1 :])
        labels = draw.given(classes, draw.pick(["int16", "int64", "uint32"]))
        shares = draw.given(formulas.softmax(draw.plain("float64", shape), axis), dtype)
        tolerance = Tolerance("exponential", lambda *given: 1 + formulas.cross_entropy(*given))
        for targets, plain in [(labels, np.asarray(classes)), (shares, shares)]:
            call = Nn.crossEntropy(logits, targets)
            book.formula(call, dtype, tolerance, nn.cross_entropy, logits, plain)
    logits = draw.tensor("float32", (2, 3))
    for bad in [[0, 3], [0, -100], [0], [0.5, 0.5]]:
        book.refuse(Nn.crossEntropy(logits, draw.given(bad)))


def group_norms(book: Book, draw: Draw, nn: ModuleType) -> None:
    def scale(x: Array, groups: int, weight: Array | None, bias: Array | None, eps: float) -> Any:
        spreads = np.std(x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups), -1)
        most = [
            np.max(np.abs(1 if part is None else part), initial=1) for part in (x, weight, bias)
        ]
        return 2 * most[0] * most[1] / math.sqrt(np.min(spreads, initial=1) ** 2 + eps) + most[2]

    for dtype, _ in itertools.product(MOSTLY_FLOATS, range(6)):
        groups, rest = draw.integer(1, 3), draw.pick([(), (5,), (3, 4), (2, 1, 9)])
        x = draw.tensor(dtype, (draw.pick([0, 1, 3]), groups * draw.integer(2, 4), *rest))
        weight, bias = (maybe(draw, dtype, x.array.shape[1:2]) for _ in range(2))
        # PyTorch takes no bias without a weight.
        bias = None if weight is None else bias
        given = (x, groups, weight, bias, 1e-3)
        book.formula(
            Nn.groupNorm(*given), layer_type(x), Tolerance("norm", scale), nn.group_norm, *given
        )
    x = draw.tensor("float32", (2, 6, 3))
    for groups in [0, -1, 4]:
        book.refuse(Nn.groupNorm(x, groups, None, None, 1e-5))
    book.refuse(Nn.groupNorm(x, 2, draw.tensor("float32", (2,)), None, 1e-5))
    book.refuse(Nn.groupNorm(draw.tensor("float32", (6,)), 2, None, None, 1e-5))


def unit_vectors(book: Book, draw: Draw, nn: ModuleType) -> None:
    tolerance = Tolerance("norm", nn.normalize)
    for dtype, _ in itertools.product(MOSTLY_FLOATS, range(6)):
        x = draw.tensor(dtype, draw.shape(1))
        axis, order = draw.axis(x.array.ndim), draw.pick([1.0, 2.0, 3.0])
        book.formula(
            Nn.normalize(x, axis), layer_type(x), tolerance, nn.normalize, x, 2, axis, 1e-12
        )
        call = Nn.normalize(x, axis, order, 2.0)
        book.formula(call, layer_type(x), tolerance, nn.normalize, x, order, axis, 2.0)
    for dtype in FLOATS:
        book.expect(Nn.normalize(draw.given([0, 0], dtype), 0), exactly([0, 0], dtype))
    book.refuse(Nn.normalize(x, 0, 2.0, -1.0))


WRITERS = [activations, softmaxes, norms, batch_norms, linears, embeddings, attentions, losses]
WRITERS += [group_norms, unit_vectors]
