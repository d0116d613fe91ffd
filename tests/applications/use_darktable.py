"""Develops a picture with darktable-cli, with OpenCL and without, and compares the two."""

import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np


def develop(output: str, *options: str) -> str:
    """Returns what darktable says about OpenCL."""
    return subprocess.check_output([
        "darktable-cli", "in.pfm", output, "--width", "500", "--core", "-d", "opencl", "-d", "perf",
        "--configdir", "config", "--cachedir", "cache", "--library", ":memory:", *options,
    ], text=True)


def main() -> None:
    noise = np.random.default_rng(1).uniform(0.05, 0.9, (30, 40, 3)).astype(np.float32)
    cv2.imwrite("in.pfm", cv2.resize(noise, (800, 600)))
    develop("plain.png", "--disable-opencl")

    # darktable turns a CPU device off when it first meets it. The eighth number says so.
    develop("first.png", "--conf", "opencl=true")
    settings = Path("config/darktablerc")
    settings.write_text(re.sub(r"(cldevice_v4_\w+=(\d+ ){7})1", r"\g<1>0", settings.read_text()))

    log = develop("opencl.png", "--conf", "opencl=true")
    print(log)
    if "on GPU" not in log or re.search(r"couldn't|failed|falling back", log):
        sys.exit("darktable did not run its modules through OpenCL")
    difference = cv2.absdiff(cv2.imread("plain.png"), cv2.imread("opencl.png")).mean()
    if difference > 0.5:
        sys.exit(f"the mean difference is {difference}")


if __name__ == "__main__":
    main()
