"""Installs a tool into the tools cache unless it is there, and prints its path.

usage: provision.py REQUEST

  python                 an interpreter with NumPy, ruff and mypy
  python-models          one with ONNX Runtime, tokenizers, safetensors, huggingface_hub, Pillow
  python-torch           one with PyTorch
  python-transformers    one with PyTorch and sentence-transformers
  python-llama           one with PyTorch and llama.cpp, which needs a C++ compiler
  hub-home               a folder for HF_HOME
  python-binaries        one with LIEF
  jdk VERSION            the home of a JDK
  windows-jdk            the home of a JDK for Windows
  wine-prefix            a Wine prefix in which Rust programs run
  aarch64-root           a root for qemu-aarch64 -L, with a Java home in ./java
  old-glibc-root         a root with glibc 2.17 for x86-64
  rust, zig              the cross toolchain
  cbindgen, actionlint
  conda [OPTION] SPEC..  an environment from conda-forge: conda --no-deps cuda-nvrtc=12.4
  wheel [OPTION] SPEC..  unpacked wheels: wheel --platform win_amd64 onnxruntime-gpu==1.20.1

The cache is $TENON_TOOLS, by default ~/.cache/tenon-dev.
Exit status 3 means that the host lacks a program that the request needs.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import packages
import runtimes
import toolchain
from tools_cache import cached, run_main


def python_torch() -> Path:
    return packages.conda("python=3.12", "numpy", "safetensors", "pytorch-cpu=2.13") / "bin/python"


REQUESTS: dict[str, Callable[..., Path]] = {
    "python": lambda: packages.venv("python"),
    "python-models": lambda: packages.venv("python-models"),
    "python-torch": python_torch,
    "python-transformers": lambda: packages.venv("python-transformers", python_torch()),
    "python-llama": lambda: packages.venv("python-llama", python_torch()),
    "hub-home": lambda: cached("hub-home", [], Path.mkdir),
    "python-binaries": lambda: packages.venv("python-binaries"),
    "jdk": runtimes.jdk,
    "windows-jdk": runtimes.windows_jdk,
    "wine-prefix": runtimes.wine_prefix,
    "aarch64-root": runtimes.aarch64_root,
    "old-glibc-root": runtimes.old_glibc_root,
    "rust": toolchain.rust,
    "zig": toolchain.zig,
    "cbindgen": lambda: packages.crate("cbindgen", "0.29.4"),
    "actionlint": lambda: packages.conda("--no-deps", "actionlint=1.7.12") / "bin/actionlint",
    "conda": packages.conda,
    "wheel": packages.wheel,
}


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in REQUESTS:
        print(__doc__, file=sys.stderr)
        return 0 if arguments == ["--help"] else 2
    print(REQUESTS[arguments[0]](*arguments[1:]))
    return 0


if __name__ == "__main__":
    run_main(main)
