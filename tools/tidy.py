#!/usr/bin/env python3
"""Runs clang-tidy on every C++ file that git knows, or on the given ones.

clang-tidy walks all that a file includes, so file by file it would analyse the library a hundred times. Instead the
programs are gathered into a few translation units: the libraries' headers first, then each program in a namespace.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include (["<])([^">]+)[">]', re.MULTILINE)
ENTRY_POINT = re.compile(r"\bint (main|LLVMFuzzerTestOneInput)\(")
NEEDS_GLOBAL_SCOPE = re.compile(
    r"^(namespace (xshape|std|doctest|pybind11)\b|(template <.*>\s)?struct \w+::|(extern )?template [^<])"
    r"|operator new",
    re.MULTILINE,
)

# Headers that many programs include. They count as libraries, so that those programs can share a unit.
SHARED = {ROOT / "benchmarks/timing.hpp", ROOT / "examples/samples.hpp"}

# By file or folder. All other programs get XSHAPE_SEPARATE, which keeps the interpreter to a few units.
OWN_FLAGS = {
    ROOT / "include/xshape": [],
    ROOT / "tests/kernels/map/fast_math.cpp": ["-ffast-math"],
    ROOT / "examples/jax_model.cpp": [],  # This and the next parse HLO in constant evaluation.
    ROOT / "tests/released/manual.cpp": [],
    ROOT / "tests/kernels": [],
    ROOT / "tests/extras/interop": ["-std=c++23", "-stdlib=libc++"],
}


def folder_of(source: Path) -> Path:
    """The folders of kernels share their helpers, and so do those of plans and of running them."""
    if source.is_relative_to(ROOT / "tests/kernels"):
        return ROOT / "tests/kernels"
    return ROOT / "tests/exec" if source.parent == ROOT / "tests/plan" else source.parent


class Program:
    def __init__(self, sources: list[Path]) -> None:
        self.sources = sources
        self.flags = OWN_FLAGS.get(sources[0], OWN_FLAGS.get(folder_of(sources[0]), ["-DXSHAPE_SEPARATE"]))
        self.files: set[Path] = set()  # the sources, and the headers of the tests and examples that they include
        self.libraries: list[str] = []  # all other headers
        for source in sources:
            self.read(source)
        self.is_global = any(NEEDS_GLOBAL_SCOPE.search(file.read_text()) for file in self.files)

    def read(self, file: Path) -> None:
        self.files.add(file)
        for quote, name in INCLUDE.findall(file.read_text()):
            near = [path.resolve() for path in (file.parent / name, ROOT / "tests" / name) if path.is_file()]
            if quote == "<" or not near:
                self.libraries.append(name)
            elif near[0] in SHARED:
                self.libraries.append(str(near[0]))
            elif near[0] not in self.files:
                self.read(near[0])

    def clashes_with(self, other: "Program") -> bool:
        return (self.is_global and other.is_global) or bool(self.files & other.files) or self.flags != other.flags


def programs_in(sources: list[Path]) -> list[Program]:
    """A folder's files are one program, but where several have an entry point, each of those is its own."""
    mains = {source for source in sources if ENTRY_POINT.search(source.read_text())}
    mains_in = Counter(source.parent for source in mains)
    groups = defaultdict(list)
    for source in sources:
        is_alone = source.parent.name == "mistakes" or (source in mains and mains_in[source.parent] > 1)
        groups[source if is_alone or source in OWN_FLAGS else folder_of(source)].append(source)
    return [Program(group) for group in groups.values()]


def gather(programs: list[Program], at_least: int) -> list[list[Program]]:
    """Each program joins the smallest unit where it clashes with none."""
    units: list[list[Program]] = [[] for _ in range(at_least)]
    for program in sorted(programs, key=lambda program: not program.is_global):
        if suitable := [unit for unit in units if not any(map(program.clashes_with, unit))]:
            min(suitable, key=len).insert(0, program)
        else:
            units.append([program])
    return [unit for unit in units if unit]


def text_of(unit: list[Program]) -> str:
    """A global program comes last, where no other sees its names."""
    libraries = dict.fromkeys(name for program in unit[:-1] for name in program.libraries)
    text = "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in libraries)
    text += "namespace benchmarks {}\n"
    shown = "namespace benchmarks { using namespace ::benchmarks; }\n"  # to a program that adds to that namespace
    for number, program in enumerate(unit, 1):
        includes = "".join(f'#include "{source}"\n' for source in program.sources)
        text += includes if number == len(unit) else f"namespace program_{number} {{\n{shown}{includes}}}\n"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--flags", default="", help="more flags for the compiler")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    tracked = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True).split()
    sources = [file.resolve() for file in options.files] or [ROOT / file for file in tracked]
    flags = ["-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/tests", "-isystem/usr/include/eigen3"]
    flags += [f"-isystem{sysconfig.get_path('include')}", "-ferror-limit=0", *options.flags.split()]
    flags += ["-Wno-return-type"]  # In a namespace, main is an ordinary function.

    def tidy(programs: list[Program]) -> bool:
        with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
            unit.write(text_of(programs))
            unit.flush()
            command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--", *flags]
            command += programs[0].flags
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        print(done.stdout if done.returncode != 0 else "", end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(pool.map(tidy, gather(programs_in(sources), options.jobs)))
    print(f"{len(sources)} files in {len(clean)} translation units, {clean.count(False)} with findings")
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
