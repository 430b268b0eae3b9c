"""The JVMs and emulated systems that the tests run on."""

import sys
from pathlib import Path

from packages import conda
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


def mingw() -> str:
    return require("x86_64-w64-mingw32-gcc", "apt-get install gcc-mingw-w64-x86-64-win32")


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
