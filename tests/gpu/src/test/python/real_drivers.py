"""Fetches the user-space files of a real NVIDIA driver, and prints the folder that has them.

usage: real_drivers.py 470 | 595
"""

import shutil
import sys
from pathlib import Path

import packages
from tools_cache import cached, require, run

DEBIAN_SOURCE = "deb http://deb.debian.org/debian bookworm non-free"
DEBIAN_470 = ["libnvidia-tesla-470-cuda1", "libnvidia-tesla-470-ptxjitcompiler1"]
CONDA_595 = "cuda-compat-impl=595.45.04"


def unpack_470(root: Path) -> None:
    """Uses apt state of its own, so that nothing is installed and the host's sources stay."""
    require("apt-get", "driver 470 comes from Debian, so use a Debian host or container")
    apt = root / "apt"
    (apt / "lists/partial").mkdir(parents=True)
    (apt / "status").touch()
    (apt / "sources.list").write_text(DEBIAN_SOURCE + "\n")
    settings = {
        "APT::Sandbox::User": "root",
        "Dir::Cache": apt,
        "Dir::Etc::SourceList": apt / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": apt / "lists",
        "Dir::State::status": apt / "status",
    }
    apt_get = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt_get, "update")
    run(*apt_get, "download", *DEBIAN_470, cwd=apt)
    for package in apt.glob("*.deb"):
        run("dpkg-deb", "-x", package, root)
    shutil.rmtree(apt)


def folder(branch: str) -> Path:
    if branch == "470":
        root = cached("nvidia-driver-470", DEBIAN_470, unpack_470)
    else:
        root = packages.conda("--no-deps", CONDA_595)
    return next(root.rglob(f"libcuda.so.{branch}.*")).parent


if __name__ == "__main__":
    print(folder(sys.argv[1]))
