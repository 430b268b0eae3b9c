"""Products and decompositions."""

import itertools
from typing import Any

import numpy as np

from oracle.dtypes import Shape
from oracle.gradients.judge import Judge
from oracle.inputs import Draw, Input, stored
from oracle.program import Expr, Linalg, Tensor, java_dtype

MATMULS: list[tuple[Shape, Shape]] = [
    ((3,), (3,)),
    ((4, 3), (3,)),
    ((3,), (2, 3, 5)),
    ((7, 9), (9, 5)),
    ((2, 4, 3), (3, 5)),
    ((2, 1, 4, 3), (3, 3, 2)),
    ((0, 3), (3, 2)),
    ((2, 0), (0, 3)),
    ((2, 3), (3, 0)),
]
EINSUMS: list[tuple[str, list[Shape]]] = [
    ("ij,jk->ik", [(2, 3), (3, 4)]),
    ("ii->i", [(3, 3)]),
    ("iji->j", [(3, 2, 3)]),
    ("bhqd,bhkd->bhqk", [(2, 2, 3, 4), (2, 2, 5, 4)]),
    ("i,j->ij", [(2,), (3,)]),
    ("bi,bi->b", [(4, 3), (1, 3)]),
    ("...ij,jk,kl->...li", [(2, 3, 4), (4, 2), (2, 5)]),
    ("ij,jk->k", [(0, 3), (3, 2)]),
]
RECTANGLES: list[Shape] = [(1, 1), (3, 3), (5, 3), (2, 4), (2, 4, 3), (0, 3, 2)]


def products(judge: Judge, draw: Draw) -> None:
    pairs = [("float64",) * 2] * 3 + [
        ("float32", "float32"),
        ("float32", "bfloat16"),
        ("float16",) * 2,
    ]
    for (left, right), dtypes in itertools.product(MATMULS, pairs):
        a, b = draw.tensor(dtypes[0], left), draw.tensor(dtypes[1], right)
        judge.smooth(a.matmul(b), lambda t, a, b: a @ b, a, b)
    a, b = draw.tensor("float16", (3, 4)), draw.tensor("float16", (4, 2))
    judge.kinked(a.matmulAs(b, java_dtype("float32")), lambda t, a, b: a @ b, a, b)
    a, b = draw.tensor("float64", (3, 4)), draw.tensor("int8", (4, 2))
    judge.smooth(a.matmulAs(b, java_dtype("float64")), lambda t, a, b: a @ b.double(), a, b)
    for equation, shapes in EINSUMS * 2:
        xs = [draw.tensor("float64", shape) for shape in shapes]
        judge.smooth(Tensor.einsum(equation, xs), lambda t, *xs, e=equation: t.einsum(e, *xs), *xs)
    for _ in range(3):
        a, b = draw.tensor("float64", (2, 4, 3)), draw.tensor("float64", (4, 3))
        judge.smooth(a.tensordot(b, 2), lambda t, a, b: t.tensordot(a, b, 2), a, b)
        judge.smooth(a.tensordot(b, [1], [0]), lambda t, a, b: t.tensordot(a, b, ([1], [0])), a, b)
        judge.smooth(a.vecdot(b), lambda t, a, b: t.linalg.vecdot(a, b), a, b)
        judge.smooth(Linalg.cross(a, b), lambda t, a, b: t.linalg.cross(a, b[None]), a, b)
        a, b = draw.tensor("float64", (2,)), draw.tensor("float64", (3,))
        judge.smooth(Linalg.outer(a, b), lambda t, a, b: t.outer(a, b), a, b)


def conditioned(draw: Draw, shape: Shape, dtype: str = "float64") -> Input:
    """With singular values that are well apart, from each other and from zero."""
    u, s, vh = np.linalg.svd(draw.rng.normal(size=shape), full_matrices=False)
    return draw.given(u * (1 + np.arange(s.shape[-1]) / 2) @ vh, dtype)


def solvers(judge: Judge, draw: Draw) -> None:
    for shape, dtype in itertools.product(
        [(1, 1), (4, 4), (2, 3, 3), (0, 2, 2)], ["float64", "float32"]
    ):
        a = conditioned(draw, shape, dtype)
        judge.smooth(Linalg.inv(a), lambda t, a: a.inverse(), a)
        judge.smooth(Linalg.det(a), lambda t, a: a.det(), a)
        both = Linalg.slogdet(a)
        judge.smooth(both, lambda t, a: tuple(a.slogdet()), a, of=[both.sign(), both.logabsdet()])
        for right in [shape[-1:], (shape[-1], 2), (2, *shape[:-1], 1)]:
            b = draw.tensor(dtype, right)
            judge.smooth(Linalg.solve(a, b), solved, a, b)
    one, b = conditioned(draw, (3, 3)), draw.tensor("float64", (2, 3, 2))
    a = Input(
        one.broadcastTo((2, 3, 3)), np.broadcast_to(one.array, (2, 3, 3)), "float64", "broadcast"
    )
    judge.smooth(Linalg.solve(a, b), solved, a, b)
    # PyTorch gives zeros for these, but the determinant has a slope there too.
    for values in [[[1.0, 2.0], [2.0, 4.0]], [[1.0, 2.0, 0.0], [3.0, 1.0, 0.0], [2.0, 5.0, 0.0]]]:
        a = draw.given(values)
        judge.kinked(Linalg.det(a), by_expansion, a)
    for shape in RECTANGLES:
        a, b = conditioned(draw, shape), draw.tensor("float64", (*shape[:-1], 2))
        judge.smooth(Linalg.pinv(a), lambda t, a: t.linalg.pinv(a), a)
        judge.smooth(Linalg.lstsq(a, b), lambda t, a, b: t.linalg.pinv(a) @ b, a, b)
    a = draw.given(np.eye(4, 3))
    judge.smooth(Linalg.pinv(a), lambda t, a: t.linalg.pinv(a), a)
    a = draw.given(np.outer([1.0, 2.0, 3.0], [1.0, -1.0]))
    judge.kinked(Linalg.pinv(a, 1e-9), lambda t, a: t.linalg.pinv(a, rtol=1e-9), a)


def solved(t: Any, a: Any, b: Any) -> Any:
    return a.inverse() @ b


def by_expansion(t: Any, a: Any) -> Any:
    if len(a) == 1:
        return a[0, 0]
    minors = (t.cat([a[1:, :j], a[1:, j + 1 :]], 1) for j in range(len(a)))
    return sum((-1) ** j * a[0, j] * by_expansion(t, minor) for j, minor in enumerate(minors))


def unsigned(x: Expr, guide: Expr) -> Expr:
    """Vectors are known only up to their signs, which this removes."""
    return x.multiply(guide.slice(-2, 0, 1).sign())


def signed(x: Any, guide: Any) -> Any:
    return x * guide[..., :1, :].sign()


def qr(t: Any, a: Any) -> Any:
    q, r = t.linalg.qr(a)
    return signed(q, q), signed(r.mT, q)


def svd(t: Any, a: Any) -> Any:
    u, s, vh = t.linalg.svd(a, full_matrices=False)
    return signed(u, u), s, signed(vh.mT, u)


def eigh(t: Any, a: Any) -> Any:
    values, vectors = t.linalg.eigh(a)
    return values, signed(vectors, vectors)


def decompositions(judge: Judge, draw: Draw) -> None:
    for shape in RECTANGLES:
        a, k = conditioned(draw, shape), min(shape[-2:])
        for found in [Linalg.qr(a), *([Linalg.qrComplete(a)] if shape[-2] <= shape[-1] else [])]:
            q = found.q()
            judge.smooth(
                found, qr, a, of=[unsigned(q, q), unsigned(found.r().matrixTranspose(), q)]
            )
        for found in [Linalg.svdReduced(a), Linalg.svd(a)]:
            u, v = found.u().slice(-1, 0, k), found.vh().matrixTranspose().slice(-1, 0, k)
            judge.smooth(found, svd, a, of=[unsigned(u, u), found.s(), unsigned(v, u)])
            judge.smooth(found, lambda t, a: svd(t, a)[1], a, of=[found.s()])
        judge.smooth(Linalg.svdvals(a), lambda t, a: t.linalg.svdvals(a), a)
    for shape in [(1, 1), (4, 4), (2, 3, 3), (0, 2, 2)]:
        root = conditioned(draw, shape)
        a = root.matmul(root.matrixTranspose())
        judge.smooth(Linalg.cholesky(a), lambda t, r: t.linalg.cholesky(r @ r.mT), root)
        found = Linalg.eigh(a)
        results = [found.eigenvalues(), unsigned(found.eigenvectors(), found.eigenvectors())]
        judge.smooth(found, lambda t, r: eigh(t, r @ r.mT), root, of=results)
        # These read one triangle, and give a symmetric gradient, which no difference shows.
        whole = draw.given(root.array @ root.array.mT)
        judge.kinked(Linalg.cholesky(whole), lambda t, a: t.linalg.cholesky(a), whole)
        found = Linalg.eigh(whole)
        results = [found.eigenvalues(), unsigned(found.eigenvectors(), found.eigenvectors())]
        judge.kinked(found, eigh, whole, of=results)


def triangles_and_powers(judge: Judge, draw: Draw) -> None:
    for shape in [(1, 1), (4, 4), (2, 3, 3), (0, 2, 2)]:
        a = draw.given(draw.plain("float64", shape) / 4 + 2 * np.eye(shape[-1]))
        for right in [shape[-1:], (2, *shape[:-1], 2)]:
            b = draw.tensor("float64", right)
            judge.smooth(Linalg.solveTriangular(a, b), lambda t, a, b: solved(t, a.triu(), b), a, b)
            judge.smooth(
                Linalg.solveTriangularLower(a, b), lambda t, a, b: solved(t, a.tril(), b), a, b
            )
        for power in [0, 1, 3, -2]:
            judge.smooth(Linalg.matrixPower(a, power), lambda t, a, n=power: a.matrix_power(n), a)
        root = conditioned(draw, shape)
        call = Linalg.eigvalsh(root.matmul(root.matrixTranspose()))
        judge.smooth(call, lambda t, r: t.linalg.eigvalsh(r @ r.mT), root)
    a = conditioned(draw, (2, 4, 3))
    judge.smooth(
        Linalg.pinv(a, stored(np.array([1e-9, 1e-6]), "float64")), lambda t, a: a.pinverse(), a
    )


WRITERS = [products, solvers, decompositions]
WRITERS += [triangles_and_powers]
