"""Runs test suites and linters for bin/test, bin/piglit, bin/cts and .ci/run."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXPECTATIONS = ROOT / "tests/expectations"
BUILD = Path(os.environ.get("TREFOIL_BUILD", ROOT / "build"))


class UsageError(Exception):
    """A fault in the command line or in a settings file, which needs no traceback."""
