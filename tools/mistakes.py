#!/usr/bin/env python3
"""Runs the must-not-compile tests in tests/mistakes/. Each case there reads

    #if MISTAKE == 3  // error: the whole sentence
      the wrong line
    #else
      its twin, which compiles
    #endif

A file must compile as it is. With each number defined it must give one error, whose line holds the sentence, in at
most 15 lines; or 3 more for each user function around the mistake, if the comment starts `// error in 2 functions:`.
Where clang has words of its own, they follow the sentence and ` | clang: `, and it chooses the length too.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASE = re.compile(r"#(?:el)?if MISTAKE == (\d+) +// error(?: in (\d+) functions?)?: (.+)")
FRONT_DOOR = re.compile(r"^#include [<\"](xshape/\w+\.hpp)[>\"]", re.MULTILINE)


@dataclass
class Case:
    file: Path
    number: int = 0  # 0 is the file as it is
    sentence: str = ""
    most_lines: int = 0


def cases_in(file: Path) -> list[Case]:
    cases = [Case(file)]
    for line in file.read_text().splitlines():
        if found := CASE.fullmatch(line):
            cases.append(Case(file, int(found[1]), found[3], 15 + 3 * int(found[2] or 0)))
        elif line.startswith("#") and "MISTAKE" in line:
            sys.exit(f"{file}: cannot read this case: {line}")
    if len({case.number for case in cases}) != len(cases):
        sys.exit(f"{file}: the cases need distinct numbers, from 1")
    return cases


def front_door(file: Path) -> str:
    found = FRONT_DOOR.search(file.read_text())
    return found[1] if found else sys.exit(f"{file} includes none of shapes.hpp, tensor.hpp and xshape.hpp")


class Compiler:
    def __init__(self, command: list[str], scratch: Path) -> None:
        self.is_clang = "clang" in subprocess.check_output([*command, "--version"], text=True)
        # No mistake lies in a kernel, and each case would instantiate some.
        self.command = [*command, "-std=c++20", "-DXSHAPE_SEPARATE", f"-I{scratch}", f"-I{ROOT / 'include'}"]
        self.scratch = scratch

    def precompile(self, header: str) -> None:
        """g++ finds the result by itself, on the include path."""
        (self.scratch / "xshape").mkdir(exist_ok=True)
        flags = ["-fpch-instantiate-templates"] if self.is_clang else []
        wrapper = self.scratch / Path(header).name
        wrapper.write_text(f"#include <{header}>\n")
        subprocess.run([*self.command, *flags, wrapper, "-o", self.scratch / f"{header}.gch"], check=True)

    def run(self, case: Case) -> subprocess.CompletedProcess[str]:
        flags = [f"-DMISTAKE={case.number}"] if case.number else []
        if self.is_clang:
            flags += ["-include-pch", str(self.scratch / f"{front_door(case.file)}.gch")]
        command = [*self.command, *flags, "-fsyntax-only", str(case.file)]
        return subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | {"LC_ALL": "C"})


def fault(case: Case, done: subprocess.CompletedProcess[str], is_clang: bool) -> str | None:
    if case.number == 0:
        return "does not compile" if done.returncode != 0 else None
    lines = done.stderr.splitlines()
    errors = [line for line in lines if re.match(r"\S+: (fatal )?error: ", line)]
    if len(errors) != 1:
        return f"gives {len(errors)} errors"
    sentence = case.sentence.split(" | clang: ")[-1 if is_clang else 0]
    if sentence not in re.sub(r"\\(['\"?])", r"\1", errors[0]):  # Compilers escape these when quoting a string.
        return f"does not say: {sentence}"
    if len(lines) > case.most_lines and not (is_clang and sentence != case.sentence):
        return f"takes {len(lines)} lines, more than {case.most_lines}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiler", nargs="+", help="the compiler's command")
    parser.add_argument("--only", default="*", help="the name of a file, without .cpp")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    files = sorted(ROOT.glob(f"tests/mistakes/{options.only}.cpp"))
    cases = [case for file in files for case in cases_in(file)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        compiler = Compiler(options.compiler, Path(scratch))
        list(pool.map(compiler.precompile, {front_door(file) for file in files}))
        results = list(pool.map(compiler.run, cases))

    failed = 0
    for case, done in zip(cases, results, strict=True):
        if why := fault(case, done, compiler.is_clang):
            failed += 1
            print(f"{case.file.name}, MISTAKE={case.number}, {why}", *done.stderr.splitlines()[:40], "", sep="\n")
    print(f"longest message: {max((len(done.stderr.splitlines()) for done in results), default=0)} lines")
    print(f"{len(cases) - failed} passed, {failed} failed")
    sys.exit(failed > 0 or not cases)


if __name__ == "__main__":
    main()
