// The same inferences by XLA. This is a file of its own because XLA's headers take long to compile.
#if __has_include("xla/service/shape_inference.h")  // linters read this file without XLA

#include <optional>

#include "cases.hpp"
#include "xla/hlo/parser/hlo_parser.h"
#include "xla/service/shape_inference.h"

namespace benchmarks::inference {
namespace {

template <class Work>
Rival timed(Work work) {
  static_cast<void>(work().value());
  return repeated([work] {
    const auto result = work();
    keep(&result);
  });
}

}  // namespace

std::vector<Rival> xla_rivals() {
  using xla::ShapeInference;
  const xla::Shape x = xla::ParseShape(image).value();
  const xla::Shape w = xla::ParseShape(kernel).value();
  const xla::Shape a = xla::ParseShape(lhs).value();
  const xla::Shape b = xla::ParseShape(rhs).value();
  const xla::Window window = xla::ParseWindow("size=3x3 stride=2x2 pad=1_1x1_1").value();
  const xla::ConvolutionDimensionNumbers labels = xla::ParseConvolutionDimensionNumbers("b01f_01io->b01f").value();
  xla::DotDimensionNumbers dims;
  dims.add_lhs_contracting_dimensions(2);
  dims.add_rhs_contracting_dimensions(1);
  dims.add_lhs_batch_dimensions(0);
  dims.add_rhs_batch_dimensions(0);
  return {
      timed([=] { return ShapeInference::InferBinaryOpShape(xla::HloOpcode::kAdd, x, x, {}); }),
      timed([=] { return ShapeInference::InferDotOpShape(a, b, dims, std::nullopt); }),
      timed([=] { return ShapeInference::InferConvolveShape(x, w, 1, 1, window, labels, std::nullopt); }),
      timed([] { return xla::ParseShape(text); }),
  };
}

}  // namespace benchmarks::inference

#endif
