"""The GoogleTest executables that Meson knows, and how to read their output."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import BUILD
from .job import Outcome, Result, Status

ONE_TEST = re.compile(
    r"\[ RUN      \] (\S+)\n(.*?)\[ +(OK|FAILED|SKIPPED) +\] \1[^\n]*? \((\d+) ms\)", re.DOTALL
)
STATUSES = {"OK": Status.PASS, "FAILED": Status.FAIL, "SKIPPED": Status.SKIP}


def interpret(outcome: Outcome) -> list[Result]:
    """A result for each test, and one for the process if no test explains how it ended."""
    results = []
    end = 0
    for match in ONE_TEST.finditer(outcome.output):
        test, log, status, milliseconds = match.groups()
        name = f"{outcome.name}@{test}"
        results.append(Result(name, STATUSES[status], int(milliseconds) / 1000, log))
        end = match.end()
    failed = any(result.status == Status.FAIL for result in results)
    rest = outcome.output[end:]
    if not results or outcome.code != int(failed) or "[==========]" not in rest:
        results.append(Outcome(outcome.name, outcome.code, rest, 0.0).result(Status.FAIL))
    return results


@dataclass(frozen=True)
class Program:
    name: str
    folder: str  # Under tests/.
    command: list[str]
    environment: dict[str, str]
    targets: list[str]


def introspect(subject: str) -> Any:
    return json.loads((BUILD / "meson-info" / f"intro-{subject}.json").read_text())


def find_programs() -> list[Program]:
    files = {target["id"]: target["filename"][0] for target in introspect("targets")}
    programs = []
    for test in introspect("tests"):
        if any(suite.partition(":")[0] == "trefoil" for suite in test["suite"]):
            executable = Path(test["cmd"][0])
            targets = [str(Path(files[needed]).relative_to(BUILD)) for needed in test["depends"]]
            programs.append(
                Program(test["name"], executable.parent.name, test["cmd"], test["env"], targets)
            )
    return programs
