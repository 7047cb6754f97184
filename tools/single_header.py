#!/usr/bin/env python3
"""Writes single_include/ from include/."""

import argparse
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OWN_INCLUDE = re.compile(r'#include ["<](xshape/[^">]+)[">]')
# Only XSHAPE_SEPARATE and XSHAPE_IMPLEMENTATION decide what is included. Under any other condition, a header always is.
CONDITIONAL = re.compile(r'#if\w* XSHAPE_\w+\n#include "xshape/.*\n#endif\n')
NOTICE = "// Generated from include/xshape/ by tools/single_header.py. Make changes there.\n#pragma once\n"


def unconditional(header: str, found: set[str]) -> set[str]:
    """Adds to `found` the headers that are read whatever macros are defined."""
    if header not in found:
        found.add(header)
        for included in OWN_INCLUDE.findall(CONDITIONAL.sub("", (ROOT / "include" / header).read_text())):
            unconditional(included, found)
    return found


ALWAYS = unconditional("xshape/xshape.hpp", set())


def expand(header: str, seen: set[str]) -> str:
    """The text of a header, after that of the headers that it includes, leaving out those in `seen`."""
    if header in seen:
        return ""
    seen.add(header)
    text = (ROOT / "include" / header).read_text()
    before = "".join(expand(included, seen) for included in OWN_INCLUDE.findall(text))
    lines = CONDITIONAL.sub("", text).splitlines()
    lines = [line for line in lines if line != "#pragma once" and not OWN_INCLUDE.match(line)]
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip())
    if header not in ALWAYS and "/extras/" not in header:
        body = f"#if !defined(XSHAPE_SEPARATE) || defined(XSHAPE_IMPLEMENTATION)\n{body}\n#endif"
    return f"{before}\n// {f' {header} ':=^117}\n{body}\n"


def guarded(macro: str, text: str) -> str:
    return f"\n#ifndef {macro}\n#define {macro}\n{text}\n#endif\n"


def generate() -> dict[str, str]:
    """The text of each file, by its path in single_include/."""
    seen: set[str] = set()
    # These three stand alone, and a file may include several, so each shared part has a guard.
    core = guarded("XSHAPE_SHAPE_CORE_HPP", expand("xshape/shape_core.hpp", seen))
    shapes = core + guarded("XSHAPE_SHAPES_HPP", expand("xshape/shapes.hpp", seen))
    files = {
        "xshape/shape_core.hpp": NOTICE + core,
        "xshape/shapes.hpp": NOTICE + shapes,
        "xshape/xshape.hpp": NOTICE + shapes + expand("xshape/xshape.hpp", seen),
    }
    for door in ("tensor", "compile", "derivatives", "hlo", "stablehlo"):
        files[f"xshape/{door}.hpp"] = NOTICE + '\n#include "xshape.hpp"\n'
    extras = {f"xshape/extras/{path.name}" for path in (ROOT / "include/xshape/extras").glob("*.hpp")}
    for extra in sorted(extras):
        included = OWN_INCLUDE.findall((ROOT / "include" / extra).read_text())
        needed = ["../xshape.hpp", *(Path(header).name for header in included if header in extras)]
        includes = "".join(f'#include "{header}"\n' for header in needed)
        files[extra] = f"{NOTICE}\n{includes}{expand(extra, seen | (extras - {extra}))}"

    for path in sorted((ROOT / "include").rglob("*.hpp")):
        if path.relative_to(ROOT / "include").as_posix() not in seen | extras:
            print(f"{path.relative_to(ROOT)} is left out: xshape.hpp does not include it", file=sys.stderr)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    parser.add_argument("--out", type=Path, default=ROOT / "single_include", help="the folder to write")
    options = parser.parse_args()

    wanted = {options.out / name: text for name, text in generate().items()}
    present = {path: path.read_text() for path in (options.out / "xshape").rglob("*.hpp")}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if options.check and stale:
        sys.exit(f"out of date, run tools/single_header.py: {', '.join(map(str, stale))}")
    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path])
        elif present[path].startswith(NOTICE):
            path.unlink()


if __name__ == "__main__":
    main()
