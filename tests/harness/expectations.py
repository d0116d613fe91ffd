"""The tests that are known not to pass, each with its cause."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import UsageError
from .job import Result, Status


def meaningful_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a settings file, less blank ones and comments."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read {path}: {error}") from error
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            yield number, line


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@dataclass(frozen=True)
class Expectation:
    pattern: str
    status: Status
    cause: str
    # For a test whose result depends on its own version, or on the machine.
    also: tuple[Status, ...] = ()


def read_expectations(path: Path) -> list[Expectation]:
    """Reads lines of the form `name or pattern | status | cause`."""
    expectations = []
    statuses = [status.value for status in Status if status != Status.PASS]
    for number, line in meaningful_lines(path):
        fields = [field.strip() for field in line.split("|", 2)]
        if len(fields) != 3 or not all(fields):
            raise UsageError(f"{path}:{number}: expected 'name | status | cause'")
        first, *others = fields[1].split(" or ")
        if first not in statuses or not set(others) <= {*statuses, Status.PASS.value}:
            raise UsageError(f"{path}:{number}: the status must be one of {', '.join(statuses)}")
        also = tuple(map(Status, others))
        expectations.append(Expectation(fields[0], Status(first), fields[2], also))
    return expectations


@dataclass(frozen=True)
class Verdict:
    result: Result
    surprise: str = ""  # Empty if the result is the expected one.
    cause: str = ""  # Of an expected result other than a pass.


def judge(result: Result, expectations: Iterable[Expectation]) -> Verdict:
    """The first expectation that matches decides. With none, a test may pass or skip."""
    for expectation in expectations:
        if fnmatchcase(result.name, expectation.pattern):
            if result.status in (expectation.status, *expectation.also):
                passed = result.status == Status.PASS
                return Verdict(result, cause="" if passed else expectation.cause)
            return Verdict(result, f"{result.status}, but {expectation.status} was expected")
    if result.status in (Status.PASS, Status.SKIP):
        return Verdict(result)
    return Verdict(result, result.status.value)
