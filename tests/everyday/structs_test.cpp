// Structs and std::arrays of arrays are trees, and come back as what they were.
#include <array>

#include "samples.hpp"
#include "xshape/xshape.hpp"

namespace structs_test {

template <template <class, xs::Dim...> class Array, xs::Dim in, xs::Dim out>
struct Dense {
  Array<f32, in, out> w;
  Array<f32, out> b;
};

template <template <class, xs::Dim...> class Array>
struct Network {
  Dense<Array, 3, 2> first;
  std::array<Dense<Array, 2, 2>, 2> hidden;
};

constexpr auto apply = [](const auto& layer, const auto& x) { return xs::tanh(xs::dot(x, layer.w) + layer.b); };
constexpr auto loss = [](const auto& net, const auto& x) {
  auto y = apply(net.first, x);
  for (const auto& layer : net.hidden) y = apply(layer, y);
  return xs::sum(y);
};
constexpr auto loss_of_tuples = [](const auto& net, const auto& x) {
  const auto layer = [](const auto& both, const auto& y) { return xs::tanh(xs::dot(y, get<0>(both)) + get<1>(both)); };
  return xs::sum(layer(get<1>(get<1>(net)), layer(get<0>(get<1>(net)), layer(get<0>(net), x))));
};
constexpr auto downhill = [](const auto& w, const auto& slope) { return w - 0.5 * slope; };

using Small = Tuple<Shape<f32, 2, 2>, Shape<f32, 2>>;
using Plain = Tuple<Tuple<Shape<f32, 3, 2>, Shape<f32, 2>>, Tuple<Small, Small>>;
static_assert(std::is_same_v<xs::shape_of_t<Network<Tensor>>, Plain>);
static_assert(std::is_same_v<decltype(xs::grad(loss)(Network<Shape>{}, Shape<f32, 3>{})), Network<Shape>>);
static_assert(xs::tree_map(downhill, Network<Shape>{}, Plain{}) == Network<Shape>{});
static_assert(xs::tree_map([](auto x) { return xs::sum(x); }, Dense<Shape, 3, 2>{}) == Tuple<Shape<f32>, Shape<f32>>{});

template <template <class, xs::Dim...> class Array, class T, int size>
struct Moments {
  Array<T, size> mean;
  std::tuple<Array<T, size>, Array<s32>> rest;
};
static_assert(xs::operand<Moments<Tensor, f64, 3>>);

template <template <class, xs::Dim...> class Array>
struct WithSetting {
  Array<f32, 2> w;
  float rate;
};
static_assert(!xs::operand<WithSetting<Tensor>> && !xs::operand<std::array<int, 2>>);

Network<Tensor> sample_network() {
  return xs::tree_map([](const auto& x) { return filled_with_samples(x) / 8; }, Network<Tensor>{});
}

xs::Literal flat(const auto& tree) { return xs::detail::to_literal(tree).value(); }

TEST_CASE("a struct gives the gradient that its tuples give") {
  const Network<Tensor> net = sample_network();
  const auto x = Tensor<f32, 3>::from({1, -2, 3});
  const auto expected = xs::grad(loss_of_tuples)(xs::copy(net), x);
  const Network<Tensor> slope = xs::grad(loss)(net, x);
  CHECK(flat(slope) == flat(expected));
  CHECK(slope.first.w != Tensor<f32, 3, 2>());

  const auto train = [](const auto& weights, const auto& input) {
    const auto [value, slopes] = xs::value_and_grad(loss)(xs::expect<Plain>(weights), input);
    return xs::tuple(xs::tree_map(downhill, weights, slopes), value + 0 * slopes.first.b[0]);
  };
  const auto step = xs::compile(train, Network<Shape>{}, x).value();
  const auto [next, value] = step(net, x);
  CHECK(xs::all_close(next.hidden[1].w, net.hidden[1].w - 0.5 * slope.hidden[1].w, 1e-5, 1e-6));

  Network<Tensor> updated = net;
  Tensor<f32> same;
  xs::compute_into(std::tie(updated, same), step, updated, x);
  CHECK(flat(updated) == flat(next));
  CHECK(same == value);
}

TEST_CASE("a struct stays one beside an operand whose type tells no shape, and in forward mode") {
  const Dense<Tensor, 3, 2> layer = sample_network().first;
  const auto x = Tensor<f32, 3>::from({1, -2, 3});
  const auto total = [](const auto& own, const auto& input) { return xs::sum(apply(own, input)); };
  const auto slope = xs::grad(total)(layer, x);
  CHECK(xs::grad(total)(layer, x.shape()).w == shape_of(layer.w).value());
  CHECK(xs::all_close(get<1>(xs::jacobian(total)(layer, x)), slope.b, 1e-5, 1e-6));
  const auto [value, change] = xs::jvp(total, xs::tuple(layer, x), xs::tuple(slope, 0 * x));
  CHECK(change() == doctest::Approx((xs::sum(slope.w * slope.w) + xs::sum(slope.b * slope.b))()));
}

template <class T, xs::Dim... sizes>
using Stacked = Tensor<T, 2, sizes...>;

TEST_CASE("scan carries a struct, and takes the rows of one") {
  const auto add_layer = [](const auto& sums, const auto& layer) {
    return xs::tuple(xs::tree_map(xs::add, sums, layer), xs::sum(sums.w) + xs::sum(layer.b));
  };
  const auto all = [&](const auto& start, const auto& layers) { return xs::scan(add_layer, start, layers); };
  const Dense<Stacked, 1, 2> layers{Stacked<f32, 1, 2>::from({1, 2, 3, 4}), Stacked<f32, 2>::from({5, 6, 7, 8})};
  const auto check = [](const auto& result) {
    CHECK(get<0>(result).w == Tensor<f32, 1, 2>::from({4, 6}));
    CHECK(get<1>(result) == Tensor<f32, 2>::from({11, 18}));
  };
  check(all(Dense<Tensor, 1, 2>{}, layers));
  check(xs::compile(all, Dense<Shape, 1, 2>{}, layers).value()(Dense<Tensor, 1, 2>{}, layers));
}

}  // namespace structs_test
