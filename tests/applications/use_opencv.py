"""Checks one of OpenCV's operations, named on the command line, on a UMat against a plain array."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

ROTATION = cv2.getRotationMatrix2D((200, 150), 20, 0.9)

# Each operation takes a colour and a grey image. OpenCV's two paths round differently, so each has
# the mean difference that it may show.
OPERATIONS: dict[str, tuple[Callable[[Any, Any], Any], float]] = {
    "add_weighted": (lambda colour, _: cv2.addWeighted(colour, 0.3, colour, 0.4, 5), 0.1),
    "convert_colour": (lambda colour, _: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV), 0.01),
    "gaussian_blur": (lambda colour, _: cv2.GaussianBlur(colour, (7, 7), 1.5), 0.5),
    "median_blur": (lambda _, grey: cv2.medianBlur(grey, 5), 0),
    "bilateral": (lambda _, grey: cv2.bilateralFilter(grey, 5, 30, 3), 0.1),
    "sobel": (lambda _, grey: cv2.Sobel(grey, cv2.CV_32F, 1, 0), 0),
    "canny": (lambda _, grey: cv2.Canny(grey, 20, 60), 0.5),
    "dilate": (lambda _, grey: cv2.dilate(grey, np.ones((5, 5), np.uint8)), 0),
    "resize": (lambda colour, _: cv2.resize(colour, (555, 333)), 0.5),
    "warp": (lambda colour, _: cv2.warpAffine(colour, ROTATION, (400, 300)), 0.5),
    "equalize": (lambda _, grey: cv2.equalizeHist(grey), 0.01),
    "integral": (lambda _, grey: cv2.integral(grey), 0),
}


def main(name: str) -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV does not use the device")
    noise = np.random.default_rng(1).integers(0, 256, (30, 40, 3), np.uint8)
    colour = cv2.resize(noise, (400, 300), interpolation=cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    operation, tolerance = OPERATIONS[name]
    result = operation(cv2.UMat(colour), cv2.UMat(grey)).get()
    if not list(Path().rglob("*.bin")):  # The current folder is its cache of programs.
        sys.exit("OpenCV built no program")
    difference = np.abs(result.astype(float) - operation(colour, grey)).mean()
    if not difference <= tolerance:
        sys.exit(f"the mean difference is {difference}")


if __name__ == "__main__":
    main(sys.argv[1])
