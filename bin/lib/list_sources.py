"""Adds each file of a unity file to compile_commands.json, for editors and clang-tidy.

Meson lists only the unity files. It runs this whenever it has written the list.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path


def with_members(entry: dict[str, str]) -> Iterator[dict[str, str]]:
    yield entry
    if not re.search(r"-unity\d+\.\w+$", entry["file"]):
        return
    folder = entry["directory"]
    flags = shlex.split(entry["command"])[:-1]
    for path in re.findall(r"#include<(.*)>", Path(folder, entry["file"]).read_text()):
        file = os.path.relpath(path, folder)
        yield {**entry, "file": file, "command": shlex.join([*flags, file])}


def main() -> None:
    database = Path(os.environ["MESON_BUILD_ROOT"], "compile_commands.json")
    listed = json.loads(database.read_text())
    entries = [member for entry in listed for member in with_members(entry)]
    database.write_text(json.dumps(entries, indent=2))


if __name__ == "__main__":
    main()
