#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <span>
#include <sstream>
#include <vector>

#include "samples.hpp"

namespace {

constexpr auto matrix = Tensor<f32, 2, 2>::from({1, 2, 3, 4});
static_assert(matrix(1, 0) == 3 && matrix.size() == 4 && matrix[1][1] == 4);
static_assert(xs::dot(matrix, matrix) + 1 == Tensor<f32, 2, 2>::from({8, 11, 16, 23}));
static_assert(xs::transpose<1, 0>(matrix) == Tensor<f32, 2, 2>::from({1, 3, 2, 4}));
static_assert(xs::reduce<0>(matrix, 0, xs::add) == Tensor<f32, 2>::from({4, 6}));
static_assert(xs::reduce<1>(matrix, 1, [](auto a, auto b) { return a * b; }) == Tensor<f32, 2>::from({2, 12}));
static_assert(xs::convert<s32>(matrix / 2) == Tensor<s32, 2, 2>::from({0, 1, 1, 2}));
static_assert(xs::concatenate<0>(matrix, matrix)(3, 1) == 4);
static_assert([] {
  auto copy = matrix;
  copy[0] = copy[1];
  copy += 1;
  return copy;
}() == Tensor<f32, 2, 2>::from({4, 5, 4, 5}));

static_assert(sizeof(Tensor<f32, 4, 4>) == 64 && std::is_trivially_copyable_v<Tensor<f32, 4, 4>>);
static_assert(sizeof(Tensor<f32, 4096, 4096>) <= 64, "a large tensor is not on the stack");
static_assert(!std::is_convertible_v<int, Tensor<f32, dyn>> && !std::is_constructible_v<Tensor<f32, 2>, int>);
static_assert(!std::is_convertible_v<Tensor<f32, 2, 3>, Tensor<f32, 3, 2>>);
static_assert(Tensor<f32, 0, 2>::from({}).empty() && Tensor<f32, dyn>::from({}).empty());
static_assert(std::is_same_v<decltype(Tensor<f32, dyn, 2>() * 0.5), Tensor<f32, dyn, 2>>);
static_assert(std::is_same_v<decltype(matrix + Shape<f32, 2>{}), Shape<f32, 2, 2>>);
static_assert(std::random_access_iterator<decltype(matrix.view().begin())>);

}  // namespace

TEST_CASE("a tensor starts at zero, with the sizes that it was given") {
  const Tensor<f32, dyn, 3, bounded(4)> x(5, 2);
  CHECK(x.dims() == xs::Dims{5, 3, 2});
  CHECK(std::count(x.begin(), x.end(), 0.0F) == 30);
  CHECK(Tensor<s32, dyn, 2>::from({1, 2, 3, 4, 5, 6}).dim(0) == 3);
  CHECK(Tensor<s32, dyn, dyn>::from(std::vector<int>{1, 2, 3, 4, 5, 6}, 2, 3)(1, 0) == 4);
  CHECK(Tensor<bf16, 2>::from({0.5, 3})(1) == 3.0F);
  CHECK(Tensor<c64, 1>::filled({1, 2})(0).imag() == 2);
  CHECK(Tensor<f64, 2000, 1000>()(1999, 999) == 0);
}

TEST_CASE("a wrong size, count or index is an error that names it") {
  CHECK(message_of([] { Tensor<f32, dyn>(-1).fill(0); }) == "a tensor f32[?] cannot have the sizes {-1}");
  CHECK(message_of([] { Tensor<f32, bounded(4)>(5).fill(0); }) == "a tensor f32[<=4] cannot have the sizes {5}");
  CHECK(message_of([] { Tensor<f32, dyn, dyn>(1LL << 40, 1LL << 40).fill(0); }).ends_with("overflows 64 bits"));
  CHECK(message_of([] { Tensor<f32, 2, 2>::from(std::vector{1, 2, 3}); }) ==
        "f32[2,2] has 4 elements, but 3 were given");
  CHECK(message_of([] { return sample<2, 3>()(1, 3); }) == "index 3 is outside dimension 1 of f32[2,3]");
  CHECK(message_of([] { return sample<2, 3>().view()(-1, 0); }) == "index -1 is outside dimension 0 of f32[2,3]");
  CHECK(message_of([] { return sample<2, 3>().dim(2); }) == "f32[2,3] has no dimension 2");
  CHECK(message_of([] { Tensor<f32, 3>::from(Tensor<f32, dyn>(2)); }) == "a tensor f32[3] cannot hold f32[2]");
  CHECK(message_of([] { TensorView<f32, 2>(static_cast<float*>(nullptr)).data(); }) ==
        "a view f32[2] cannot show a null pointer");
}

TEST_CASE("copying and moving keep the sizes with the elements") {
  auto a = Tensor<s32, dyn>::from({1, 2, 3});
  Tensor<s32, dyn> b(1);
  b = a;
  a(0) = 9;
  CHECK(b == Tensor<s32, 3>::from({1, 2, 3}));
  const auto c = std::move(a);
  CHECK(c(0) == 9);
  CHECK(a.empty());  // NOLINT(bugprone-use-after-move)
  b = b.slice<0>(1, 3);
  CHECK(b == Tensor<s32, 2>::from({2, 3}));
}

TEST_CASE("a view shows the user's memory in any order") {
  float memory[6] = {1, 2, 3, 4, 5, 6};
  const auto by_columns = TensorView<f32, 2, dyn>::column_major(memory, 3);
  CHECK(by_columns == Tensor<f32, 2, 3>::from({1, 3, 5, 2, 4, 6}));
  CHECK(TensorView<const f32, 3>::strided(memory + 5, {-2}) == Tensor<f32, 3>::from({6, 4, 2}));
  CHECK(by_columns.transposed<1, 0>() == TensorView<f32, 3, 2>(memory));
  by_columns(1, 0) = 7;
  CHECK(memory[1] == 7);
}

TEST_CASE("C arrays, spans and vectors become views without a copy") {
  int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  std::array<double, 2> pair{1, 2};
  std::vector<float> list(6);
  static_assert(std::is_same_v<decltype(xs::view(grid)), TensorView<int, 2, 3>>);
  static_assert(std::is_same_v<decltype(xs::view(std::span<const double, 2>(pair))), TensorView<const f64, 2>>);
  static_assert(std::is_same_v<decltype(xs::view(std::span(list))), TensorView<f32, dyn>>);
  CHECK(&xs::view(grid)(1, 2) == &grid[1][2]);
  CHECK(xs::view(pair).data() == pair.data());
  CHECK(TensorView<f32, dyn, 2>(list).dim(0) == 3);
  CHECK(message_of([&] { TensorView<f32, 4>(list).data(); }) == "f32[4] has 4 elements, but 6 were given");
  const auto x = sample<2, 3>();
  CHECK(std::span<const float>(x).size() == 6);
}

TEST_CASE("slices can be assigned to") {
  Tensor<s32, 3, 4> x;
  std::iota(x.begin(), x.end(), 0);
  x.slice<1, 0, 4, 2>() = 0;
  x[2] = Tensor<s32, 4>::from({4, 3, 2, 1});
  x.take<1>(3) *= 10;
  x.slice<0>(0, 2).slice<1, 0, 1>() -= Tensor<s32, 1>::from({5});
  CHECK(x == Tensor<s32, 3, 4>::from({-5, 1, 0, 30, -5, 5, 0, 70, 4, 3, 2, 10}));
  std::sort(x.take<1>(1).begin(), x.take<1>(1).end());
  CHECK(x.take<1>(1) == Tensor<s32, 3>::from({1, 3, 5}));
  CHECK(x.slice<0>(3, 3).empty());
  CHECK(message_of([&] { x.slice<0>(1, 4); }).starts_with("slice: "));
  CHECK(message_of([&] { x.slice<0>(0, 2) = x; }) ==
        "assign: source s32[3,4] dimension 0 has size 3, but target s32[2,4] dimension 0 has size 2");
}

TEST_CASE("writing over what is being read gives the result of reading first") {
  const auto original = sample<40, 40>();
  auto x = original;
  x.slice<0, 1, 40>() = x.slice<0, 0, 39>();
  CHECK(x.slice<0, 1, 40>() == original.slice<0, 0, 39>());
  x = original;
  x += x.view().transposed<1, 0>();
  CHECK(x == original + xs::transpose<1, 0>(original));
  x = original;
  x += x[0];
  CHECK(x == original + original[0]);
  x = original;
  x += x;
  CHECK(x == original + original);
  x = original;
  xs::compute_into(x, xs::dot, x, original);
  CHECK(x == xs::dot(original, original));
  xs::compute_into(x.view().transposed<1, 0>(), xs::dot, original, original);
  CHECK(xs::transpose<1, 0>(x) == xs::dot(original, original));
  const float* const storage = x.data();
  xs::compute_into(x, xs::add, original, original);
  CHECK(x == original + original);
  CHECK(x.data() == storage);
}

TEST_CASE("an update never changes a tensor's sizes") {
  Tensor<f32, dyn> one(1);
  CHECK(message_of([&] { one += Tensor<f32, dyn>(3); }) == "add: the result f32[3] cannot be stored in lhs f32[1]");
}

TEST_CASE("equality and closeness") {
  const auto x = Tensor<f32, 2>::from({1, 100});
  CHECK(x != Tensor<f32, dyn>::from({1, 100, 0}));
  CHECK(xs::all_close(x, Tensor<f64, 2>::from({1, 100.0005})));
  CHECK_FALSE(xs::all_close(x, Tensor<f64, 2>::from({1, 100.002})));
  CHECK(xs::all_close(x, 50, 0, 50));
  CHECK_FALSE(xs::all_close(x, Tensor<f32, 1, 2>::from({1, 100})));
  const double infinity = __builtin_inf();
  CHECK(xs::all_close(infinity, infinity));
  CHECK_FALSE(xs::all_close(1.0, infinity));
  CHECK_FALSE(xs::all_close(__builtin_nan(""), __builtin_nan("")));
  CHECK_FALSE(xs::all_close(INT64_MAX, INT64_MAX - 1, 0, 0));
}

TEST_CASE("tensors print as NumPy's do") {
  std::ostringstream text;
  text << Tensor<f32, 2, 2>::from({1, 2.5, -3, 4}) << ' ' << Tensor<s32, 2000>().view();
  CHECK(text.str() == "[[ 1.   2.5]\n [-3.   4. ]] [0 0 0 ... 0 0 0]");
}
