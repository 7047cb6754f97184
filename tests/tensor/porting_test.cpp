// Lines that come with code from Eigen or NumPy.
#include <doctest/doctest.h>

#include "xshape/tensor.hpp"

namespace porting {

namespace xs = xshape;
using namespace xshape::types;
using Grid = Tensor<f32, dyn, dyn>;

TEST_CASE("a tensor is made from whatever it can hold") {
  const auto x = Grid::from({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  const Grid rows = x.slice<0>(1, -1);
  const Tensor<f32, 3> means = xs::mean<0>(x);
  const Grid wide = xs::reshape<>(x, {1, x.size()});
  CHECK((rows[0] == means && wide(0, 8) == 9));
  CHECK_THROWS_WITH((Tensor<f32, 2>(xs::mean<0>(x))), "a tensor f32[2] cannot hold f32[3]");
  CHECK_THROWS_WITH(x.slice<0>(-4, 2), doctest::Contains("-4"));
}

TEST_CASE("sizes that a run gives") {
  CHECK(xs::eye<f32>(2, 3) == xs::eye<f32, 2, 3>());
  CHECK(xs::arange<s32>(4) == xs::arange<s32, 4>());
  CHECK(xs::arange<f32>(7, 0, -3) == Tensor<f32, 3>::from({7, 4, 1}));
  CHECK_THROWS_WITH(xs::arange<u8>(300), "arange: the element type cannot hold all the values");
  CHECK(xs::linspace<f64>(0, 1, 5) == xs::linspace<f64, 5>(0, 1));
  const auto key = xs::random::key(3);
  CHECK(xs::random::uniform_like<f32>(key, Grid(2, 3)) == xs::random::uniform<f32, 2, 3>(key));
  CHECK(xs::all_close(xs::random::normal_like<f32>(key, Tensor<f32, dyn>(9)), xs::random::normal<f32, 9>(key)));
}

TEST_CASE("lists, masks, transposes and indices") {
  Tensor<f32, 3> v = {3, 9, 1};
  Tensor<f32, dyn> open;
  open = {1, 2};
  auto m = Grid::from({{1, 2}, {3, 4}, {5, 6}});
  m[2] = {7, 8};
  m.transposed()(1, 0) = 0;
  CHECK((m(xs::argmax(v), 0) == 3 && m(2, 1) == 8 && m.unchecked(0, 1) == 0 && m.view().unchecked(1, 1) == 4 &&
         open.size() == 2));
  v = {1, 2, 3};
  CHECK((!(v > 2)) == (v <= 2));
  const auto kept = (m + 1).transposed();
  CHECK(kept(0, 2) == 8);
}

}  // namespace porting
