"""The jobs of bin/test --arch arm64, which as a rule run under qemu."""

import os
import re

from . import BUILD, EXPECTATIONS, googletest
from .devices import ENVIRONMENTS
from .expectations import Expectation, read_expectations
from .job import Job, Outcome, Result, Status

EMULATED = "TREFOIL_QEMU" in os.environ
TIMEOUT = 3600

CONFIGURATIONS = {
    **ENVIRONMENTS,
    # The default is a Neoverse N1. This one has only exclusive loads and stores for its atomics.
    "cortex-a72": {**ENVIRONMENTS["lanepipe"], "QEMU_CPU": "cortex-a72"},
    # qemu's own checksum of pointers is quicker than Arm's.
    "sve": {**ENVIRONMENTS["lanepipe"], "QEMU_CPU": "max,pauth-impdef=on,sve256=on"},
}
OTHER_PROCESSORS = ["cortex-a72", "sve"] if EMULATED else []

# By folder of tests/. Any other runs once, on lanepipe.
MATRIX: dict[str, list[str]] = {
    "api": ["lanepipe", "llvmpipe"],
    "kernels": ["lanepipe", "llvmpipe", *OTHER_PROCESSORS],
    "math": ["lanepipe", "llvmpipe"],
    "pipes": ["lanepipe", *OTHER_PROCESSORS[:1]],
    # gdb and perf would see qemu.
    "debugging": [],
}
# The longest suites go in parts, so that more cores shorten the run.
PARTS = {"api-tests": 2, "program-tests": 3, "kernel-tests": 4, "math-tests": 4, "random": 2}

IN_VECTORS = re.compile(r"kernel '(\w+)' runs \d+ x \d+ vectors of (?!1 )\d+ lanes")
# An operand that is a vector, and not one of its lanes.
WHOLE_VECTOR = re.compile(r"\bv\d+\.\d+[bhsd]\b|\bq\d+\b")
LEAST_NEON_SHARE = 0.05


def googletest_jobs() -> list[Job]:
    return [
        Job(
            f"{program.name}/{configuration}/{part + 1}",
            program.command,
            TIMEOUT,
            googletest.interpret,
            {
                **program.environment,
                # Meson's own would hide the library that starts qemu.
                "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
                **CONFIGURATIONS[configuration],
                "GTEST_COLOR": "no",
                "GTEST_TOTAL_SHARDS": str(PARTS.get(program.name, 1)),
                "GTEST_SHARD_INDEX": str(part),
            },
        )
        for program in googletest.find_programs()
        for configuration in MATRIX.get(program.folder, ["lanepipe"])
        for part in range(PARTS.get(program.name, 1))
    ]


def interpret_listings(outcome: Outcome) -> list[Result]:
    """For each kernel that lanepipe says it runs in vectors, whether its instructions are NEON."""
    results = [outcome.result(Status.PASS)]
    for kernel in sorted(set(IN_VECTORS.findall(outcome.output))):
        code = "".join(re.findall(rf"(?ms)^{kernel}:.*?^\t\.size", outcome.output))
        instructions = re.findall(r"(?m)^\t[a-z].*", code)
        neon = sum(bool(WHOLE_VECTOR.search(line)) for line in instructions)
        status = Status.PASS if neon > LEAST_NEON_SHARE * len(instructions) else Status.FAIL
        log = f"{neon} of {len(instructions)} instructions are NEON"
        results.append(Result(f"{outcome.name}@{kernel}", status, log=log))
    return results if len(results) > 1 else [outcome.result(Status.FAIL)]


def make_jobs() -> list[Job]:
    lanepipe = ENVIRONMENTS["lanepipe"]
    check = [str(BUILD / "bench/trefoil-bench"), "--check"]
    # With one thread, no two listings are printed at once.
    listed = {**lanepipe, "TREFOIL_DEBUG": "asm,perf", "TREFOIL_THREADS": "1"}
    return [
        Job("bench@neon/lanepipe", [*check, "kernels"], TIMEOUT, interpret_listings, listed),
        Job("bench@check/lanepipe", [*check, "irregular"], TIMEOUT, environment=lanepipe),
        *googletest_jobs(),
    ]


def expectations() -> list[Expectation]:
    return read_expectations(EXPECTATIONS / "arm64.txt")
