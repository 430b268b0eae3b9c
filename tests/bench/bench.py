"""Starts the benchmark in an interpreter that has NumPy. `--help` lists the options."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    provision = [sys.executable, str(ROOT / "gradle/tools/provision.py"), "python"]
    python = subprocess.run(provision, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    folders = [str(ROOT / name) for name in ("tests/bench", "tests/models/python", "gradle/tools")]
    settings = {"PYTHONPATH": os.pathsep.join(folders), "TENON_HOST_PYTHON": sys.executable}
    sys.exit(
        subprocess.call(
            [python, "-u", "-m", "tenon_bench", *sys.argv[1:]], env=os.environ | settings
        )
    )
