"""The row of Fourier transforms, each of which must be level with SciPy's."""

from collections.abc import Iterator

from .cases import Case, Input, Row

# Each length, and how many make a batch. 10,007 is prime.
LENGTHS = {1024: 512, 3000: 256, 10_007: 64, 1 << 20: 4}
KINDS = [("fft", "complex64"), ("fft", "complex128"), ("rfft", "float32"), ("rfft", "float64")]


def transforms() -> Iterator[Case]:
    for op, dtype in KINDS:
        for length, batch in LENGTHS.items():
            for shape in [(length,), (batch, length)]:
                name = f"{op} {dtype} {'x'.join(map(str, shape))}"
                scipy = {"scipy": f"fft.{op}(a, workers=threads)"}
                yield Case(name, op, (Input(shape, dtype),), scipy, targets={"scipy": 0.95})


FFT_ROW = Row("fft", "Fourier transforms", None, tuple(transforms()))
