"""How the sweep calls each op of the op table.

An entry is: the op, its inputs, NumPy's expression, and the numbers that Tenon's method takes
after its tensors. An expression that starts with "F." or "torch." is PyTorch's, for an op that
NumPy lacks. An input is a letter of OPERANDS. Text after a colon only tells entries apart.
"""

from dataclasses import replace

from .cases import Input

SIDE = 400


def spread(*shape: int, fill: str = "uniform") -> Input:
    """Its dtype, bounds and view are left for the sweep to fill in."""
    return Input(shape, "", fill)


def positions(limit: int, *shape: int) -> Input:
    return Input(shape, "int64", "uniform", (0, limit))


OPERANDS = {
    "m": spread(SIDE, SIDE),
    "e": replace(spread(SIDE, SIDE), bounds=(1, 7)),
    "v": spread(SIDE),
    "r": spread(SIDE, SIDE // 2),
    "u": spread(SIDE, 1),
    "s": spread(SIDE * 10, fill="sorted"),
    "q": spread(128, 128),
    "d": spread(128, 128, fill="definite"),
    "3": spread(SIDE * 100, 3),
    "h": spread(8, 128, 32),
    "l": spread(2, 32, 1024),
    "k": spread(32, 32, 3),
    "p": spread(2, 32, 48, 48),
    "f": spread(32, 32, 3, 3),
    "x": spread(SIDE, 4, fill="boxes"),
    "i": positions(SIDE, SIDE),
    "j": positions(SIDE, SIDE, SIDE),
    "n": positions(3, SIDE),
    "c": Input((SIDE, SIDE), "bool", "uniform"),
}

Entry = tuple[str, str, str, tuple[float, ...]]


def op(name: str, inputs: str, expression: str, *numbers: float) -> Entry:
    return name, inputs, expression, numbers


def snake(name: str) -> str:
    return "".join("_" + letter.lower() if letter.isupper() else letter for letter in name)


UNARY = """abs ceil floor round trunc negative positive sign square bitwiseInvert acos asin asinh
    atan atanh cos cosh sin sinh tan tanh exp expm1 log log1p log2 log10 sqrt reciprocal isfinite
    isinf isnan signbit logicalNot nonzero uniqueValues uniqueAll tril triu matrixTranspose flip
    diagonal trace transpose diag nanToNum cov corrcoef real imag conj"""
BINARY = """add multiply maximum minimum subtract floorDivide remainder bitwiseAnd bitwiseOr
    bitwiseXor atan2 copysign hypot logaddexp nextafter divide equal notEqual less lessEqual
    greater greaterEqual logicalAnd logicalOr logicalXor vecdot"""
REDUCTIONS = """sum prod max min argmax argmin all any countNonzero mean var std nansum nanmean
    nanvar nanstd nanmax nanmin"""
ALONG_AXIS = "cumulativeSum cumulativeProd sort diff unstack"
DECOMPOSITIONS = "inv det slogdet cholesky qr svd svdvals eigh eigvalsh eig eigvals pinv matrixRank"
TRANSFORMS = "fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftshift ifftshift"

ENTRIES = [
    *(op(name, "m", f"np.{snake(name)}(a)") for name in UNARY.split()),
    *(op(name, "mm", f"np.{snake(name)}(a, b)") for name in BINARY.split()),
    *(op(name, "m", f"np.{snake(name)}(a)") for name in REDUCTIONS.split()),
    *(
        op(f"{name}:axis {axis}", "m", f"np.{snake(name)}(a, axis={axis})", axis)
        for name in [*REDUCTIONS.split(), *ALONG_AXIS.split()]
        for axis in (0, 1)
    ),
    *(op(name, "d", f"np.linalg.{snake(name)}(a)") for name in DECOMPOSITIONS.split()),
    *(op(name, "m", f"np.fft.{name}(a)") for name in TRANSFORMS.split()),
    *(op(name, "m", f"np.fft.{name}(a.size)") for name in ["fftfreq", "rfftfreq"]),
    op("complex", "mm", "a + 1j * b"),
    op("acosh", "e", "np.acosh(a)"),
    op("pow", "me", "np.pow(a, b)"),
    op("pow:square", "m", "a ** 2", 2),
    op("bitwiseLeftShift", "me", "a << b"),
    op("bitwiseRightShift", "me", "a >> b"),
    op("add:number", "m", "a + 1", 1),
    op("add:row", "mv", "a + b"),
    op("add:column", "mu", "a + b"),
    op("relu", "m", "np.maximum(a, 0)"),
    op("sigmoid", "m", "1 / (1 + np.exp(-a))"),
    op("silu", "m", "a / (1 + np.exp(-a))"),
    op("erf", "m", "torch.erf(a)"),
    op("gelu", "m", "F.gelu(a)"),
    op("geluTanh", "m", "F.gelu(a, approximate='tanh')"),
    op("full", "m", "np.full(a.shape, 1, a.dtype)"),
    op("scalarLike", "m", "np.asarray(1, a.dtype)", 1),
    op("arange", "m", "np.arange(a.size, dtype=a.dtype)"),
    op("linspace", "m", "np.linspace(0, 100, a.size, dtype=a.dtype)"),
    op("eye", "m", "np.eye(len(a), dtype=a.dtype)"),
    op("meshgrid", "vv", "np.meshgrid(a, b)"),
    op("oneHot", "im", "(a[:, None] == np.arange(len(b))).astype(b.dtype)"),
    op("uniform", "m", "rng.random(a.shape, a.dtype)"),
    op("normal", "m", "rng.standard_normal(a.shape, a.dtype)"),
    op("integers", "m", "rng.integers(0, 100, a.shape, a.dtype)"),
    op("permutation", "j", "rng.permutation(a.size)"),
    op("to", "m", "np.asarray(a, device='cpu')"),
    op("copy", "m", "a.copy()"),
    op("astype:float32", "m", "a.astype(np.float32)"),
    op("astype:float64", "m", "a.astype(np.float64)"),
    op("astype:float16", "m", "a.astype(np.float16)"),
    op("astype:int32", "m", "a.astype(np.int32)"),
    op("where", "cmm", "np.where(a, b, c)"),
    op("whereNumber", "cm", "np.where(a, b, 0)"),
    op("whereNumbers", "m", "np.where(a, 1, 0)"),
    op("roundTo", "m", "np.round(a, 2)"),
    op("clip", "mmm", "np.clip(a, b, c)"),
    op("clipNumbers", "m", "np.clip(a, 0, 50)"),
    op("isClose", "mm", "np.isclose(a, b)", 1e-5, 1e-8),
    op("reshape", "m", "a.reshape(-1)"),
    op("permuteDims", "m", "np.permute_dims(a, (1, 0))"),
    op("moveaxis", "m", "np.moveaxis(a, 0, 1)", 0, 1),
    op("expandDims", "m", "np.expand_dims(a, 0)"),
    op("squeeze", "u", "np.squeeze(a)"),
    op("broadcastTo", "vm", "np.broadcast_to(a, b.shape)"),
    op("broadcastArrays", "vm", "np.broadcast_arrays(a, b)"),
    op("split", "m", "np.split(a, 4, 1)", 4, 1),
    op("splitBySize", "m", "np.split(a, range(64, len(a), 64))", 64, 0),
    op("splitAt", "m", "np.split(a, [7, 100], 1)"),
    *(op(f"concat:axis {n}", "mm", f"np.concat([a, b], axis={n})", n) for n in (0, 1)),
    *(op(f"stack:axis {n}", "mm", f"np.stack([a, b], axis={n})", n) for n in (0, 2)),
    op("tile", "m", "np.tile(a, (2, 2))"),
    *(op(f"repeat:axis {n}", "m", f"np.repeat(a, 2, {n})", 2, n) for n in (0, 1)),
    op("repeat:counts", "mn", "np.repeat(a, b, 0)", 0),
    op("roll", "m", "np.roll(a, 7, 1)", 7, 1),
    op("pad:constant", "m", "np.pad(a, 3)"),
    op("pad:reflect", "m", "np.pad(a, 3, 'reflect')"),
    op("slice", "m", "a[:, 7:100]", 1, 7, 100),
    op("get:positions", "mi", "a[b]"),
    op("get:mask", "mc", "a[b]"),
    op("set", "mmi", "assigned(a, b, c)"),
    op("scatterAdd", "mmi", "added_at(a, b, c)"),
    *(op(f"take:axis {n}", "mi", f"np.take(a, b, {n})", n) for n in (0, 1)),
    op("takeAlongAxis", "mj", "np.take_along_axis(a, b, 1)", 1),
    op("logSumExp", "m", "np.log(np.exp(a - a.max(1, keepdims=True)).sum(1)) + a.max(1)", 1),
    op("quantile", "m", "np.quantile(a, 0.3, 1)", 0.3, 1),
    op("nanquantile", "m", "np.nanquantile(a, 0.3, 1)", 0.3, 1),
    op("bincount", "v", "np.bincount(a)"),
    op("histogram", "m", "np.histogram(a)"),
    op("histogramByEdges", "ms", "np.histogram(a, b)"),
    op("interp", "mss", "np.interp(a, b, c)"),
    op("argsort", "m", "np.argsort(a, stable=True)"),
    op("topK", "m", "top_k(a, 10)", 10),
    op("searchsorted", "sm", "np.searchsorted(a, b)"),
    op("isin", "mv", "np.isin(a, b)"),
    op("matmul", "qq", "a @ b"),
    op("matmul:vector", "mv", "a @ b"),
    op("matmulAs", "qq", "np.matmul(a, b, dtype=float if a.dtype.kind == 'f' else int)"),
    op("tensordot", "qq", "np.tensordot(a, b, ([0], [1]))"),
    op("tensordotLast", "qq", "np.tensordot(a, b, 1)"),
    op("outer", "vv", "np.outer(a, b)"),
    op("cross", "33", "np.linalg.cross(a, b)"),
    op("einsum", "mm", "np.einsum('ij,ij->i', a, b)"),
    op("solve", "dq", "np.linalg.solve(a, b)"),
    op("solveTriangular", "dq", "np.linalg.solve(np.triu(a), b)"),
    op("matrixPower", "q", "np.linalg.matrix_power(a, 2)", 2),
    op("lstsq", "dq", "np.linalg.lstsq(a, b)"),
    op("vectorNorm", "m", "np.linalg.vector_norm(a)"),
    op("matrixNorm", "m", "np.linalg.matrix_norm(a, ord=1)", 1),
    op("frobeniusNorm", "m", "np.linalg.matrix_norm(a)"),
    op("nuclearNorm", "d", "np.linalg.matrix_norm(a, ord='nuc')"),
    op("softmax", "m", "softmax(a)", 1),
    op("softmax:axis 0", "m", "softmax(a.T)", 0),
    op("logSoftmax", "m", "np.log(softmax(a))", 1),
    op("layerNorm", "mvv", "layer_norm(a, b, c)", 1e-5),
    op("rmsNorm", "mv", "a / np.sqrt((a * a).mean(1, keepdims=True) + 1e-5) * b", 1e-5),
    op("groupNorm", "p", "F.group_norm(a, 8)"),
    op("normalize", "m", "a / np.linalg.vector_norm(a, axis=1, keepdims=True)", 1),
    op("batchNorm", "mvvvv", "(a - b) * (d / np.sqrt(c + 1e-5)) + e", 1e-5),
    op("linear", "qq", "a @ b.T"),
    op("embedding", "im", "b[a]"),
    op("attention", "hhh", "softmax(a @ b.mT * 32**-0.5) @ c"),
    op("rotary", "mrr", "rotary(a, b, c)"),
    op("crossEntropy", "mi", "-np.log(softmax(a)[np.arange(len(b)), b]).mean()"),
    op("nllLoss", "mi", "-a[np.arange(len(b)), b].mean()"),
    op("mseLoss", "mm", "np.square(a - b).mean()"),
    op("l1Loss", "mm", "np.abs(a - b).mean()"),
    op("huberLoss", "mm", "F.huber_loss(a, b)", 1),
    op("binaryCrossEntropyWithLogits", "mm", "(np.logaddexp(0, -a) + (1 - b) * a).mean()"),
    op("stopGradient", "m", "a.view()"),
    op("dropout", "m", "F.dropout(a, 0.1)"),
    op("batchNormTraining", "mv", "(a - a.mean(0)) / np.sqrt(a.var(0) + 1e-5)"),
    op("sgd", "mm", "a - 0.1 * b"),
    op("adamW", "mm", "a * 0.999 - (a * 0.9 + b * 0.1) / (np.sqrt(a * 0.9 + b * b * 0.1) + 1e-8)"),
    op("conv1d", "lk", "F.conv1d(a, b)"),
    op("conv2d", "pf", "F.conv2d(a, b)"),
    op("convTranspose2d", "pf", "F.conv_transpose2d(a, b, stride=2)"),
    op("maxPool1d", "l", "F.max_pool1d(a, 2)"),
    op("maxPool2d", "p", "F.max_pool2d(a, 2)"),
    op("avgPool1d", "l", "F.avg_pool1d(a, 2)"),
    op("avgPool2d", "p", "F.avg_pool2d(a, 2)"),
    op("resize", "p", "F.interpolate(a, (64, 64), mode='bilinear')"),
    op("nms", "xv", "nms(a, b, 0.5)", 0.5),
]
