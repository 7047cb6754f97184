// compute_into with a dynamic-update-slice or a scatter, whose target may be any of its operands.
#include <doctest/doctest.h>

#include "samples.hpp"
#include "xshape/tensor.hpp"

namespace {

constexpr auto add_rows = xs::scatter<xs::ScatterDims{.update_window_dims = {1},
                                                      .inserted_window_dims = {0},
                                                      .scatter_dims_to_operand_dims = {0},
                                                      .index_vector_dim = 1}>;

/// With the first `rows` rows of the array itself as the update.
template <std::int64_t rows, class X>
void check_updates(const X& start) {
  const auto first_rows = [](const auto& x) { return x.template slice<0, 0, rows>(); };
  const auto places = xs::arange<s32, -1, rows - 1>() * 2;
  const Tensor<f32, rows, 4> update = first_rows(start);

  X x = start, other = start * 0;
  xs::compute_into(x, xs::dynamic_update_slice, x, first_rows(x), 1, 9);
  xs::compute_into(other, xs::dynamic_update_slice, start, update, 1, 9);
  CHECK(x == other);
  CHECK(x[0] == start[0]);
  CHECK(x.template slice<0, 1, rows + 1>() == update);

  x = start;
  xs::compute_into(x, add_rows, x, places, first_rows(x), xs::add);
  CHECK(x[0] == start[0] + start[1]);
  CHECK(x[1] == start[1]);
  CHECK(x == add_rows(start, places, update, xs::add));

  x = start;
  xs::compute_into(x, add_rows, x, places, update, xs::overwrite);
  CHECK(x[2] == start[2]);
  CHECK(x[0] == start[1]);
}

}  // namespace

TEST_CASE("an update gives the same in place, whatever overlaps") {
  check_updates<3>(sample<6, 4>());
  check_updates<3>(sample<20'000, 4>());
  check_updates<300>(sample<700, 4>());
  check_updates<3>(Tensor<f32, dyn, 4>(sample<6, 4>()));
}

TEST_CASE("an update of a view writes only its part") {
  auto memory = sample<4, 900>();
  const auto before = memory;
  const auto columns = memory.transposed();
  xs::compute_into(columns, xs::dynamic_update_slice, columns, Tensor<f32, 1, 2>::from({7, 8}), 5000, 1);
  CHECK(xs::dynamic_slice<1, 4>(columns, 899, 0) == Tensor<f32, 1, 4>::from({before(0, 899), 7, 8, before(3, 899)}));
  CHECK(memory.slice<1, 0, 899>() == before.slice<1, 0, 899>());
}

TEST_CASE("a start may be an element that the update changes") {
  auto x = Tensor<s32, 4>::from({1, 0, 0, 0});
  Tensor<s32, 4> target = {2, 2, 2, 2};
  xs::compute_into(target, xs::dynamic_update_slice, x, Tensor<s32, 1>::filled(9), target[0]);
  CHECK(target == Tensor<s32, 4>{1, 0, 9, 0});
}

static_assert([] {
  Tensor<s32, 3> x = {1, 2, 3};
  xs::compute_into(x, xs::dynamic_update_slice, x, Tensor<s32, 1>::filled(7), 1);
  return x(1) == 7 && x(2) == 3;
}());
