"""Fuzzes our parsers with libFuzzer, under the address and undefined-behaviour sanitizers."""

import re

from . import runner
from .instrument import instrument
from .job import Job, Outcome, Result, Status

PARSERS = ["binary", "options", "protocol", "spirv"]
FLAGS = [
    "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-fno-sanitize=vptr", "-O1",
]
# Of the compiler process, what reads SPIR-V.
FOLDERS = [
    "tests/fuzz/parsers", "tests/fuzz/entry",
    "src/spirv/", "src/frontend/link/", "src/frontend/service",
    *(f"src/program/{name}" for name in """
        archive binary device_check log options protocol reflect symbols""".split()),
]


def interpret(outcome: Outcome) -> list[Result]:
    done = re.search(r"Done \d+ runs.*", outcome.output)
    if done:
        runner.Progress.say(f"{outcome.name}: {done[0]}")
    return [outcome.result(Status.PASS if done else Status.FAIL)]


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("fuzz", __doc__)
    parser.add_argument("--seconds", type=runner.positive, default=600, help="for each parser")
    clang, *arguments = arguments
    options = parser.parse_intermixed_args(arguments)
    fuzzer = instrument("tests/fuzz/fuzz-tests", "fuzz", clang, FLAGS, FOLDERS, options.jobs)
    # Debian's SPIRV-Tools resize vectors without telling the sanitizer, and Clang frees little.
    environment = {"ASAN_OPTIONS": "detect_container_overflow=0:detect_leaks=0"}
    jobs = []
    for name in PARSERS:
        corpus = fuzzer.parent / name
        corpus.mkdir(exist_ok=True)
        command = [
            str(fuzzer), f"-max_total_time={options.seconds}", "-timeout=20",
            f"-artifact_prefix={corpus}-", str(corpus),
        ]
        jobs.append(Job(f"fuzz@{name}", command, options.seconds + 300, interpret, environment))
    return runner.run("fuzz", jobs, options)
