"""Builds one of the C++ programs beside this file if it is out of date, and runs it.

Those in sycl/ need DPC++, which SYCL_CXX names. Without it, the exit status is 77.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILT = HERE.parents[1] / "build/applications"


def sycl_compiler() -> list[str]:
    compiler = shutil.which(os.environ.get("SYCL_CXX", "icpx"))
    if not compiler:
        print("there is no SYCL compiler")
        sys.exit(77)
    return [compiler, "-fsycl", f"-Wl,-rpath,{Path(compiler).parents[1] / 'lib'}"]


def build(name: str) -> Path:
    source, program = HERE / f"{name}.cpp", BUILT / name
    changed = max(path.stat().st_mtime for path in [source, *source.parent.glob("*.h")])
    if not program.exists() or program.stat().st_mtime < changed:
        compiler = sycl_compiler() if name.startswith("sycl/") else ["g++", "-std=c++17"]
        libraries = [] if name.startswith("sycl/") else ["-lOpenCL"]
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*compiler, "-O2", str(source), "-o", str(program), *libraries], check=True)
    return program


def main(name: str) -> None:
    program = build(name)
    os.execv(program, [str(program)])


if __name__ == "__main__":
    main(sys.argv[1])
