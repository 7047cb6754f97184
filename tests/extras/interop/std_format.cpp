#include "xshape/extras/std_format.hpp"

#include <doctest/doctest.h>

#ifdef __cpp_lib_format

namespace format_test {

namespace xs = xshape;
using namespace xshape::types;

TEST_CASE("shapes are formatted as they are printed") {
  CHECK(std::format("{}", Shape<f32, 2, dyn>{}) == "f32[2,?]{1,0}");
  CHECK(std::format("{}", Tuple<Shape<s32>, Shape<pred>>{}) == "(s32[], pred[])");
  const DynShape shape = xs::parse_shape("bf16[<=4,3]{0,1}").value();
  CHECK(std::format("{} {}", shape, xs::to_string(shape)) == "bf16[<=4,3]{0,1} bf16[<=4,3]");
  CHECK(std::format("{} {} {}", shape.element_type(), shape.dim(0), shape.layout()) == "bf16 <=4 {0,1}");
  CHECK(std::format("{:*>8}", Shape<s8>{}) == "****s8[]");
}

TEST_CASE("values and errors are formatted as they are printed") {
  const auto x = Tensor<s32, 2, 2>::from({1, 2, 3, 4});
  CHECK(std::format("{}", x) == "[[1 2]\n [3 4]]");
  CHECK(std::format("{} {}", x[1], xs::Literal::from<s32>({2}, {5, 6})) == "[3 4] [5 6]");
  CHECK(std::format("{:.2f}", bf16(1.5F)) == "1.50");
  CHECK(std::format("{}", xs::Error("too late")) == "too late");
}

}  // namespace format_test

#endif
