"""Runs every test that needs no GPU."""

import dataclasses
import platform
import re
import sys

from . import BUILD, ROOT, applications, arm64, googletest, piglit, runner
from .devices import ENVIRONMENTS, expectations_for
from .expectations import Expectation
from .job import Job, Outcome, Result, Status

TIMEOUT = 900
DEVICES = ["lanepipe", "llvmpipe", "lavapipe"]
PIGLIT_DEVICES = ["lanepipe", "llvmpipe"]
SHIMS = ["radeonsi:navi21", "iris:tgl"]
SIMULATED = ["radeonsi:navi21", "radeonsi:navi31", "iris:tgl", "iris:dg2"]
LESSER_CPUS = ["avx2", "sse4"] if platform.machine() == "x86_64" else []
# lanepipe's next best plans, and one for the launch's own arguments.
PLANS = {f"plan{number}": number for number in ["1", "2", "100"]}

CONFIGURATIONS = {
    **ENVIRONMENTS,
    **{cpu: {**ENVIRONMENTS["lanepipe"], "TREFOIL_CPU": cpu} for cpu in LESSER_CPUS},
    **{name: {**ENVIRONMENTS["lanepipe"], "TREFOIL_TUNE": plan} for name, plan in PLANS.items()},
    **{gpu: ENVIRONMENTS[gpu.partition(":")[0]] for gpu in SIMULATED},
    "several": {
        **ENVIRONMENTS["lavapipe"],
        "TREFOIL_DEVICES": "zink,lanepipe,llvmpipe",
        "GTEST_FILTER": "SeveralDevices.*",
    },
}

# By folder of tests/. Any other runs once, on lanepipe.
MATRIX = {
    "api": DEVICES,
    "memory": DEVICES + ["several", "radeonsi:navi21", "iris:tgl"],
    "kernels": DEVICES + LESSER_CPUS + SIMULATED,
    "replay": DEVICES + ["radeonsi:navi21"],
    "checking": ["lanepipe", *LESSER_CPUS[-1:]],
    "pipes": ["lanepipe", "llvmpipe"] + LESSER_CPUS,
    "math": ["lanepipe", "llvmpipe"],
    "simulator": SIMULATED,
    "lanepipe": ["lanepipe"] + LESSER_CPUS,
    "random": ["lanepipe", "radeonsi:navi21", "radeonsi:navi31", *LESSER_CPUS, *PLANS],
}

RUN = str(ROOT / "bin/run")
BENCH = str(BUILD / "bench/trefoil-bench")
EXAMPLES = [BUILD / "examples/matrix-product", ROOT / "examples/histogram.py"]


def on(configuration: str, command: list[str]) -> list[str]:
    return [RUN, "--simulate", configuration, *command] if configuration in SIMULATED else command


def label(configuration: str) -> str:
    return f"simulated:{configuration}" if configuration in SIMULATED else configuration


def googletest_jobs() -> list[Job]:
    return [
        Job(
            f"{program.name}/{label(configuration)}",
            on(configuration, program.command),
            TIMEOUT,
            googletest.interpret,
            {**program.environment, **CONFIGURATIONS[configuration], "GTEST_COLOR": "no"},
        )
        for program in googletest.find_programs()
        for configuration in MATRIX.get(program.folder, ["lanepipe"])
    ]


def program_jobs() -> list[Job]:
    """Programs that check their own results."""
    jobs = [Job(
        "harness",
        [sys.executable, "-B", "-m", "unittest", "discover", "-s", "harness/tests"],
        TIMEOUT,
        environment={"PYTHONPATH": str(ROOT / "tests")},
        directory=ROOT / "tests",
    )]
    for device in DEVICES:
        commands = {f"examples@{example.name}": [str(example)] for example in EXAMPLES}
        commands["bench@check"] = [BENCH, "--check"]
        environment = {**ENVIRONMENTS[device], "PYOPENCL_NO_CACHE": "1"}
        for name, command in commands.items():
            jobs.append(Job(f"{name}/{device}", command, TIMEOUT, environment=environment))
    for plan in PLANS:
        jobs.append(Job(f"bench@check/{plan}", [BENCH, "--check"], TIMEOUT,
                        environment=CONFIGURATIONS[plan]))
    lanepipe = ENVIRONMENTS["lanepipe"]
    jobs.append(Job("examples@mandelbrot/lanepipe", [str(BUILD / "examples/mandelbrot")], TIMEOUT,
                    environment=lanepipe))
    correct = {"bench": [BENCH, "--check"], "random": [str(BUILD / "tests/random/random-tests")]}
    for name, command in correct.items():
        jobs.append(Job(f"checked@{name}/lanepipe", command, TIMEOUT, interpret_checked,
                        {**lanepipe, "TREFOIL_CHECK": "all"}))
    stepped = [str(BUILD / "tests/random/random-kernels"), "--options", "-g -cl-opt-disable"]
    for device in ("lanepipe", "llvmpipe"):
        jobs.append(Job(f"random@stepped/{device}", [*stepped, "1", "24"], TIMEOUT,
                        environment=ENVIRONMENTS[device]))
    # There a sub-group pauses as one, and a function that stays a call does not pause.
    jobs.append(Job(
        "waits/llvmpipe",
        [str(BUILD / "tests/lanepipe/lanepipe-waits-tests"), "--gtest_filter=-*/SubGroups:*/Calls"],
        TIMEOUT,
        googletest.interpret,
        ENVIRONMENTS["llvmpipe"],
    ))
    for shim in SHIMS:
        on_shim = [RUN, "--shim", shim]
        jobs.append(Job(f"shim@clinfo/{shim}", [*on_shim, "clinfo"], TIMEOUT, interpret_clinfo))
        jobs.append(Job(f"shim@bench/{shim}", [*on_shim, BENCH, "--submit"], TIMEOUT))
    return jobs


def interpret_checked(outcome: Outcome) -> list[Result]:
    """The kernels are correct, so any report of TREFOIL_CHECK is false."""
    return [outcome.result(Status.FAIL if "(kernel '" in outcome.output else Status.PASS)]


def interpret_clinfo(outcome: Outcome) -> list[Result]:
    """clinfo exits with zero even when a query fails, or there is no device."""
    clean = "Device Name" in outcome.output and not re.search(r": error |<error", outcome.output)
    return [outcome.result(Status.PASS if clean else Status.FAIL)]


def piglit_part(device: str, quick: bool) -> tuple[list[Job], list[Expectation]]:
    prefix = f"piglit/{device}@"
    jobs = piglit.make_jobs(device, quick)
    expectations = [*expectations_for("piglit", device), piglit.OTHERS_PASS]
    return (
        [dataclasses.replace(job, name=prefix + job.name) for job in jobs],
        [dataclasses.replace(known, pattern=prefix + known.pattern) for known in expectations],
    )


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("test", __doc__)
    parser.add_argument("--all", action="store_true", help="run all of piglit, not its quick part")
    parser.add_argument("--arch", choices=["arm64"], help="test the build for that architecture "
                        "instead, under qemu on any other")
    options = parser.parse_intermixed_args(arguments)
    if options.arch:
        jobs, expectations = arm64.make_jobs(), arm64.expectations()
    else:
        jobs = googletest_jobs() + program_jobs() + applications.make_jobs("lanepipe", quick=True)
        expectations = []
    for device in ["lanepipe"] if options.arch else PIGLIT_DEVICES:
        more_jobs, more_expectations = piglit_part(device, quick=not options.all)
        jobs += more_jobs
        expectations += more_expectations
    return runner.run("test", jobs, options, expectations)
