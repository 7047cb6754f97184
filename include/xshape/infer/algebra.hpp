// The rules of transforms, factorisations, batch normalisation and random bits.
#pragma once

#include <cstdint>

#include "xshape/infer/attributes.hpp"
#include "xshape/infer/checks.hpp"

namespace xshape::detail::rules {

/// How many complex numbers the spectrum of `length` real ones has.
constexpr std::int64_t half_spectrum(std::int64_t length) { return length == 0 ? 0 : length / 2 + 1; }

/// Transforms the last one to three dimensions, whose sizes in the time domain are `lengths`.
constexpr Result<DynShape> fft(const DynShape& operand, FftType type, const Dims& lengths) {
  ElementType element = operand.element_type();
  if (type != FftType::rfft && !is_complex(element)) return wrong_kind("fft", "operand", operand, complex_kind);
  if (type == FftType::rfft && element != ElementType::f32 && element != ElementType::f64)
    return error("fft: operand {} of a real transform must have f32 or f64 elements", {operand});
  if (lengths.empty() || lengths.size() > 3 || lengths.size() > operand.rank())
    return error("fft: lengths {} must have 1 to 3 entries, and no more than the rank of {}", {lengths, operand});
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0) return error("fft: length {} for {} is negative", {lengths[i], operand});
    const std::int64_t dimension = dims.size() - lengths.size() + i;
    const bool is_spectrum = type == FftType::irfft && i + 1 == lengths.size();
    const std::int64_t wanted = is_spectrum ? half_spectrum(lengths[i]) : lengths[i];
    if (!same_but_for_marks(dims[dimension], wanted) && !(is_spectrum && wanted == 0 && dims[dimension].size() == 1))
      return error("fft: operand {} dimension {} has size {}, but lengths {} call for {}",
                   {operand, dimension, dims[dimension], lengths, wanted});
  }
  if (type == FftType::rfft || type == FftType::irfft) {
    const std::int64_t last = type == FftType::rfft ? half_spectrum(lengths.back()) : lengths.back();
    dims.back() = dims.back().is_bounded() ? bounded(last) : Dim(last);
    element = type == FftType::irfft ? real_type(element) : complex_type(element);
  }
  return array_result("fft", element, dims);
}

/// A batch of square matrices of floats or complex numbers.
constexpr Result<void> check_square(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2) return error("{}: matrix {} has rank {}, but needs at least 2", {op, a, a.rank()});
  if (!same_but_for_marks(a.dims()[a.rank() - 2], a.dims().back()))
    return error("{}: matrix {} must be square, but is {} by {}", {op, a, a.dims()[a.rank() - 2], a.dims().back()});
  return {};
}

constexpr Result<DynShape> cholesky(const DynShape& a) {
  XSHAPE_RETURN_IF_ERROR(check_square("cholesky", a));
  return a.with_default_layout();
}

/// Solves a x = b, or x a = b. The result has b's shape.
constexpr Result<DynShape> triangular_solve(const DynShape& a, const DynShape& b,
                                            const TriangularSolveOptions& options = {}) {
  const char* op = "triangular-solve";
  XSHAPE_RETURN_IF_ERROR(check_square(op, a));
  if (!b.is_array()) return not_an_array(op, "rhs", b);
  if (a.element_type() != b.element_type()) return types_differ(op, "matrix", a, "rhs", b);
  if (a.rank() != b.rank()) return ranks_differ(op, "matrix", a, "rhs", b);
  for (std::int64_t i = 0; i < a.rank(); ++i) {
    const std::int64_t in_b = i < a.rank() - 2 ? i : a.rank() - (options.left_side ? 2 : 1);
    if (!same_but_for_marks(a.dims()[i], b.dims()[in_b])) return sizes_differ(op, "matrix", a, i, "rhs", b, in_b);
  }
  return b.with_default_layout();
}

/// The operand is of floats, and each of `vectors` has a float for each of its features.
constexpr Result<void> check_features(const char* op, const DynShape& operand, std::int64_t feature,
                                      std::initializer_list<NamedShape> vectors) {
  if (!is_floating(operand.element_type())) return wrong_kind(op, "operand", operand, float_kind);
  if (!has_dimension(operand, feature)) return no_such_dimension(op, operand, feature);
  for (const auto& [role, vector] : vectors) {
    if (!is_floating(vector.element_type())) return wrong_kind(op, role, vector, float_kind);
    if (vector.rank() != 1)
      return error("{}: {} {} has rank {}, but must be a vector", {op, role, vector, vector.rank()});
    if (!same_but_for_marks(vector.dims()[0], operand.dims()[feature]))
      return sizes_differ(op, role, vector, 0, "operand", operand, feature);
  }
  return {};
}

constexpr Result<DynShape> with_two_vectors(const char* op, const DynShape& operand, std::int64_t feature) {
  const DynShape vector = operand.with_dims({operand.dims()[feature]});
  return tuple_result(op, {operand, vector, vector});
}

/// Gives (output, mean, variance).
constexpr Result<DynShape> batch_norm_training(const DynShape& operand, const DynShape& scale, const DynShape& offset,
                                               std::int64_t feature) {
  const char* op = "batch-norm-training";
  XSHAPE_RETURN_IF_ERROR(check_features(op, operand, feature, {{"scale", scale}, {"offset", offset}}));
  return with_two_vectors(op, operand, feature);
}

constexpr Result<DynShape> batch_norm_inference(const DynShape& operand, const DynShape& scale, const DynShape& offset,
                                                const DynShape& mean, const DynShape& variance, std::int64_t feature) {
  const Result<void> fit =
      check_features("batch-norm-inference", operand, feature,
                     {{"scale", scale}, {"offset", offset}, {"mean", mean}, {"variance", variance}});
  if (!fit) return fit.error();
  return operand.with_default_layout();
}

/// Gives the gradients of (operand, scale, offset).
constexpr Result<DynShape> batch_norm_grad(const DynShape& operand, const DynShape& scale, const DynShape& mean,
                                           const DynShape& variance, const DynShape& gradient, std::int64_t feature) {
  const char* op = "batch-norm-grad";
  XSHAPE_RETURN_IF_ERROR(
      check_features(op, operand, feature, {{"scale", scale}, {"mean", mean}, {"variance", variance}}));
  if (!is_floating(gradient.element_type())) return wrong_kind(op, "gradient", gradient, float_kind);
  XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, "operand", operand, "gradient", gradient));
  return with_two_vectors(op, operand, feature);
}

/// Gives (new state, bits). The state is a key and a counter of one word, or for Philox of two.
constexpr Result<DynShape> rng_bit_generator(const DynShape& state, const DynShape& bits,
                                             RngAlgorithm algorithm = RngAlgorithm::standard) {
  const char* op = "rng-bit-generator";
  const bool takes_three = algorithm != RngAlgorithm::three_fry;
  const Dim words = state.element_type() == ElementType::u64 && state.rank() == 1 ? state.dims()[0] : Dim(0);
  if (!same_but_for_marks(words, 2) && !(takes_three && words == 3))
    return error("{}: state {} must be u64[2]{}", {op, state, takes_three ? " or u64[3]" : ""});
  if (!is_one_of(bits.element_type(), real_number_kinds)) return wrong_kind(op, "result", bits, real_number_kinds);
  return tuple_result(op, {state, bits});
}

}  // namespace xshape::detail::rules
