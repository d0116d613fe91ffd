"""Runs piglit's OpenCL profile, less the tests that share objects with OpenGL."""

import ast
import gzip
import os
import re
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

from . import EXPECTATIONS, UsageError, runner
from .devices import ENVIRONMENTS, add_device_options, expectations_for
from .expectations import Expectation, matches, meaningful_lines
from .job import Job, Outcome, Result, Status

DEBIAN_FOLDER = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/piglit"
REPORT = re.compile(r'PIGLIT: \{"(result|subtest)".*"(pass|skip|warn|fail)" ?\}')
# A test that begins to skip has lost a feature, so skips must be listed too.
OTHERS_PASS = Expectation("*", Status.PASS, "")


def interpret(outcome: Outcome) -> list[Result]:
    """A test has the worst status of its sub-tests, and is skipped only if all of them were."""
    reported = REPORT.findall(outcome.output)
    if not any(kind == "result" for kind, _ in reported):
        return [outcome.result(Status.FAIL)]
    order = [Status.SKIP, Status.PASS, Status.WARN, Status.FAIL]
    return [outcome.result(max((Status(status) for _, status in reported), key=order.index))]


def interpret_submission(outcome: Outcome) -> list[Result]:
    """On a device that executes nothing, wrong values are expected, but a refused call is not."""
    [result] = interpret(outcome)
    compared = re.search(r"^ *(Error at|Argument \d+: FAIL)", outcome.output, re.MULTILINE)
    refused = re.search(r"Could not|Unexpected CL error", outcome.output)
    if result.status == Status.FAIL and compared and not refused:
        return [Result(result.name, Status.PASS, result.seconds)]
    return [result]


def make_jobs(device: str, quick: bool, submit: bool = False) -> list[Job]:
    folder = Path(os.environ.get("PIGLIT_DIR", DEBIAN_FOLDER)).resolve()
    try:
        profile = ElementTree.fromstring(gzip.decompress((folder / "tests/cl.xml.gz").read_bytes()))
    except OSError as error:
        raise UsageError(f"{error}; set PIGLIT_DIR to a piglit built with OpenCL") from error
    patterns = [line for _, line in meaningful_lines(EXPECTATIONS / "piglit-quick.txt")]
    jobs = []
    for test in profile:
        name = test.attrib["name"]
        if name.startswith("interop@") or (quick and not matches(name, patterns)):
            continue
        values = {item.attrib["name"]: ast.literal_eval(item.attrib["value"]) for item in test}
        if "filename" in values:
            command = ["cl-program-tester", str(folder / values["filename"])]
        elif submit:
            continue
        else:
            command = values["command"]
        jobs.append(Job(
            name,
            [str(folder / "bin" / command[0]), *command[1:]],
            timeout=300,
            interpret=interpret_submission if submit else interpret,
            environment={**ENVIRONMENTS[device], "PIGLIT_SOURCE_DIR": str(folder)},
        ))
    return jobs


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("piglit", __doc__)
    add_device_options(parser)
    parser.add_argument("--tier", choices=["quick", "full"], default="full",
                        help="quick is tests/expectations/piglit-quick.txt (default: %(default)s)")
    parser.add_argument("--submit", action="store_true", help="run the program tests and ignore "
                        "the values that they compute, for use under bin/run --shim")
    options = parser.parse_intermixed_args(arguments)
    suite = "piglit-submit" if options.submit else "piglit"
    expectations = expectations_for(suite, options.device, options.expectations)
    if not options.submit:
        expectations.append(OTHERS_PASS)
    jobs = make_jobs(options.device, options.tier == "quick", options.submit)
    return runner.run(f"{suite}-{options.device}", jobs, options, expectations)
