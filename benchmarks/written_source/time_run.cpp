// Prints the median time of model::run in ms, and saves its first result. Arguments: the file for that; then the
// inputs.
#include <cstdio>
#include <xshape/extras/npy.hpp>

#include "../timing.hpp"

#if __has_include("model.hpp")  // which written_source.py writes
#include "model.hpp"
#else
#include "../../examples/microcontroller/controller.hpp"
namespace model = controller;
#endif

namespace xs = xshape;

template <class... Shapes>
auto load(xs::Tuple<Shapes...>, char** files) {
  return std::tuple<xs::tensor_t<Shapes>...>{xs::tensor_t<Shapes>::from(xs::load_npy(*files++))...};
}

template <class Results>
void save(const char* file, const Results& results) {
  if constexpr (xs::tensor_like<Results>) {
    xs::save_npy(file, results).value();
  } else {
    save(file, std::get<0>(results));
  }
}

int main(int, char** arguments) {
  const auto inputs = load(model::Parameters{}, arguments + 2);
  save(arguments[1], std::apply(model::run, inputs));
  const auto run = benchmarks::repeated([&inputs] {
    benchmarks::keep(&inputs);
    const auto result = std::apply(model::run, inputs);
    benchmarks::keep(&result);
  });
  std::vector<double> seconds = {benchmarks::seconds_for(run, 1)};
  for (double spent = 0; spent < 0.3; spent += seconds.back()) seconds.push_back(benchmarks::seconds_for(run, 1));
  std::sort(seconds.begin(), seconds.end());
  std::printf("%f\n", 1e3 * seconds[seconds.size() / 2]);
}
