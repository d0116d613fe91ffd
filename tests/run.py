"""Starts one program of the harness. The scripts in bin/ and .ci/ call this after building."""

import importlib
import signal
import sys

from harness import UsageError


def main(program: str, *arguments: str) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(importlib.import_module(f"harness.{program}").main(list(arguments)))
    except UsageError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
