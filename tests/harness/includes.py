"""Checks that a folder of src/ includes only the folders below it."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import ROOT

ROOMS = [
    "api", "runtime", "lower", "builtins", "frontend", "program", "spirv", "device", "drivers",
    "nir", "util",
]
# The executables in tools/ may use any room, and none may use them.
ORDER = ["tools", *ROOMS]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def find_faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h"):
            continue
        name = path.relative_to(source.parent)
        room = name.parts[1]
        if room not in ORDER:
            yield f"{name}: error: {room} is not one of {', '.join(ORDER)}"
            continue
        for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
            match = INCLUDE.match(line)
            if not match:
                continue
            header = match[1]
            # Mesa has folders with the names of ours, so only a header that is here counts.
            above = header.partition("/")[0] in ORDER[:ORDER.index(room)]
            if ".." in header.split("/"):
                yield f"{name}:{number}: error: name {header} from src/"
            elif above and (source / header).exists():
                yield f"{name}:{number}: error: {room} may not include {header}"
            elif room == "drivers" and header.startswith(("CL/", "trefoil/")):
                yield f"{name}:{number}: error: a driver sees nothing of OpenCL"


def main(_: list[str]) -> int:
    faults = list(find_faults(ROOT / "src"))
    for fault in faults:
        print(fault)
    return int(bool(faults))
