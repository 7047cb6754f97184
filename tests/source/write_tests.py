"""Prints C++ that holds written source against the evaluator, for each file in modules/ and for random modules.

Usage: write_tests.py XSHAPE PRINT_RANDOM_PROGRAM FIRST_SEED HOW_MANY

A module's line `// check: NAME` asks for that function of agrees.hpp too.
"""

import re
import subprocess
import sys
from pathlib import Path

import random_flow

xshape, print_random_program = (Path(path).resolve() for path in sys.argv[1:3])
first, count = map(int, sys.argv[3:])

modules = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("modules").iterdir())}
for seed in range(first, first + count):
    modules[f"random_ops_{seed}"] = subprocess.check_output([print_random_program, str(seed)], text=True)
for seed in range(4 * first, 4 * (first + count)):
    modules[f"random_flow_{seed}"] = random_flow.Module(seed).text()

headers = {
    name: subprocess.check_output([xshape, "print", "-", "--cpp", f"written::{name}"], input=text, text=True)
    for name, text in modules.items()
}

# Each function is compiled before anything else has included what its own header leaves out.
print('#include "source/takes_tensors.hpp"')
for name in sorted(headers, key=lambda name: "#include <complex>" in headers[name]):
    print(headers[name].replace("#pragma once\n", "", 1))
    print(f"static_assert(takes_tensors(written::{name}::Parameters{{}}, written::{name}::run));")

print('#include "source/agrees.hpp"')
for name, text in modules.items():
    print(f'TEST_CASE("{name}") {{')
    print(f'  const xs::Computation module = parsed(R"module({text})module");')
    for check in ["agrees_on_tensors", *re.findall(r"^// check: (\w+)$", text, re.MULTILINE)]:
        print(f"  {check}(module, written::{name}::Parameters{{}}, written::{name}::run);")
    print("}")
