"""Has hashcat pass its self-test for a mode, and find the password of that mode's example hash."""

import json
import os
import subprocess
import sys
from pathlib import Path


def main(mode: str) -> None:
    # A home of its own, so that hashcat builds its kernels and may run beside another copy.
    home = str(Path.cwd())
    os.environ.update(HOME=home, XDG_CACHE_HOME=home, XDG_DATA_HOME=home)
    hashcat = ["hashcat", "--quiet", "--hash-type", mode, "--session", f"check{os.getpid()}"]
    listing = subprocess.check_output([*hashcat, "--example-hashes", "--machine-readable"])
    example = json.loads(listing)[mode]
    Path("hash").write_text(example["example_hash"] + "\n")
    password = example["example_pass"]
    subprocess.run([
        *hashcat, "--potfile-disable", "--restore-disable", "--opencl-device-types", "1,2",
        "--outfile", "found", "--outfile-format", "2",
        "--attack-mode", "3", "hash", "?l" + password[1:],
    ], check=True)
    found = Path("found").read_text().strip()
    if found != password:
        sys.exit(f"hashcat found '{found}', not '{password}'")


if __name__ == "__main__":
    main(sys.argv[1])
