#!/usr/bin/env python3
"""Reads the table of a race against XLA, and writes its ratios as an SVG chart with a logarithmic axis."""

import math
import re
import sys
from html import escape

ROW = re.compile(r"^\|? *`?(\w+)`?[ |]+[\d.]+[ |]+[\d.]+[ |]+([\d.]+)[ |]*$", re.MULTILINE)
ROW_HEIGHT, TOP, LEVEL, DOUBLING, WIDTH = 18, 50, 290, 60, 740


def x_of(ratio: float) -> float:
    return LEVEL + DOUBLING * math.log2(ratio)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(ratios: dict[str, float]) -> str:
    bottom = TOP + ROW_HEIGHT * len(ratios)
    parts = [text(WIDTH / 2, 18, "XLA's time over xshape's (above 1, xshape is faster)", "middle")]
    for tick in (0.5, 1, 2, 4, 8, 16, 32, 64):
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP - 4}V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), TOP - 10, f"{tick:g}", "middle"))
    for row, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW_HEIGHT * row
        left, right = sorted((LEVEL, x_of(ratio)))
        colour = "#2b7bba" if ratio >= 1 else "#d9730d"
        parts.append(f'<rect x="{left:.0f}" y="{y + 2}" width="{right - left:.0f}" height="13" fill="{colour}"/>')
        parts += [text(x_of(0.5) - 8, y + 13, name, "end"), text(right + 5, y + 13, f"{ratio:.2f}", "start")]
    size = f'width="{WIDTH}" height="{bottom + 8}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(chart({name: float(ratio) for name, ratio in ROW.findall(sys.stdin.read())}))
