"""usage: python -m oracle numpy|torch|differences|gradients FOLDER"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from oracle.book import Book
from oracle.cases import (
    attention,
    complex_numbers,
    creation,
    eigen,
    elementwise,
    fft,
    indexing,
    layers,
    linalg,
    manipulation,
    mutable,
    printing,
    products,
    random,
    reductions,
    sorting,
    statistics,
    structured,
    training,
    transfer,
    windows,
)
from oracle.inputs import Draw


def write_numpy(book: Book) -> None:
    from oracle import formulas

    families = [creation, transfer, elementwise, manipulation, indexing, reductions, sorting]
    families += [products, linalg, eigen, random, printing, structured, mutable, statistics]
    for family in [*families, complex_numbers, fft]:
        for writer in family.WRITERS:
            writer(book, Draw(writer.__name__))
    for writer in [*layers.WRITERS, *attention.WRITERS, *training.WRITERS, *windows.WRITERS]:
        writer(book, Draw(writer.__name__), formulas)


def write_torch(book: Book) -> None:
    from oracle import pytorch

    for writer in [
        *layers.WRITERS,
        *attention.WRITERS,
        *training.WRITERS,
        *windows.WRITERS,
        *windows.TORCH_WRITERS,
    ]:
        writer(book, Draw(f"torch {writer.__name__}"), pytorch)


def write_differences(book: Book, torch: Any = None) -> None:
    from oracle.gradients import (
        complex_numbers,
        elementwise,
        layers,
        linalg,
        moves,
        reductions,
        statistics,
    )
    from oracle.gradients.judge import Judge

    for family in [elementwise, moves, reductions, linalg, layers, statistics, complex_numbers]:
        for writer in family.WRITERS:
            writer(Judge(book, torch), Draw(f"gradient {writer.__name__}"))


def write_gradients(book: Book) -> None:
    import torch

    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", ".*degrees of freedom")
    write_differences(book, torch)


SUITES: dict[str, Callable[[Book], None]] = {
    "numpy": write_numpy,
    "torch": write_torch,
    "differences": write_differences,
    "gradients": write_gradients,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SUITES:
        sys.exit(__doc__)
    # Overflow and division by zero are among the things under test.
    np.seterr(all="ignore")
    warnings.simplefilter("ignore", RuntimeWarning)
    with Book.open(Path(sys.argv[2])) as opened:
        SUITES[sys.argv[1]](opened)
