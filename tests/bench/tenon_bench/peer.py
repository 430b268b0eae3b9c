"""A worker that times a peer that has a Python API. workers.py describes what it is asked."""

import json
import re
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np

from . import numpy_recipes

Message = dict[str, Any]


def blas_kernels(root: Path) -> list[str]:
    from threadpoolctl import threadpool_info

    return [
        " ".join(str(pool.get(key) or "") for key in ("internal_api", "version", "architecture"))
        + f", {pool['num_threads']} threads"
        for pool in threadpool_info()
        if pool["user_api"] == "blas" and Path(pool["filepath"]).is_relative_to(root)
    ]


class NumPy:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.names: dict[str, Any] = vars(numpy_recipes) | {"rng": np.random.default_rng(1)}
        np.seterr(all="ignore")

    def about(self) -> str:
        simd = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
        return "; ".join([np.__version__, *blas_kernels(Path(sys.prefix)), " ".join(simd)])

    def array(self, stored: Any, dtype: str) -> Any:
        return stored

    def statement(self, expression: str, names: dict[str, Any]) -> str:
        return expression

    def model(self, op: str, folder: Path, shape: tuple[int, ...]) -> Any:
        raise NotImplementedError


class Torch(NumPy):
    def __init__(self, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        self.torch = torch
        self.inference = torch.inference_mode()
        self.inference.__enter__()
        self.names = {"torch": torch, "F": torch.nn.functional}

    def about(self) -> str:
        blas = re.findall(
            r"BLAS_INFO=\w+|oneDNN v[\d.]+|MKL-DNN v[\d.]+", self.torch.__config__.show()
        )
        simd = self.torch.backends.cpu.get_cpu_capability()
        return "; ".join([self.torch.__version__, *blas, *blas_kernels(Path(sys.prefix)), simd])

    def array(self, stored: Any, dtype: str) -> Any:
        # The copy is in PyTorch's own, aligned memory.
        return self.torch.from_numpy(stored).to(getattr(self.torch, dtype), copy=True)

    def model(self, op: str, folder: Path, shape: tuple[int, ...]) -> Any:
        from torch_models import Bert, FastResNet18

        return Bert(folder) if op == "bert" else FastResNet18(folder)


class SciPy(NumPy):
    def __init__(self, threads: int) -> None:
        from scipy import fft

        self.names = {"fft": fft, "threads": threads}

    def about(self) -> str:
        import scipy

        return str(scipy.__version__)


class Jax(NumPy):
    """It takes a thread for each core, whatever it is told."""

    def __init__(self, threads: int) -> None:
        import jax

        self.jax = jax
        self.names = {"np": jax.numpy}

    def about(self) -> str:
        return f"{self.jax.__version__}; jit"

    def array(self, stored: Any, dtype: str) -> Any:
        return self.jax.numpy.array(stored)

    def statement(self, expression: str, names: dict[str, Any]) -> str:
        names["compiled"] = self.jax.jit(eval(f"lambda a, b: {expression}", names))
        return "compiled(a, b).block_until_ready()"


class OnnxRuntime(NumPy):
    def about(self) -> str:
        import onnxruntime

        return f"{onnxruntime.__version__}; MLAS; all graph optimisations"

    def model(self, op: str, folder: Path, shape: tuple[int, ...]) -> Any:
        from . import onnx_models

        if op == "bert":
            return onnx_models.bert(folder, self.threads)
        return onnx_models.resnet(folder, self.threads, shape)


class Worker:
    def __init__(self, library: NumPy) -> None:
        self.library = library
        self.timer = timeit.Timer()

    def about(self, request: Message) -> Message:
        return {"about": self.library.about()}

    def prepare(self, request: Message) -> Message:
        self.timer = timeit.Timer()
        names = dict(self.library.names)
        for name, source in zip("abcde", request["inputs"], strict=False):
            array = self.library.array(np.load(source["file"]), source["dtype"])
            array = array.mT if source["view"] == "transposed" else array
            names[name] = array[..., ::2] if source["view"] == "stepped" else array
        if request["op"].startswith("train:"):
            from .training import Step

            names["step"] = Step(request["op"].removeprefix("train:"), *(names[n] for n in "abc"))
        if request["model"]:
            folder = Path(request["model"])
            names["model"] = self.library.model(request["op"], folder, names["a"].shape)

        # timeit compiles the expression into its loop, so that no call of ours is counted.
        statement = self.library.statement(request["expression"], names)
        self.timer = timeit.Timer(statement, globals=names)
        start = time.perf_counter()
        result = eval(statement, names)
        seconds = time.perf_counter() - start
        first = result[0] if isinstance(result, tuple | list) else result
        if request["result"]:
            np.save(request["result"], np.asarray(first))
        return {"shape": list(getattr(first, "shape", ())), "seconds": seconds}

    def time(self, request: Message) -> Message:
        estimate = self.sample(request["warmUp"], 1)
        calls = max(1, int(request["seconds"] / estimate / 2))
        return {
            "samples": [self.sample(request["seconds"], calls) for _ in range(request["samples"])]
        }

    def sample(self, seconds: float, batch: int) -> float:
        """Returns the time of one call, from batches that go on for at least this long."""
        calls, spent = 0, 0.0
        while calls == 0 or spent < seconds:
            spent += self.timer.timeit(batch)
            calls += batch
            batch = max(1, min(2 * calls, int((seconds - spent) / spent * calls) + 1))
        return spent / calls


def serve(name: str, threads: int) -> None:
    peers = {"numpy": NumPy, "torch": Torch, "scipy": SciPy, "jax": Jax, "onnxruntime": OnnxRuntime}
    worker = Worker(peers[name](threads))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = getattr(worker, request["ask"])(request)
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
