"""Runs test suites and linters for bin/test, bin/piglit, bin/cts and .ci/run."""

from pathlib import Path

SETTINGS = Path(__file__).resolve().parent.parent
ROOT = SETTINGS.parent
BUILD = ROOT / "build"


class UsageError(Exception):
    """A fault in the command line or in a settings file, which needs no traceback."""
