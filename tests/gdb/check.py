"""Builds shown.cpp with the compiler that is named, and holds what gdb prints against the comments there."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "tests/gdb/shown.cpp"
lines = SOURCE.read_text().splitlines()
expected = dict(re.findall(r"^  const .*? (\w+)(?: = .*)?; +// (.*)$", "\n".join(lines), re.MULTILINE))
last = next(number for number, line in enumerate(lines, 1) if line.startswith("  stop("))

with tempfile.TemporaryDirectory() as scratch:
    program = Path(scratch, "shown")
    subprocess.run([sys.argv[1], "-std=c++20", "-g", f"-I{ROOT / 'include'}", SOURCE, "-o", program], check=True)
    commands = [f"source {ROOT / 'tools/xshape_gdb.py'}", f"break shown.cpp:{last}", "run"]
    commands += [f"print {name}" for name in expected]
    arguments = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(["gdb", "-nx", "-batch", *arguments, program], capture_output=True, text=True, check=False)

printed = re.findall(r"^\$\d+ = (.*)$", done.stdout, re.MULTILINE)
if len(expected) != 8 or printed != list(expected.values()):
    sys.exit(f"expected {list(expected.values())}, but gdb said\n{done.stdout}{done.stderr}")
print(f"{len(printed)} values are shown as expected")
