"""Prints docs/features.md from what each driver's device reports."""

import argparse
import os
import re
import subprocess

from . import ROOT
from .devices import ENVIRONMENTS

# A column's title, and the arguments of bin/run and the environment that show its device.
COLUMNS: dict[str, tuple[list[str], dict[str, str]]] = {
    "lanepipe": ([], ENVIRONMENTS["lanepipe"]),
    "llvmpipe": ([], ENVIRONMENTS["llvmpipe"]),
    "zink": ([], ENVIRONMENTS["lavapipe"]),
    "radeonsi": (["--shim", "radeonsi:navi21"], {}),
    "iris": (["--shim", "iris:tgl"], {}),
}

# A row's title, a query, and a word in the answer that means yes.
CAPABILITIES = [
    ("OpenCL 3.1", "VERSION", "OpenCL 3.1 "),
    ("Out-of-order queues", "QUEUE_ON_HOST_PROPERTIES", "OUT_OF_ORDER"),
    ("Non-uniform work-groups", "NON_UNIFORM_WORK_GROUP_SUPPORT", "CL_TRUE"),
    ("fp32 denormals", "SINGLE_FP_CONFIG", "DENORM"),
    ("fp32 fused multiply-add", "SINGLE_FP_CONFIG", "FMA"),
    ("Correctly rounded divide and sqrt", "SINGLE_FP_CONFIG", "CORRECTLY_ROUNDED"),
    ("Coarse-grained SVM", "SVM_CAPABILITIES", "COARSE_GRAIN"),
    ("Fine-grained and system SVM", "SVM_CAPABILITIES", "FINE_GRAIN_SYSTEM"),
    ("Native kernels", "EXECUTION_CAPABILITIES", "NATIVE_KERNEL"),
    ("Sub-devices", "PARTITION_PROPERTIES", "EQUALLY"),
]
LIMITS = {
    "Work-group size": "MAX_WORK_GROUP_SIZE",
    "Local memory, bytes": "LOCAL_MEM_SIZE",
    "Kernel arguments, bytes": "MAX_PARAMETER_SIZE",
    "Read-only images": "MAX_READ_IMAGE_ARGS",
    "Written images": "MAX_WRITE_IMAGE_ARGS",
    "Samplers": "MAX_SAMPLERS",
    "Side of a 2D image": "IMAGE2D_MAX_WIDTH",
    "Side of a 3D image": "IMAGE3D_MAX_WIDTH",
}

INTRODUCTION = """# Features

What each driver's device reports. `bin/features > docs/features.md` makes this page; the answers
come from the table in `src/runtime/objects/features.cpp`. The zink column is zink on lavapipe, and
changes with the Vulkan driver. radeonsi is a Navi 21 and iris a Tiger Lake, both on Mesa's no-op
DRM shims: neither has run on hardware.

A device is OpenCL 3.1 if it has sub-groups and a compiler, and otherwise 3.0. None has
built-in kernels or GL sharing."""

Answers = dict[str, str]


def ask(arguments: list[str], environment: dict[str, str]) -> Answers:
    output = subprocess.check_output(
        [str(ROOT / "bin/run"), *arguments, "clinfo", "--raw"],
        env={**os.environ, **environment},
        text=True,
    )
    return dict(re.findall(r"^\[\w+/0\] +CL_DEVICE_(\w+) +(.*)$", output, re.MULTILINE))


def print_table(title: str, rows: dict[str, list[str]]) -> None:
    print(f"\n## {title}\n\n| | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def mark(present: bool) -> str:
    return "yes" if present else "-"


def name_rows(devices: list[Answers], query: str) -> dict[str, list[str]]:
    lists = [{word.partition(":")[0] for word in device[query].split()} for device in devices]
    return {
        f"`{name}`": [mark(name in names) for names in lists]
        for name in sorted(set().union(*lists))
    }


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser(prog="bin/features", description=__doc__).parse_args(arguments)
    devices = [ask(*column) for column in COLUMNS.values()]
    print(INTRODUCTION)
    print_table(
        "Capabilities",
        {
            title: [mark(word in device[query]) for device in devices]
            for title, query, word in CAPABILITIES
        },
    )
    print_table("OpenCL C features", name_rows(devices, "OPENCL_C_FEATURES"))
    print_table("Extensions", name_rows(devices, "EXTENSIONS"))
    print_table(
        "Limits",
        {title: [device.get(query, "-") for device in devices] for title, query in LIMITS.items()},
    )
    return 0
