"""Fills a Mako template from a Khronos header: generate_table.py TEMPLATE HEADER"""

import re
import sys
from pathlib import Path

from mako.template import Template  # type: ignore[import]


def main(template: str, header: str) -> None:
    text = Path(header).read_text(encoding="utf-8")
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    sys.stdout.write(Template(Path(template).read_text(encoding="utf-8")).render(header=code))


if __name__ == "__main__":
    main(*sys.argv[1:])
