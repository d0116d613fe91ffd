"""Runs a built Khronos OpenCL CTS, found by OPENCL_CTS_DIR, with one process for each test."""

import os
import re
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from . import EXPECTATIONS, UsageError, runner
from .devices import ENVIRONMENTS, add_device_options, expectations_for
from .expectations import matches
from .job import Job, Outcome, Result, Status


@dataclass(frozen=True)
class Suite:
    """One table of cts-suites.toml, which explains the fields."""

    name: str
    program: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    full: list[str] = field(default_factory=lambda: ["*"])
    quick: list[str] = field(default_factory=list)
    whole: bool = False
    optional: bool = False
    timeout: int = 900


def read_suites() -> list[Suite]:
    tables = tomllib.loads((EXPECTATIONS / "cts-suites.toml").read_text())
    for name, table in tables.items():
        table.setdefault("program", f"{name}/test_{name}")
    return [Suite(name, **table) for name, table in tables.items()]


def interpret(outcome: Outcome) -> list[Result]:
    test = re.escape(outcome.name.partition("@")[2])
    if re.search(
        rf"^(Test skipped while initialization|{test} (test not supported|skipped \())",
        outcome.output,
        re.MULTILINE,
    ):
        return [outcome.result(Status.SKIP)]
    # An exit code of zero is not enough: something may have called exit() half way.
    passed = re.search(r"^PASSED (\d+ of \d+ )?tests?\.", outcome.output, re.MULTILINE)
    return [outcome.result(Status.PASS if passed else Status.FAIL)]


def find_folder() -> Path:
    if not os.environ.get("OPENCL_CTS_DIR"):
        raise UsageError("set OPENCL_CTS_DIR to the build folder of the Khronos OpenCL CTS")
    folder = Path(os.environ["OPENCL_CTS_DIR"]).resolve()
    return folder / "test_conformance" if (folder / "test_conformance").is_dir() else folder


def choose_suites(suites: list[Suite], names: list[str], folder: Path) -> list[Suite]:
    """The named suites, or else all but the optional ones that this CTS lacks."""
    built = [suite for suite in suites if (folder / suite.program).is_file()]
    if names:
        chosen = [suite for suite in suites if suite.name in names]
    else:
        chosen = [suite for suite in suites if suite in built or not suite.optional]
    missing = [suite.name for suite in chosen if suite not in built]
    if missing:
        raise UsageError(f"not built in {folder}: {', '.join(missing)}; choose others with --suite")
    return chosen


def make_jobs(suite: Suite, folder: Path, device: str, tier: str) -> list[Job]:
    program = folder / suite.program
    patterns = suite.quick if tier == "quick" else suite.full
    if not patterns:
        return []

    def job(name: str, tests: list[str]) -> Job:
        return Job(
            f"{suite.name}@{name}",
            [str(program), *suite.before, *tests, *suite.after],
            suite.timeout,
            interpret,
            ENVIRONMENTS[device],
            program.parent,  # Some suites read files that lie beside them.
        )

    if suite.whole and tier == "full":
        return [job("all", [])]
    listing = subprocess.run([program, "--list"], capture_output=True, text=True).stdout
    tests = re.findall(r"^\t(\S+)$", listing, re.MULTILINE)
    if not tests:
        raise UsageError(f"{program} --list names no test")
    return [job(test, [test]) for test in tests if matches(test, patterns)]


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("cts", __doc__)
    add_device_options(parser)
    suites = read_suites()
    parser.add_argument("--tier", choices=["quick", "full"], default="full",
                        help="as cts-suites.toml defines them (default: %(default)s)")
    parser.add_argument("-s", "--suite", action="append", metavar="SUITE",
                        choices=[suite.name for suite in suites], help="run only this suite")
    options = parser.parse_intermixed_args(arguments)
    folder = find_folder()
    suites = choose_suites(suites, options.suite or [], folder)
    jobs = [job for s in suites for job in make_jobs(s, folder, options.device, options.tier)]
    return runner.run(
        f"cts-{options.device}",
        jobs,
        options,
        expectations_for("cts", options.device, options.expectations),
    )
