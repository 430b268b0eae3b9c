"""One process for each library, of which only the one that is asked may run.

A request and its answer are each a line of JSON:

  about     names the version and the kernels
  prepare   loads a case, computes it once, and writes the result unless that path is null
  time      warms the prepared case up, and gives the seconds a call of several samples

An answer with "error" says that the request failed.
"""

import json
import os
import signal
import subprocess
import sys
from argparse import Namespace
from functools import cache
from pathlib import Path
from typing import Any

from model_cache import MINILM, MINILM_ONNX

from .cases import Case

ROOT = Path(__file__).resolve().parents[3]
TITLES = {
    "tenon": "Tenon",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "scipy": "SciPy",
    "jax": "JAX",
    "onnxruntime": "ONNX Runtime",
    "nd4j": "ND4J",
}
ENVIRONMENTS = {
    "numpy": "python",
    "torch": "python-torch",
    "scipy": "python",
    "jax": "python",
    "onnxruntime": "python-models",
}
# What a peer needs beyond its environment.
WHEELS = {
    "scipy": ["scipy==1.17.1"],
    "jax": [
        "jax==0.10.2",
        "jaxlib==0.10.2",
        "ml_dtypes==0.7.0",
        "opt_einsum==3.4.0",
        "scipy==1.17.1",
    ],
    "onnxruntime": ["ml_dtypes==0.7.0", "onnx==1.24.0"],
}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
AVX2_VARIABLES = {
    "TENON_TEST_SIMD": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
# The second spares ND4J from reading the size of its process at each allocation.
WORKER_PROPERTIES = ("-Djmh.ignoreLock=true", "-Dorg.bytedeco.javacpp.maxphysicalbytes=0")


class RefusedError(Exception):
    """A library answered a request with an error."""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@cache
def provision(*request: str) -> str:
    # Environments are named after the interpreter that makes them, so it must be the usual one.
    python = os.environ.get("TENON_HOST_PYTHON", sys.executable)
    return output_of(python, ROOT / "gradle/tools/provision.py", *request)


@cache
def model_folder(name: str) -> str:
    return output_of(provision("python-models"), "-m", "model_cache", name)


def launcher() -> str:
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", "java")) if home else "java"


def startup(options: Namespace) -> str:
    """Always of the packaged jars, since finding the library in its cache is part of the time."""
    names = ("loading-*", "tenon-core-*", "tenon-native-*")
    jars = os.pathsep.join(str(jar) for name in names for jar in (options.jars / "lib").glob(name))
    return output_of(launcher(), "-cp", jars, "dev.tenon.loading.StartupBench")


def java(options: Namespace, *folders: str) -> list[str]:
    """A JVM with default flags that has Tenon, the benchmark and any of its other jars."""
    jars = [str(options.jars / folder / "*") for folder in ("lib", *folders)]
    return [
        launcher(),
        "--enable-native-access=ALL-UNNAMED",
        f"-Dtenon.threads={options.threads}",
        *([f"-Dtenon.library.path={options.library}"] if options.library else []),
        *options.jvm_option,
        "-cp",
        os.pathsep.join([*options.core, *jars]),
    ]


class Worker:
    def __init__(self, name: str, options: Namespace) -> None:
        self.name = name
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(options.threads))
        environment |= AVX2_VARIABLES if options.avx2 else {}
        if name in ENVIRONMENTS:
            python = provision(ENVIRONMENTS[name])
            command = [python, "-m", "tenon_bench.peer", name, str(options.threads)]
            environment["PYTHONPATH"] += os.pathsep + provision("wheel", "threadpoolctl==3.8.0")
            if name in WHEELS:
                environment["PYTHONPATH"] += os.pathsep + provision("wheel", *WHEELS[name])
        else:
            command = [*java(options, name), *WORKER_PROPERTIES, "dev.tenon.bench.Worker", name]
        # In a group of its own, a stopped worker is hung up on if this process is killed.
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
            process_group=0 if os.name == "posix" else None,
        )

    def ask(self, ask: str, **request: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.send("SIGCONT")
        print(json.dumps({"ask": ask, **request}), file=self.process.stdin, flush=True)
        while (line := self.process.stdout.readline()) and not line.startswith('{"'):
            sys.stderr.write(line)  # Native code has printed it.
        if not line:
            sys.exit(f"The worker of {TITLES[self.name]} ended with status {self.process.wait()}")
        # Thread pools spin for a while after their work, which would slow the next library.
        self.send("SIGSTOP")
        answer: dict[str, Any] = json.loads(line)
        if "error" in answer:
            raise RefusedError(f"{TITLES[self.name]}: {answer['error']}")
        return answer

    def prepare(self, case: Case, folder: Path, result: Path | None, copies: int = 1) -> Any:
        exported = self.name == "onnxruntime" and case.model == MINILM
        return self.ask(
            "prepare",
            op=case.op,
            expression=case.expressions.get(self.name),
            inputs=[source.describe(at, folder) for at, source in enumerate(case.inputs)],
            numbers=case.numbers,
            model=case.model and model_folder(MINILM_ONNX if exported else case.model),
            result=result and str(result),
            copies=copies,
        )

    def time(self, warm_up: float, seconds: float, samples: int, **more: Any) -> list[float]:
        answer = self.ask("time", warmUp=warm_up, seconds=seconds, samples=samples, **more)
        return list(answer["samples"])

    def send(self, signal_name: str) -> None:
        if hasattr(signal, signal_name):
            self.process.send_signal(getattr(signal, signal_name))

    def close(self) -> None:
        self.send("SIGCONT")
        self.process.terminate()
        self.process.wait()


class Workers:
    """Starts each worker when it is first needed."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.started: dict[str, Worker] = {}
        self.abouts: dict[str, dict[str, Any]] = {}

    def __getitem__(self, name: str) -> Worker:
        if name not in self.started:
            self.started[name] = Worker(name, self.options)
            self.abouts[name] = self.started[name].ask("about")
        return self.started[name]

    def have(self, case: Case) -> list[Worker]:
        """Tenon, and each chosen peer that has the case's op."""
        names = ["tenon", *(name for name in self.options.peers if name in case.expressions)]
        if "nd4j" in self.options.peers and not case.model:
            self["nd4j"]
            names += ["nd4j"] * (case.op in self.abouts["nd4j"]["ops"])
        return [self[name] for name in names]

    def close(self) -> None:
        for worker in self.started.values():
            worker.close()
