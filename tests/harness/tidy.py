"""Runs clang-tidy on our built code, less the files that it has found clean before."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from . import BUILD, ROOT, UsageError
from .job import Job, Status
from .runner import CORES, Progress, positive, run_jobs
from .units import is_unit, sources_of

OUR_FOLDERS = ("src/", "tests/", "bench/", "examples/")


def read_dependencies(objects: list[str]) -> dict[str, list[str]]:
    """The files that each built object was compiled from, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-t", "deps", *objects], cwd=BUILD, text=True)
    blocks = [block.strip().splitlines() for block in listing.split("\n\n") if block.strip()]
    return {lines[0].partition(": ")[0]: [line.strip() for line in lines[1:]] for lines in blocks}


@functools.cache
def digest(name: str) -> bytes:
    return hashlib.sha256((BUILD / name).read_bytes().replace(bytes(ROOT), b"")).digest()


def make_key(tool: str, command: str, inputs: list[str]) -> str:
    """The same in every checkout, so that a new clone finds the results of an old one."""
    key = hashlib.sha256(tool.encode() + digest("../.clang-tidy"))
    key.update(command.replace(str(ROOT), "").encode())
    key.update(b"".join(sorted({digest(name) for name in inputs})))
    return key.hexdigest()


def find_entries(prefixes: list[str]) -> dict[str, dict[str, str]]:
    """What is compiled of our code under those prefixes. A unit stands for all its files."""
    listed = json.loads((BUILD / "compile_commands.json").read_text())
    return {
        entry["file"]: entry
        for entry in listed
        if is_unit(entry["file"]) == is_unit(entry["output"].removesuffix(".o"))
        and any(
            source.startswith(OUR_FOLDERS) and source.startswith(tuple(prefixes))
            for source in sources_of(entry["file"])
        )
    }


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="tidy", description=__doc__)
    parser.add_argument("tool", help="the clang-tidy to run")
    parser.add_argument("cache", type=Path, help="the folder that records clean files")
    parser.add_argument("prefixes", nargs="*", default=[""], help="check only these paths")
    parser.add_argument("-j", "--jobs", type=positive, default=CORES)
    options = parser.parse_intermixed_args(arguments)
    options.cache.mkdir(parents=True, exist_ok=True)

    entries = find_entries(options.prefixes)
    if not entries:
        raise UsageError("there is no file to check")
    dependencies = read_dependencies([entry["output"] for entry in entries.values()])
    version = subprocess.check_output([options.tool, "--version"], text=True).splitlines()[0]
    jobs, marks = [], {}
    for file, entry in entries.items():
        name = os.path.relpath(BUILD / file, ROOT)
        inputs = dependencies.get(entry["output"])
        if not inputs:
            raise UsageError(f"{name} has not been built; run bin/test first")
        marks[name] = options.cache / make_key(version, entry["command"], inputs)
        if not marks[name].exists():
            # Warnings are the compiler's business, and the flags are GCC's.
            command = [options.tool, "--quiet", "-p", str(BUILD), "--extra-arg=-w", name]
            jobs.append(Job(name, command, timeout=1800, directory=ROOT))

    print(f"clang-tidy: {len(jobs)} of {len(entries)} units to check", flush=True)
    progress = Progress(len(jobs))
    failed = 0
    for job, [result] in run_jobs(jobs, options.jobs):
        if result.status == Status.PASS:
            marks[job.name].touch()
        else:
            failed += 1
            progress.say(f"{job.name}: {result.status}\n{result.log}")
        progress.advance(job.name)
    if failed:
        print(f"clang-tidy: findings in {failed} units", file=sys.stderr)
    return int(failed > 0)
