// Every op on small static tensors allocates nothing, and gives what the reference evaluator gives.
#include <complex>

#include "exec/allocations.hpp"
#include "small.hpp"

long allocations_so_far() { return allocations::count; }

TEST_CASE("the count sees a tensor on the heap") {
  CHECK(allocations::during([] { CHECK(Tensor<f32, dyn>(30'011).size() == 30'011); }) == 1);
}

TEST_CASE("elementwise ops on floats") {
  CHECK_SMALL((sample<3, 9>(), sample<3, 9>(1)), xs::abs(a), xs::acos(a), xs::acosh(a), xs::asin(a), xs::asinh(a),
              xs::atan(a), xs::atanh(a), xs::cbrt(a), xs::ceil(a), xs::cosh(a), xs::cosine(a), xs::erf(a), xs::exp2(a),
              xs::exponential(a), xs::exponential_minus_one(a), xs::floor(a), xs::imag(a), xs::is_finite(a / b));
  CHECK_SMALL((sample<3, 9>(), sample<3, 9>(1)), xs::log(a), xs::log2(a), xs::log_plus_one(a), xs::logistic(a), -a,
              xs::real(a), xs::round_nearest_afz(a), xs::round_nearest_even(a), xs::rsqrt(a), xs::sign(a), xs::sine(a),
              xs::sinh(a), xs::sqrt(a), xs::tan(a), xs::tanh(a), xs::reduce_precision<5, 1>(a));
  CHECK_SMALL((sample<3, 9>(), sample<3, 9>(1)), a + b, a - b, a * b, a / b, xs::atan2(a, b), xs::maximum(a, b),
              xs::minimum(a, b), xs::power(a, b), xs::remainder(a, b), xs::complex(a, b), xs::select(a < b, a, 2),
              xs::clamp(-1, a, b), xs::compare<xs::Direction::lt, xs::Ordering::total>(a, b), xs::convert<s8>(a * 99),
              xs::convert<f64>(a), xs::convert<pred>(a), xs::bitcast_convert<u32>(a), xs::bitcast_convert<u16>(a));
}

TEST_CASE("elementwise ops on other types") {
  CHECK_SMALL((sample_of<s8, 11>(), sample_of<s8, 11>(1)), xs::abs(a), ~a, -a, xs::count_leading_zeros(a),
              xs::popcnt(a), xs::sign(a), a * b, a / b, a & b, a | b, xs::bit_xor(a, b), xs::mulhi(a, b),
              xs::power(a, b), xs::remainder(a, b), xs::shift_left(a, b), xs::shift_right_arithmetic(a, b),
              xs::shift_right_logical(a, b), xs::convert<u64>(a), xs::convert<f32>(a));
  CHECK_SMALL((sample<7>() > 0, sample<7>(1) > 0), ~a, a & b, xs::bit_xor(a, b), xs::maximum(a, b), a < b,
              xs::select(a, b, a), xs::convert<s32>(a));
  CHECK_SMALL((sample_of<bf16, 2, 3>(), sample_of<c64, 2, 3>()), a * a, xs::exponential(b), xs::transpose<>(a),
              xs::dot(b, xs::transpose<>(b)), xs::reduce<0>(a, 0, xs::add));
}

// Each length ends in another part of a register.
TEST_CASE_TEMPLATE("runs of any length", X, Tensor<f32, 2, 1>, Tensor<f32, 3, 7>, Tensor<f32, 2, 16>,
                   Tensor<f32, 1, 93>, Tensor<f64, 3, 3>, Tensor<f64, 5, 13>) {
  const X x = filled_with_samples(X());
  CHECK_SMALL((x, x[0]), a * b, xs::clip(a, b, 1), xs::tanh(a), xs::transpose<>(a), xs::dot(a, b),
              xs::reduce<1>(a, 1, xs::add), xs::reduce<0>(a, -1, xs::maximum), xs::reduce<0, 1>(a, 9, xs::minimum),
              xs::reduce<1>(a / 8 + 1, 1, xs::multiply), xs::einsum<"ik,jk->ij">(a, a));
}

TEST_CASE("a NaN wins a fold wherever it stands, and zeros keep their sign") {
  for (int i = 0; i < 21; ++i) {
    auto x = sample<21>();
    x(i) = __builtin_nanf("");
    CHECK(__builtin_isnan(xs::max(x)()));
  }
  CHECK(__builtin_signbit(xs::reduce<0>(Tensor<f32, 7>::filled(-0.0F), -0.0F, xs::add)()));
}

TEST_CASE("ops that move elements, on tensors and on strided views") {
  const auto check = [](const auto& x) {
    CHECK_SMALL((x, Tensor<s32, 2>::from({9, 1})), xs::copy(a), xs::broadcast<2>(a), xs::reshape<2, 10>(a),
                xs::broadcast_in_dim<xs::BroadcastDims{{5, 2, 4}, {2, 0}}>(a), xs::reverse<0, 1>(a), xs::iota<0>(a),
                xs::slice<xs::Slice{{1, 0}, {4, 5}, {2, 3}}>(a), xs::concatenate<1>(a, -a, a),
                xs::pad<xs::Padding{{1, -1}, {0, 2}, {1, 0}}>(a, 7), xs::pad<xs::Padding{{1, 2}, {3, 4}}>(a, 7),
                xs::reshape_in_order<xs::ReshapeDims{{1, 0}, {20}}>(a), xs::get_dimension_size<1>(a),
                xs::dynamic_slice<2, 3>(a, b), xs::dynamic_update_slice(a, xs::dynamic_slice<1, 2>(a, -1, 1), b),
                xs::gather<xs::GatherDims{{0}, {0}, {0}, 1, {1, 3}}>(a, b),
                xs::gather<xs::GatherDims{{0, 1}, {}, {1, 0}, 0, {2, 2}}>(a, b));
  };
  check(sample<4, 5>());
  const auto memory = sample<5, 8>();
  check(memory.slice<1, 0, 8, 2>().transposed<>());
}

TEST_CASE("assignment to views") {
  auto x = sample<4, 5>();
  const auto before = x;
  CHECK(allocations::during([&] {
          x.block<0, 3, 0, 3>() = x.block<1, 4, 1, 4>().transposed<>();
          x.take<1>(4) = 2;
          x.block<3, 4, 0, 4>() += Tensor<f32, 4>::filled(1);
        }) == 0);
  const auto expected = [&](int i, int j) -> double {
    if (j == 4) return 2;
    if (i == 3) return before(i, j) + 1;
    return j == 3 ? before(i, j) : before(j + 1, i + 1);
  };
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 5; ++j) CHECK(x(i, j) == expected(i, j));
}

TEST_CASE("products and windows") {
  CHECK_SMALL((sample<2, 3, 4>(), sample<4, 2, 5>(1)), xs::dot_general<xs::DotDims{{2}, {0}, {0}, {1}}>(a, b),
              xs::dot_general<xs::DotDims{{0, 2}, {1, 0}}>(a, b), xs::dot_general<xs::DotDims{}>(a[0][0], b),
              xs::dot(xs::convert<s8>(a[0] * 40), xs::convert<s8>(b.template take<1>(0) * 40)));
  static constexpr xs::Window sliding{.strides = {2, 1}, .padding_low = {1, 0}, .window_dilation = {1, 2}};
  static constexpr xs::Window cropping{.padding_low = {-1, 1}, .base_dilation = {1, 2}};
  static constexpr xs::Window pooling{{1, 3, 2, 1}, {1, 2, 1, 1}, {0, 1, 0, 0}, {0, 1, 1, 0}};
  CHECK_SMALL(
      (sample<2, 5, 6, 2>(), sample<2, 2, 2, 4>(1)), xs::convolution<sliding>(a, b), xs::convolution<cropping>(a, b),
      xs::convolution<sliding, xs::nhwc, xs::ConvGroups{2}>(a, b.template slice<2, 0, 1>()),
      xs::convolution<sliding, xs::nchw>(xs::transpose<0, 3, 1, 2>(a), b), xs::reduce_window<pooling>(a, 1, xs::add),
      xs::reduce_window<pooling>(a, -1, xs::maximum), xs::reduce_window<pooling>(a, 2, xs::multiply));
}

TEST_CASE("factors and triangular systems") {
  using Options = xs::TriangularSolveOptions;
  const auto x = sample<2, 5, 5>();
  const auto definite = xs::matmul(x, xs::matrix_transpose(x)) + xs::eye<f32, 5>();
  CHECK_SMALL((definite, sample<2, 5, 5>(1)), xs::cholesky(a), xs::cholesky_upper(a), xs::cholesky(b),
              xs::triangular_solve<>(a, b), xs::triangular_solve<Options{.lower = false}>(a, b),
              xs::triangular_solve<Options{.unit_diagonal = true, .transpose_a = xs::Transposition::adjoint}>(a, b),
              xs::triangular_solve<Options{.left_side = false}>(a, b));
}

constexpr auto by_first = [](const auto& p, const auto& q, const auto&, const auto&) { return p > q; };
constexpr auto fused = [](const auto& p, const auto& q) { return p * q + 1; };

constexpr auto both_folds = [](const auto& sum, const auto& count, const auto& x, const auto& n) {
  return xs::tuple(sum / 2 + x, count * 3 + n);
};

TEST_CASE("ops that call a function") {
  CHECK_SMALL((sample<3, 4>(), Tensor<s32, 3>::from({2, -1, 2})), xs::sort<1>(a, xs::iota<1>(a), by_first),
              xs::sort<0>(xs::floor(a), a, by_first), xs::sort<0>(b, xs::lt), xs::reduce<0>(a, 1, fused),
              xs::reduce<1, 0>(a, xs::convert<s32>(a * 9), 1, 2, both_folds),
              xs::scatter<xs::ScatterDims{{1}, {0}, {0}, 1}>(a, b, a, xs::add),
              xs::scatter<xs::ScatterDims{{1}, {0}, {1}, 1}>(a, b, xs::block<0, 3, 0, 2>(a), fused),
              xs::scatter<xs::ScatterDims{{}, {1}, {1}, 1, {0}, {0}}>(a, b, a.template take<1>(0), xs::overwrite));
}

TEST_CASE("searches, with ties and NaNs") {
  CHECK_SMALL((xs::floor(sample<3, 5, 4>()), xs::sqrt(sample<3, 5, 4>(1) + 0.5)), xs::argmax<1>(a), xs::argmin<-1>(a),
              xs::argmax<0>(b), xs::argmin<1>(b), xs::argmin<0>(a > 0), xs::argmax<2>(xs::convert<u8>(a + 2)));
}

TEST_CASE("floats of one byte, and a matrix with too many rows to be inlined") {
  CHECK_SMALL((sample<37>(), sample<40, 3>()), xs::convert<f32>(xs::convert<f8e4m3fn>(a) * 2), xs::lapack<"geqrf">(b));
}

TEST_CASE("a few elements of a large array") {
  CHECK_SMALL((sample<30'000, 3>(), Tensor<u32, 2>::from({4'000'000'000U, 7})), xs::dynamic_slice<2, 2>(a, b),
              xs::gather<xs::GatherDims{{1}, {0}, {0}, 1, {1, 3}}>(a, b));
}

TEST_CASE("functions of one element, which the C library computes") {
  for (const f32 x : {0.3F, -2.5F, 1e10F, -0.0F, 0x1.fffffep22F})
    CHECK_SMALL((Tensor<f32>::filled(x), Tensor<f64>::filled(x)), xs::sine(a), xs::cosine(b), xs::exponential(a),
                xs::log(a), xs::logistic(a), xs::tanh(a), xs::rsqrt(a), xs::floor(a), xs::ceil(a), xs::sign(a),
                xs::round_nearest_even(a), xs::round_nearest_afz(a), xs::remainder(a, 2), xs::convert<s32>(a),
                xs::convert<u32>(a), xs::convert<u8>(a), xs::convert<s64>(a), xs::convert<u64>(b));
}

TEST_CASE("ops that the evaluator runs") {
  CHECK_SMALL((sample<3, 4>(), Tensor<s32, 3>::from({2, 0, 2})), xs::topk<2>(a), xs::map(a, a, fused),
              xs::select_and_scatter<xs::Window{{1, 4}}>(a, xs::block<0, 3, 0, 1>(a), 0, xs::ge, xs::add),
              xs::fft<xs::FftType::rfft, 4>(a),
              xs::rng_bit_generator<xs::RandomBits{{5}}>(xs::convert<u64>(xs::block<0, 2>(b))));
  static constexpr xs::BatchNorm features{1};
  CHECK_SMALL((sample<3, 4>(), xs::abs(sample<4>())), xs::batch_norm_training<features>(a, b, b),
              xs::batch_norm_inference<features>(a, b, b, b, b), xs::batch_norm_grad<features>(a, b, b, b, a));
}

constexpr auto is_small = [](const auto& x) { return xs::sum(x * x) < 100; };
constexpr auto doubled = [](const auto& x) { return x + x; };

TEST_CASE("collectives and control flow") {
  CHECK_SMALL((sample<3>(), sample<3>(1)), xs::all_reduce(a, xs::add), xs::all_gather<xs::Shards{0, 1}>(a),
              xs::reduce_scatter<xs::Shards{0, 1}>(a, xs::add), xs::collective_permute<0, 0>(b));
  CHECK_SMALL((sample<3>(), Tensor<pred>::filled(true)), xs::while_loop(is_small, doubled, a), xs::call(doubled, a),
              xs::conditional(b, a, doubled, a, xs::negate), xs::tuple_select(b, a, -a),
              xs::get_tuple_element<1>(xs::tuple(a, b)));
}
