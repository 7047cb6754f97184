// How fast parse_hlo reads text that is made of large constants, and text that is made of many instructions.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <xshape/hlo/parse.hpp>

#include "timing.hpp"

namespace {

/// Weights of a thousand by a thousand, each with as many digits as XLA prints for the type.
std::string weights(const std::string& type, int digits, double scale) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, scale);
  std::string text = "main {\n  w = " + type + "[1000,1000] constant({ ";
  for (int row = 0; row < 1000; ++row) {
    text += row == 0 ? "{ " : ", { ";
    for (int column = 0; column < 1000; ++column) {
      char number[40];
      const double value = type == "s32" ? static_cast<int>(normal(random)) : normal(random);
      std::snprintf(number, sizeof number, "%s%.*g", column == 0 ? "" : ", ", digits, value);
      text += number;
    }
    text += " }";
  }
  return text + " })\n}\n";
}

std::string chain(int length) {
  std::string text = "main {\n  x.0 = f32[8,128]{1,0} parameter(0)\n";
  for (int i = 1; i < length; ++i)
    text += "  x." + std::to_string(i) + " = f32[8,128]{1,0} add(x." + std::to_string(i - 1) + ", x.0)\n";
  return text + "}\n";
}

void report(const char* name, const std::string& text) {
  const auto read = benchmarks::repeated([&] { benchmarks::keep(xshape::parse_hlo(text).value().name().data()); });
  const double megabytes = static_cast<double>(text.size()) / 1e6;
  std::printf("%-22s %5.1f MB %6.0f MB/s\n", name, megabytes, megabytes / benchmarks::best_seconds({read}, 1)[0]);
}

}  // namespace

int main() {
  report("f32 weights", weights("f32", 9, 0.05));
  report("f64 weights", weights("f64", 17, 0.05));
  report("bf16 weights", weights("bf16", 4, 0.05));
  report("s32 values", weights("s32", 10, 1000));
  report("20,000 instructions", chain(20'000));
}
