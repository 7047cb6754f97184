// The module "jit_control", as written by `xshape print --cpp`.
#pragma once

#include <bit>
#include <xshape/tensor.hpp>

namespace controller {

namespace xs = xshape;
using xs::Shape, xs::Tensor, xs::s32, xs::f32;

using Parameters = xs::Tuple<Shape<f32, 3>, Shape<f32, 3, 3>, Shape<f32, 2>>;
using Results = xs::Tuple<Shape<f32, 3, 3>, Shape<f32, 3>, Shape<f32>>;

namespace constants {

inline constexpr auto k1 = Tensor<s32, 2>::from({0, 1});
inline constexpr auto k2 = Tensor<f32, 3>::from({1.0F, 0.0F, 0.0F});
inline constexpr auto k3 = Tensor<f32, 2, 2>::from({1e-04F, 0.0F, 0.0F, 1e-04F});
inline constexpr auto k4 = Tensor<f32, 3>::from({0.0F, 0.0F, 1.0F});
inline constexpr auto k5 = Tensor<f32, 3, 1>::from({0.0F, 1.0F, 0.0F});
inline constexpr auto k6 = Tensor<f32, 3, 3>::from({1.0F, 0.0F, 0.0F, 0.0F, 1.0F, 0.0F, 0.0F, 0.0F, 1.0F});
inline constexpr auto k7 = Tensor<f32, 3, 3>::from({1e-04F, 0.0F, 0.0F, 0.0F, 1e-04F, 0.0F, 0.0F, 0.0F, 1e-04F});

}  // namespace constants

namespace detail {

inline constexpr auto closed_call = [](const auto& a, const auto& b, const auto& c) {
  const auto selected = xs::select(b < 0, b + 2, b);
  const auto reshaped = xs::reshape<>(xs::dynamic_slice<1>(a, selected));
  const auto selected_2 = xs::select(reshaped < 0, reshaped + 2, reshaped);
  const auto updated = xs::scatter<xs::ScatterDims{.inserted_window_dims = {0}, .scatter_dims_to_operand_dims = {0}}>(c,
      xs::reshape<1>(selected), xs::reshape<>(xs::dynamic_slice<1>(c, selected_2)), xs::overwrite);
  const auto updated_2 = xs::scatter<xs::ScatterDims{.inserted_window_dims = {0},
      .scatter_dims_to_operand_dims = {0}}>(updated, xs::reshape<1>(selected_2),
      xs::reshape<>(xs::dynamic_slice<1>(c, selected)), xs::overwrite);
  return std::make_tuple(b + 1, updated_2);
};

inline constexpr auto lu_solve = [](const auto& a, const auto& b, const auto& c) {
  const auto gathered = xs::gather<xs::GatherDims{.offset_dims = {0, 2}, .collapsed_slice_dims = {1},
      .start_index_map = {1}, .index_vector_dim = 1, .slice_sizes = {3, 1, 1}}>(xs::reshape<3, 2, 1>(c),
      xs::reshape<2, 1>(xs::select(b < 0, b + 2, b)));
  const auto triangular_solve = xs::triangular_solve<xs::TriangularSolveOptions{.unit_diagonal = true}>(a,
      xs::reshape<2, 3>(xs::transpose<1, 2, 0>(gathered)));
  const auto triangular_solve_2 = xs::triangular_solve<xs::TriangularSolveOptions{.lower = false}>(a, triangular_solve);
  return xs::transpose<1, 0>(triangular_solve_2);
};

inline constexpr auto solve = [](const auto& a, const auto& b) {
  const auto variable = xs::variables_among(a, b);
  const auto [getrf, getrf_2, getrf_3] = xs::lapack<"getrf">(a);
  const auto difference = getrf_2 - 1;
  auto state = variable(0);
  auto state_2 = variable(constants::k1);
  for (s32 i = 0; i < 2; ++i) {
    const auto [closed_call_result, closed_call_result_2] = closed_call(difference, state, state_2);
    state = closed_call_result;
    state_2 = closed_call_result_2;
  }
  const auto lu_solve_result = lu_solve(xs::select(getrf_3 >= 0, getrf, std::bit_cast<f32>(0x7fc00000U)), state_2,
      xs::transpose<1, 0>(b));
  return xs::transpose<1, 0>(lu_solve_result);
};

inline constexpr auto clip = [](const auto& a, const auto& b, const auto& c) {
  return xs::minimum(xs::convert<f32>(c), xs::maximum(xs::convert<f32>(b), a));
};

}  // namespace detail

/// Takes f32[3] "estimate"
/// Takes f32[3,3] "covariance"
/// Takes f32[2] "reading"
/// Gives f32[3,3] "result['covariance']"
/// Gives f32[3] "result['estimate']"
/// Gives f32[] "result['torque']"
inline constexpr auto run = xs::with_signature<Parameters, Results>([](const auto& estimate, const auto& covariance,
    const auto& reading) {
  const auto part = estimate[0];
  const auto cosine = xs::cosine(part);
  const auto sine = xs::sine(part);
  const auto joined = xs::concatenate<1>(xs::reshape<3, 1>(constants::k2 * cosine),
      xs::reshape<3, 1>(-(constants::k2 * sine)));
  const auto transposed = xs::transpose<1, 0>(joined);
  const auto product = xs::dot(transposed, covariance);
  const auto transposed_2 = xs::transpose<1, 0>(detail::solve(xs::dot(product, joined) + constants::k3, product));
  const auto difference = reading - xs::concatenate<0>(xs::reshape<1>(sine), xs::reshape<1>(cosine));
  const auto sum = estimate + xs::dot(transposed_2, difference);
  const auto part_2 = sum[0];
  const auto part_3 = sum[1];
  const auto part_4 = sum[2];
  const auto sine_2 = xs::sine(part_2);
  const auto torque = detail::clip(-9.8F * sine_2 - part_4 - 30.0F * part_2 - 8.0F * part_3, xs::scalar(-15),
      xs::scalar(15));
  const auto reshaped = xs::reshape<3, 1>(9.8F * (constants::k2 * xs::cosine(part_2)) + constants::k4);
  const auto product_2 = 0.01F * xs::concatenate<1>(constants::k5, reshaped, xs::broadcast<3, 1>(0.0F));
  const auto sum_2 = constants::k6 + product_2;
  const auto product_3 = xs::dot(xs::transpose<1, 0>(sum_2), covariance -
      xs::dot(xs::dot(transposed_2, transposed), covariance));
  const auto covariance_2 = xs::dot(product_3, sum_2) + constants::k7;
  const auto joined_2 = xs::concatenate<0>(xs::reshape<1>(part_3), xs::reshape<1>(9.8F * sine_2 + torque + part_4),
      xs::broadcast<1>(0.0F));
  const auto estimate_2 = sum + 0.01F * joined_2;
  return std::make_tuple(covariance_2, estimate_2, torque);
});

}  // namespace controller
