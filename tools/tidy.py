#!/usr/bin/env python3
"""Runs clang-tidy on every C++ file that git knows, or on the given ones.

clang-tidy walks all that a file includes, so file by file it would analyse the library a hundred times. Instead the
programs are gathered into a few translation units: the shared headers first, then each program in a namespace.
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

Program = list[Path]


def programs_in(sources: list[Path]) -> list[Program]:
    """A folder's files are one program, but where several have an entry point, each of those is its own."""
    mains = {source for source in sources if ENTRY_POINT.search(source.read_text())}
    mains_in = Counter(source.parent for source in mains)
    programs = defaultdict(list)
    for source in sources:
        is_alone = source.parent.name == "mistakes" or (source in mains and mains_in[source.parent] > 1)
        programs[source if is_alone else source.parent].append(source)
    return list(programs.values())


def headers_of(files: list[Path], found: dict[Path | str, None]) -> dict[Path | str, None]:
    """Adds what the files include: a path for a header of the tests or examples, a name for any other."""
    for file in files:
        for quote, name in INCLUDE.findall(file.read_text()):
            near = [path.resolve() for path in (file.parent / name, ROOT / "tests" / name) if path.is_file()]
            if quote == "<" or not near:
                found[name] = None
            elif near[0] not in found:
                found[near[0]] = None
                headers_of(near[:1], found)
    return found


def is_global(files: list[Path]) -> bool:
    return any(NEEDS_GLOBAL_SCOPE.search(file.read_text()) for file in files)


def unit_text(programs: list[Program]) -> str:
    """Only the last program may need the global scope."""
    users = Counter(header for program in programs for header in headers_of(program, {}))
    text = "".join(f"#if __has_include(<{h}>)\n#include <{h}>\n#endif\n" for h in users if isinstance(h, str))
    text += "".join(f'#include "{h}"\n' for h in users if isinstance(h, Path) and (users[h] > 1 or is_global([h])))
    for number, program in enumerate(programs, 1):
        files = "".join(f'#include "{file}"\n' for file in program)
        text += files if number == len(programs) else f"namespace program_{number} {{\n{files}}}\n"
    return text


def gather(sources: list[Path], at_least: int) -> list[str]:
    # tests/main.cpp holds doctest's implementation, which only the first inclusion of doctest.h can bring.
    units = [f'#include "{source}"\n' for source in sources if source == ROOT / "tests/main.cpp"]
    programs = programs_in([source for source in sources if source != ROOT / "tests/main.cpp"])
    last = [program for program in programs if is_global(program)]
    others = [program for program in programs if program not in last]
    count = min(max(len(last), at_least), len(programs))
    return [unit_text(others[i::count] + last[i : i + 1]) for i in range(count)] + units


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
    # In a namespace, main is an ordinary function. The extern template keeps the interpreter to one unit.
    flags += ["-Wno-return-type", f"-include{ROOT}/tests/interpreter.hpp"]

    def tidy(text: str) -> bool:
        with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
            unit.write(text)
            unit.flush()
            command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--", *flags]
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        print(done.stdout if done.returncode != 0 else "", end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(pool.map(tidy, gather(sources, options.jobs)))
    print(f"{len(sources)} files in {len(clean)} translation units, {clean.count(False)} with findings")
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
