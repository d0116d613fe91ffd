"""Writes a SPIR-V module as the words of a C initialiser: embed.py INPUT OUTPUT"""

import sys
from array import array
from pathlib import Path

words = array("I", Path(sys.argv[1]).read_bytes())
Path(sys.argv[2]).write_text("".join(f"{word},\n" for word in words))
