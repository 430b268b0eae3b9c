"""The machine's name, and the most that it can compute and move."""

import platform
import re
from pathlib import Path

from tools_cache import cached, require, run

from .workers import ROOT, output_of

SOURCE = ROOT / "tests/bench/ceilings/src/main.rs"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return names[0] if names else platform.processor() or platform.machine()


def ceilings(threads: int) -> str:
    def install(folder: Path) -> None:
        folder.mkdir(parents=True)
        options = ["--edition=2024", "-Copt-level=3", "--crate-name=ceilings", "--out-dir"]
        run(require("rustc", "https://rustup.rs"), *options, folder, SOURCE)

    return output_of(cached("ceilings", [SOURCE.read_text()], install) / "ceilings", str(threads))
