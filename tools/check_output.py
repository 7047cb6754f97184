"""check_output.py EXPECTED PROGRAM [ARGUMENT...]: the program must succeed and print the text of the file EXPECTED."""

import difflib
import subprocess
import sys
from pathlib import Path

expected_file, *command = sys.argv[1:]
done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
expected = Path(expected_file).read_text()
sys.stdout.writelines(
    difflib.unified_diff(expected.splitlines(True), done.stdout.splitlines(True), expected_file, "printed")
)
if done.returncode != 0:
    sys.exit(f"{command[0]} ended with status {done.returncode}")
sys.exit(done.stdout != expected)
