// What a new size costs a module with fixed weights, in time and in memory. new_sizes.py builds and runs this.
// The last parameter of the module is f32[length,...], and the others are weights.
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "../timing.hpp"
#include "xshape/extras/files.hpp"
#include "xshape/xshape.hpp"

namespace xs = xshape;

namespace {

xs::Literal filled(const xs::Dims& sizes) {
  const xs::Literal value = xs::Literal::scalar(0.01F);
  return xs::Literal(
      xs::LiteralView{xs::ElementType::f32, value.view().data, sizes, xs::Dims::filled(sizes.size(), 0)});
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const xs::Computation model = xs::parse_stablehlo(xs::read_file(words[1]).value()).value();
  const xs::Vector<xs::DynShape> parameters = model.program_shape().parameters;
  xs::CompileOptions options;
  for (std::int64_t i = 0; i + 1 < parameters.size(); ++i) options.fixed.push_back({i, filled(parameters[i].sizes())});
  const xs::Executable executable = xs::compile(model, options).value();

  std::vector<double> planning, running;
  double memory_for_one = 0;
  for (std::int64_t length = 20; length < 100; length += 5) {
    const xs::Literal x[] = {filled({length, parameters.back().dims()[1].size()})};
    const benchmarks::Rival run = benchmarks::repeated([&] { executable.run(x).value(); });
    const double first = benchmarks::seconds_for(run, 1);
    running.push_back(benchmarks::seconds_for(run, 1));
    planning.push_back(first - running.back());
    if (memory_for_one == 0) memory_for_one = peak_megabytes();
  }
  std::printf("a new size %.1f ms, a run %.1f ms; one size %.0f MiB, 16 sizes %.0f MiB\n", 1e3 * median(planning),
              1e3 * median(running), memory_for_one, peak_megabytes());
}
