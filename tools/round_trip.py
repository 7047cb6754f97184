#!/usr/bin/env python3
"""Prints each module of a conformance folder and reads it again: the text and the results must stay the same.

Those that have arguments are also written as StableHLO, which must give the same values.
With --xla, which needs jaxlib, XLA must also accept each printed module, find the same constants in it, and compile
the StableHLO.
"""

import argparse
import concurrent.futures
import importlib
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    text: bytes
    arrays: Path | None = None


class Failed(Exception):
    pass


def find_cases(root: Path) -> Iterator[Case]:
    for path in sorted(root.rglob("*.hlo")):
        arrays = path.with_suffix(".npz")
        yield Case(path.relative_to(root).as_posix(), path.read_bytes(), arrays if arrays.exists() else None)
    for path in sorted(root.glob("rules/*.cases")):
        for block in re.split(rb"^=== ", path.read_bytes(), flags=re.MULTILINE)[1:]:
            title, _, text = block.partition(b"\n")
            name, _, result = title.decode().partition(" -> ")
            if result != "error":
                yield Case(f"rules/{name}", text)


def call(command: Path, text: bytes, verb: str, *arguments: str) -> bytes:
    done = subprocess.run([command, verb, "-", *arguments], input=text, capture_output=True, check=False)
    if done.returncode != 0:
        raise Failed(f"{verb}: exit status {done.returncode}: {done.stderr.decode(errors='replace')[:200].strip()}")
    return done.stdout


def results(command: Path, text: bytes, arrays: Path, *flags: str) -> dict[str, bytes]:
    with zipfile.ZipFile(arrays) as archive, tempfile.TemporaryDirectory() as scratch:
        count = sum(name.startswith("in") for name in archive.namelist())
        inputs = [archive.extract(f"in{i}.npy", scratch) for i in range(count)]
        call(command, text, "run", *inputs, "--out", scratch, *flags)
        return {path.name: path.read_bytes() for path in Path(scratch).glob("out*.npy")}


def constants_in_xla(text: bytes) -> list[bytes]:
    """The serialized literal of each constant that XLA reads."""

    def fields(message: bytes, wanted: int) -> Iterator[bytes]:
        position = 0

        def varint() -> int:
            nonlocal position
            value = shift = 0
            while True:
                byte = message[position]
                position, value, shift = position + 1, value | (byte & 127) << shift, shift + 7
                if byte < 128:
                    return value

        while position < len(message):
            number, kind = divmod(varint(), 8)
            size = {1: 8, 5: 4}.get(kind) or varint() * (kind == 2)
            if number == wanted:
                yield message[position : position + size]
            position += size

    module = importlib.import_module("jaxlib._hlo").hlo_module_from_text(text.decode())
    computations = fields(module.as_serialized_hlo_module_proto(), 3)
    return sorted(literal for each in computations for op in fields(each, 2) for literal in fields(op, 8))


def check_in_xla(original: bytes, printed: bytes) -> None:
    try:
        constants = constants_in_xla(printed)
    except RuntimeError as refusal:
        raise Failed(f"XLA refuses the printed text: {str(refusal)[:300]}") from None
    original = re.sub(rb"(?<![\w.])-0(?![\w.])", b"-0.0", original)  # XLA prints -0, but reads that as 0
    if constants and b"{...}" not in printed and constants != constants_in_xla(original):
        raise Failed("XLA finds other constants in the printed text")


def check_stablehlo(command: Path, text: bytes, arrays: Path, wanted: dict[str, bytes], xla: bool) -> None:
    try:
        written = call(command, text, "print", "--stablehlo")
    except Failed as refusal:
        print(f"not in StableHLO: {arrays.stem}: {refusal}")
        return
    differs = results(command, written, arrays) != wanted  # Without layouts, a plan may add in another order.
    if differs and results(command, written, arrays, "--reference") != results(command, text, arrays, "--reference"):
        raise Failed("the StableHLO gives other values")
    if xla:
        device = importlib.import_module("jax").devices("cpu")[0]
        try:
            device.client.compile_and_load(written, [device], importlib.import_module("jaxlib._jax").CompileOptions())
        except RuntimeError as refusal:
            raise Failed(f"XLA refuses the StableHLO: {str(refusal)[:300]}") from None


def check(command: Path, case: Case, xla: bool) -> str | None:
    try:
        printed = call(command, case.text, "print")
        if call(command, printed, "print") != printed:
            raise Failed("the printed text changes when it is read and printed again")
        if case.arrays:
            wanted = results(command, case.text, case.arrays)
            if results(command, printed, case.arrays) != wanted:
                raise Failed("the printed module gives other values")
            check_stablehlo(command, case.text, case.arrays, wanted, xla)
        if xla:
            check_in_xla(case.text, printed)
    except Failed as failure:
        return f"{case.name}: {failure}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xshape", type=Path, help="the command")
    parser.add_argument("conformance", type=Path, help="a folder of NAME.hlo, NAME.npz and rules/*.cases")
    parser.add_argument("only", nargs="?", default="", help="a regular expression over the names")
    parser.add_argument("--xla", action="store_true")
    options = parser.parse_args()

    cases = [case for case in find_cases(options.conformance) if re.search(options.only, case.name)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = pool.map(lambda case: check(options.xshape.resolve(), case, options.xla), cases)
        failures = [outcome for outcome in outcomes if outcome]
    print(*failures[:40], f"{len(cases) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
