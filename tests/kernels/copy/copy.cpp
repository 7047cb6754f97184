// Strided copies against the plain one.
#include "xshape/kernels/copy/copy.hpp"

#include "kernels/support.hpp"

namespace vector_tests {
namespace {

void check_copy(Random& random, const Array& from, const Dims& to_strides) {
  for (int64_t i = 0; i < from.memory.size(); ++i) from.memory.data()[i] = static_cast<std::byte>(random.bits());
  const Array wanted(from.type, from.sizes, to_strides);
  copy_elements(from.view(), wanted.view());
  on_each_set([&] {
    const Array to(from.type, from.sizes, to_strides);
    const CopyKernel kernel(Everything{}, {Opcode::copy, {}, {from.view()}, {to.view()}});
    run_in_shares(random, kernel, {from.data()}, {to.data()});
    REQUIRE(to.memory == wanted.memory);
  });
}

constexpr Type one_of_each_width[] = {Type::u8, Type::u16, Type::u32, Type::u64, Type::c128};

TEST_CASE("a copy moves every element, at any strides, and touches nothing in the gaps") {
  for (int seed = 0; seed < 700; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Dims sizes = random.sizes(seed % 20 == 0 ? 60000 : 5000);
    const Array from(random.among(one_of_each_width), sizes, random_strides(random, sizes, Order::any));
    check_copy(random, from, random_strides(random, sizes, random.among({Order::row_major, Order::with_gaps})));
  }
}

TEST_CASE("matrices are transposed whatever their sides leave over of a register or a tile") {
  Random random(1);
  for (const Type type : one_of_each_width) {
    for (const int64_t rows : {3, 8, 16, 17, 65, 131}) {
      for (const int64_t columns : {2, 4, 15, 16, 33, 259})
        check_copy(random, {type, {rows, columns}, {1, rows}}, {columns, 1});
    }
  }
}

}  // namespace
}  // namespace vector_tests
