"""Meson compiles several of our files as one unit, through a unity file that includes them."""

import os
import re

from . import BUILD, ROOT


def is_unit(file: str) -> bool:
    return bool(re.search(r"-unity\d+\.\w+$", file))


def sources_of(file: str) -> list[str]:
    """The files, from the root, that the compiler is given when given that one of the build."""
    path = BUILD / file
    paths = re.findall(r"#include<(.*)>", path.read_text()) if is_unit(file) else [path]
    return [os.path.relpath(source, ROOT) for source in paths]
