// Depthwise convolution with the channels innermost. It is bound by memory, so nothing is copied: vectors run along
// the channels, a table points to each pixel that a line of the output reads, and padding points to a pixel of zeros.
#pragma once

#include "xshape/kernels/convolution/geometry.hpp"

namespace xshape::detail::kernels::matrix {

/// Consecutive pixels of one line of the output. A row is a line of the input that they read, and has its own weights.
/// Pixel p meets tap t of row r at `inputs[r * row_length + p * stride + t * dilation]`.
struct PixelRun {
  int64_t pixels, channels;
  int64_t rows, row_length, taps, stride, dilation;
  const byte* const* inputs;
  const byte* const* weights;  // of each row's first tap
  int64_t tap_step;
  byte* out;
  int64_t out_step;
};

/// Where `taps` is not 0, they are adjacent, and an input is loaded once for all the pixels that read it.
template <class T, int taps, int stride, bool fills_vector = true>
struct Depthwise {
  static constexpr int most_pixels = 8;

  template <class Isa>
  [[gnu::always_inline]] static void run(const PixelRun& given) {
    using V = simd::Vec<Isa, T>;
    const PixelRun run = given;  // A local copy, which no store can alias.
    const int lanes = fills_vector ? V::lanes : static_cast<int>(run.channels);
    const Range all{0, run.pixels};
    for (Range pixels = all.first(even_block(run.pixels, most_pixels, 1)); pixels.size() > 0;
         pixels = all.after(pixels)) {
      for (int64_t next = 0; next < run.channels; next += V::lanes) {
        const int64_t channel = smaller(next, run.channels - lanes);  // The last vector overlaps the one before.
        V sums[most_pixels];
#pragma GCC unroll 8
        for (int p = 0; p < most_pixels; ++p) sums[p] = V::zero();
        const byte* const* inputs = run.inputs + pixels.begin * run.stride;
        for (int64_t row = 0; row < run.rows; ++row, inputs += run.row_length) {
          add_row(run, inputs, run.weights[row], channel, pixels.size(), sums);
        }
        byte* const out = run.out + pixels.begin * run.out_step;
        if constexpr (fills_vector) {
          unrolled(std::make_integer_sequence<int, most_pixels>{}, pixels.size(),
                   [&](int p)
                       __attribute__((always_inline)) { sums[p].store(at<T>(out, p * run.out_step) + channel); });
        } else {
          T spilled[most_pixels][V::lanes];
#pragma GCC unroll 8
          for (int p = 0; p < most_pixels; ++p) sums[p].store(spilled[p]);
          for (int64_t p = 0; p < pixels.size(); ++p) V::load(spilled[p]).store(at<T>(out, p * run.out_step), lanes);
        }
      }
    }
  }

  template <class V>
  [[gnu::always_inline]] static void add_row(const PixelRun& run, const byte* const* inputs, const byte* weights,
                                             int64_t channel, int64_t pixels, V (&sums)[most_pixels]) {
    if constexpr (taps == 0) {
      const auto lanes = static_cast<int>(smaller(run.channels, V::lanes));
      for (int64_t t = 0; t < run.taps; ++t, inputs += run.dilation) {
        const V weight = load<fills_vector, V>(at<T>(weights, t * run.tap_step) + channel, lanes);
        unrolled(std::make_integer_sequence<int, most_pixels>{}, pixels, [&](int p) __attribute__((always_inline)) {
          sums[p] = fma(weight, load<fills_vector, V>(at<T>(inputs[p * run.stride], 0) + channel, lanes), sums[p]);
        });
      }
    } else {
      V weight[taps];
      V input[taps];
#pragma GCC unroll 5
      for (int t = 0; t < taps; ++t) weight[t] = V::load(at<T>(weights, t * run.tap_step) + channel);
      unrolled(std::make_integer_sequence<int, most_pixels>{}, pixels, [&](int p) __attribute__((always_inline)) {
#pragma GCC unroll 5
        for (int t = 0; t < taps; ++t) {
          const bool is_loaded = p > 0 && t + stride < taps;
          input[t] = is_loaded ? input[(t + stride) % taps] : V::load(at<T>(inputs[p * stride + t], 0) + channel);
          sums[p] = fma(weight[t], input[t], sums[p]);
        }
      });
    }
  }
};

using DepthwiseKernel = void (*)(const PixelRun&);

/// Windows of 5 would not leave enough of 16 registers for their inputs.
template <class T, class Isa>
DepthwiseKernel depthwise_kernel(const ConvGeometry& geometry) {
  if constexpr (simd::Vec<Isa, T>::lanes > 2) {
    if (geometry.groups.size < simd::Vec<Isa, T>::lanes) return simd::entry<Isa, Depthwise<T, 0, 0, false>>;
  }
  [[maybe_unused]] const ConvAxis& line = geometry.axes.back();
  if constexpr (Isa::has_fma) {
    if (line.dilation == 1 && line.taps == 3 && line.stride == 1) return simd::entry<Isa, Depthwise<T, 3, 1>>;
    if (line.dilation == 1 && line.taps == 3 && line.stride == 2) return simd::entry<Isa, Depthwise<T, 3, 2>>;
  }
  if constexpr (Isa::registers > 16 && sizeof(T) == 4) {
    if (line.dilation == 1 && line.taps == 5 && line.stride == 1) return simd::entry<Isa, Depthwise<T, 5, 1>>;
    if (line.dilation == 1 && line.taps == 5 && line.stride == 2) return simd::entry<Isa, Depthwise<T, 5, 2>>;
  }
  return simd::entry<Isa, Depthwise<T, 0, 0>>;
}

/// A run has at most this many pixels, so that the table does not grow with the image.
inline constexpr int64_t longest_pixel_run = 256;

inline int64_t depthwise_rows(const ConvGeometry& geometry) {
  int64_t count = 1;
  for (int64_t i = 0; i + 1 < geometry.axes.size(); ++i) count *= geometry.axes[i].taps;
  return count;
}

inline int64_t depthwise_row_length(const ConvGeometry& geometry, int64_t pixels) {
  return geometry.axes.back().extent(smaller(pixels, longest_pixel_run));
}

/// Whether there are several groups, each of one feature, and the tables would be of a moderate size.
inline bool has_single_features(const ConvGeometry& geometry) {
  return geometry.in_features.size == 1 && geometry.out_features.size == 1 && geometry.groups.size > 1 &&
         geometry.has_terms() &&
         depthwise_row_length(geometry, geometry.axes.back().outputs) <= (1 << 16) / depthwise_rows(geometry);
}

inline bool is_depthwise(const ConvGeometry& geometry, const Kernels& kernels) {
  return has_single_features(geometry) && geometry.groups.step == Steps{1, 1, 1} * kernels.element;
}

/// The scratch memory holds a pixel of zeros, then the pointers to weights and to inputs.
inline Needs depthwise_needs(const ConvGeometry& geometry, int64_t element) {
  const int64_t channels = geometry.groups.size;
  const ConvAxis& line = geometry.axes.back();
  const int64_t pointers = depthwise_rows(geometry) * (1 + depthwise_row_length(geometry, line.outputs));
  return {.scratch_bytes = round_up(channels * element, cache_line) + pointers * int64_t{sizeof(byte*)},
          .epilogue_run = line.step.out == channels * element ? channels * line.outputs : channels};
}

/// Fills the tables for some pixels of the line with the given index, and returns that line's offset in the output.
inline int64_t list_pixels(const ConvGeometry& geometry, const Job& job, int64_t line_index, Range pixels,
                           const byte** weights, const byte** inputs) {
  const ConvAxis& line = geometry.axes.back();
  const int64_t length = depthwise_row_length(geometry, pixels.size());
  const int64_t origin = line.origin + pixels.begin * line.stride;
  const int64_t step = line.step.a;
  const byte* const zeros = job.scratch;

  int64_t out_offset = 0;
  int64_t outputs[most_conv_axes];
  int64_t taps[most_conv_axes] = {};
  for (int64_t i = geometry.axes.size() - 2; i >= 0; line_index /= geometry.axes[i--].outputs) {
    outputs[i] = line_index % geometry.axes[i].outputs;
    out_offset += outputs[i] * geometry.axes[i].step.out;
  }
  for (bool is_last = false; !is_last; inputs += length) {
    Steps offset{origin * step, 0, 0};
    bool is_inside = true;
    is_last = true;
    for (int64_t i = geometry.axes.size() - 2; i >= 0; --i) {
      const ConvAxis& axis = geometry.axes[i];
      const int64_t position = axis.origin + outputs[i] * axis.stride + taps[i] * axis.dilation;
      is_inside = is_inside && position >= 0 && position < axis.inputs;
      offset = offset + Steps{position * axis.step.a, taps[i] * axis.step.b, 0};
      if (!is_last) continue;
      is_last = ++taps[i] == axis.taps;  // and then the next axis counts on
      if (is_last) taps[i] = 0;
    }
    *weights++ = job.b + offset.b;
    const Range inside = is_inside ? line.inside(origin, length) : Range{};
    for (int64_t i = 0; i < inside.begin; ++i) inputs[i] = zeros;
    for (int64_t i = inside.begin; i < inside.end; ++i) inputs[i] = job.a + (offset.a + i * step);
    for (int64_t i = inside.end; i < length; ++i) inputs[i] = zeros;
  }
  return out_offset;
}

inline void run_depthwise(DepthwiseKernel kernel, const ConvGeometry& geometry, int64_t element, const Job& job) {
  const ConvAxis& line = geometry.axes.back();
  const int64_t pixel_bytes = geometry.groups.size * element;
  const int64_t rows = depthwise_rows(geometry);
  __builtin_memset(job.scratch, 0, static_cast<std::size_t>(pixel_bytes));
  const byte** const weights = at<const byte*>(job.scratch, round_up(pixel_bytes, cache_line));

  int64_t lines = 1;
  for (int64_t i = 0; i + 1 < geometry.axes.size(); ++i) lines *= geometry.axes[i].outputs;
  const int64_t runs = divide_up(line.outputs, longest_pixel_run);
  const Range mine = job.share.of(lines * runs);
  for (int64_t index = mine.begin; index < mine.end; ++index) {
    const Range pixels = Range{index % runs * longest_pixel_run, line.outputs}.first(longest_pixel_run);
    byte* const out = job.out + list_pixels(geometry, job, index / runs, pixels, weights, weights + rows) +
                      pixels.begin * line.step.out;
    kernel({pixels.size(), geometry.groups.size, rows, depthwise_row_length(geometry, pixels.size()), line.taps,
            line.stride, line.dilation, weights + rows, weights, line.step.b, out, line.step.out});
    if (!job.finisher->is_wanted()) continue;
    const int64_t joined = line.step.out == pixel_bytes ? pixels.size() : 1;
    for (int64_t i = 0; i < pixels.size(); i += joined)
      job.finisher->add(out + i * line.step.out, joined * pixel_bytes);
  }
}

}  // namespace xshape::detail::kernels::matrix
