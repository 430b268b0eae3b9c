"""The pinned compilers and linkers of the cross builds."""

import platform
import shutil
from pathlib import Path

from packages import conda, wheel
from tools_cache import PrerequisiteMissingError, cached, require

# The newest Rust for which conda-forge has all these standard libraries. It has none for musl
# or Windows, which are built from rust-src.
RUST = "1.93.1"
PREBUILT_STD = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "aarch64-linux-android",
]


def rust() -> Path:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise PrerequisiteMissingError("The cross builds need an x86-64 Linux host.")
    packages = [*(f"rust-std-{triple}" for triple in PREBUILT_STD), "rust-src", "rust"]
    return conda("--no-deps", *(f"{package}={RUST}" for package in packages))


def zig() -> Path:
    return wheel("ziglang==0.15.2") / "ziglang" / "zig"


def cargo_zigbuild() -> Path:
    return wheel("cargo-zigbuild==0.24.1") / "bin" / "cargo-zigbuild"


def mingw() -> str:
    return require("x86_64-w64-mingw32-gcc", "apt-get install gcc-mingw-w64-x86-64-win32")


def macos_sdk() -> Path:
    """All that a linker needs of macOS: the list of libSystem's symbols, which Zig ships."""
    symbols = zig().parent / "lib" / "libc" / "darwin" / "libSystem.tbd"
    # Rust's libc crate names iconv, and Tenon calls nothing in it.
    names = ["System", "c", "m", "iconv"]

    def install(folder: Path) -> None:
        libraries = folder / "usr" / "lib"
        libraries.mkdir(parents=True)
        for name in names:
            shutil.copyfile(symbols, libraries / f"lib{name}.tbd")

    return cached("macos-sdk", [str(symbols), *names], install)
