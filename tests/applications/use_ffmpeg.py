"""Checks an OpenCL filter of ffmpeg against the plain filter with the same name and options."""

import subprocess
import sys
from typing import Any

import numpy as np

WIDTH, HEIGHT, FRAMES = 320, 320, 3
BORDER = 16  # The two filters extend an image differently.


def render(graph: str, *options: str) -> Any:
    video = subprocess.check_output([
        "ffmpeg", "-v", "error", "-nostdin", *options,
        "-f", "lavfi", "-i", f"testsrc2=size={WIDTH}x{HEIGHT}", "-frames:v", str(FRAMES),
        "-vf", f"format=yuv420p,{graph},format=yuv420p,extractplanes=y", "-f", "rawvideo", "-",
    ])
    frames = np.frombuffer(video, np.uint8).reshape(FRAMES, HEIGHT, WIDTH)
    return frames[:, BORDER:-BORDER, BORDER:-BORDER].astype(float)


def main(name: str, settings: str = "") -> None:
    settings = f"={settings}" if settings else ""
    result = render(
        f"hwupload,{name}_opencl{settings},hwdownload",
        "-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device",
    )
    difference = np.abs(result - render(name + settings)).mean()
    if difference > 1:  # One works in floating point, and the other in integers.
        sys.exit(f"the mean difference is {difference}")


if __name__ == "__main__":
    main(*sys.argv[1:])
