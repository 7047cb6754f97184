#!/usr/bin/env python3
"""What the library costs to compile: only included, in the README's example, and in files that call `compile`."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
EXTRAS = "".join(f"#include <xshape/extras/{name}.hpp>\n" for name in ("npy", "npz", "threads"))
EIGEN = "#include <unsupported/Eigen/CXX11/Tensor>\nint main() {}\n"
INCLUDED = "#include <xshape/xshape.hpp>\n" + EXTRAS + "int main() {}\n"
RUNS = """#include <xshape/xshape.hpp>
int main(int, char** arguments) {
  const xshape::Executable program = xshape::compile(xshape::parse_hlo(arguments[1])).value();
  xshape::Vector<xshape::Literal> zeros;
  for (const auto& shape : program.program_shape().parameters) zeros.push_back(xshape::Literal(shape));
  return program.run(zeros).ok() ? 0 : 1;
}
"""
NETWORK = """#include <xshape/xshape.hpp>
namespace xs = xshape;
using namespace xshape::types;
constexpr auto network = [](const auto& x, const auto& filters, const auto& weights) {
  const auto edges = xs::max_pool2d(xs::relu(xs::conv2d(x, filters)));
  return xs::softmax(xs::dot(xs::flatten<1>(edges), weights));
};
int main() {
  const Tensor<f32, 2, 10, 10, 1> x;
  const Tensor<f32, 3, 3, 1, 4> filters;
  const Tensor<f32, 64, 10> weights;
  Tensor<f32, 2, 10> chances;
  const xs::Executable program = xs::compile(xs::trace(network, x, filters, weights)).value();
  return program.run(xs::inputs(x, filters, weights), xs::outputs(chances)).ok() ? 0 : 1;
}
"""


def cost(command: list[str], source: str) -> tuple[float, float, float]:
    """Seconds of processor time, GB of memory at the peak, and MB of stripped program."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "main.cpp")
        path.write_text(source)
        compiler = subprocess.Popen([*command, "-s", path, "-o", path.with_suffix("")])
        _, status, usage = os.wait4(compiler.pid, 0)
        if status != 0:
            raise SystemExit("the compiler failed")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, path.with_suffix("").stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--eigen", default="/usr/include/eigen3")
    parser.add_argument("--include", default=INCLUDE, help="the headers to measure, such as another release's")
    options = parser.parse_args()
    plain = [options.compiler, "-std=c++20", f"-I{options.include}", f"-I{options.eigen}"]
    command = [*plain, "-O2"]

    rounds = [[cost(command, source)[0] for source in (EIGEN, INCLUDED)] for _ in range(3)]
    eigen, included = (min(times) for times in zip(*rounds, strict=True))
    print(f"Eigen's Tensor module  {eigen:5.2f} s")
    print(f"everything included    {included:5.2f} s  {included / eigen:4.2f} of Eigen")
    stripes = (INCLUDE.parent / "examples/stripes.cpp").read_text()
    print(f"stripes, no -O flag    {min(cost(plain, stripes)[0] for _ in range(3)):5.1f} s")
    print(f"a network              {cost(command, NETWORK)[0]:5.1f} s")
    print(f"  with XSHAPE_SEPARATE {cost([*command, '-DXSHAPE_SEPARATE', '-c'], NETWORK)[0]:5.1f} s")
    seconds, memory, size = cost(command, RUNS)
    print(f"any module run         {seconds:5.1f} s  {memory:4.2f} GB, {size:4.2f} MB stripped")


if __name__ == "__main__":
    main()
