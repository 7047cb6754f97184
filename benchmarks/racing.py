"""What the races in Python share: the command line, exporting from JAX, and timing in turns."""

import argparse
import os
import pathlib
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def start(description: str | None) -> argparse.Namespace:
    """Call it before JAX or ONNX Runtime counts the cores."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("xshape", help="the command")
    parser.add_argument("only", nargs="?", default="", help="a regular expression over the names")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    return options


def export(jitted: Any, arguments: Sequence[Any], folder: pathlib.Path) -> list[str]:
    """Returns the paths of the module and of its inputs."""
    module, inputs = folder / "module.mlir", folder / "inputs.npz"
    module.write_text(jitted.lower(*arguments).as_text())
    np.savez(inputs, *map(np.asarray, arguments))
    return [str(module), str(inputs)]


def check_agreement(name: str, got: Any, want: Any) -> None:
    want = np.asarray(want, np.float64)
    if np.abs(got - want).max() > 2e-3 * np.abs(want).max():
        raise SystemExit(f"{name}: the results differ")


def median_ms(function: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) < 0.3:
        begin = time.perf_counter()
        function()
        times.append(time.perf_counter() - begin)
    return 1e3 * statistics.median(times)


class Race:
    def __init__(self, options: argparse.Namespace, rival: str) -> None:
        self.options = options
        self.ratios: list[float] = []
        print(f"| program | {rival}, ms | xshape, ms | ratio |\n| --- | --- | --- | --- |")

    def takes(self, name: str) -> bool:
        return re.search(self.options.only, name) is not None

    def result(self, files: Sequence[str], folder: pathlib.Path) -> Any:
        subprocess.run([self.options.xshape, "run", *files, "--out", folder], check=True)
        return np.load(folder / "out0.npy")

    def own_ms(self, arguments: Sequence[str]) -> float:
        command = [self.options.xshape, "bench", *arguments, "--threads", str(self.options.threads)]
        return float(subprocess.check_output(command, text=True).split()[1])

    def run(self, name: str, rival: Callable[[], object], arguments: Sequence[str]) -> None:
        """The best of each side's medians counts."""
        theirs = ours = float("inf")
        for _ in range(self.options.rounds):
            theirs = min(theirs, median_ms(rival))
            ours = min(ours, self.own_ms(arguments))
        self.ratios.append(theirs / ours)
        print(f"| `{name}` | {theirs:.3f} | {ours:.3f} | {theirs / ours:.2f} |", flush=True)

    def finish(self) -> None:
        mean, median = statistics.geometric_mean(self.ratios), statistics.median(self.ratios)
        print(f"\ngeometric mean {mean:.2f}, median {median:.2f}, worst {min(self.ratios):.2f}")
