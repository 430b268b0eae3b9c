"""The tools cache: folders outside the checkout, each built once however many builds ask."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
ROOT = Path(os.environ.get("TENON_TOOLS") or Path.home() / ".cache" / "tenon-dev").absolute()


class PrerequisiteMissingError(Exception):
    """The host lacks something that can't be put into the cache."""


def require(program: str, how_to_get: str) -> str:
    found = shutil.which(program)
    if found is None:
        raise PrerequisiteMissingError(f"{program} is not on the PATH. To get it: {how_to_get}")
    return found


def run(
    *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> None:
    """Runs a step of an install. Standard output is kept for the resulting path."""
    subprocess.run(
        command, check=True, stdout=sys.stderr, cwd=cwd, env=os.environ | dict(env or {})
    )


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Holds a lock that the system frees if this process dies."""
    folder = ROOT / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("w") as file:
        if sys.platform == "win32":
            import errno
            import msvcrt

            while True:
                try:
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                    break
                except OSError as error:  # LK_LOCK gives up after ten seconds.
                    if error.errno != errno.EDEADLOCK:
                        raise
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached(name: str, recipe: Sequence[str], install: Callable[[Path], None]) -> Path:
    """Returns the folder for this recipe, calling `install` to create it unless it is complete.

    Environments can't be moved, so they are built in place and marked when done.
    """
    digest = hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:10]
    folder = ROOT / f"{name}-{digest}"
    marker = folder / ".complete"
    if not marker.exists():
        with locked(folder.name):
            if not marker.exists():
                print(f"Installing {name} into {folder}", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                install(folder)
                marker.write_text("\n".join(recipe) + "\n")
    return folder


def run_main(main: Callable[[list[str]], int]) -> NoReturn:
    """Runs a script. What the host lacks, or a step that failed, is told without a traceback."""
    try:
        if sys.version_info < (3, 11):  # noqa: UP036
            raise PrerequisiteMissingError("Python 3.11 or later is needed: https://www.python.org")
        sys.exit(main(sys.argv[1:]))
    except PrerequisiteMissingError as error:
        print(error, file=sys.stderr)
        sys.exit(3)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(map(str, error.cmd))} failed with status {error.returncode}")
