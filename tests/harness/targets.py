"""Prints the Ninja targets that our tests need. Meson's own target for that has Mesa's too."""

from .googletest import find_programs


def main(_: list[str]) -> int:
    print("\n".join(sorted({target for program in find_programs() for target in program.targets})))
    return 0
