"""Gathers the licences of the crates that are linked into the library.

usage: crate_licences.py OUTPUT TRIPLE..

Run it from the root of the checkout.
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from tools_cache import require, run_main

LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense).*", re.IGNORECASE)
PREAMBLE = """\
Tenon's native library holds code from Rust's standard library (MIT OR Apache-2.0, copyright The
Rust Project Developers), from its compiler's run-time support, and from the crates below.
Each licence text follows the list, once, under the names of the crates that ship it.
"""


def cargo(*arguments: str) -> str:
    command = [require("cargo", "https://rustup.rs"), "--quiet", *arguments]
    return subprocess.check_output(command, encoding="utf-8")


def linked_crates(triples: list[str]) -> list[dict[str, Any]]:
    # The metadata alone would also count what only tests and macros need.
    options = ["--package=tenon-bridge", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = cargo("tree", *options, *(f"--target={triple}" for triple in triples))
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    platforms = [f"--filter-platform={triple}" for triple in triples]
    packages = json.loads(cargo("metadata", "--format-version=1", *platforms))["packages"]
    crates = [p for p in packages if p["source"] and (p["name"], p["version"]) in linked]
    return sorted(crates, key=lambda crate: (crate["name"], crate["version"]))


def licence_texts(crate: dict[str, Any]) -> list[str]:
    files = sorted(Path(crate["manifest_path"]).parent.iterdir(), key=lambda file: file.name)
    return [
        file.read_text(encoding="utf-8", errors="replace").strip()
        for file in files
        if file.is_file() and LICENCE_FILE.fullmatch(file.name)
    ]


def main(arguments: list[str]) -> int:
    output, *triples = arguments
    lines = [PREAMBLE]
    shipped_by = defaultdict(list)
    for crate in linked_crates(triples):
        name = f"{crate['name']} {crate['version']}"
        texts = licence_texts(crate)
        if not texts and not crate["license"]:
            raise SystemExit(f"{name} is linked into the library, but states no licence")
        authors = f"; by {', '.join(crate['authors'])}" if crate["authors"] and not texts else ""
        lines.append(f"{name}: {crate['license'] or 'see its text'}{authors}")
        for text in texts:
            shipped_by[text].append(name)
    for text, names in shipped_by.items():
        lines += ["", "=" * 80, ", ".join(names), "=" * 80, "", text]
    Path(output).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    run_main(main)
