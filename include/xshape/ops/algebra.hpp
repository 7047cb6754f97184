// Products, convolutions, factorisations, transforms and random bits.
#pragma once

#include <cstdint>

#include "xshape/ops/op.hpp"

namespace xshape {

struct BatchNorm {
  std::int64_t feature = 0;  // the dimension that is not averaged over
  float epsilon = 1e-5F;
};

/// The array that rng_bit_generator fills.
struct RandomBits {
  Sizes sizes{};
  ElementType type = ElementType::u32;
  RngAlgorithm algorithm = RngAlgorithm::three_fry;
};

namespace detail::rules {

struct Dot : Primitive<Opcode::dot> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dot(x[0], x[1]); }
  constexpr DotDims dot_dims(Shapes x) const { return {{x[0].rank() - 1}, {0}}; }
  constexpr void describe(auto& map, Shapes x) const { map.set(dot_dims(x)); }
};

struct DotGeneral : Primitive<Opcode::dot> {
  using Braced = DotDims;
  DotDims dims{};
  ElementType preferred = ElementType::invalid;

  constexpr Result<DynShape> infer(Shapes x) const { return infer::dot_general(x[0], x[1], dims, preferred); }
  constexpr DotDims dot_dims(Shapes) const { return dims; }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

/// With every list at full length, as HLO has it.
constexpr Window written_out(const Window& window, std::int64_t rank) {
  Window result;
  for (std::int64_t i = 0; i < rank; ++i) {
    const WindowDim dim = window[i];
    result.sizes.push_back(dim.size);
    result.strides.push_back(dim.stride);
    result.padding_low.push_back(dim.padding_low);
    result.padding_high.push_back(dim.padding_high);
    result.base_dilation.push_back(dim.base_dilation);
    result.window_dilation.push_back(dim.window_dilation);
    result.reversal.push_back(dim.reversed ? 1 : 0);
  }
  return result;
}

struct Convolution : Primitive<Opcode::convolution> {
  static constexpr bool needs_sizes = true;
  using Braced = Window;
  Window window{};
  ConvDims dims = nhwc;
  ConvGroups groups{};
  ElementType preferred = ElementType::invalid;

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::convolution(x[0], x[1], window, dims, groups, preferred);
  }
  constexpr Window full_window(Shapes x) const {
    Window full = written_out(window, dims.kernel_spatial.size());
    if (window.sizes.empty()) full.sizes = permute(x[1].sizes(), dims.kernel_spatial);
    return full;
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(full_window(x)).set(dims).set(groups); }
};

struct Fft : Primitive<Opcode::fft> {
  FftType type{};
  Dims lengths{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::fft(x[0], type, lengths); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::fft_type, type).set(Key::fft_length, lengths); }
};

template <bool lower>
struct Cholesky : Primitive<Opcode::cholesky> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::cholesky(x[0]); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::lower, lower); }
};

struct TriangularSolve : Primitive<Opcode::triangular_solve> {
  using Braced = TriangularSolveOptions;
  TriangularSolveOptions options{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::triangular_solve(x[0], x[1], options); }
  constexpr void describe(auto& map, Shapes) const { map.set(options); }
};

template <Opcode code>
struct Normalize : Primitive<code> {
  using Braced = BatchNorm;
  BatchNorm options{};

  static constexpr auto result_form(auto, auto) { return results_form<code == Opcode::batch_norm_inference ? 1 : 3>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    if constexpr (code == Opcode::batch_norm_training) {
      return infer::batch_norm_training(x[0], x[1], x[2], options.feature);
    } else if constexpr (code == Opcode::batch_norm_inference) {
      return infer::batch_norm_inference(x[0], x[1], x[2], x[3], x[4], options.feature);
    } else {
      return infer::batch_norm_grad(x[0], x[1], x[2], x[3], x[4], options.feature);
    }
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::epsilon, options.epsilon).set(Key::feature_index, options.feature);
  }
};

struct RngBitGenerator : Primitive<Opcode::rng_bit_generator> {
  using Braced = RandomBits;
  RandomBits bits{};

  static constexpr auto result_form(auto, auto) { return results_form<2>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::rng_bit_generator(x[0], {bits.type, bits.sizes}, bits.algorithm);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::algorithm, bits.algorithm); }
};

}  // namespace detail::rules

/// For vectors and matrices.
inline constexpr Op<detail::rules::Dot> dot{};

/// Attributes: DotDims, and optionally the result's ElementType.
template <auto... attributes>
inline constexpr Op<detail::rules::DotGeneral, attributes...> dot_general{};

/// Attributes, each optional: Window, ConvDims (`nhwc`), ConvGroups, and the result's ElementType.
template <auto... attributes>
inline constexpr Op<detail::rules::Convolution, attributes...> convolution{};

namespace detail {

template <auto... attributes>
struct FftOp {
  using Type = Op<rules::Fft>;
};
template <FftType type, auto... lengths>
struct FftOp<type, lengths...> {
  using Type = Op<rules::Fft, type, List<lengths...>{}>;
};

}  // namespace detail

/// Attributes: the FftType, then the lengths of the last dimensions, which it transforms.
template <auto... attributes>
inline constexpr typename detail::FftOp<attributes...>::Type fft{};

inline constexpr Op<detail::rules::Cholesky<true>> cholesky{};
inline constexpr Op<detail::rules::Cholesky<false>> cholesky_upper{};
template <TriangularSolveOptions... options>
inline constexpr Op<detail::rules::TriangularSolve, options...> triangular_solve{};

/// (operand, scale, offset) -> (output, mean, variance)
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_training>, options...> batch_norm_training{};
/// (operand, scale, offset, mean, variance) -> output
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_inference>, options...> batch_norm_inference{};
/// (operand, scale, mean, variance, gradient) -> the gradients of (operand, scale, offset)
template <BatchNorm... options>
inline constexpr Op<detail::rules::Normalize<Opcode::batch_norm_grad>, options...> batch_norm_grad{};

/// state -> (new state, bits)
template <RandomBits... bits>
inline constexpr Op<detail::rules::RngBitGenerator, bits...> rng_bit_generator{};

}  // namespace xshape
