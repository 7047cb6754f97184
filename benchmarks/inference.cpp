// Times run-time shape inference and parsing. inference_peer/run builds it with XLA's own functions beside it.
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <vector>

#include "inference_peer/cases.hpp"
#include "timing.hpp"
#include "xshape/infer/rules.hpp"
#include "xshape/shape/parse.hpp"

namespace {

namespace xs = xshape;
using benchmarks::Rival;

/// Each run sees its arguments afresh, and must make its whole result.
template <class Rule, class... Arguments>
Rival timed(Rule rule, Arguments... arguments) {
  rule(arguments...).value();
  return benchmarks::repeated([=]() mutable {
    (benchmarks::keep(&arguments), ...);
    const auto result = rule(arguments...);
    benchmarks::keep(&result);
  });
}

std::vector<Rival> xshape_rivals() {
  namespace cases = benchmarks::inference;
  const auto shape = [](const char* text) { return xs::parse_shape(text).value(); };
  return {
      timed([](const auto&... all) { return xs::infer::binary(all...); }, xs::Opcode::add, shape(cases::image),
            shape(cases::image)),
      timed([](const auto&... all) { return xs::infer::dot_general(all...); }, shape(cases::lhs), shape(cases::rhs),
            xs::DotDims{.lhs_contracting = {2}, .rhs_contracting = {1}, .lhs_batch = {0}, .rhs_batch = {0}}),
      timed([](const auto&... all) { return xs::infer::convolution(all...); }, shape(cases::image),
            shape(cases::kernel),
            xs::Window{.sizes = {3, 3}, .strides = {2, 2}, .padding_low = {1, 1}, .padding_high = {1, 1}}, xs::nhwc,
            xs::ConvGroups{}),
      timed([](std::string_view text) { return xs::parse_shape(text); }, std::string_view(cases::text)),
  };
}

}  // namespace

int main() {
  const char* const names[] = {"add", "dot", "convolution", "parse"};
  const std::vector<Rival> ours = xshape_rivals();
#if defined(WITH_XLA)
  const std::vector<Rival> theirs = benchmarks::inference::xla_rivals();
#else
  const std::vector<Rival> theirs(ours.size());
#endif
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::vector<double> best = benchmarks::best_seconds({ours[i], theirs[i]}, 0.3);
    std::printf("%-12s %7.1f ns", names[i], best[0] * 1e9);
    if (theirs[i]) std::printf("    XLA %7.1f ns    %5.1f times as fast", best[1] * 1e9, best[1] / best[0]);
    std::printf("\n");
  }
}
