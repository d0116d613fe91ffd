"""One process of a test run, and the results that it gives."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path


class Status(StrEnum):
    PASS = "pass"
    SKIP = "skip"
    WARN = "warn"
    FAIL = "fail"
    CRASH = "crash"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    seconds: float = 0.0
    log: str = ""


@dataclass(frozen=True)
class Outcome:
    """How a job's process ended."""

    name: str
    code: int | None  # None after a time-out, and negative after a signal.
    output: str
    seconds: float

    def result(self, status: Status) -> Result:
        """The job's single result: `status`, unless the process ended badly."""
        log = self.output
        if self.code is None:
            status = Status.TIMEOUT
        elif self.code < 0:
            status = Status.CRASH
            log += f"\n{signal.strsignal(-self.code)}\n"
        elif self.code > 0 and status in (Status.PASS, Status.SKIP):
            status = Status.FAIL
        return Result(self.name, status, self.seconds, log)


def by_exit_code(outcome: Outcome) -> list[Result]:
    return [outcome.result(Status.PASS)]


@dataclass(frozen=True)
class Job:
    name: str
    command: list[str]
    timeout: float
    interpret: Callable[[Outcome], list[Result]] = by_exit_code
    environment: Mapping[str, str] = field(default_factory=dict)
    directory: Path | None = None  # By default an empty one, which is removed afterwards.


LONGEST_OUTPUT = 16 << 20


def execute(job: Job, stop: threading.Event) -> Outcome:
    """Runs the job until it ends, times out or `stop` is set, and leaves none of its processes."""
    start = time.monotonic()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as empty:
        try:
            process = subprocess.Popen(
                job.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=job.directory or empty,
                env={**os.environ, **job.environment},
                process_group=0,  # A new session would escape the caller's nice level.
            )
        except OSError as error:
            return Outcome(job.name, 127, str(error), 0.0)
        code = None
        while code is None and not stop.is_set() and time.monotonic() - start < job.timeout:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(0.1)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - LONGEST_OUTPUT))
        text = output.read().decode(errors="replace")
    return Outcome(job.name, code, text, time.monotonic() - start)
