"""The devices that suites run on, and their expectations."""

import argparse
import os
from pathlib import Path

from . import EXPECTATIONS
from .expectations import Expectation, read_expectations

ENVIRONMENTS = {
    **{
        driver: {"TREFOIL_DEVICES": driver}
        for driver in ("lanepipe", "llvmpipe", "radeonsi", "iris", "zink")
    },
    # zink refuses a Vulkan device that is a CPU unless it is told otherwise.
    "lavapipe": {"TREFOIL_DEVICES": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"},
}


def add_device_options(parser: argparse.ArgumentParser) -> None:
    chosen = os.environ.get("TREFOIL_DEVICES", "").partition(",")[0]
    parser.add_argument(
        "-d", "--device", choices=ENVIRONMENTS,
        default=chosen if chosen in ENVIRONMENTS else "lanepipe",
        help="the driver; lavapipe is zink over lavapipe (default: %(default)s)",
    )
    parser.add_argument(
        "--expectations", type=Path, metavar="FILE",
        help="the known failures (default: tests/expectations/SUITE-DEVICE.txt)",
    )


def expectations_for(suite: str, device: str, chosen: Path | None = None) -> list[Expectation]:
    path = chosen or EXPECTATIONS / f"{suite}-{device}.txt"
    return read_expectations(path) if chosen or path.exists() else []
