"""The headers keep to the rules of the house. With a clang as its argument: each header compiles alone."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
HEADERS = sorted(path.relative_to(INCLUDE / "xshape") for path in INCLUDE.rglob("*.hpp"))

# A header includes only what stands at or before its own place here.
ORDER = ["core", "shape", "infer", "typed", "ops", "shapes.hpp", "literal", "reference", "simd", "kernels", "tensor"]
ORDER += ["tensor.hpp", "graph", "transform", "hlo", "stablehlo", "plan", "exec", "derivative", "expression"]
ORDER += ["implementation.hpp", "xshape.hpp", "extras"]


def faults(header, text):
    if not text.startswith("// "):
        yield "does not start with a comment that states its job"
    if "\n#pragma once\n" not in text:
        yield "has no #pragma once"
    for included in re.findall(r'^#include ["<]xshape/([^">]+)', text, re.MULTILINE):
        if ORDER.index(Path(included).parts[0]) > ORDER.index(header.parts[0]):
            yield f"includes {included}, which comes later in the order of folders"
    is_exempt = header.name in ("compiler.hpp", "linkage.hpp")  # shapes.hpp does not include the second
    is_for_shapes = ORDER.index(header.parts[0]) <= ORDER.index("shapes.hpp") and not is_exempt
    if is_for_shapes and (extension := re.search(r"__builtin\w+|__atomic\w+|__attribute__|gnu::\w+|pragma GCC", text)):
        yield f"uses {extension[0]}, which belongs in core/compiler.hpp"
    # By reading, not preprocessing, so that the branches for other processors count too.
    for definition in re.finditer(r"^# *define (\w+)", text, re.MULTILINE):
        if not definition[1].startswith("XSHAPE_"):
            yield f"defines {definition[1]}, which may be a user's macro"
        is_undone = re.search(rf"^# *undef {definition[1]}\b", text[definition.end() :], re.MULTILINE)
        if not is_exempt and not is_undone:
            yield f"leaks the macro {definition[1]}"


def each_compiles_alone(clang):
    """As submodules, each header sees only what it includes, yet all are read once, by one run of the compiler."""
    submodules = "".join(
        f'  module header{i} {{ header "{INCLUDE}/xshape/{header}" export * }}\n' for i, header in enumerate(HEADERS)
    )
    with tempfile.TemporaryDirectory() as scratch:
        module_map = Path(scratch, "module.modulemap")
        module_map.write_text(f"module xshape {{\n{submodules}}}\n")
        flags = ["-std=c++20", f"-I{INCLUDE}", "-fmodules", "-fno-implicit-module-maps", "-fmodule-name=xshape"]
        flags += ["-isystem/usr/include/eigen3"]
        flags += ["-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module", "-ferror-limit=0"]
        command = [clang, *flags, "-c", "-x", "c++", module_map, "-o", Path(scratch, "xshape.pcm")]
        return subprocess.run(command, check=False).returncode == 0


found = [f"{h} {fault}" for h in HEADERS for fault in faults(h, (INCLUDE / "xshape" / h).read_text())]
if len(sys.argv) > 1 and not each_compiles_alone(sys.argv[1]):
    found.append("a header does not compile alone")
print(*found, f"{len(HEADERS)} headers, {len(found)} faults", sep="\n")
sys.exit(bool(found) or not HEADERS)
