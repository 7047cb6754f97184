#!/usr/bin/env python3
"""Gathers the ```cpp blocks of README.md and docs/ into one program.

A block with `int main` is a whole program. It gets a namespace of its own, and is run unless it takes arguments or
names a file. Any other block is statements, which are compiled in a function and not run.
"""

import argparse
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^ *```cpp\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include.*$", re.MULTILINE)
NEEDS_INPUT = re.compile(r'int main\(int|std::cin|\.(hlo|mlir|np[yz]|txt)"')

# A block that includes the first is compiled only where the second is to be had.
OPTIONAL = {
    "<xshape/extras/mdspan.hpp>": "defined(__cpp_lib_mdspan)",
    "<xshape/extras/std_format.hpp>": "defined(__cpp_lib_format)",
    "<xshape/extras/dlpack.hpp>": "__has_include(<dlpack/dlpack.h>)",
    "<Eigen/": "__has_include(<Eigen/Core>)",
}

PROLOGUE = """\
#include <iostream>
#include <version>
#include <xshape/xshape.hpp>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
"""


def gather(pages: list[Path]) -> str:
    includes, definitions, calls = "", "", ""
    blocks = [(page, block) for page in pages for block in BLOCK.finditer(page.read_text())]
    for number, (page, block) in enumerate(blocks):
        line = block.string.count("\n", 0, block.start(1)) + 1
        code = textwrap.dedent(block[1])
        condition = " && ".join(test for header, test in OPTIONAL.items() if header in code) or "1"
        guarded = f"#if {condition}\n{{}}\n#endif\n".format

        includes += guarded("\n".join(INCLUDE.findall(code)))
        body = f'#line {line} "{page}"\n{INCLUDE.sub("", code)}'
        if "int main(" in code:
            # Only the real main may leave out its return. It is taken to be the last function.
            body = re.sub(r"\}(?= catch \()|\}(?=\s*\Z)", "return 0; }", body)
            if not NEEDS_INPUT.search(code):
                calls += guarded(f'std::cout << "{page.name}:{line}" << std::endl;')
                calls += guarded(f"if (block_{number}::main() != 0) return 1;")
        else:
            body = f"namespace xs = xshape;\nusing namespace xshape::types;\ninline void statements() {{{{\n{body}}}}}"
        definitions += guarded(f"namespace block_{number} {{\n{body}\n}}")
    return f"{PROLOGUE}{includes}{definitions}int main() {{\n{calls}}}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the C++ file to write; left alone if it is up to date")
    parser.add_argument("pages", type=Path, nargs="*", help="by default, all")
    options = parser.parse_args()

    text = gather(options.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))])
    if not options.out.exists() or options.out.read_text() != text:
        options.out.write_text(text)


if __name__ == "__main__":
    main()
