"""What a run prints and writes when it ends."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from .expectations import Verdict
from .job import Status


def totals(verdicts: Sequence[Verdict]) -> tuple[int, int, int]:
    """Passed, failed and skipped. A surprise is a failure, and an expected failure is skipped."""
    failed = sum(bool(verdict.surprise) for verdict in verdicts)
    passed = sum(not v.surprise and v.result.status == Status.PASS for v in verdicts)
    return passed, failed, len(verdicts) - passed - failed


def group_of(verdict: Verdict) -> str:
    return verdict.result.name.partition("@")[0]


def summary(verdicts: Sequence[Verdict]) -> str:
    groups: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    seconds: defaultdict[str, float] = defaultdict(float)
    for verdict in verdicts:
        groups[group_of(verdict)][verdict.result.status] += 1
        seconds[group_of(verdict)] += verdict.result.seconds
    width = max(map(len, groups), default=0)
    lines = [
        f"{group:{width}} {seconds[group]:7.1f} s  "
        + ", ".join(f"{counts[s]} {s}" for s in Status if counts[s])
        for group, counts in sorted(groups.items())
    ]
    lines += sorted(f"UNEXPECTED {v.result.name} | {v.surprise}" for v in verdicts if v.surprise)
    passed, failed, skipped = totals(verdicts)
    lines.append(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return "\n".join(lines)


def write_junit(path: Path, suite: str, verdicts: Sequence[Verdict]) -> None:
    _, failed, skipped = totals(verdicts)
    root = ElementTree.Element(
        "testsuite",
        name=suite,
        tests=str(len(verdicts)),
        failures=str(failed),
        skipped=str(skipped),
    )
    for verdict in verdicts:
        result = verdict.result
        case = ElementTree.SubElement(
            root,
            "testcase",
            classname=group_of(verdict),
            name=result.name,
            time=f"{result.seconds:.3f}",
        )
        if verdict.surprise:
            failure = ElementTree.SubElement(case, "failure", message=verdict.surprise)
            failure.text = re.sub("[\0-\x08\x0b-\x1f\ufffe\uffff]", "?", result.log)  # Not in XML.
        elif result.status != Status.PASS:
            ElementTree.SubElement(case, "skipped", message=verdict.cause)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
