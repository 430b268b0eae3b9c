"""Convolution, pooling, resizing and boxes. `nn` is the module formulas, or pytorch."""

import itertools
from types import ModuleType
from typing import Any

import numpy as np

from oracle import dtypes, formulas
from oracle.book import REFUSALS, Book, exactly, near
from oracle.cases.layers import MOSTLY_FLOATS, layer_type, maybe
from oracle.dtypes import FLOATS, WORKING, Array, Shape
from oracle.inputs import Draw, Input
from oracle.program import Conv, Nn, Pool, Resize
from oracle.tolerances import Tolerance, of_terms


def each(draw: Draw, dims: int, low: int, high: int) -> Shape:
    return tuple(draw.integer(low, high) for _ in range(dims))


def short(numbers: Shape) -> Shape:
    """As a caller would write it: one number, if it is the same for all axes."""
    return numbers[:1] if len(set(numbers)) == 1 else numbers


def convolve(
    book: Book, draw: Draw, nn: ModuleType, x: Input, weight: Input, steps: list[Shape], groups: int
) -> None:
    stride, padding, dilation = map(short, steps)
    options = Conv.defaults().stride(stride).padding(padding).dilation(dilation).groups(groups)
    bias = maybe(draw, weight.type, weight.array.shape[:1])
    call = getattr(Nn, f"conv{len(steps[0])}d")(x, weight, bias, options)
    tolerance = of_terms("dot", formulas.conv)
    book.formula(call, layer_type(x, weight), tolerance, nn.conv, x, weight, bias, *steps, groups)


def convolutions(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, dims, _ in itertools.product(MOSTLY_FLOATS, [1, 2], range(10)):
        groups, inputs, outputs = draw.pick([1, 1, 2, 3]), draw.integer(1, 3), draw.integer(1, 4)
        batch = draw.pick([(), (0,), (1,), (1,), (3,)])
        x = draw.tensor(dtype, (*batch, groups * inputs, *each(draw, dims, 1, 12)))
        weight = draw.tensor(dtype, (groups * outputs, inputs, *each(draw, dims, 1, 3)))
        steps = [each(draw, dims, 1, 3), each(draw, dims, 0, 3), each(draw, dims, 1, 2)]
        convolve(book, draw, nn, x, weight, steps, groups)
    # A stem, 3 x 3 blocks, pointwise ones, depthwise ones, patches, and a long signal.
    layers: list[tuple[Shape, Shape, int, int]] = [
        ((1, 3, 61, 67), (20, 3, 7, 7), 2, 3),
        ((2, 37, 29, 31), (41, 37, 3, 3), 1, 1),
        ((1, 130, 7, 7), (70, 130, 3, 3), 1, 1),
        ((3, 160, 13, 18), (100, 160, 3, 3), 1, 0),
        ((5, 45, 13, 9), (79, 45, 3, 3), 2, 1),
        ((2, 70, 19, 21), (50, 70, 1, 1), 1, 0),
        ((1, 33, 14, 15), (18, 33, 1, 1), 2, 0),
        ((2, 24, 40, 41), (24, 1, 3, 3), 1, 1),
        ((1, 20, 29, 30), (40, 1, 7, 7), 2, 3),
        ((1, 3, 32, 48), (19, 3, 16, 16), 16, 0),
        ((2, 9, 5003), (11, 9, 5), 1, 2),
    ]
    for dtype, (shape, kernel, stride, padding) in itertools.product(WORKING, layers):
        x, weight = draw.tensor(dtype, shape), draw.tensor(dtype, kernel)
        steps = [(number,) * (len(shape) - 2) for number in (stride, padding, 1)]
        convolve(book, draw, nn, x, weight, steps, shape[1] // kernel[1])
    x, weight = draw.tensor("float32", (1, 4, 5, 5)), draw.tensor("float32", (3, 4, 2, 2))
    plain = Conv.defaults()
    for options in [plain.groups(2), plain.groups(0), plain.stride([0]), plain.padding([-1])]:
        book.refuse(Nn.conv2d(x, weight, None, options))
    book.refuse(Nn.conv2d(x, weight, draw.tensor("float32", (4,)), plain))
    book.refuse(Nn.conv1d(x, weight, None, plain))
    uneven_convolutions(book, draw, nn)


def window_terms(x: Array, weight: Array, *rest: Any) -> Any:
    """As the terms of a convolution, if each weight were as large as its whole kernel."""
    kernels = np.broadcast_to(np.abs(weight).sum((2, 3), keepdims=True), weight.shape)
    return formulas.conv(np.abs(x), kernels, *rest)


def uneven_convolutions(book: Book, draw: Draw, nn: ModuleType) -> None:
    """Sparse data shows the errors that Winograd's method mixes in, which only it may have."""
    layers = [((2, 37, 12, 15), 41), ((1, 160, 7, 7), 100)]
    for (shape, filters), density in itertools.product(layers, [1, 0.1, 0.01]):
        values = [draw.plain("float32", size) for size in (shape, (filters, shape[1], 3, 3))]
        x, weight = (
            draw.given(v * (draw.rng.random(v.shape) < density), "float32") for v in values
        )
        steps: list[Shape] = [(1, 1)] * 3
        convolve(book, draw, nn, x, weight, steps, 1)
        call = Nn.conv2d(x, weight, None, Conv.defaults().padding([1]).winograd())
        tolerance = Tolerance("winograd", window_terms)
        book.formula(call, "float32", tolerance, nn.conv, x, weight, None, *steps, 1)


def pool(book: Book, draw: Draw, nn: ModuleType, x: Input, steps: list[Shape]) -> None:
    (size, stride, padding), ceil, count_padding = steps, draw.chance(), draw.chance()
    options = Pool.window(short(size)).padding(short(padding))
    options = options if stride == size else options.stride(short(stride))
    options = options.ceilMode() if ceil else options
    call = getattr(Nn, f"maxPool{len(size)}d")(x, options)
    try:
        greatest = nn.max_pool(x.array.astype("f8" if x.type in FLOATS else "i8"), *steps, ceil)
        book.expect(call, exactly(greatest, x.type, signed_zeros=False))
    except REFUSALS:
        book.refuse(call)
    options = options if count_padding else options.excludePadding()
    call, tolerance = getattr(Nn, f"avgPool{len(size)}d")(x, options), of_terms("sum", nn.avg_pool)
    book.formula(call, layer_type(x), tolerance, nn.avg_pool, x, *steps, ceil, count_padding)


def pools(book: Book, draw: Draw, nn: ModuleType) -> None:
    for dtype, dims, _ in itertools.product([*MOSTLY_FLOATS, "int64"], [1, 2], range(10)):
        batch, size = draw.pick([(), (0,), (1,), (2,)]), each(draw, dims, 1, 4)
        x = draw.tensor(dtype, (*batch, draw.integer(1, 3), *each(draw, dims, 1, 11)), "holed")
        stride = draw.pick([size, each(draw, dims, 1, 3)])
        pool(book, draw, nn, x, [size, stride, tuple(draw.integer(0, n // 2) for n in size)])
    x = draw.tensor("float32", (2, 33, 57, 59))
    pool(book, draw, nn, x, [(3, 3), (2, 2), (1, 1)])
    pool(book, draw, nn, x, [(57, 59), (57, 59), (0, 0)])
    flat = draw.given(np.full((1, 224, 224), 0.1), "float32")
    pool(book, draw, nn, flat, [(224, 224), (224, 224), (0, 0)])
    for options in [Pool.window([2]).padding([2]), Pool.window([0]), Pool.window([2, 2, 2])]:
        book.refuse(Nn.maxPool2d(x, options))


def resize(book: Book, nn: ModuleType, x: Input, sizes: Shape, mode: str, option: str) -> None:
    options = getattr(Resize, mode)(sizes)
    call = Nn.resize(x, getattr(options, option)() if option else options)
    arguments = (sizes, mode, option == "alignCorners", option == "antialias")
    if x.type in FLOATS and mode != "nearest":
        # PyTorch's positions are rounded, by an epsilon of the size of the axis.
        reach = max(x.array.shape[2:]) if x.type == "float64" else 1
        tolerance = Tolerance("dot", lambda x, *_: np.max(np.abs(x)) * reach)
        return book.formula(call, x.type, tolerance, nn.resize, x, *arguments)
    values = nn.resize(x.array.astype(np.float64), *arguments)
    if x.type in FLOATS:
        return book.expect(call, exactly(values, x.type))
    is_tie = np.abs(values % 1 - 0.5) < 1e-9
    return book.expect(call, near(np.rint(values), x.type, 0, is_tie))


def image(draw: Draw, dtype: str, dims: int) -> Input:
    shape = (*each(draw, 2, 1, 2), *each(draw, dims, 1, 30 // dims))
    return draw.tensor(dtype, shape, "plain" if dtype in FLOATS else "wild")


def resizes(book: Book, draw: Draw, nn: ModuleType) -> None:
    ways = [("nearest", ""), ("linear", ""), ("linear", "alignCorners")]
    for dtype, dims, way in itertools.product([*FLOATS, "uint8"] * 2, [1, 2, 3], ways):
        resize(book, nn, image(draw, dtype, dims), each(draw, dims, 1, 40 // dims), *way)
    x = draw.tensor("float32", (3, 4))
    for options in [Resize.linear([0]), Resize.linear([1, 2, 3]), Resize.nearest([2]).antialias()]:
        book.refuse(Nn.resize(x, options))
    book.refuse(Nn.resize(x, Resize.cubic([2]).alignCorners().antialias()))


def filters(book: Book, draw: Draw, nn: ModuleType) -> None:
    ways = [("cubic", ""), ("cubic", "alignCorners"), ("cubic", "antialias")]
    for dtype, way in itertools.product([*FLOATS, "uint8"] * 8, [*ways, ("linear", "antialias")]):
        resize(book, nn, image(draw, dtype, 2), each(draw, 2, 1, 20), *way)
    photo = draw.tensor("float32", (1, 3, 240, 321))
    for mode in ("linear", "cubic"):
        resize(book, nn, photo, (37, 50), mode, "antialias")


def suppress(boxes: Array, scores: Array, threshold: float) -> Array:
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], 1)
    kept: list[int] = []
    for i in np.argsort(-scores, stable=True):
        low, high = np.maximum(boxes[kept, :2], boxes[i, :2]), np.minimum(boxes[kept], boxes[i])
        shared = np.prod(np.maximum(high[:, 2:] - low, 0), 1)
        if not np.any(shared / (areas[kept] + areas[i] - shared) > threshold):
            kept.append(i)
    return np.array(kept, np.int64)


def suppressions(book: Book, draw: Draw, nn: ModuleType) -> None:
    """PyTorch leaves this op to torchvision, so the reference is its definition."""
    for dtype, count in itertools.product([*FLOATS, "int32"], [0, 1, 2, 30, 700]):
        corners = draw.rng.integers(0, 40, (count, 2))
        values = np.hstack([corners, corners + draw.rng.integers(0, 25, (count, 2))])
        boxes = draw.given(values, dtype)
        scores = draw.given(np.round(draw.plain("float32", (count,)), 1), dtypes.or_float64(dtype))
        for threshold in (0.0, 0.25, 0.5, 1.0):
            kept = suppress(values, scores.array, threshold)
            book.expect(Nn.nms(boxes, scores, threshold), exactly(kept))
    for call in [Nn.nms(scores, scores, 0.5), Nn.nms(boxes, scores, 1.5)]:
        book.refuse(call)


def transposed_convolutions(book: Book, draw: Draw, nn: ModuleType) -> None:
    def enlarge(x: Input, weight: Input, steps: list[Shape], groups: int) -> None:
        stride, padding, extra, dilation = steps
        options = Conv.defaults().stride(short(stride)).padding(short(padding)).groups(groups)
        options = options.dilation(short(dilation)).outputPadding(short(extra))
        bias = maybe(draw, weight.type, (groups * weight.array.shape[1],))
        given = (x, weight, bias, stride, padding, extra, groups, dilation)
        call, terms = (
            Nn.convTranspose2d(x, weight, bias, options),
            of_terms("dot", formulas.conv_transpose),
        )
        book.formula(call, layer_type(x, weight), terms, nn.conv_transpose, *given)

    for dtype, _ in itertools.product(MOSTLY_FLOATS, range(12)):
        groups, inputs = draw.pick([1, 1, 2, 3]), draw.integer(1, 3)
        batch = draw.pick([(), (0,), (1,), (1,), (3,)])
        x = draw.tensor(dtype, (*batch, groups * inputs, *each(draw, 2, 5, 9)))
        weight = draw.tensor(dtype, (groups * inputs, draw.integer(1, 4), *each(draw, 2, 1, 3)))
        stride, dilation = each(draw, 2, 1, 3), each(draw, 2, 1, 2)
        extra = tuple(draw.integer(0, max(pair) - 1) for pair in zip(stride, dilation, strict=True))
        enlarge(x, weight, [stride, each(draw, 2, 0, 2), extra, dilation], groups)
    for dtype, (size, step) in itertools.product(WORKING, [(4, 2), (3, 1)]):
        x, weight = draw.tensor(dtype, (3, 37, 21, 23)), draw.tensor(dtype, (37, 19, size, size))
        enlarge(x, weight, [(step, step), (1, 1), (0, 0), (1, 1)], 1)
    x, weight = draw.tensor("float32", (1, 4, 2, 2)), draw.tensor("float32", (4, 4, 2, 2))
    plain = Conv.defaults()
    for options in [plain.groups(3), plain.groups(0), plain.padding([2]), plain.outputPadding([1])]:
        book.refuse(Nn.convTranspose2d(x, weight, None, options))
    book.refuse(Nn.convTranspose2d(x, draw.tensor("float32", (3, 4, 2, 2)), None, plain))
    book.refuse(Nn.conv2d(x, weight, None, plain.stride([2]).outputPadding([1])))


WRITERS = [convolutions, pools, resizes, suppressions]
TORCH_WRITERS = [filters]
WRITERS += [transposed_convolutions]
