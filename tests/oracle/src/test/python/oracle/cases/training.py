"""Losses with their options, and the layers of training. `nn` is formulas, or pytorch."""

import itertools
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly, within
from oracle.cases import random
from oracle.dtypes import FLOATS, Array
from oracle.inputs import THREADED, Draw, Input
from oracle.program import Expr, Loss, Nn, TensorRandom
from oracle.tolerances import Tolerance

REDUCTIONS = ["mean", "sum", "none"]
# The reduction, whether classes have weights, the ignored label, and the smoothing.
CLASS_OPTIONS = list(itertools.product(REDUCTIONS, [False, True], [None, 2], [0.0, 0.2]))


def loss_options(
    reduction: str, weights: Input | None = None, ignored: int | None = None, smoothing: float = 0
) -> Expr:
    options = Loss.defaults()
    options = {"mean": options, "sum": options.sum(), "none": options.unreduced()}[reduction]
    options = options if weights is None else options.classWeights(weights)
    options = options if ignored is None else options.ignoreLabel(ignored)
    return options.labelSmoothing(smoothing) if smoothing else options


def of_sizes(reduction: str) -> Tolerance:
    """A loss is a difference of terms as large as its inputs, or their squares."""

    def scale(x: Array, *others: Any) -> Any:
        return (1 + np.abs(x).max(initial=0)) ** 2 * (x.size if reduction == "sum" else 1)

    return Tolerance("exponential", scale)


def paired_losses(book: Book, draw: Draw, nn: ModuleType) -> None:
    losses = {
        "mseLoss": (nn.mse_loss, []),
        "l1Loss": (nn.l1_loss, []),
        "huberLoss": (partial(nn.huber_loss, delta=1.5), [1.5]),
        "binaryCrossEntropyWithLogits": (nn.binary_cross_entropy_with_logits, []),
    }
    for (op, (reference, more)), dtype in itertools.product(losses.items(), FLOATS):
        for shape, reduction in itertools.product([(), (0, 2), (7, 5)], REDUCTIONS):
            x, y = draw.tensor(dtype, shape), draw.given(draw.rng.random(shape), dtype)
            options = [loss_options(reduction)] if reduction != "mean" else []
            call = getattr(Nn, op)(x, y, *more, *options)
            book.formula(
                call, dtype, of_sizes(reduction), partial(reference, reduction=reduction), x, y
            )
        x = draw.tensor(dtype, (3,))
        book.refuse(getattr(Nn, op)(x, draw.tensor(dtype, (3, 1)), *more))
        book.refuse(getattr(Nn, op)(x, x, *more, Loss.defaults().ignoreLabel(1)))
    x, y = draw.given([-1e4, 1e4, 1e4]), draw.given([0.0, 1.0, 0.0])
    call = Nn.binaryCrossEntropyWithLogits(x, y, loss_options("none"))
    book.expect(call, exactly([0.0, 0.0, 1e4], signed_zeros=False))
    book.refuse(Nn.huberLoss(x, y, 0.0))


def class_losses(book: Book, draw: Draw, nn: ModuleType) -> None:
    for shape, (reduction, weighted, ignored, smoothing) in itertools.product(
        [(6, 4), (2, 4, 3)], CLASS_OPTIONS
    ):
        dtype = draw.pick(FLOATS)
        x = draw.tensor(dtype, shape)
        labels = draw.given(draw.rng.permutation(6).reshape(shape[:1] + shape[2:]) % 4)
        weights = draw.given(draw.rng.uniform(0.5, 2, 4), dtype) if weighted else None
        java, tolerance = loss_options(reduction, weights, ignored, smoothing), of_sizes(reduction)
        reference = partial(
            nn.class_loss, reduction=reduction, ignored=ignored, smoothing=smoothing
        )
        book.formula(
            Nn.crossEntropy(x, labels, java),
            dtype,
            tolerance,
            partial(reference, logits=True),
            x,
            labels,
            weights,
        )
        if not smoothing:
            book.formula(
                Nn.nllLoss(x, labels, java),
                dtype,
                tolerance,
                partial(reference, logits=False),
                x,
                labels,
                weights,
            )
        soft = draw.given(draw.rng.random(shape), dtype)
        if ignored is None:
            book.formula(
                Nn.crossEntropy(x, soft, java),
                dtype,
                tolerance,
                partial(reference, logits=True),
                x,
                soft,
                weights,
            )
        else:
            book.refuse(Nn.crossEntropy(x, soft, java))
    logs, labels = draw.given([[-1.0, -2.0], [-3.0, -np.inf]]), draw.given([1, -100])
    book.expect(Nn.nllLoss(logs, labels, Loss.defaults().ignoreLabel(-100)), exactly(2.0))
    book.expect(Nn.nllLoss(logs, draw.given([1, 0])), exactly(2.5))
    book.refuse(Nn.nllLoss(logs, labels))
    book.refuse(Nn.nllLoss(logs, draw.given([1.0, 0.0])))
    book.refuse(Nn.crossEntropy(logs, draw.given([1, 0]), Loss.defaults().labelSmoothing(1.5)))
    book.refuse(
        Nn.crossEntropy(logs, draw.given([1, 0]), Loss.defaults().classWeights(draw.given([1.0])))
    )


def batch_statistics(book: Book, draw: Draw, nn: ModuleType) -> None:
    tolerance = Tolerance("norm", lambda *arguments: 100)
    for dtype, shape in itertools.product(FLOATS, [(5, 3), (4, 3, 2), (2, 3, 4, 5)]):
        x, mean = draw.given(draw.plain(dtype, shape), dtype), draw.tensor(dtype, (3,))
        variance = draw.given(draw.rng.uniform(0.5, 2, 3), dtype)
        affine = [draw.tensor(dtype, (3,)) if draw.chance(0.7) else None for _ in range(2)]
        inputs = [x, mean, variance, *affine]
        wide = [None if it is None else it.array.astype(np.float64) for it in inputs]
        call = Nn.batchNormTraining(*inputs, 0.1, 1e-5)
        parts = zip(
            [call.output(), call.mean(), call.variance()],
            nn.batch_norm_training(*wide, 0.1, 1e-5),
            strict=True,
        )
        book.expect_all(call, [(part, within(tolerance, want, dtype)) for part, want in parts])
    ones = draw.given([1.0, 1.0])
    book.refuse(Nn.batchNormTraining(draw.given([[1.0, 2.0]]), ones, ones, None, None, 0.1, 1e-5))
    book.refuse(Nn.batchNormTraining(draw.given(np.eye(2)), ones, ones, None, None, 1.1, 1e-5))


def dropout(book: Book, draw: Draw, nn: ModuleType) -> None:
    cases = [*itertools.product(FLOATS, [(), (0, 2), (9, 7)]), ("float32", (THREADED,))]
    for (dtype, shape), probability in itertools.product(cases, [0.0, 0.5, 0.75, 1.0]):
        x = draw.tensor(dtype, shape)
        kept = random.uniform(3, 0, "float32", shape) >= probability
        values = np.where(kept, x.array.astype(np.float64) / (1 - probability or 1), 0)
        call = Nn.dropout(x, probability, TensorRandom.seeded(3))
        book.expect(call, exactly(dtypes.convert(values, dtype), dtype))
    for x, probability in [
        (draw.given([1.0]), 1.5),
        (draw.given([1.0]), np.nan),
        (draw.given([1]), 0.5),
    ]:
        book.refuse(Nn.dropout(x, probability, TensorRandom.seeded(3)))
    x = draw.tensor("int8", (2, 3))
    book.expect(x.stopGradient(), exactly(x.array))


WRITERS = [paired_losses, class_losses, batch_statistics, dropout]
