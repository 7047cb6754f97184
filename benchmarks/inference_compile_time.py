#!/usr/bin/env python3
"""Times the compiler on <xshape/shapes.hpp>, and on 500 distinct static dots, against an include of <Eigen/Dense>."""

import argparse
import resource
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
HEADER = "#include <xshape/shapes.hpp>\nusing namespace xshape::types;\n"
DOTS = "".join(
    f"static_assert(xshape::dot(Shape<f32, {n}, 3>{{}}, Shape<f32, 3, {n + 1}>{{}}) == Shape<f32, {n}, {n + 1}>{{}});\n"
    for n in range(10, 510)
)


def seconds_for(command: list[str], source: str) -> float:
    """Processor time, which a busy machine disturbs less than it does the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=source, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--eigen", default="/usr/include/eigen3")
    parser.add_argument("--rounds", type=int, default=5, help="the best is reported")
    options = parser.parse_args()

    command = [options.compiler, "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", f"-I{options.eigen}", "-xc++", "-"]
    sources = ("#include <Eigen/Dense>\n", HEADER, HEADER + DOTS)
    rounds = [[seconds_for(command, source) for source in sources] for _ in range(options.rounds)]
    eigen, header, with_dots = (min(times) for times in zip(*rounds, strict=True))
    print(f"<Eigen/Dense>        {eigen:5.2f} s")
    print(f"<xshape/shapes.hpp>  {header:5.2f} s  {header / eigen:4.2f} of Eigen")
    print(f"500 dots more        {with_dots - header:5.2f} s  {(with_dots - header) / eigen:4.2f} of Eigen")


if __name__ == "__main__":
    main()
