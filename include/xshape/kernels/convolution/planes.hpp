// Depthwise convolution with the channels first. A band of as many planes as a vector has lanes is transposed into
// scratch memory, convolved there with its channels innermost, and transposed back. Without this, it takes
// 1.5 times as long.
#pragma once

#include "xshape/kernels/convolution/depthwise.hpp"

namespace xshape::detail::kernels::matrix {

/// A plane has all axes but the first, and is cut into bands along the second.
struct PlaneBands {
  int64_t lines = 0;  // of output in a band; 0 if the geometry does not suit
  int64_t line_inputs = 1, line_outputs = 1;
  int64_t taps = 1;
  int64_t input_bytes = 0, out_bytes = 0;  // of the copies
};

[[gnu::cold]] inline PlaneBands plane_bands(const ConvGeometry& geometry, const Kernels& kernels) {
  constexpr int64_t wanted_pixels = 1024;
  constexpr int64_t most_pixels = 16 * wanted_pixels;
  if (!has_single_features(geometry) || geometry.groups.size < kernels.lanes || geometry.axes.size() < 2 ||
      geometry.axes[0].taps > 1 || geometry.axes[0].is_padded())
    return {};
  PlaneBands bands;
  for (int64_t i = geometry.axes.size() - 1; i > 0; --i) {
    const ConvAxis& axis = geometry.axes[i];
    if (axis.step.a != bands.line_inputs * kernels.element || axis.step.out != bands.line_outputs * kernels.element)
      return {};
    bands.taps *= axis.taps;
    if (i == 1) break;
    bands.line_inputs *= axis.inputs;
    bands.line_outputs *= axis.outputs;
  }
  const ConvAxis& cut = geometry.axes[1];
  const int64_t lines = even_block(cut.outputs, larger(wanted_pixels / bands.line_outputs, 4), 1);
  const int64_t inputs = smaller(cut.extent(lines), cut.inputs) * bands.line_inputs;
  if (larger(larger(inputs, lines * bands.line_outputs), bands.taps) > most_pixels) return {};
  bands.lines = lines;
  bands.input_bytes = inputs * kernels.lanes * kernels.element;
  bands.out_bytes = lines * bands.line_outputs * kernels.lanes * kernels.element;
  return bands;
}

/// The convolution of the copies, for the given lines of the output and of the input.
inline ConvGeometry transposed_band(ConvGeometry geometry, const Kernels& kernels, Range outputs, Range inputs) {
  geometry.groups.size = kernels.lanes;
  geometry.axes[0] = {};
  ConvAxis& cut = geometry.axes[1];
  cut.origin += outputs.begin * cut.stride - inputs.begin;
  cut.outputs = outputs.size();
  cut.inputs = inputs.size();
  int64_t tap_step = kernels.lanes * kernels.element;
  for (int64_t i = geometry.axes.size() - 1; i > 0; --i) {
    ConvAxis& axis = geometry.axes[i];
    axis.step = {axis.step.a * kernels.lanes, tap_step, axis.step.out * kernels.lanes};
    tap_step *= axis.taps;
  }
  return geometry;
}

/// The scratch memory holds the copies of the input, the output and the weights, a table of the taps, and what the
/// convolution of the copies needs.
inline int64_t copies_bytes(const PlaneBands& bands, const Kernels& kernels) {
  return round_up(
      bands.input_bytes + bands.out_bytes + bands.taps * (kernels.lanes * kernels.element + int64_t{sizeof(int64_t)}),
      cache_line);
}

inline Needs planes_needs(const PlaneBands& bands, const ConvGeometry& geometry, const Kernels& kernels) {
  const ConvGeometry band = transposed_band(geometry, kernels, {0, bands.lines}, {});
  return {.scratch_bytes = copies_bytes(bands, kernels) + depthwise_needs(band, kernels.element).scratch_bytes,
          .epilogue_run = bands.lines * bands.line_outputs};
}

inline void run_planes(DepthwiseKernel kernel, const ConvGeometry& geometry, const Kernels& kernels, const Job& job) {
  const PlaneBands bands = plane_bands(geometry, kernels);
  const int64_t element = kernels.element;
  const int64_t pixel_bytes = kernels.lanes * element;
  const ConvAxis& images = geometry.axes[0];
  const ConvAxis& cut = geometry.axes[1];
  const Steps plane_step = geometry.groups.step;
  byte* const input = job.scratch;
  byte* const sums = input + bands.input_bytes;
  byte* const weights = sums + bands.out_bytes;

  Loops taps;
  for (const ConvAxis& axis : geometry.axes) append(taps, {axis.taps, axis.step});
  const int64_t* const tap_offsets =
      OffsetTable(taps, &Steps::b, at<int64_t>(weights, bands.taps * pixel_bytes))({0, bands.taps}).list;
  Finisher nothing_to_finish;

  const int64_t cuts = divide_up(cut.outputs, bands.lines);
  const int64_t sets = divide_up(geometry.groups.size, kernels.lanes);
  const Range mine = job.share.of(images.outputs * sets * cuts);
  for (int64_t index = mine.begin; index < mine.end; ++index) {
    const int64_t image = index / cuts / sets;
    const Range planes = Range{index / cuts % sets * kernels.lanes, geometry.groups.size}.first(kernels.lanes);
    const Range lines = Range{index % cuts * bands.lines, cut.outputs}.first(bands.lines);
    const int64_t origin = cut.origin + lines.begin * cut.stride;
    const Range inside = cut.inside(origin, cut.extent(lines.size()));
    const Range inputs{origin + inside.begin, origin + inside.end};
    const Steps start = plane_step * planes.begin +
                        Steps{(images.origin + image * images.stride) * images.step.a + inputs.begin * cut.step.a, 0,
                              image * images.step.out + lines.begin * cut.step.out};

    int64_t plane_offsets[most_lanes];
    kernels.gather({job.b + start.b, tap_offsets, bands.taps, list_steps(plane_offsets, planes.size(), 0, plane_step.b),
                    planes.size(), weights, pixel_bytes});
    if (inputs.size() > 0) {
      transpose(kernels,
                {job.a + start.a, planes.size(), plane_step.a, inputs.size() * bands.line_inputs, input, pixel_bytes},
                true);
    }
    run_depthwise(kernel, transposed_band(geometry, kernels, lines, inputs), element,
                  {input, weights, sums, job.scratch + copies_bytes(bands, kernels), nullptr, {}, &nothing_to_finish});
    const int64_t pixels = lines.size() * bands.line_outputs;
    transpose(kernels, {sums, pixels, pixel_bytes, planes.size(), job.out + start.out, plane_step.out}, false);
    for (int64_t i = 0; job.finisher->is_wanted() && i < planes.size(); ++i) {
      job.finisher->add(job.out + start.out + i * plane_step.out, pixels * element);
    }
  }
}

}  // namespace xshape::detail::kernels::matrix
