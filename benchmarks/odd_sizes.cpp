// The time for an element at round sizes, and at sizes that are no multiple of any vector's width.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <vector>

#include "timing.hpp"
#include "xshape/xshape.hpp"

namespace xs = xshape;
using namespace xshape::types;

namespace {

constexpr f32 lowest = -std::numeric_limits<f32>::infinity();

benchmarks::Rival runs_of(const xs::Computation& computation) {
  const xs::Executable executable = xs::compile(computation).value();
  const xs::Dims sizes = executable.program_shape().parameters[0].sizes();
  Tensor<f32, dyn, dyn> x(sizes[0], sizes[1]);
  for (std::int64_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<f32>(i * 7919 % 1000) / 500 - 1;
  return [executable, x, result = xs::Literal(executable.program_shape().result)](long times) {
    const xs::Vector<xs::LiteralView> outputs = result.leaves();
    for (long i = 0; i < times; ++i) executable.run(xs::inputs(x), outputs).value();
  };
}

template <class Function>
void compare_sizes(const char* title, Function function) {
  constexpr std::int64_t rows = 512;
  constexpr std::int64_t lengths[] = {1024, 1001, 128, 131};
  std::vector<benchmarks::Rival> rivals;
  for (const std::int64_t length : lengths)
    rivals.push_back(runs_of(xs::trace(function, DynShape(xs::ElementType::f32, {rows - length % 2, length})).value()));
  const std::vector<double> seconds = benchmarks::best_seconds(rivals, 0.4);
  std::printf("%-14s", title);
  for (std::size_t i = 0; i < seconds.size(); ++i)
    std::printf("%10.0f", 1e12 * seconds[i] / static_cast<double>((rows - lengths[i] % 2) * lengths[i]));
  std::printf("\n");
}

void compare_all() {
  std::printf("%-14s%10s%10s%10s%10s   ps for an element\n", name_of(xs::instruction_set()), "512x1024", "511x1001",
              "512x128", "511x131");
  compare_sizes("x * x + x", [](const auto& x) { return x * x + x; });
  compare_sizes("tanh", [](const auto& x) { return xs::tanh(x); });
  compare_sizes("transpose", [](const auto& x) { return xs::transpose<1, 0>(x); });
  compare_sizes("row maxima", [](const auto& x) { return xs::reduce<1>(x, lowest, xs::maximum); });
  compare_sizes("column sums", [](const auto& x) { return xs::reduce<0>(x, 0, xs::add); });
  compare_sizes("softmax", [](const auto& x) { return xs::softmax<1>(x); });
}

}  // namespace

int main() {
  compare_all();
  if (xs::instruction_set() != xs::InstructionSet::avx512) return 0;
  xs::cap_instruction_set(xs::InstructionSet::avx2);
  compare_all();
}
