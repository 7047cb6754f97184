// Ops on tensors take one of three ways: inlined loops, kernels, or the reference evaluator. Each is held against the
// reference walk of the same function, traced.
#include <complex>

#include "difference.hpp"
#include "samples.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/trace/builder.hpp"

namespace {

xs::Literal as_literal(const auto& value) { return xs::detail::to_literal(value).value(); }

void check_same(const xs::Literal& actual, const Result<xs::Computation>& traced, xs::Span<const xs::Literal> arguments,
                double tolerance) {
  CHECK(support::difference(actual, xs::evaluate(traced.value(), arguments).value(), tolerance) == "");
}

void matches_reference(const auto& function, const auto&... tensors) {
  check_same(as_literal(function(tensors...)), xs::trace(function, tensors...), {as_literal(tensors)...}, 0);
}

/// For floats whose rounding may differ.
void nears_reference(const auto& function, const auto&... tensors) {
  check_same(as_literal(function(tensors...)), xs::trace(function, tensors...), {as_literal(tensors)...}, 1e-6);
}

static_assert(xs::tuple() == Tuple<>{});

constexpr auto arithmetic = [](const auto& a, const auto& b) {
  return xs::tuple(a + b, a - b, a * b, -a, xs::maximum(a, b), xs::minimum(a, b), xs::select(a < b, a, b), a >= b,
                   xs::ne(a, b));
};

}  // namespace

TEST_CASE("the comparison sees the last bit of an integer, and an imaginary part") {
  using xs::Literal;
  CHECK(support::difference(Literal::scalar(INT64_MAX), Literal::scalar(INT64_MAX - 1), 0.1) != "");
  CHECK(support::difference(Literal::scalar(c64(1, 2)), Literal::scalar(c64(1, 3)), 0.1) != "");
}

TEST_CASE("inlined ops match the reference to the bit, at the edges too") {
  const float nan = __builtin_nanf("");
  matches_reference(arithmetic, Tensor<f32, 6>::from({0, -0.0F, nan, 1, 3e38F, -2}),
                    Tensor<f32, 6>::from({-0.0F, 0, 1, nan, 3e38F, 5}));
  matches_reference(arithmetic, Tensor<s32, 3>::from({INT32_MAX, INT32_MIN, 7}), Tensor<s32, 3>::from({2, -1, 7}));
  matches_reference(arithmetic, Tensor<u16, 2>::from({65535, 0}), Tensor<u16, 2>::from({65535, 1}));
  const auto rearranged = [](const auto& x, const auto& v) {
    return xs::tuple(xs::transpose<2, 0, 1>(x), xs::reverse<0, 2>(x), xs::reshape<4, 6>(x), xs::broadcast<2>(v),
                     x / (v + 9), xs::slice<xs::Slice{{1, 0, 1}, {2, 3, 4}, {1, 2, 2}}>(x), xs::add_in_dim<2>(v, x));
  };
  matches_reference(rearranged, sample<2, 3, 4>(), sample<4>(1));
  matches_reference(rearranged, filled_with_samples(Tensor<f32, dyn, 3, 4>(2)), sample<4>(1));
  const auto left = sample<3, 5>();
  matches_reference(xs::dot, left, sample<5, 7>());
  matches_reference(xs::dot, left.view().transposed<1, 0>(), sample<3>());
}

TEST_CASE("kernels match the reference, on strided views too") {
  const auto memory = sample<37, 45>();
  const auto function = [](const auto& x, const auto& v) {
    return xs::tuple(
        xs::tanh(x + v), xs::dot(x, v), xs::reduce<0>(x, 1, xs::add), xs::select(x > v, x, 0), xs::convert<s32>(x),
        xs::reduce_window<xs::Window{.sizes = {3, 2}, .strides = {2, 1}, .padding_low = {1, -1}}>(x, 1, xs::add));
  };
  nears_reference(function, memory.view(), sample<45>());
  nears_reference(function, TensorView<const f32, 37, 45>::column_major(memory.data()), sample<45>());
  constexpr xs::Window window{.strides = {2, 1}, .padding_high = {1, 0}, .window_dilation = {1, 2}};
  matches_reference(xs::convolution<window>, sample<2, 7, 6, 3>(), sample<3, 2, 3, 5>());
}

TEST_CASE("every other op can be called on tensors") {
  const auto x = sample<3, 4>();
  const auto indices = Tensor<s32, 2>::from({2, 1});
  static constexpr xs::GatherDims rows{{1}, {0}, {0}, 1, {1, 4}};
  matches_reference(
      [](const auto& a, const auto& i) {
        return xs::tuple(
            xs::gather<rows>(a, i),
            xs::scatter<xs::ScatterDims{{1}, {0}, {0}, 1}>(a, i, xs::gather<rows>(a, i), xs::add),
            xs::dynamic_slice<2, 2>(a, i), xs::dynamic_update_slice(a, xs::dynamic_slice<1, 2>(a, 0, 1), i),
            xs::pad<xs::Padding{{1, -1}, {0, 1}, {1, 0}}>(a, 7), xs::iota<1>(a), xs::get_dimension_size<1>(a));
      },
      x, indices);
  matches_reference(
      [](const auto& a) {
        const auto by_first = [](const auto& p, const auto& q, const auto&, const auto&) { return p > q; };
        return xs::tuple(
            xs::sort<1>(a, xs::iota<1>(a), by_first), xs::topk<2>(a),
            xs::map(a, a, [](const auto& p, const auto& q) { return p * q + 1; }),
            xs::select_and_scatter<xs::Window{{1, 4}}>(a, xs::slice<xs::Slice{{0, 0}, {3, 1}}>(a), 0, xs::ge, xs::add),
            xs::clamp(-1, a, 1), xs::reduce_precision<5, 1>(a), xs::bitcast_convert<u16>(a));
      },
      x);
  matches_reference(
      [](const auto& a, const auto& v) {
        const auto lower = xs::cholesky(xs::dot(a, xs::transpose<1, 0>(a)) + xs::eye<f32, 3>());
        return xs::tuple(xs::triangular_solve<>(lower, a), xs::fft<xs::FftType::rfft, 4>(a),
                         xs::batch_norm_training<xs::BatchNorm{1}>(a, v, v), xs::all_reduce(a, xs::add),
                         xs::all_to_all<xs::AllToAll{0, 1}>(a), xs::reshape_in_order<xs::ReshapeDims{{1, 0}, {12}}>(a),
                         xs::add(xs::convert<bf16>(v), v));
      },
      x, sample<4>());
  matches_reference(xs::rng_bit_generator<xs::RandomBits{{5}}>, Tensor<u64, 2>::from({1, 2}));
}

TEST_CASE("control flow on tensors is the same as traced") {
  const auto function = [](const auto& x, const auto& n) {
    const auto goes_on = [&](const auto& state) { return xs::get<0>(state) < n; };
    const auto step = [&](const auto& state) {
      auto [i, total] = state;
      i += 1;
      total *= 2;
      return xs::tuple(i, total + x);
    };
    const auto plus_x = [&](const auto& v) { return v + x; };
    return xs::tuple(xs::while_loop(goes_on, step, xs::tuple(0, x)), xs::conditional(n > 2, x, plus_x, x, xs::negate),
                     xs::conditional(n, x, xs::negate, x * 3, plus_x), xs::call(plus_x, x),
                     xs::tuple_select(n < 2, x, -x));
  };
  for (const int n : {-1, 0, 3}) matches_reference(function, sample<3>(), Tensor<s32>::from({n}));
}

TEST_CASE("a variadic reduce gives a tuple that structured bindings take apart") {
  const auto x = Tensor<f32, dyn>::from({1, 5, 2});
  const auto larger = [](const auto& best, const auto& at, const auto& value, const auto& i) {
    return xs::tuple(xs::maximum(best, value), xs::select(value > best, i, at));
  };
  const auto [value, index] = xs::reduce<0>(x, xs::iota_like<0>(x), -100, 0, larger);
  CHECK(value == 5);
  CHECK(index == 1);
}

TEST_CASE("sizes that disagree at run time throw the rule's sentence") {
  const std::string sentence = xs::dot(DynShape(Shape<f32, 2, 3>{}), Shape<f32, 4, 5>{}).error().message();
  CHECK(message_of([] { xs::dot(Tensor<f32, 2, dyn>(3), Tensor<f32, 4, 5>()); }) == sentence);
  CHECK(
      message_of([] { xs::matmul(Tensor<f32, 2, dyn>(3), Tensor<f32, 4, 5>()); }).starts_with("matmul: lhs f32[2,3]"));
  CHECK(message_of([] { xs::set_dimension_size<0>(sample<3>(), 4); }) ==
        "set-dimension-size: size 4 is outside 0 to 3, the bound of dimension 0 of f32[3]");
}

TEST_CASE("a collective on tensors is for one replica") {
  static_assert(!xs::all_gather<xs::Shards{0, 2, {{1, 1}, 2}}>.accepts<Shape<f32, 3>>, "a replica is in two places");
  CHECK(message_of([] {
          xs::all_gather<xs::Shards{.count = 2}>(sample<3>());
        }).starts_with("all-gather: this needs more than one replica"));
  CHECK(
      message_of([] { xs::collective_permute<0, 1>(sample<3>()); }).starts_with("collective-permute: this needs more"));
}

TEST_CASE("an integer scalar must fit the type that it takes") {
  const std::string sentence = "the scalar 300 is no value of u8; convert the array to a wider type first";
  CHECK(message_of([] { return Tensor<u8, 2>() + 300; }) == sentence);
  CHECK(message_of([] { return Tensor<u8, dyn>(2) + 300; }) == sentence);
  CHECK(message_of([] { return Tensor<u8, 2>() + -1; }).starts_with("the scalar -1 "));
  CHECK((Tensor<s8, 1>() + -128)(0) == -128);
}

TEST_CASE("run-time attributes give a Result of a Literal, which ops take in turn") {
  const auto x = Tensor<f32, 4>::from({1, 2, 3, 4});
  const Result<xs::Literal> square = xs::reshape<>(x, {2, 2});
  CHECK(Tensor<f32, dyn, 2>::from(xs::transpose<1, 0>(square) + 1) == Tensor<f32, 2, 2>::from({2, 4, 3, 5}));
  CHECK((xs::reshape<>(x, {3}) + 1).error().message() ==
        "reshape: operand f32[4] has 4 elements, but result f32[3] has 3");
  CHECK(xs::convert<>(x, xs::ElementType::s2).ok());
  CHECK_FALSE(xs::convert<>(x, xs::ElementType::token).ok());
}
