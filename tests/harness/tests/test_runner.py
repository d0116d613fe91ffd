"""The runner, driven with small shell commands in place of tests."""

import contextlib
import io
import tempfile
import time
import unittest
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from harness import UsageError, runner
from harness.expectations import Expectation, read_expectations
from harness.job import Job, Status


def shell(name: str, script: str, timeout: float = 60) -> Job:
    return Job(name, ["sh", "-c", script], timeout)


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(" with spaces")))

    def run_suite(
        self, jobs: list[Job], *arguments: str, expectations: Sequence[Expectation] = ()
    ) -> tuple[int, list[str]]:
        options = runner.make_parser("test", "").parse_intermixed_args(
            ["--results", str(self.folder), *arguments]
        )
        with contextlib.redirect_stdout(io.StringIO()) as output:
            code = runner.run("suite", jobs, options, expectations)
        return code, output.getvalue().splitlines()

    def counting(self, name: str, code: int) -> Job:
        return shell(name, f"echo {name} >> '{self.folder}/ran'; exit {code}")

    def ran(self) -> list[str]:
        return sorted((self.folder / "ran").read_text().split())

    def test_tells_each_kind_of_ending(self) -> None:
        code, lines = self.run_suite([
            shell("good", "true"),
            shell("bad", "exit 3"),
            shell("dies", "kill -SEGV $$"),
            shell("hangs", "sleep 600", timeout=0.2),
            Job("absent", [str(self.folder / "absent")], 60),
        ])
        self.assertEqual(code, 1)
        self.assertEqual(lines[-5:], [
            "UNEXPECTED absent | fail",
            "UNEXPECTED bad | fail",
            "UNEXPECTED dies | crash",
            "UNEXPECTED hangs | timeout",
            "1 passed, 4 failed",
        ])

    def test_an_expected_failure_does_not_fail_the_run(self) -> None:
        known = [Expectation("b*", Status.FAIL, "a cause")]
        code, lines = self.run_suite([shell("a", "true"), shell("b1", "false")], expectations=known)
        self.assertEqual((code, lines[-1]), (0, "1 passed, 0 failed, 1 skipped"))

    def test_another_status_than_the_expected_one_fails_the_run(self) -> None:
        known = [Expectation("a", Status.FAIL, "a cause")]
        for script, status in (("true", "pass"), ("kill -ABRT $$", "crash")):
            code, lines = self.run_suite([shell("a", script)], expectations=known)
            self.assertEqual(code, 1)
            self.assertEqual(lines[-2], f"UNEXPECTED a | {status}, but fail was expected")

    def test_jobs_run_at_the_same_time(self) -> None:
        meet = "cd '%s'; touch {}; until test -e {}; do sleep 0.01; done" % self.folder
        jobs = [shell("a", meet.format("a", "b")), shell("b", meet.format("b", "a"))]
        self.assertEqual(self.run_suite(jobs, "-j2")[1][-1], "2 passed, 0 failed")

    def test_a_job_leaves_no_process_behind(self) -> None:
        self.run_suite([shell("a", f"sleep 600 & echo $! > '{self.folder}/pid'")])
        status = Path("/proc", (self.folder / "pid").read_text().strip(), "status")
        deadline = time.monotonic() + 60
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            while "zombie" not in status.read_text():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)

    def test_resume_keeps_results_even_after_half_a_line(self) -> None:
        jobs = [self.counting("a", 0), self.counting("b", 1), self.counting("c", 0)]
        self.run_suite(jobs, "-x", "c")
        with (self.folder / "journal.jsonl").open("a") as journal:
            journal.write('\n["c", [["c", "pa')
        for _ in range(2):
            self.assertEqual(self.run_suite(jobs, "--resume")[1][-1], "2 passed, 1 failed")
            self.assertEqual(self.ran(), ["a", "b", "c"])

    def test_retry_runs_only_what_was_unexpected(self) -> None:
        self.run_suite([self.counting("a", 0), self.counting("b", 1)])
        code, _ = self.run_suite([self.counting("a", 0), self.counting("b", 0)], "--retry")
        self.assertEqual((code, self.ran()), (0, ["a", "b", "b"]))

    def test_names_select_by_text_or_pattern(self) -> None:
        jobs = [self.counting(name, 0) for name in ("red", "green", "grey", "blue")]
        self.run_suite(jobs, "g?e", "lu", "-x", "grey")
        self.assertEqual(self.ran(), ["blue", "green"])
        with self.assertRaisesRegex(UsageError, "no test matches 'pink'"):
            self.run_suite(jobs, "red", "pink")

    def test_junit_is_valid_whatever_a_test_prints(self) -> None:
        self.run_suite([shell("g@a", "true"), shell("g@b", r"printf '<\033\377&'; false")])
        suite = ElementTree.parse(self.folder / "junit.xml").getroot()
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
        self.assertEqual(suite.findtext("testcase[@name='g@b']/failure"), "<?\ufffd&")

    def test_expectations_as_an_editor_saves_them(self) -> None:
        path = self.folder / "known.txt"
        path.write_bytes(b"\xef\xbb\xbf# note\r\n\r\na b@c | skip | x | y")
        self.assertEqual(read_expectations(path), [Expectation("a b@c", Status.SKIP, "x | y")])

    def test_an_expectation_may_allow_several_statuses(self) -> None:
        path = self.folder / "known.txt"
        path.write_text("* | fail or pass | a cause")
        jobs = [shell("a", "true"), shell("b", "false"), shell("c", "kill -ABRT $$")]
        code, lines = self.run_suite(jobs, expectations=read_expectations(path))
        self.assertEqual((code, lines[-1]), (1, "1 passed, 1 failed, 1 skipped"))

    def test_an_expectation_needs_a_status_and_a_cause(self) -> None:
        path = self.folder / "known.txt"
        for line in ("a | fail", "a | fail | ", "a | pass | why", "a | broken | why"):
            path.write_text("\n" + line)
            with self.assertRaisesRegex(UsageError, "known.txt:2: "):
                read_expectations(path)
