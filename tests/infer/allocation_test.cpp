// Inference at ordinary ranks allocates nothing.
#include "../exec/allocations.hpp"
#include "rows.hpp"

TEST_CASE("add, dot and convolution allocate nothing, and a refusal does") {
  const xs::DynShape image = shape("f32[8,56,56,64]{0,1,2,3:T(8)}");
  const xs::DynShape kernel = shape("f32[3,3,64,128]");
  const xs::DynShape bias = shape("bf16[?]");
  const xs::DynShape matrix = shape("f32[64,<=64]");
  CHECK(allocations::during([&] {
          infer::binary(Opcode::add, image, image).value();
          infer::binary(Opcode::add, image, bias, {3}).value();
          infer::dot(matrix, bias).value();
          infer::dot_general(image, kernel, {{3}, {2}}).value();
          infer::dot_general(image, image, {}, ElementType::f64).value();
          infer::convolution(image, kernel, xs::same_padding({56, 56}, {{3, 3}, {2, 2}})).value();
        }) == 0);
  CHECK(allocations::during([&] { static_cast<void>(infer::binary(Opcode::add, image, kernel)); }) > 0);
}
