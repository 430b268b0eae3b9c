"""Gives PTX modules to a real driver's JIT compiler, which needs no GPU.

usage: real_jit.py BRANCH PTX_FILE...

Prints `ARCHITECTURE KERNEL REGISTERS SPILLED_BYTES` for each kernel, on each architecture from
sm_50 up that the compiler knows. Fails if it refuses a module.
"""

import ctypes
import functools
import multiprocessing
import re
import sys
from pathlib import Path

import real_drivers

TRIVIAL = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n"
KERNEL_REPORT = re.compile(
    r"Compiling entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers", re.DOTALL
)


@functools.cache
def compiler(branch: str) -> ctypes.CDLL:
    folder = real_drivers.folder(branch)
    return ctypes.CDLL(str(next(folder.glob(f"libnvidia-ptxjitcompiler.so.{branch}.*"))))


def jit(branch: str, ptx: bytes, architecture: int) -> tuple[bool, str]:
    """Whether the module compiled, and the compiler's log."""
    library = compiler(branch)
    handle = ctypes.c_void_p()
    library.nvPTXCompilerCreate(ctypes.byref(handle), ctypes.c_size_t(len(ptx)), ptx)
    options = (ctypes.c_char_p * 2)(f"--gpu-name=sm_{architecture}".encode(), b"--verbose")
    accepted = library.nvPTXCompilerCompile(handle, len(options), options) == 0
    kind = "Info" if accepted else "Error"
    size = ctypes.c_size_t()
    library[f"nvPTXCompilerGet{kind}LogSize"](handle, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    library[f"nvPTXCompilerGet{kind}Log"](handle, log)
    library.nvPTXCompilerDestroy(ctypes.byref(handle))
    return accepted, log.value.decode()


def report(branch: str, module: Path, architecture: int) -> str:
    accepted, log = jit(branch, module.read_bytes(), architecture)
    if not accepted:
        raise RuntimeError(f"driver {branch} refuses {module.name} for sm_{architecture}: {log}")
    kernels = KERNEL_REPORT.findall(log)
    return "".join(
        f"sm_{architecture} {name} {used} {spilled}\n" for name, spilled, used in kernels
    )


def main(branch: str, *modules: str) -> None:
    known = [sm for sm in range(50, 130) if jit(branch, TRIVIAL, sm)[0]]
    jobs = [(branch, Path(module), sm) for sm in known for module in modules]
    with multiprocessing.get_context("spawn").Pool() as pool:
        print(*pool.starmap(report, jobs, chunksize=1), sep="", end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
