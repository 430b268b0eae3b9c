"""The rows of the table, with their shapes and targets."""

from collections.abc import Iterator
from dataclasses import replace

from model_cache import MINILM, RESNET

from .cases import Case, Input, Row
from .fft_rows import FFT_ROW
from .fused_rows import CHAIN_ROW, FUSED_ROW
from .half_rows import HALF_ROWS
from .statistics_rows import STATISTICS_ROW

Shape = tuple[int, ...]


def size(shape: Shape) -> str:
    return "x".join(map(str, shape))


def case(
    op: str, numpy: str | None, torch: str, *shapes: Shape, number: float | None = None
) -> Case:
    expressions = {"torch": torch} | ({"numpy": numpy} if numpy else {})
    numbers = () if number is None else (number,)
    return Case(f"{op} {size(shapes[0])}", op, tuple(map(Input, shapes)), expressions, numbers)


def add(left: Shape, right: Shape) -> Case:
    name = f"add {size(left)}" + ("" if left == right else f" + {size(right)}")
    return Case(name, "add", (Input(left), Input(right)), {"numpy": "a + b", "torch": "a + b"})


def maths() -> Iterator[Case]:
    for shape in [(1 << 20,), (1_000_003,)]:
        yield case("exp", "np.exp(a)", "torch.exp(a)", shape)
        yield case("tanh", "np.tanh(a)", "torch.tanh(a)", shape)
        yield case("gelu", None, "F.gelu(a)", shape)


def normalisations() -> Iterator[Case]:
    for shape in [(1024, 1024), (1021, 1031), (8191, 129)]:
        yield case("softmax", "softmax(a)", "torch.softmax(a, -1)", shape, number=-1)
        layer_norm = "layer_norm(a, b, c)", f"F.layer_norm(a, {shape[1:]}, b, c)"
        yield case("layerNorm", *layer_norm, shape, shape[1:], shape[1:], number=1e-5)


def reductions() -> Iterator[Case]:
    for shape in [(256, 256, 256), (127, 251, 131)]:
        for op, torch in [("sum", "sum"), ("max", "amax"), ("argmax", "argmax")]:
            for axis in ["", "0", "1", "2"]:
                name = f"{op} {size(shape)} " + (f"axis {axis}" if axis else "all")
                expressions = {"numpy": f"a.{op}({axis})", "torch": f"a.{torch}({axis})"}
                yield Case(name, op, (Input(shape),), expressions, tuple(map(int, axis)))


def dot_products() -> Iterator[Case]:
    for shapes in [[(150_000, 300)] * 2, [(150_000, 300), (300,)], [(1001, 4099)] * 2]:
        found = case("vecdot", "np.vecdot(a, b)", "torch.linalg.vecdot(a, b)", *shapes)
        yield replace(found, name=f"{found.name} by {size(shapes[1])}")


def transposes() -> Iterator[Case]:
    for shape in [(4096, 4096), (4093, 4099)]:
        expressions = {"numpy": "np.ascontiguousarray(a)", "torch": "a.contiguous()"}
        inputs = (Input(shape, view="transposed"),)
        yield Case(f"transposed copy {size(shape)}", "copy", inputs, expressions)


def matmul(dtype: str, shape: Shape, transposed: str = "") -> Case:
    *batch, rows, depth, columns = shape
    views = ["transposed" if side == transposed else "plain" for side in "ab"]
    left = Input((*batch, rows, depth), dtype, view=views[0])
    right = Input((*batch, depth, columns), dtype, view=views[1])
    name = f"matmul {dtype} {size(shape)}" + (f" {transposed}.T" if transposed else "")
    return Case(name, "matmul", (left, right), {"numpy": "a @ b", "torch": "a @ b"})


def matmuls() -> Iterator[Case]:
    for dtype in ["float32", "float64"]:
        square = [(64, 64, 64), (256, 256, 256), (509, 521, 515), (1024,) * 3, (2048,) * 3]
        for shape in [*square, (1, 4096, 4096), (128, 384, 1536), (48, 127, 64, 129)]:
            yield matmul(dtype, shape)
        yield matmul(dtype, (512, 512, 512), "a")
        yield matmul(dtype, (512, 512, 512), "b")


def selections() -> Iterator[Case]:
    for table, count in [((30522, 384), 8192), ((100_003, 33), 65_537)]:
        inputs = Input(table), Input((count,), "int64", "uniform", (0, table[0]))
        expressions = {"numpy": "a.take(b, 0)", "torch": "a.index_select(0, b)"}
        yield Case(f"take {count} rows of {size(table)}", "take", inputs, expressions, (0,))
    for shape, k in [((1 << 20,), 100), ((1021, 1031), 10)]:
        yield case("sort", "np.sort(a)", "a.sort()", shape)
        yield case("topK", f"top_k(a, {k})", f"a.topk({k})", shape, number=k)


def encoders() -> Iterator[Case]:
    for shape in [(1, 16), (3, 37), (8, 128)]:
        inputs = Input(shape, "int64", "uniform", (1000, 30000)), Input(shape, "bool", "ones")
        expressions = {"torch": "model(a, b)", "onnxruntime": "model(a, b)"}
        targets = {"onnxruntime": 1.0}
        yield Case(f"MiniLM {size(shape)}", "bert", inputs, expressions, (), MINILM, targets)


def classifiers() -> Iterator[Case]:
    for shape in [(1, 3, 224, 224), (1, 3, 201, 233)]:
        expressions = {"torch": "model(a)", "onnxruntime": "model(a)"}
        yield Case(
            f"ResNet-18 {size(shape)}",
            "resnet",
            (Input(shape),),
            expressions,
            (),
            RESNET,
            {"onnxruntime": 1},
        )


def training_steps() -> Iterator[Case]:
    """The inputs are a batch, its labels, and the numbers from which the parameters are cut."""
    for model, shape in [
        ("mlp", (128, 784)),
        ("cnn", (64, 1, 28, 28)),
        ("transformer", (8, 128, 384)),
    ]:
        inputs = Input(shape), Input(shape[:1], "int64", "uniform", (0, 10)), Input((1 << 21,))
        name = f"training step, {model} {size(shape)}"
        yield Case(name, f"train:{model}", inputs, {"torch": "step()"}, targets={"torch": 1})


def attentions() -> Iterator[Case]:
    for tokens in [128, 1024, 8192]:
        for variant in ["", "causal"]:
            shape = (1, 8, tokens, 64)
            torch = f"F.scaled_dot_product_attention(a, b, c, is_causal={bool(variant)})"
            name = f"attention {size(shape)} {variant}".strip()
            yield Case(
                name,
                f"attention:{variant}",
                (Input(shape),) * 3,
                {"torch": torch},
                targets={"torch": 0.95},
            )


def updates() -> Iterator[Case]:
    table, row, level = Input((10_000, 1000), "float64"), Input((1000,), "float64"), {"numpy": 0.95}
    yield Case(
        "replace 10000 rows of 1000",
        "replaceRows",
        (table, row),
        {"numpy": "replaced(a, b)"},
        targets=level,
    )
    yield Case(
        "append 10000 rows of 1000",
        "appendRows",
        (row,),
        {"numpy": "appended(a, 10_000)"},
        (10_000,),
        targets=level,
    )


SMALL_ADD = add((16,), (16,))
SCOPED_ADD = replace(SMALL_ADD, name="add 16 in a Scope", op="scopedAdd", targets={"numpy": 2})
SMALL_ADDS = SMALL_ADD, add((4, 4), (4, 4)), add((3, 5), (3, 5)), SCOPED_ADD
SQUARE, ODD = (4096, 4096), (4093, 4099)
LARGE_ADDS = add(SQUARE, SQUARE), add(ODD, ODD), add(SQUARE, (4096,)), add(ODD, (4093, 1))

# The headline figure is the mean of these.
MEAN_ROWS = (
    Row("small", "add, 16 elements", 2, SMALL_ADDS),
    Row("add", "add and broadcast add, 16M", 1.5, LARGE_ADDS),
    CHAIN_ROW,
    Row("maths", "exp, tanh, gelu, 1M", 1.5, tuple(maths())),
    Row("norm", "softmax and layer norm", 1.3, tuple(normalisations())),
    Row("reduce", "sum, max, argmax", 1, tuple(reductions())),
    Row("transpose", "transposed copy", 2, tuple(transposes())),
    Row("matmul", "matmul", 1.1, tuple(matmuls())),
    Row("select", "take, sort, topK", 1, tuple(selections())),
    Row("minilm", "MiniLM", 1.2, tuple(encoders())),
    Row("resnet", "ResNet-18, one image", 1, tuple(classifiers())),
)
ROWS = (
    *MEAN_ROWS,
    FUSED_ROW,
    Row("vecdot", "vecdot", 1, tuple(dot_products())),
    Row("train", "a training step with AdamW", 1, tuple(training_steps())),
    Row("attention", "attention", 0.95, tuple(attentions())),
    Row("update", "rows, one by one, in place", 0.95, tuple(updates())),
    *HALF_ROWS,
    STATISTICS_ROW,
    FFT_ROW,
)
MEAN_TARGET = 2.2
# For each single case.
LEAST_TARGET = 0.9
TWO_THREADS_TARGET = 1.7
