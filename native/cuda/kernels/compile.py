"""Compiles each kernels/NAME.cu to ptx/NAME.ptx, which is committed so that builds need no toolkit.

usage: compile.py write | stale | verify

  write    compiles the modules whose sources have changed
  stale    fails if there are any; needs no compiler
  verify   compiles every module, and fails unless the committed PTX is the same
"""

import ctypes
import hashlib
import re
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).resolve().parent
PTX = KERNELS.parent / "ptx"
PROVISION = KERNELS.parents[2] / "gradle/tools/provision.py"

# The last NVRTC whose output keeps to the instructions of PTX 7.0.
NVRTC = "nvidia-cuda-nvrtc-cu11==11.8.89"
OPTIONS = ["--std=c++17", "--device-as-default-execution-space"]
PTX_VERSION = "7.0"


def with_headers(source: Path) -> list[Path]:
    included = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    return [source, *(file for name in included for file in with_headers(KERNELS / name))]


def options_for(source: Path) -> list[str]:
    """A module is for sm_50, unless a line such as `// Needs sm_70.` says otherwise."""
    needed = re.search(r"^// Needs sm_(\d+)\.$", source.read_text(), re.MULTILINE)
    return [f"--gpu-architecture=compute_{needed[1] if needed else 50}", *OPTIONS]


def banner(source: Path) -> str:
    sources = (file.read_text() for file in with_headers(source))
    texts = [NVRTC, *options_for(source), PTX_VERSION, *sources]
    digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()
    return (
        f"// Generated from kernels/{source.name} by `./dev compileKernels`. Do not edit.\n"
        f"// Sources: {digest}\n"
    )


def open_nvrtc() -> ctypes.CDLL:
    command = [sys.executable, str(PROVISION), "wheel", NVRTC]
    wheel = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    folder = Path(wheel) / "nvidia/cuda_nvrtc/lib"
    ctypes.CDLL(str(folder / "libnvrtc-builtins.so.11.8"))
    return ctypes.CDLL(str(folder / "libnvrtc.so.11.2"))


def text_of(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{what}"](program, text)
    return text.value.decode()


def compile_module(nvrtc: ctypes.CDLL, source: Path) -> str:
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None
    )
    options = [option.encode() for option in [*options_for(source), f"--include-path={KERNELS}"]]
    failed = nvrtc.nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    log = text_of(nvrtc, program, "ProgramLog")
    if failed or log:
        sys.exit(log or f"NVRTC failed on {source.name} with status {failed}")
    ptx = text_of(nvrtc, program, "PTX")
    ptx = re.sub(r"^\.version .*", f".version {PTX_VERSION}", ptx, flags=re.MULTILINE)
    lines = (" ".join(line.split("//")[0].split()) for line in ptx.splitlines())
    return banner(source) + "".join(f"{line}\n" for line in lines if line)


def target_of(source: Path) -> Path:
    return PTX / f"{source.stem}.ptx"


def committed(source: Path) -> str:
    return target_of(source).read_text() if target_of(source).exists() else ""


def main(arguments: list[str]) -> int:
    sources = sorted(KERNELS.glob("*.cu"))
    stale = [source for source in sources if not committed(source).startswith(banner(source))]
    if arguments == ["write"]:
        nvrtc = open_nvrtc()
        for source in stale:
            target_of(source).write_text(compile_module(nvrtc, source))
        return 0
    if arguments == ["verify"]:
        nvrtc = open_nvrtc()
        stale = [source for source in sources if committed(source) != compile_module(nvrtc, source)]
    elif arguments != ["stale"]:
        print(__doc__, file=sys.stderr)
        return 2
    for source in stale:
        print(f"{target_of(source).name} is stale: run ./dev compileKernels", file=sys.stderr)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
