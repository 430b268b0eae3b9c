"""NumPy and the safetensors package, as the other side of a round trip.

`write DIR` makes their files, and `expected.json` with what each holds. `check DIR` reads the
copies that Tenon has written to DIR/tenon. `large FILE` reads an archive beyond 4 GiB.
"""

import json
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import safetensors
import safetensors.numpy
from numpy.lib import format as npy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

DTYPES = [
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(f"float{bits}" for bits in (16, 32, 64)),
    "complex64",
    "complex128",
]
SHAPES = [(), (1,), (7,), (0,), (3, 0, 2), (2, 3, 4), (1,) * 62 + (2, 3)]
METADATA = {"format": "np", "größe": '重み "\\ \n 🙂', "": ""}


def arrays() -> Arrays:
    """Random bits, so that NaN payloads and subnormal numbers are among them."""
    random = np.random.default_rng(5)
    made: Arrays = {}
    for dtype in DTYPES:
        for number, shape in enumerate(SHAPES):
            count = int(np.prod(shape)) * np.dtype(dtype).itemsize
            bits = random.integers(0, 2 if dtype == "bool" else 256, count, dtype=np.uint8)
            made[f"{dtype}-{number}"] = bits.view(dtype).reshape(shape)
    return made


def named() -> Arrays:
    odd_names = ["重み/größe 🙂", "../up", "a\\b", "twice.npy", ""]
    return arrays() | {name: np.arange(3.0) + i for i, name in enumerate(odd_names)}


def narrow() -> Arrays:
    """safetensors has no complex128."""
    return {name: array for name, array in named().items() if array.itemsize < 16}


def described(array: NDArray[Any]) -> dict[str, object]:
    return {"dtype": array.dtype.name, "shape": array.shape, "hex": array.tobytes().hex()}


def variants(array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any], tuple[int, int]]]:
    swapped = array.byteswap().view(array.dtype.newbyteorder(">"))
    yield "plain", array, (1, 0)
    yield "fortran", array.copy(order="F"), (2, 0)
    yield "big", swapped, (3, 0)
    yield "both", swapped.copy(order="F"), (1, 0)


class Pipe:
    """A file that can't seek, so that zipfile puts each member's sizes after it."""

    def __init__(self, file: Any) -> None:
        self.write, self.flush, self.read = file.write, file.flush, file.read


def write(folder: Path) -> None:
    for name, array in arrays().items():
        for variant, stored, version in variants(array):
            with (folder / f"{name}.{variant}.npy").open("wb") as file:
                npy.write_array(file, stored, version)

    members: dict[str, Any] = named()
    np.savez(folder / "stored.npz", **members)
    np.savez_compressed(folder / "deflated.npz", **members)
    with (folder / "piped.npz").open("wb") as file:
        pipe: Any = Pipe(file)
        np.savez(pipe, **members)
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 0):
        np.savez_compressed(folder / "zip64.npz", **members)
    assert b"PK\x06\x06" in (folder / "zip64.npz").read_bytes()
    safetensors.numpy.save_file(narrow(), folder / "all.safetensors", METADATA)

    np.save(folder / "pickled.npy", np.array([{"a": 1}, None]), allow_pickle=True)
    np.save(folder / "complex.npy", np.ones(3, np.clongdouble))
    np.save(folder / "structured.npy", np.zeros(2, [("x", "f4"), ("it's", "i2", (2, 3))]))
    np.savez(folder / "mixed.npz", good=np.arange(3), bad=np.array([None]))

    tensors = {name: described(array) for name, array in members.items()}
    (folder / "expected.json").write_text(json.dumps({"tensors": tensors, "metadata": METADATA}))


def assert_same(found: Arrays, expected: Arrays) -> None:
    assert found.keys() == expected.keys(), found.keys() ^ expected.keys()
    for name, array in expected.items():
        assert described(found[name]) == described(array), name


def check(folder: Path) -> None:
    ours = folder / "tenon"
    assert_same({name: np.load(ours / f"{name}.npy") for name in arrays()}, arrays())
    for name in arrays():
        assert (ours / f"{name}.npy").read_bytes() == (folder / f"{name}.plain.npy").read_bytes()

    for name, method in [("stored", zipfile.ZIP_STORED), ("deflated", zipfile.ZIP_DEFLATED)]:
        with np.load(ours / f"{name}.npz") as archive:
            assert archive.files == list(named())
            assert {member.compress_type for member in archive.zip.infolist()} == {method}
            assert_same(dict(archive), named())

    assert_same(safetensors.numpy.load_file(ours / "all.safetensors"), narrow())
    with safetensors.safe_open(ours / "all.safetensors", "np") as file:
        assert file.metadata() == METADATA
    [(_, half)] = safetensors.deserialize((ours / "bfloat16.safetensors").read_bytes())
    assert (half["dtype"], half["shape"], bytes(half["data"])) == ("BF16", [2], b"\x80\x3f\0\xc0")


def large(file: Path) -> None:
    with np.load(file) as archive:
        print(archive.zip.getinfo("large.npy").file_size, archive["last"].tolist())


if __name__ == "__main__":
    {"write": write, "check": check, "large": large}[sys.argv[1]](Path(sys.argv[2]))
