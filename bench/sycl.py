#!/usr/bin/python3
"""Times the SYCL programs of bin/applications on two drivers, and prints a table.

Build them first, with `bin/applications sycl`. The last column is the second driver's time over
the first's.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "build/applications/sycl"

# Milliseconds, by row.
Figures = dict[str, float]


def run(command: list[str], driver: str) -> tuple[str, float]:
    """Gives the output and the milliseconds of a run from empty caches."""
    label, *settings = driver.split(",")
    with tempfile.TemporaryDirectory() as cache:
        environment = {
            **os.environ,
            "SYCL_DEVICE_ALLOWLIST": "BackendName:opencl",
            "XDG_CACHE_HOME": cache,
            **dict(setting.split("=", 1) for setting in settings),
        }
        start = time.perf_counter()
        result = subprocess.run(command, env=environment, text=True, stdout=subprocess.PIPE)
        milliseconds = 1e3 * (time.perf_counter() - start)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed on {label}:\n{result.stdout}")
    return result.stdout, milliseconds


def workloads(program: Path, driver: str) -> Figures:
    output, _ = run([str(program), "--time"], driver)
    found = re.findall(r"^time (\S+) (\S+)$", output, re.MULTILINE)
    return {f"{program.name}: {name}": float(milliseconds) for name, milliseconds in found}


def whole_run(program: Path, driver: str) -> Figures:
    return {program.name: run([str(program)], driver)[1]}


def print_table(title: str, drivers: list[str], rows: dict[str, list[list[float]]]) -> None:
    labels = [driver.split(",")[0] for driver in drivers]
    print(f"\n| {title} | {labels[0]}, ms | {labels[1]}, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, columns in rows.items():
        if not all(columns):
            continue  # One of the devices lacks what the workload needs.
        first, second = (statistics.median(column) for column in columns)
        ratios.append(second / first)
        print(f"| {name} | {first:.3f} | {second:.3f} | {ratios[-1]:.2f} |")
    if ratios:
        print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--driver", action="append", required=True,
                        metavar="LABEL[,VARIABLE=VALUE]...", help="a column; give two")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="take the median of so many")
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help="run only these")
    options = parser.parse_args()
    if len(options.driver) != 2 or options.rounds < 1:
        parser.error("there must be two drivers, and at least one round")
    programs = [PROGRAMS / name for name in options.names] or sorted(PROGRAMS.glob("*"))
    if not programs or not all(program.is_file() for program in programs):
        parser.error(f"the programs are not in {PROGRAMS}; run bin/applications sycl")

    for title, measure in ("Workload", workloads), ("Whole program, from empty caches", whole_run):
        rows: dict[str, list[list[float]]] = defaultdict(lambda: [[], []])
        for program in programs:
            for _ in range(options.rounds):
                for column, driver in enumerate(options.driver):
                    for name, milliseconds in measure(program, driver).items():
                        rows[name][column].append(milliseconds)
        print_table(title, options.driver, rows)


if __name__ == "__main__":
    main()
