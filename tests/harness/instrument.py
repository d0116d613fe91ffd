"""Builds a target again with our own code instrumented, around the Mesa that is already built."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import BUILD, ROOT, UsageError
from .job import Job, Status
from .runner import Progress, run_jobs
from .units import sources_of


def replace_value(command: list[str], flag: str, value: Path) -> list[str]:
    at = command.index(flag) + 1
    return [*command[:at], str(value), *command[at + 1:]]


def object_of(command: list[str]) -> str:
    return command[command.index("-o") + 1]


def run_all(commands: dict[str, list[str]], parallel: int) -> None:
    jobs = [Job(name, command, timeout=1800, directory=BUILD) for name, command in commands.items()]
    progress = Progress(len(jobs))
    for job, [result] in run_jobs(jobs, parallel):
        if result.status != Status.PASS:
            raise UsageError(f"cannot build {job.name}:\n{result.log}")
        progress.advance(job.name)


def instrument(
    target: str, kind: str, compiler: str, flags: Sequence[str], folders: Sequence[str],
    parallel: int,
) -> Path:
    """Compiles the target's C++ sources under `folders` with `flags`, and returns the new target.

    It lies as deep in the build folder as the driver does, and so finds the compiler process.
    """
    output = BUILD / "instrumented" / kind
    output.mkdir(parents=True, exist_ok=True)
    listing = subprocess.check_output(["ninja", "-t", "commands", target], cwd=BUILD, text=True)
    *steps, link = [shlex.split(line) for line in listing.splitlines()]

    def retooled(command: list[str]) -> list[str]:
        first_flag = next(at for at, word in enumerate(command) if word.startswith("-"))
        return ["ccache", compiler, *command[first_flag:], *flags]

    def compile_part(step: list[str], name: str, sources: list[str]) -> list[str]:
        unit = Path(os.path.relpath(output, BUILD), name + ".cpp")
        (BUILD / unit).write_text("".join(
            f'#include "{os.path.relpath(ROOT / source, output)}"\n' for source in sources
        ))
        step = replace_value(step, "-o", unit.with_suffix(".o"))
        return [*replace_value(step, "-MF", unit.with_suffix(".d"))[:-1], str(unit), "-w"]

    # A unit with any of those sources is split in two, since instrumented code is slow.
    prefixes = tuple(folders)
    instrumented, plain, replaced = {}, {}, set()
    for step in steps:
        sources = sources_of(step[-1]) if step[-1].endswith(".cpp") else []
        chosen = [path for path in sources if path.removeprefix("build/").startswith(prefixes)]
        others = [path for path in sources if path not in chosen]
        if not chosen:
            continue
        replaced.add(object_of(step))
        name = chosen[0].removesuffix(".cpp").replace("/", "_")
        instrumented[name] = [*retooled(compile_part(step, name, chosen)), "-g1"]
        if others:
            plain[name + "_others"] = [*compile_part(step, name + "_others", others), "-O1"]
    # Of an inline function the linker keeps the first copy, which must be an instrumented one.
    commands = instrumented | plain
    run_all(commands, parallel)

    # The linker takes from an archive only what the objects before it have left undefined.
    result = output / Path(target).name
    link = [word for word in link if word not in replaced and word != "-Wl,--no-undefined"]
    link = retooled(replace_value(link, "-o", result))
    run_all({target: [*link[:2], *map(object_of, commands.values()), *link[2:]]}, parallel)
    return result
