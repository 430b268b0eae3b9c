"""The JVMs and emulated systems that the tests run on."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from packages import conda
from toolchain import mingw
from tools_cache import HERE, cached, require, run


def jdk(version: str) -> Path:
    # A headless JVM needs none of the package's font and X11 dependencies, only zlib.
    prefix = conda("--no-deps", "libzlib", f"openjdk={version}")
    if sys.platform == "win32":
        prefix /= "Library"
    home = prefix / "lib" / "jvm"
    return home if home.exists() else prefix


def windows_jdk() -> Path:
    return conda("--platform", "win-64", "openjdk=21") / "Library" / "lib" / "jvm"


def wine_prefix() -> Path:
    wine = require("wine", "apt-get install wine wine64")
    stand_in = HERE / "bcryptprimitives.c"

    def install(folder: Path) -> None:
        folder.mkdir()
        env = {
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
        }
        run(wine, "wineboot", "--init", env=env)
        run("wineserver", "--wait", env=env)
        library = folder / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
        if not library.exists():
            run(mingw(), "-shared", "-o", library, stand_in, "-ladvapi32")

    return cached("wine-prefix", [stand_in.read_text()], install)


def old_glibc_root() -> Path:
    return conda("--no-deps", "sysroot_linux-64=2.17") / "x86_64-conda-linux-gnu" / "sysroot"


def aarch64_root() -> Path:
    """Debian's arm64 JRE and C runtime, fetched with apt state of their own and unpacked."""
    require("apt-get", "the aarch64 JVM comes from Debian, so use a Debian host or container")
    require("qemu-aarch64", "apt-get install qemu-user")
    runtime = ["libc6", "libstdc++6", "libgcc-s1", "zlib1g"]

    def install(root: Path) -> None:
        apt = root / "apt"
        (apt / "lists" / "partial").mkdir(parents=True)
        (apt / "status").touch()
        settings = {
            "APT::Architecture": "arm64",
            "APT::Architectures": "arm64",
            "APT::Sandbox::User": "root",
            "Dir::State::Lists": apt / "lists",
            "Dir::State::status": apt / "status",
            "Dir::Cache": apt,
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        run("apt-get", "-qq", *options, "update")
        query = ["apt-cache", *options, "depends", "default-jre-headless"]
        jre = re.findall(r"openjdk-\d+-jre-headless", subprocess.check_output(query, text=True))[0]
        run("apt-get", "-qq", *options, "download", jre, *runtime, cwd=apt)
        for package in apt.glob("*.deb"):
            run("dpkg-deb", "--extract", package, root)
        shutil.rmtree(apt)
        keep_links_inside(root)
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        (root / "java").symlink_to(next(root.glob("usr/lib/jvm/*/bin/java")).resolve().parents[1])

    return cached("aarch64-root", runtime, install)


def keep_links_inside(root: Path) -> None:
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
