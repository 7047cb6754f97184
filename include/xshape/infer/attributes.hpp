// The attributes that ops take. Each struct is an aggregate that can be a template argument.
#pragma once

#include <cstdint>

#include "xshape/core/small_vector.hpp"

namespace xshape {

/// The result's dimensions are the batch ones, then lhs's other ones, then rhs's.
struct DotDims {
  Dims lhs_contracting{};
  Dims rhs_contracting{};
  Dims lhs_batch{};
  Dims rhs_batch{};
};

/// One dimension of a Window, with the defaults filled in.
struct WindowDim {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t padding_low = 0;
  std::int64_t padding_high = 0;
  std::int64_t base_dilation = 1;
  std::int64_t window_dilation = 1;
  bool reversed = false;
};

/// Each list has an entry for each windowed dimension, or is empty for the default. A convolution's `sizes` default to
/// its kernel's.
struct Window {
  Dims sizes{};
  Dims strides{};
  Dims padding_low{};  // negative padding crops
  Dims padding_high{};
  Dims base_dilation{};    // HLO's lhs_dilate
  Dims window_dilation{};  // HLO's rhs_dilate
  Dims reversal{};         // 1 where the window is reversed

  constexpr WindowDim operator[](std::int64_t i) const {
    const auto at = [i](const Dims& list, std::int64_t otherwise) { return list.empty() ? otherwise : list[i]; };
    return {at(sizes, 1),         at(strides, 1),         at(padding_low, 0),  at(padding_high, 0),
            at(base_dilation, 1), at(window_dilation, 1), at(reversal, 0) != 0};
  }
};

/// Which dimension of each operand, and of the result, plays which part in a convolution.
struct ConvDims {
  std::int64_t input_batch = 0;
  std::int64_t input_feature = 0;
  Dims input_spatial{};
  std::int64_t kernel_input_feature = 0;
  std::int64_t kernel_output_feature = 0;
  Dims kernel_spatial{};
  std::int64_t output_batch = 0;
  std::int64_t output_feature = 0;
  Dims output_spatial{};
};

/// Channels last, with HWIO kernels; channels first, with OIHW kernels.
inline constexpr ConvDims nhwc = {0, 3, {1, 2}, 2, 3, {0, 1}, 0, 3, {1, 2}};
inline constexpr ConvDims nchw = {0, 1, {2, 3}, 1, 0, {2, 3}, 0, 1, {2, 3}};

struct ConvGroups {
  std::int64_t feature = 1;
  std::int64_t batch = 1;
};

/// Empty `strides` are all 1.
struct Slice {
  Dims starts{};
  Dims limits{};
  Dims strides{};
};

/// An empty list is all 0. Negative `low` and `high` crop.
struct Padding {
  Dims low{};
  Dims high{};
  Dims interior{};
};

struct GatherDims {
  Dims offset_dims{};
  Dims collapsed_slice_dims{};
  Dims start_index_map{};
  std::int64_t index_vector_dim = 0;
  Dims slice_sizes{};
  Dims operand_batching_dims{};
  Dims start_indices_batching_dims{};
};

struct ScatterDims {
  Dims update_window_dims{};
  Dims inserted_window_dims{};
  Dims scatter_dims_to_operand_dims{};
  std::int64_t index_vector_dim = 0;
  Dims input_batching_dims{};
  Dims scatter_indices_batching_dims{};
};

enum class Direction : std::uint8_t { eq, ne, lt, le, gt, ge };

/// HLO's `type=` of a comparison. `natural` is the one that the element type implies.
enum class Ordering : std::uint8_t { natural, floating, total, signed_integer, unsigned_integer };

enum class FftType : std::uint8_t { fft, ifft, rfft, irfft };

enum class Transposition : std::uint8_t { none, transpose, adjoint };

struct TriangularSolveOptions {
  bool left_side = true;
  bool lower = true;
  bool unit_diagonal = false;
  Transposition transpose_a = Transposition::none;
};

/// Groups of `size` replicas each, one after another in `ids`. No ids: one group of all replicas.
struct ReplicaGroups {
  Dims ids{};
  std::int64_t size = 0;
};

enum class RngAlgorithm : std::uint8_t { standard, three_fry, philox };

}  // namespace xshape
