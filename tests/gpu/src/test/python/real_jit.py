"""Gives PTX modules to a real driver's JIT compiler, which needs no GPU.

usage: real_jit.py BRANCH PTX_FILE...

Prints `ARCHITECTURE KERNEL REGISTERS TENSOR_CORE_INSTRUCTIONS SPILLED_BYTES` for each kernel, on
each architecture that the compiler knows from the module's own up. Fails if it refuses a module.
"""

import ctypes
import functools
import multiprocessing
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import packages
import real_drivers

TRIVIAL = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n"
KERNEL_REPORT = re.compile(
    r"Compiling entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers", re.DOTALL
)
# Each reads the machine code of that driver's compiler.
DISASSEMBLERS = {"470": "cuda-nvdisasm=12.9", "595": "cuda-nvdisasm=13.2"}


@functools.cache
def compiler(branch: str) -> ctypes.CDLL:
    folder = real_drivers.folder(branch)
    return ctypes.CDLL(str(next(folder.glob(f"libnvidia-ptxjitcompiler.so.{branch}.*"))))


def disassembler(branch: str) -> Path:
    return packages.conda("--no-deps", DISASSEMBLERS[branch]) / "bin/nvdisasm"


def jit(branch: str, ptx: bytes, architecture: int) -> tuple[bytes, str]:
    """The machine code, which is empty if the module is refused, and the compiler's log."""
    library = compiler(branch)
    handle = ctypes.c_void_p()

    def output(what: str) -> bytes:
        size = ctypes.c_size_t()
        library[f"nvPTXCompilerGet{what}Size"](handle, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        library[f"nvPTXCompilerGet{what}"](handle, buffer)
        return buffer.raw[: size.value]

    library.nvPTXCompilerCreate(ctypes.byref(handle), ctypes.c_size_t(len(ptx)), ptx)
    options = (ctypes.c_char_p * 2)(f"--gpu-name=sm_{architecture}".encode(), b"--verbose")
    accepted = library.nvPTXCompilerCompile(handle, len(options), options) == 0
    code = output("CompiledProgram") if accepted else b""
    log = output("InfoLog" if accepted else "ErrorLog")
    library.nvPTXCompilerDestroy(ctypes.byref(handle))
    return code, log.decode()


def tensor_core_instructions(branch: str, code: bytes) -> dict[str, int]:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(code)
        text = subprocess.check_output([disassembler(branch), "--print-code", file.name], text=True)
    _, *parts = re.split(r"^\.text\.(\w+):", text, flags=re.MULTILINE)
    return {name: body.count(" HMMA.") for name, body in zip(parts[::2], parts[1::2], strict=True)}


def report(branch: str, module: Path, architecture: int) -> str:
    ptx = module.read_bytes()
    if architecture < int(re.findall(rb"^\.target sm_(\d+)", ptx, re.MULTILINE)[0]):
        return ""
    code, log = jit(branch, ptx, architecture)
    if not code:
        raise RuntimeError(f"driver {branch} refuses {module.name} for sm_{architecture}: {log}")
    counts = tensor_core_instructions(branch, code) if b"wmma." in ptx else {}
    return "".join(
        f"sm_{architecture} {name} {used} {counts.get(name, 0)} {spilled}\n"
        for name, spilled, used in KERNEL_REPORT.findall(log)
    )


def main(branch: str, *modules: str) -> None:
    disassembler(branch)
    known = [sm for sm in range(50, 130) if jit(branch, TRIVIAL, sm)[0]]
    jobs = [(branch, Path(module), sm) for sm in known for module in modules]
    with multiprocessing.get_context("spawn").Pool() as pool:
        print(*pool.starmap(report, jobs, chunksize=1), sep="", end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
