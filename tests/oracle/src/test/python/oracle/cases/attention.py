"""Attention across its blocks' edges, with grouped heads and hidden keys; rotary embedding."""

import itertools
from types import ModuleType

import numpy as np

from oracle.book import Book, within
from oracle.cases.layers import attention_scale
from oracle.dtypes import FLOATS, WORKING, Array
from oracle.inputs import Draw
from oracle.program import Attention, Nn
from oracle.tolerances import Tolerance

TOLERANCE = Tolerance("exponential", attention_scale)
# Queries, keys, the size of a query and that of a value.
SIZES = [(1, 300, 64, 64), (3, 17, 20, 32), (4, 257, 16, 48), (5, 96, 32, 16), (17, 97, 7, 5)]
SIZES += [(64, 64, 16, 16), (65, 193, 33, 80), (130, 70, 8, 24)]


def caches(book: Book, draw: Draw, nn: ModuleType) -> None:
    for sizes, (heads, groups), dtype in itertools.product(
        SIZES, [(6, 2), (2, 1), (1, 1)], WORKING
    ):
        queries, keys, size, width = sizes
        batch = draw.pick([(), (2,)])
        query = draw.tensor(dtype, (*batch, heads, queries, size))
        key, value = (draw.plain(dtype, (*batch, groups, keys, n)) for n in (size, width))
        options, bias = Attention.defaults(), np.zeros((heads, queries, keys))
        if draw.chance(0.7):
            options = options.causalLowerRight()
            bias += np.triu(np.full((queries, keys), -np.inf), 1 + keys - queries)
        holed = [key.copy(), value.copy()]
        if draw.chance():
            hidden = draw.rng.random(keys) < 0.3
            shape = draw.pick([(keys,), (queries, keys), (heads, 1, keys)])
            allowed = (draw.rng.random(shape) < 0.8) & ~hidden
            terms = np.where(allowed, 0 if draw.chance() else draw.plain(dtype, shape), -np.inf)
            is_bool = not terms[allowed].any()
            options = options.mask(draw.given(allowed) if is_bool else draw.given(terms, dtype))
            bias = bias + terms
            for each in holed:
                each[..., hidden, :] = draw.pick([np.nan, np.inf, 1e30])
        call = Nn.attention(query, *map(draw.given, holed), options)
        wide = [x.astype(np.float64).repeat(heads // groups, -3) for x in (key, value)]
        book.formula(call, dtype, TOLERANCE, nn.attention, query, *wide, bias, None)
    query, key = draw.tensor("float32", (3, 2, 4)), draw.tensor("float32", (2, 2, 4))
    book.refuse(Nn.attention(query, key, key))
    book.refuse(Nn.attention(key.tile([3, 1, 1]), key, query))


def turned(x: Array, angles: Array, interleaved: bool) -> Array:
    """Each pair is a complex number."""
    n = angles.shape[-1]
    real, imaginary = (
        (np.s_[..., : 2 * n : 2], np.s_[..., 1 : 2 * n : 2])
        if interleaved
        else (np.s_[..., :n], np.s_[..., n : 2 * n])
    )
    pairs, result = (x[real] + 1j * x[imaginary]) * np.exp(1j * angles), x.copy()
    result[real], result[imaginary] = pairs.real, pairs.imag
    return result


def rotary(book: Book, draw: Draw, nn: ModuleType) -> None:
    tolerance = Tolerance("dot", lambda: 10)
    shapes = [
        ((8,), (4,)),
        ((2, 3, 5, 64), (5, 32)),
        ((5, 3, 9), (5, 1, 3)),
        ((0, 4), (2,)),
        ((3, 4), (0,)),
    ]
    for dtype, (shape, turns), op in itertools.product(
        FLOATS, shapes, ["rotary", "rotaryInterleaved"]
    ):
        x, angles = draw.tensor(dtype, shape), draw.rng.uniform(-9, 9, turns)
        call = getattr(Nn, op)(x, draw.given(np.cos(angles)), draw.given(np.sin(angles)))
        wanted = turned(x.array.astype(np.float64), angles, op != "rotary")
        book.expect(call, within(tolerance, wanted, dtype))
    x, two, three = (draw.tensor("float32", shape) for shape in [(2, 4), (2,), (3,)])
    for cos, sin in [(three, three), (two, three), (two.tile([3, 1]),) * 2]:
        book.refuse(Nn.rotary(x, cos, sin))


WRITERS = [caches, rotary]
