"""Runs jobs in parallel, with a journal from which an interrupted run resumes."""

import argparse
import contextlib
import dataclasses
import json
import os
import re
import shlex
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from . import BUILD, UsageError
from .expectations import Expectation, Verdict, judge, matches
from .job import Job, Result, Status, execute
from .report import summary, write_junit

CORES = len(os.sched_getaffinity(0))
LONGEST_LOG = 200_000


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def make_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    """The options that every suite has."""
    parser = argparse.ArgumentParser(prog=f"bin/{program}", description=description)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="run only tests whose name has this text or "
        "shell pattern in it")
    add("-x", "--exclude", action="append", default=[], metavar="NAME", help="leave such tests out")
    add("-j", "--jobs", type=positive, default=CORES, help="processes at once (default: cores)")
    add("--timeout", type=positive, metavar="SECONDS", help="the limit for each process")
    add("--results", type=Path, metavar="FOLDER", help="where the journal, logs and junit.xml go "
        "(default: under build/results)")
    add("--resume", action="store_true", help="keep the last run's results, and run the rest")
    add("--retry", action="store_true", help="resume, and run again what was unexpected")
    add("--list", action="store_true", help="print the commands and run nothing")
    add("--no-build", action="store_true", help="install and build nothing, and use the OpenCL "
        "drivers that the environment names")
    return parser


def select(jobs: Sequence[Job], options: argparse.Namespace) -> list[Job]:
    for name in options.names:
        if not any(matches(job.name, [f"*{name}*"]) for job in jobs):
            raise UsageError(f"no test matches '{name}'")
    wanted = [f"*{name}*" for name in options.names or [""]]
    unwanted = [f"*{name}*" for name in options.exclude]
    chosen = [
        dataclasses.replace(job, timeout=options.timeout or job.timeout)
        for job in jobs
        if matches(job.name, wanted) and not matches(job.name, unwanted)
    ]
    if not chosen:
        raise UsageError("there is no test to run")
    return chosen


def read_journal(path: Path) -> dict[str, list[Result]]:
    finished = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        # A run that was killed may have written half a line.
        with contextlib.suppress(json.JSONDecodeError):
            job, rows = json.loads(line)
            finished[job] = [Result(row[0], Status(row[1]), row[2], row[3]) for row in rows]
    return finished


def run_jobs(jobs: Sequence[Job], parallel: int) -> Iterator[tuple[Job, list[Result]]]:
    """Yields jobs as they end. Closing the iterator ends those that still run."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(parallel)
    try:
        futures = {pool.submit(execute, job, stop): job for job in jobs}
        for future in as_completed(futures):
            job = futures.pop(future)
            yield job, job.interpret(future.result())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop.set()
        pool.shutdown()


def shorten(result: Result) -> Result:
    log = "" if result.status == Status.PASS else result.log
    if len(log) > LONGEST_LOG:
        log = log[:LONGEST_LOG // 2] + "\n[...]\n" + log[-LONGEST_LOG // 2:]
    return dataclasses.replace(result, log=log)


def command_line(job: Job) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in job.environment.items()]
    enter = [f"cd {shlex.quote(str(job.directory))} &&"] if job.directory else []
    return " ".join([*enter, *settings, shlex.join(job.command)])


class Progress:
    """One line that a terminal rewrites, or a line every half minute in a log."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = 0
        self.start = self.shown = time.monotonic()

    def advance(self, name: str) -> None:
        self.done += 1
        now = time.monotonic()
        line = f"[{self.done}/{self.total}, {now - self.start:.0f} s] {name[:56]}"
        if sys.stdout.isatty():
            print(line, end="\x1b[K\r", flush=True)
        elif now - self.shown > 30:
            self.shown = now
            print(line, flush=True)

    @staticmethod
    def say(text: str) -> None:
        print(("\x1b[K" if sys.stdout.isatty() else "") + text, flush=True)


def explain(job: Job, verdict: Verdict, logs: Path) -> str:
    """Saves an unexpected result's log, and returns its end."""
    path = logs / (re.sub(r"[^\w@.+-]", "_", verdict.result.name)[:200] + ".log")
    path.write_text(f"{command_line(job)}\n\n{verdict.result.log}")
    tail = "".join(f"    {line[:200]}\n" for line in verdict.result.log.splitlines()[-8:])
    return f"{verdict.result.name}: {verdict.surprise}\n{tail}    log: {path}"


def run(
    suite: str,
    jobs: Sequence[Job],
    options: argparse.Namespace,
    expectations: Sequence[Expectation] = (),
) -> int:
    """Runs the jobs that `options` select, and returns the exit status."""
    jobs = select(jobs, options)
    if options.list:
        print("\n".join(f"{job.name}\n    {command_line(job)}" for job in jobs))
        return 0

    def judge_all(results: list[Result]) -> list[Verdict]:
        return [judge(result, expectations) for result in results]

    folder: Path = options.results or BUILD / "results" / suite
    logs, journal_path = folder / "logs", folder / "journal.jsonl"
    resume = options.resume or options.retry
    try:
        logs.mkdir(parents=True, exist_ok=True)
        journal = journal_path.open("a" if resume else "w")
    except OSError as error:
        raise UsageError(f"cannot write the results: {error}") from error
    finished = {job: judge_all(results) for job, results in read_journal(journal_path).items()}
    if options.retry:
        finished = {job: old for job, old in finished.items() if not any(v.surprise for v in old)}

    waiting = [job for job in jobs if job.name not in finished]
    progress = Progress(len(waiting))
    with journal:
        for job, results in run_jobs(waiting, options.jobs):
            results = [shorten(result) for result in results]
            rows = [dataclasses.astuple(result) for result in results]
            print("\n" + json.dumps([job.name, rows]), end="", file=journal, flush=True)
            finished[job.name] = judge_all(results)
            for verdict in finished[job.name]:
                if verdict.surprise:
                    progress.say(explain(job, verdict, logs))
            progress.advance(job.name)

    verdicts = [verdict for job in jobs for verdict in finished[job.name]]
    write_junit(folder / "junit.xml", suite, verdicts)
    progress.say("\n" + summary(verdicts))
    return int(any(verdict.surprise for verdict in verdicts))
