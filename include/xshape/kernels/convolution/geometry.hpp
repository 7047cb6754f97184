// A convolution as loops and steps, with no trace left of dimension numbers, reversal or the kind of grouping.
#pragma once

#include "xshape/infer/attributes.hpp"
#include "xshape/kernels/matrix/contraction_plan.hpp"
#include "xshape/reference/window.hpp"

namespace xshape::detail::kernels::matrix {

/// A spatial dimension, or the batch, which has one tap. Tap t of output o reads position
/// `origin + o * stride + t * dilation` of an input whose elements are `spacing` apart; anywhere else it reads zero.
struct ConvAxis {
  int64_t outputs = 1, taps = 1, inputs = 1;
  int64_t origin = 0, stride = 1, dilation = 1, spacing = 1;
  Steps step{};  // to the next input, tap and output

  /// The positions from the first to the last that `count` consecutive outputs read.
  constexpr int64_t extent(int64_t count) const { return (count - 1) * stride + (taps - 1) * dilation + 1; }
  constexpr bool is_padded() const { return origin < 0 || origin + extent(outputs) > inputs; }
  /// Which of `count` consecutive positions from `first` are not padding, counted from `first`.
  constexpr Range inside(int64_t first, int64_t count) const {
    const int64_t begin = smaller(larger(-first, 0), count);
    return {begin, larger(smaller(inputs - first, count), begin)};
  }
};

inline constexpr int64_t most_conv_axes = 4;

/// a is the input and b the weights.
struct ConvGeometry {
  SmallVector<ConvAxis> axes;  // the output's major one first
  Loop groups, in_features, out_features;
  Steps start;  // of the first input, tap and output

  bool has_outputs() const {
    bool any = out_features.size > 0;
    for (const ConvAxis& axis : axes) any = any && axis.outputs > 0;
    return any;
  }

  bool has_terms() const {
    bool any = in_features.size > 0;
    for (const ConvAxis& axis : axes) any = any && axis.taps > 0;
    return any;
  }

  double multiply_adds() const {
    double count = static_cast<double>(groups.size * out_features.size) * static_cast<double>(in_features.size);
    for (const ConvAxis& axis : axes) count *= static_cast<double>(axis.outputs) * static_cast<double>(axis.taps);
    return count;
  }
};

/// Whether the geometry fits in place, and its arithmetic is far from overflowing.
inline bool is_moderate(const Window& window, const ConvDims& dims) {
  if (dims.input_spatial.size() >= most_conv_axes) return false;
  for (const Dims* list :
       {&window.strides, &window.padding_low, &window.padding_high, &window.base_dilation, &window.window_dilation}) {
    for (const int64_t number : *list) {
      if (number < -(1 << 20) || number > 1 << 20) return false;
    }
  }
  return true;
}

[[gnu::noinline, gnu::cold]] inline ConvGeometry conv_geometry(const Call& call) {
  const View& input = call.operands[0];
  const View& weights = call.operands[1];
  const View& out = call.results[0];
  const auto window = call.attributes.get<Window>();
  const auto dims = call.attributes.get<ConvDims>();
  const auto groups = call.attributes.get<ConvGroups>();
  const auto steps = [&](int64_t input_dim, int64_t weights_dim, int64_t out_dim) {
    return Steps{input_dim < 0 ? 0 : step_of(input, input_dim), weights_dim < 0 ? 0 : step_of(weights, weights_dim),
                 out_dim < 0 ? 0 : step_of(out, out_dim)};
  };
  ConvGeometry geometry;
  const int64_t images = out.sizes[dims.output_batch];
  geometry.axes.push_back(
      {.outputs = images, .inputs = images, .step = steps(dims.input_batch, -1, dims.output_batch)});
  geometry.in_features = {weights.sizes[dims.kernel_input_feature],
                          steps(dims.input_feature, dims.kernel_input_feature, -1)};
  geometry.groups.size = groups.feature * groups.batch;
  geometry.out_features = {out.sizes[dims.output_feature] / geometry.groups.size,
                           steps(-1, dims.kernel_output_feature, dims.output_feature)};
  geometry.groups.step = geometry.out_features.step * geometry.out_features.size;
  geometry.groups.step.a =
      groups.batch > 1 ? geometry.axes[0].step.a * images : geometry.in_features.step.a * geometry.in_features.size;

  for (int64_t i = 0; i < dims.input_spatial.size(); ++i) {
    const WindowDim dim = window[i];
    ConvAxis axis{.outputs = out.sizes[dims.output_spatial[i]],
                  .taps = weights.sizes[dims.kernel_spatial[i]],
                  .inputs = input.sizes[dims.input_spatial[i]],
                  .origin = -dim.padding_low,
                  .stride = dim.stride,
                  .dilation = dim.window_dilation,
                  .spacing = dim.base_dilation,
                  .step = steps(dims.input_spatial[i], dims.kernel_spatial[i], dims.output_spatial[i])};
    if (dim.reversed) {
      geometry.start.b += (axis.taps - 1) * axis.step.b;
      axis.step.b = -axis.step.b;
    }
    int64_t position = 0;
    while (position < geometry.axes.size() &&
           (geometry.axes[position].outputs == 1 ||
            (axis.outputs > 1 && geometry.axes[position].step.out > axis.step.out))) {
      ++position;
    }
    geometry.axes.insert(position, axis);
  }
  return geometry;
}

/// Outputs this far apart meet the elements of a spaced input with the same taps.
constexpr int64_t period(const ConvAxis& axis) {
  return axis.spacing / reference::greatest_common_divisor(axis.stride, axis.spacing);
}

inline int64_t phase_count(const ConvGeometry& geometry) {
  int64_t count = 1;
  for (const ConvAxis& axis : geometry.axes) count *= smaller(period(axis), axis.outputs);
  return count;
}

/// A convolution of a spaced input is an ordinary one for each phase: every `period`-th output, and the taps that
/// miss the gaps. The other taps are left out, so an infinite weight makes no NaN of a gap.
[[gnu::cold]] inline ConvGeometry phase_of(ConvGeometry geometry, int64_t index) {
  for (ConvAxis& axis : geometry.axes) {
    const int64_t output_period = period(axis);
    const int64_t phases = smaller(output_period, axis.outputs);
    const int64_t output = index % phases;
    index /= phases;

    const int64_t tap_period = axis.spacing / reference::greatest_common_divisor(axis.dilation, axis.spacing);
    const int64_t origin = axis.origin + output * axis.stride;
    int64_t tap = 0;
    while (tap < smaller(axis.taps, tap_period) && (origin + tap * axis.dilation) % axis.spacing != 0) ++tap;
    if (tap == tap_period || tap == axis.taps) axis.taps = tap = 0;  // They all fall in gaps.

    geometry.start = geometry.start + Steps{0, tap * axis.step.b, output * axis.step.out};
    axis = {.outputs = divide_up(axis.outputs - output, output_period),
            .taps = divide_up(axis.taps - tap, tap_period),
            .inputs = axis.inputs,
            .origin = (origin + tap * axis.dilation) / axis.spacing,
            .stride = output_period * axis.stride / axis.spacing,
            .dilation = tap_period * axis.dilation / axis.spacing,
            .step = {axis.step.a, axis.step.b * tap_period, axis.step.out * output_period}};
  }
  return geometry;
}

/// For a geometry with no spacing, whose input starts at its origin and needs no padding.
inline Contraction as_contraction(const ConvGeometry& geometry) {
  Contraction contraction{{geometry.groups, geometry.out_features}, {geometry.in_features}};
  for (const ConvAxis& axis : geometry.axes) {
    append(contraction.kept, {axis.outputs, {axis.step.a * axis.stride, 0, axis.step.out}});
    append(contraction.summed, {axis.taps, {axis.step.a * axis.dilation, axis.step.b, 0}});
    if (axis.outputs > 1 && (axis.taps > 1 || axis.stride > 1)) contraction.a_has_windows = true;
  }
  return contraction;
}

}  // namespace xshape::detail::kernels::matrix
