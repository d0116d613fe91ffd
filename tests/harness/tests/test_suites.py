"""How each suite's output is read, and that the project's own settings are well formed."""

import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from harness import EXPECTATIONS, UsageError, cts, googletest, includes, piglit
from harness.expectations import read_expectations
from harness.job import Outcome, Result


def read(interpret: Callable[[Outcome], list[Result]], output: str, code: int | None = 0) -> str:
    results = interpret(Outcome("s@t", code, output, 0.0))
    return ", ".join(f"{result.name} {result.status}" for result in results)


def piglit_output(result: str, *subtests: str) -> str:
    lines = [f'PIGLIT: {{"subtest": {{"a \\"b\\"" : "{status}"}}}}' for status in subtests]
    return "\n".join([*lines, f'PIGLIT: {{"result": "{result}" }}'])


class PiglitTest(unittest.TestCase):
    def test_the_worst_sub_test_decides(self) -> None:
        for statuses, expected in (
            (["pass"], "pass"),
            (["skip", "skip"], "skip"),
            (["pass", "skip", "pass"], "pass"),
            (["pass", "fail", "pass"], "fail"),
            (["warn", "pass"], "warn"),
        ):
            self.assertEqual(read(piglit.interpret, piglit_output(*statuses)), f"s@t {expected}")

    def test_a_bad_ending_is_no_pass(self) -> None:
        self.assertEqual(read(piglit.interpret, ""), "s@t fail")
        self.assertEqual(read(piglit.interpret, piglit_output("pass"), -11), "s@t crash")

    def test_submitting_forgives_wrong_values_only(self) -> None:
        wrong = "Error at int[0]\n Argument 0: FAIL\n" + piglit_output("fail", "fail")
        refused = "Could not build program: CL_BUILD_PROGRAM_FAILURE\n"
        self.assertEqual(read(piglit.interpret_submission, wrong, 1), "s@t pass")
        self.assertEqual(read(piglit.interpret_submission, refused + wrong, 1), "s@t fail")
        self.assertEqual(read(piglit.interpret_submission, wrong, -6), "s@t crash")


class CtsTest(unittest.TestCase):
    def test_statuses(self) -> None:
        for output, code, expected in (
            ("t...\nt passed\nPASSED sub-test.\nPASSED test.\n", 0, "pass"),
            ("t...\nt test not supported\nPASSED sub-test.\nPASSED test.\n", 0, "skip"),
            ("t skipped (requires at least OpenCL version 3.1\nPASSED test.\n", 0, "skip"),
            ("Test skipped while initialization\nSKIPPED 3 of 3 tests.\n", 0, "skip"),
            ("t...\nt FAILED\nPASSED sub-test.\nFAILED test.\n", 1, "fail"),
            ("t...\n", 0, "fail"),
            ("t...\n", None, "timeout"),
        ):
            self.assertEqual(read(cts.interpret, output, code), f"s@t {expected}", output)

    def test_each_listed_test_of_the_tier_is_a_job(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program = folder / "test_s"
        program.write_text("#!/bin/sh\nprintf 'banner\\n\\tone\\n\\ttwo\\n'")
        program.chmod(0o755)
        suite = cts.Suite("s", "test_s", before=["-w"], after=["1"], quick=["t*"])
        self.assertEqual(len(cts.make_jobs(suite, folder, "llvmpipe", "full")), 2)
        [job] = cts.make_jobs(suite, folder, "llvmpipe", "quick")
        self.assertEqual((job.name, job.command), ("s@two", [str(program), "-w", "two", "1"]))

    def test_an_optional_suite_may_be_missing_unless_it_is_named(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "test_old").touch()
        old, new = cts.Suite("old", "test_old"), cts.Suite("new", "test_new", optional=True)
        self.assertEqual(cts.choose_suites([old, new], [], folder), [old])
        with self.assertRaisesRegex(UsageError, "not built in .*: new;"):
            cts.choose_suites([old, new], ["new"], folder)
        (folder / "test_new").touch()
        self.assertEqual(cts.choose_suites([old, new], [], folder), [old, new])
        (folder / "test_old").unlink()
        with self.assertRaisesRegex(UsageError, "not built in .*: old;"):
            cts.choose_suites([old, new], [], folder)

    def test_a_whole_suite_is_one_job(self) -> None:
        suite = cts.Suite("s", "test_s", before=["-w"], whole=True)
        [job] = cts.make_jobs(suite, Path("/cts"), "llvmpipe", "full")
        self.assertEqual((job.name, job.command), ("s@all", ["/cts/test_s", "-w"]))


class GoogleTestTest(unittest.TestCase):
    GOOD = "[ RUN      ] A.b\n[       OK ] A.b (1 ms)\n"
    BAD = "[ RUN      ] A.c/0\nwhy\n[  FAILED  ] A.c/0, where GetParam() = (1, 2) (7 ms)\n"
    END = "[==========] 2 tests from 1 test suite ran. (8 ms total)\n"

    def test_each_test_has_a_result(self) -> None:
        output = self.GOOD + self.BAD + self.END + "[  FAILED  ] A.c/0\n"
        self.assertEqual(read(googletest.interpret, output, 1), "s@t@A.b pass, s@t@A.c/0 fail")

    def test_a_bad_ending_fails_the_process(self) -> None:
        for output, code, expected in (
            (self.GOOD + "[ RUN      ] A.c\n", -11, "crash"),
            (self.GOOD + "[ RUN      ] A.c\n", 0, "fail"),
            (self.GOOD + self.END, -6, "crash"),
            (self.GOOD + self.END, 1, "fail"),
        ):
            self.assertEqual(
                read(googletest.interpret, output, code), f"s@t@A.b pass, s@t {expected}"
            )

    def test_running_nothing_is_a_failure(self) -> None:
        self.assertEqual(read(googletest.interpret, self.END), "s@t fail")


class SettingsTest(unittest.TestCase):
    def test_every_expectation_has_its_own_name(self) -> None:
        for path in set(EXPECTATIONS.glob("*-*.txt")) - {EXPECTATIONS / "piglit-quick.txt"}:
            patterns = [expectation.pattern for expectation in read_expectations(path)]
            self.assertCountEqual(patterns, set(patterns), path)

    def test_every_cts_suite_has_its_own_command(self) -> None:
        commands = [(suite.program, *suite.after) for suite in cts.read_suites()]
        self.assertIn(("basic/test_basic",), commands)
        self.assertCountEqual(commands, set(commands))


class IncludesTest(unittest.TestCase):
    def test_includes_point_down(self) -> None:
        source = Path(self.enterContext(tempfile.TemporaryDirectory()), "src")
        for name, text in {
            "runtime/a.h": '#include "program/b.h"',
            "program/b.h": '#include <vector>\n#include "runtime/a.h"\n#include "../runtime/a.h"',
            "drivers/d/c.cpp": '#include "compiler/nir/nir.h"\n#include <CL/cl.h>',
        }.items():
            (source / name).parent.mkdir(parents=True)
            (source / name).write_text(text)
        self.assertCountEqual(includes.find_faults(source), [
            "src/program/b.h:2: error: program may not include runtime/a.h",
            "src/program/b.h:3: error: name ../runtime/a.h from src/",
            "src/drivers/d/c.cpp:2: error: a driver sees nothing of OpenCL",
        ])
