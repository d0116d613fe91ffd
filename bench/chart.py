#!/usr/bin/python3
"""Reads trefoil-bench's table of kernels, and draws each driver's speed beside the first as SVG."""

import itertools
import math
import sys
from html import escape

LEFT, WIDTH, TOP, ROW = 120, 560, 50, 15
COLOURS = ["#1a7f37", "#bc4c00", "#0969da", "#8250df"]


def read_ratios(lines: list[str]) -> tuple[str, dict[str, dict[str, float]]]:
    """The first driver's label, and each other driver's speed for each kernel."""
    table = itertools.dropwhile(lambda line: not line.startswith("| kernels"), lines)
    rows = [[cell.strip() for cell in line.strip(" |\n").split("|")]
            for line in itertools.takewhile(lambda line: line.startswith("|"), table)]
    if len(rows) < 3:
        sys.exit("there is no table of kernels on standard input")
    base = rows[0][1]
    return base, {
        title.removesuffix(f"/{base}"): {
            row[0]: float(row[column]) for row in rows[2:] if row[column][:1].isdigit()}
        for column, title in enumerate(rows[0]) if title.endswith(f"/{base}")
    }


def main() -> None:
    base, drivers = read_ratios(sys.stdin.readlines())
    if not drivers:
        sys.exit("the table needs at least two drivers")
    drivers = dict(reversed(drivers.items()))
    leader = next(iter(drivers.values()))
    names = sorted(leader, key=lambda name: (name != "geometric mean", -leader[name]))
    powers = [math.log2(ratio) for ratios in drivers.values() for ratio in ratios.values() if ratio]
    low, high = math.floor(min(*powers, -1)), math.ceil(max(*powers, 1))
    bottom = TOP + ROW * len(names)

    def place(ratio: float) -> int:
        return round(LEFT + WIDTH * (math.log2(max(ratio, 2.0**low)) - low) / (high - low))

    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}"',
          f'height="{bottom + 10}" font-family="sans-serif" font-size="11">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="10" y="16">Speed as a multiple of {escape(base)}</text>')
    for power in range(low, high + 1):
        x, label = place(2.0**power), f"1/{2**-power}" if power < 0 else 2**power
        print(f'<path d="M{x} {TOP - 8}V{bottom}" stroke="{"#ddd" if power else "black"}"/>',
              f'<text x="{x}" y="{TOP - 12}" text-anchor="middle">{label}</text>')
    for row, name in enumerate(names):
        print(f'<text x="{LEFT - 10}" y="{TOP + ROW * row + 4}"',
              f'text-anchor="end">{escape(name)}</text>')
    for index, (driver, colour) in enumerate(zip(drivers, itertools.cycle(COLOURS))):
        print(f'<g fill="{colour}"><text x="{250 + 100 * index}" y="16">● {escape(driver)}</text>')
        for row, name in enumerate(names):
            if name in drivers[driver]:
                print(f'<circle cx="{place(drivers[driver][name])}" cy="{TOP + ROW * row}" r="4"/>')
        print("</g>")
    print("</svg>")


if __name__ == "__main__":
    main()
