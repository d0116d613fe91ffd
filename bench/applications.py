#!/usr/bin/python3
"""Runs the benchmarks of clpeak, CLBlast and hashcat on several drivers, and prints a table."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Figures = dict[str, float]
Run = Callable[[list[str]], str]

CLPEAK = {
    "--global-bandwidth": "GB/s",
    "--compute-sp": "GFLOP/s",
    "--compute-dp": "GFLOP/s",
    "--compute-integer": "GIOP/s",
}


def clpeak(run: Run) -> Figures:
    figures = {}
    for option, unit in CLPEAK.items():
        found = re.findall(r"^ +((?:float|double|int)\d*) +: ([\d.]+)", run(["clpeak", option]),
                           re.MULTILINE)
        kind = "bandwidth" if unit == "GB/s" else "compute"
        figures.update({f"clpeak {kind}, {name} ({unit})": float(value) for name, value in found})
    return figures


def sgemm(run: Run, library: str) -> Figures:
    script = Path(__file__).with_name("sgemm.py")
    speed = float(run([sys.executable, str(script), library.lower()]))
    return {f"{library} SGEMM, 1024 (GFLOP/s)": speed}


def clblast(run: Run) -> Figures:
    return sgemm(run, "CLBlast")


def openblas(run: Run) -> Figures:
    """The ceiling for CLBlast on a processor. It uses no driver."""
    return sgemm(run, "OpenBLAS")


def hashcat(run: Run) -> Figures:
    figures = {}
    for name, mode in ("MD5", "0"), ("SHA-256", "1400"):
        # hashcat refuses PoCL without --force.
        output = run(["hashcat", "--benchmark", "--machine-readable", "--quiet", "--force",
                      "--opencl-device-types", "1,2", "--hash-type", mode])
        figures[f"hashcat {name} (MH/s)"] = float(output.split(":")[-1]) / 1e6
    return figures


APPLICATIONS = {"clpeak": clpeak, "clblast": clblast, "openblas": openblas, "hashcat": hashcat}


def measure(application: str, driver: str) -> Figures:
    label, *settings = driver.split(",")
    environment = {**os.environ, **dict(setting.split("=", 1) for setting in settings)}
    try:
        return APPLICATIONS[application](
            lambda command: subprocess.check_output(command, env=environment, text=True))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"{application} on {label}: {error}", file=sys.stderr)
        return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--driver", action="append", required=True,
                        metavar="LABEL[,VARIABLE=VALUE]...", help="add a column")
    parser.add_argument("-a", "--application", action="append", choices=APPLICATIONS,
                        help="run only this one")
    options = parser.parse_args()
    print("| |", *(f"{driver.split(',')[0]} |" for driver in options.driver))
    print("|---|" + "--:|" * len(options.driver))
    for application in options.application or APPLICATIONS:
        columns = [measure(application, driver) for driver in options.driver]
        for row in {row: None for column in columns for row in column}:
            cells = (f"{column[row]:.1f} |" if row in column else "failed |" for column in columns)
            print(f"| {row} |", *cells, flush=True)


if __name__ == "__main__":
    main()
