"""Writes OpenCL C files as C++ initialisers, so that the benchmark is a single executable."""

import sys
from pathlib import Path


def main(output: str, *sources: str) -> None:
    rows = [f'{{"{path.stem}", R"cl({path.read_text()})cl"}},\n' for path in map(Path, sources)]
    Path(output).write_text("".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
