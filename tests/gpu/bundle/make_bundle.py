"""Makes a folder that runs Tenon's GPU checks on a Linux x86-64 host with nothing but a driver.

usage: make_bundle.py FOLDER JAR...
"""

import shutil
import sys
from pathlib import Path

import packages
import runtimes
from tools_cache import require, run

# What conda-forge's JVM needs besides glibc. Its launcher looks for them in the JVM's own lib.
SUPPORT = ["libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"]
SUPPORT_PACKAGES = ["libstdcxx=15.2", "libgcc=15.2", "libzlib=1.3"]
TRIMMING = ["--strip-java-debug-attributes", "--no-header-files", "--no-man-pages"]


def main(destination: str, *jars: str) -> None:
    folder = Path(destination)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "jars").mkdir(parents=True)
    for jar in jars:
        shutil.copy(jar, folder / "jars")
    for script in ["run", "compare.py"]:
        shutil.copy(Path(__file__).with_name(script), folder)

    jdk = runtimes.jdk("21").resolve()
    modules = ["--add-modules", "java.base", "--compress", "zip-9"]
    run(jdk / "bin/jlink", *modules, *TRIMMING, "--output", folder / "jvm")
    strip = require("strip", "apt-get install binutils")
    support = packages.conda("--no-deps", *SUPPORT_PACKAGES) / "lib"
    for name in SUPPORT:
        run(strip, "--strip-debug", "-o", folder / "jvm/lib" / name, support / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
