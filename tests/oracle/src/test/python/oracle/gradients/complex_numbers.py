"""Functions that pass through complex numbers. Their inputs and results are the real parts."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.cases.complex_numbers import FUNCTIONS
from oracle.cases.fft import MANY_AXES, OF_REALS, ONE_AXIS, java_options
from oracle.dtypes import Shape
from oracle.gradients.judge import Judge
from oracle.inputs import Draw
from oracle.program import Expr, Fft, Linalg, Tensor, java_dtype

Reference = Callable[..., Any]


def check(
    judge: Judge, draw: Draw, ours: Callable[..., Expr], theirs: Reference, *shapes: Shape
) -> None:
    """Each takes a complex tensor for each shape."""
    parts = [draw.given(draw.rng.normal(0, 0.8, shape)) for shape in shapes for _ in range(2)]
    call = ours(*(Tensor.complex(x, y) for x, y in zip(parts[::2], parts[1::2], strict=True)))

    def reference(t: Any, *given: Any) -> Any:
        result = theirs(t, *map(t.complex, given[::2], given[1::2])) + 0j
        return [result.real, result.imag]

    judge.smooth(call, reference, *parts, of=[call.real(), call.imag()])


def elementwise(judge: Judge, draw: Draw) -> None:
    for name in [*FUNCTIONS.split(), "abs", "square", "reciprocal", "negative", "conj", "real"]:
        torch = "sgn" if name == "sign" else name
        check(
            judge,
            draw,
            lambda z, name=name: getattr(z, name)(),
            lambda t, z, name=torch: getattr(t, name)(z),
            (3, 4),
        )
    for name in ["add", "subtract", "multiply", "divide", "pow"]:
        check(
            judge,
            draw,
            lambda z, w, name=name: getattr(z, name)(w),
            lambda t, z, w, name=name: getattr(t, name)(z, w),
            (3, 4),
            (4,),
        )
    check(judge, draw, lambda z: z.imag(), lambda t, z: z.imag, (3,))
    check(judge, draw, lambda z: z.pow(-3), lambda t, z: z**-3, (3,))
    check(judge, draw, lambda z: z.multiply(z.real()), lambda t, z: z * z.real, (3,))
    x, y = draw.given([0.0, 3.0]), draw.given([0.0, -4.0])
    judge.kinked(Tensor.complex(x, y).abs(), lambda t, x, y: t.complex(x, y).abs(), x, y)
    call = Tensor.complex(x, y)
    judge.smooth(call, lambda t, x, y: [x, y], x, y, of=[call.real(), call.imag()])
    call = x.astype(java_dtype("complex128"))
    judge.smooth(call, lambda t, x: x.exp(), x, of=[call.exp().real()])


def totals(judge: Judge, draw: Draw) -> None:
    pairs: list[tuple[Callable[..., Expr], Reference]] = [
        (lambda z: z.sum(1), lambda t, z: z.sum(1)),
        (lambda z: z.prod(1), lambda t, z: z.prod(1)),
        (lambda z: z.var(1), lambda t, z: z.var(1, correction=0)),
        (lambda z: z.cumulativeSum(1), lambda t, z: z.cumsum(1)),
        (lambda z: z.cumulativeProd(1), lambda t, z: z.cumprod(1)),
        (lambda z: z.matmul(z.matrixTranspose()), lambda t, z: z @ z.T),
        (lambda z: z.slice(0, 0, 1).matmul(z.matrixTranspose()), lambda t, z: z[:1] @ z.T),
        (lambda z: z.vecdot(z.flip([1])), lambda t, z: t.linalg.vecdot(z, z.flip(1))),
        (lambda z: z.take(draw.given([0, 2, 4]), 1), lambda t, z: z[:, ::2]),
        (lambda z: Tensor.concat([z, z.real()], 0), lambda t, z: t.cat([z, z.real])),
        (Linalg.vectorNorm, lambda t, z: t.linalg.vector_norm(z)),
    ]
    for ours, theirs in pairs:
        check(judge, draw, ours, theirs, (3, 5))
    first_order(judge, draw, Linalg.svdvals, lambda t, z: t.linalg.svdvals(z), (3, 5))


def first_order(
    judge: Judge, draw: Draw, ours: Callable[..., Expr], theirs: Reference, shape: Shape
) -> None:
    """For real results, where the second order needs a rule that is refused."""
    x, y = draw.tensor("float64", shape), draw.tensor("float64", shape)
    judge.kinked(ours(Tensor.complex(x, y)), lambda t, x, y: theirs(t, t.complex(x, y)), x, y)


def solvers(judge: Judge, draw: Draw) -> None:
    def shifted(z: Expr) -> Expr:
        return z.add(Tensor.eye(java_dtype("float64"), 3).to(z.device()).multiply(4))

    pairs: list[tuple[Callable[..., Expr], Reference]] = [
        (Linalg.inv, lambda t, z: t.linalg.inv(z)),
        (Linalg.det, lambda t, z: t.linalg.det(z)),
        (lambda z: Linalg.solve(z, z.conj()), lambda t, z: t.linalg.solve(z, z.conj())),
        (lambda z: Linalg.slogdet(z).logabsdet(), lambda t, z: t.linalg.slogdet(z)[1]),
    ]
    for ours, theirs in pairs:
        check(
            judge,
            draw,
            lambda z, ours=ours: ours(shifted(z)),
            lambda t, z, theirs=theirs: theirs(t, z + 4 * t.eye(3)),
            (2, 3, 3),
        )
    first_order(
        judge,
        draw,
        lambda z: Linalg.eigvalsh(z.add(z.conj().matrixTranspose())),
        lambda t, z: t.linalg.eigvalsh(z + z.mH),
        (4, 4),
    )


def transforms(judge: Judge, draw: Draw) -> None:
    variants = [(None, "backward"), (7, "ortho"), (4, "forward")]
    for name, (size, norm) in itertools.product(ONE_AXIS + MANY_AXES, variants):
        sizes = [3, size] if size and name in MANY_AXES else size

        def ours(z: Expr, name: str = name, sizes: Any = sizes, norm: str = norm) -> Expr:
            x = z.real() if name in OF_REALS else z
            return getattr(Fft, name)(x, java_options(None, sizes, norm))

        def theirs(t: Any, z: Any, name: str = name, sizes: Any = sizes, norm: str = norm) -> Any:
            return getattr(t.fft, name)(z.real if name in OF_REALS else z, sizes, norm=norm)

        check(judge, draw, ours, theirs, (2, 5))
    check(judge, draw, Fft.fftshift, lambda t, z: t.fft.fftshift(z), (3, 4))
    check(judge, draw, Fft.ifftshift, lambda t, z: t.fft.ifftshift(z), (3, 4))


def eigenvalues(judge: Judge, draw: Draw) -> None:
    """Their order is free, so the result is a sum over them."""
    for shape, is_complex in itertools.product([(4, 4), (2, 3, 3)], [False, True]):
        x = draw.given(draw.rng.normal(size=shape))
        a = Tensor.complex(x, x.flip([-1])) if is_complex else x

        def reference(t: Any, x: Any, is_complex: bool = is_complex) -> Any:
            values = t.linalg.eigvals(t.complex(x, x.flip(-1)) if is_complex else x)
            return (values + 0.5j).abs().sum(-1)

        shift = draw.given(np.array(0.5j))
        for call, values in [(e := Linalg.eig(a), e.eigenvalues()), (v := Linalg.eigvals(a), v)]:
            judge.kinked(call, reference, x, of=[values.add(shift).abs().sum(-1)])


WRITERS = [elementwise, totals, solvers, transforms, eigenvalues]
