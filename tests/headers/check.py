"""The headers keep to the rules of the house. With a clang as its argument: each header compiles alone."""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
HEADERS = sorted(path.relative_to(INCLUDE / "xshape") for path in INCLUDE.rglob("*.hpp"))

# What each folder or door stands on. It may include those, and all that they may.
STANDS_ON = {
    "core": [],
    "shape": ["core"],
    "infer": ["shape"],
    "typed": ["shape"],
    "ops": ["infer", "typed"],
    "shape_core.hpp": ["ops"],
    "everyday": ["ops"],
    "shapes.hpp": ["shape_core.hpp", "everyday"],
    "literal": ["ops"],
    "reference": ["literal"],
    "simd": ["core"],
    "kernels": ["reference", "simd"],
    "tensor": ["everyday", "kernels"],
    "tensor.hpp": ["shapes.hpp", "tensor"],
    "graph": ["kernels"],
    "transform": ["graph"],
    "plan": ["graph", "tensor"],
    "exec": ["plan", "transform"],
    "trace": ["exec"],
    "compile.hpp": ["tensor.hpp", "trace"],
    "text": ["literal"],
    "hlo": ["text", "trace"],
    "hlo.hpp": ["compile.hpp", "hlo"],
    "stablehlo": ["hlo"],
    "stablehlo.hpp": ["compile.hpp", "stablehlo"],
    "derivative": ["tensor.hpp", "trace"],
    "derivatives.hpp": ["compile.hpp", "derivative"],
    "expression": ["trace"],
    "implementation.hpp": ["derivative", "stablehlo"],
    "xshape.hpp": ["derivatives.hpp", "expression", "hlo.hpp", "implementation.hpp", "stablehlo.hpp"],
    "extras": ["hlo", "tensor.hpp"],
}

# The only classes that are declared below the folder that defines them. Each is a place where a later use joins an op
# or a member that comes earlier. core/linkage.hpp, which declares what is compiled once, is exempt.
SEAMS = {
    ("core", "Parts"),
    ("shape", "NarrowFloat"),
    ("ops", "DynValue"),
    ("everyday", "Computation"),
    ("everyday", "a_derivative_needs_derivatives_hpp"),
    ("graph", "Builder"),
}


def below(place):
    return {place}.union(*map(below, STANDS_ON[place]))


TEXTS = {header: (INCLUDE / "xshape" / header).read_text() for header in HEADERS}
ALLOWED = {place: below(place) for place in STANDS_ON}
DEFINED_IN = defaultdict(set)
for header, text in TEXTS.items():
    for name in re.findall(r"^(?:class|struct) (?:XSHAPE_\w+ )?(\w+)\b[^;]", text, re.MULTILINE):
        DEFINED_IN[name].add(header.parts[0])


def faults(header, text):
    if not text.startswith("// "):
        yield "does not start with a comment that states its job"
    if "\n#pragma once\n" not in text:
        yield "has no #pragma once"
    place = header.parts[0]
    for included in re.findall(r'^#include ["<]xshape/([^">]+)', text, re.MULTILINE):
        if Path(included).parts[0] not in ALLOWED[place]:
            yield f"includes {included}, which {place} does not stand on"
    for name in re.findall(r"^(?:class|struct) (\w+);", text, re.MULTILINE):
        is_above = DEFINED_IN[name] and not DEFINED_IN[name] & ALLOWED[place]
        if is_above and (place, name) not in SEAMS and header.name != "linkage.hpp":
            yield f"declares {name}, which belongs to a folder that {place} does not stand on"
    is_exempt = header.name in ("compiler.hpp", "linkage.hpp")  # shapes.hpp does not include the second
    is_for_shapes = place in ALLOWED["shapes.hpp"] and not is_exempt
    if is_for_shapes and (extension := re.search(r"__builtin\w+|__atomic\w+|__attribute__|gnu::\w+|pragma GCC", text)):
        yield f"uses {extension[0]}, which belongs in core/compiler.hpp"
    if is_for_shapes and re.search(r"(?m)^ *(} else )?if \((const )?(auto|Result|Formula|Text)\b[^;(]* =", text):
        yield "declares an object in an if, which nvcc cannot evaluate"
    # By reading, not preprocessing, so that the branches for other processors count too.
    for definition in re.finditer(r"^# *define (\w+)", text, re.MULTILINE):
        if not definition[1].startswith("XSHAPE_"):
            yield f"defines {definition[1]}, which may be a user's macro"
        is_undone = re.search(rf"^# *undef {definition[1]}\b", text[definition.end() :], re.MULTILINE)
        if not is_exempt and not is_undone and definition[1] != "XSHAPE_RETURN_IF_ERROR":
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


found = [f"{header} {fault}" for header, text in TEXTS.items() for fault in faults(header, text)]
if len(sys.argv) > 1 and not each_compiles_alone(sys.argv[1]):
    found.append("a header does not compile alone")
print(*found, f"{len(HEADERS)} headers, {len(found)} faults", sep="\n")
sys.exit(bool(found) or not HEADERS)
