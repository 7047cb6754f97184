// Depthwise convolution with the channels innermost. It is bound by memory, so nothing is copied: vectors run along
// the channels, and a tap that falls on padding reads a pixel of zeros.
#pragma once

#include "xshape/kernels/convolution_geometry.hpp"

namespace xshape::detail::kernels::matrix {

struct Tap {
  const byte* input;   // for the first pixel
  int64_t pixel_step;  // 0 on padding
  const byte* weights;
};

/// Consecutive pixels of a line whose taps fall on padding alike.
struct PixelRun {
  Span<const Tap> taps;
  int64_t pixels, channels;
  byte* out;
  int64_t out_step;
};

template <class T>
struct Depthwise {
  template <class Isa>
  [[gnu::always_inline]] static void run(const PixelRun& given) {
    using V = simd::Vec<Isa, T>;
    const PixelRun run = given;
    int64_t pixel = 0;
    for (; pixel + 4 <= run.pixels; pixel += 4) cross_channels<V, 4>(run, pixel);
    for (; pixel < run.pixels; ++pixel) cross_channels<V, 1>(run, pixel);
  }

  template <class V, int pixels>
  [[gnu::always_inline]] static void cross_channels(const PixelRun& run, int64_t pixel) {
    constexpr int vectors = pixels == 1 ? 4 : 2;
    int64_t channel = 0;
    for (; channel + vectors * V::lanes <= run.channels; channel += vectors * V::lanes) {
      multiply<V, pixels, vectors>(run, pixel, channel, V::lanes);
    }
    for (; channel < run.channels; channel += V::lanes) {
      multiply<V, pixels, 1>(run, pixel, channel, static_cast<int>(smaller(V::lanes, run.channels - channel)));
    }
  }

  /// Only a single vector may have fewer lanes than all.
  template <class V, int pixels, int vectors>
  [[gnu::always_inline]] static void multiply(const PixelRun& run, int64_t pixel, int64_t channel, int lanes) {
    V sums[pixels * vectors];
#pragma GCC unroll 8
    for (int i = 0; i < pixels * vectors; ++i) sums[i] = V::zero();
    for (const Tap& tap : run.taps) {
      const byte* first = tap.input + pixel * tap.pixel_step + channel * int64_t{sizeof(T)};
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        const T* weights = at<T>(tap.weights, 0) + channel + v * V::lanes;
        const V weight = vectors == 1 ? V::load(weights, lanes) : V::load(weights);
#pragma GCC unroll 4
        for (int p = 0; p < pixels; ++p) {
          const T* input = at<T>(first, p * tap.pixel_step) + v * V::lanes;
          V& sum = sums[p * vectors + v];
          sum = fma(weight, vectors == 1 ? V::load(input, lanes) : V::load(input), sum);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < pixels * vectors; ++i) {
      sums[i].store(at<T>(run.out, (pixel + i / vectors) * run.out_step) + channel + i % vectors * V::lanes, lanes);
    }
  }
};

using DepthwiseKernel = void (*)(const PixelRun&);

inline bool is_depthwise(const ConvGeometry& geometry, int64_t element) {
  return geometry.in_features.size == 1 && geometry.out_features.size == 1 && geometry.groups.size > 1 &&
         geometry.groups.step == Steps{element, element, element} && geometry.has_terms();
}

inline int64_t tap_count(const ConvGeometry& geometry) {
  int64_t count = 1;
  for (const ConvAxis& axis : geometry.axes) count *= axis.taps;
  return count;
}

/// The scratch memory holds a pixel of zeros, then the taps.
inline MatrixNeeds depthwise_needs(const ConvGeometry& geometry, int64_t element) {
  const int64_t channels = geometry.groups.size;
  const bool is_dense = geometry.axes.back().step.out == channels * element;
  return {.scratch_bytes = round_up(channels * element, cache_line) + tap_count(geometry) * int64_t{sizeof(Tap)},
          .epilogue_run = is_dense ? channels * geometry.axes.back().outputs : channels};
}

/// Lists the taps of the pixel with the given index, and returns its offset in the output.
inline int64_t list_taps(const ConvGeometry& geometry, const Job& job, int64_t pixel, Tap* taps) {
  const ConvAxis& line = geometry.axes.back();
  const byte* const zeros = job.scratch;
  taps[0] = {job.a, line.stride * line.step.a, job.b};
  int64_t count = 1;
  int64_t out_offset = 0;
  for (int64_t i = geometry.axes.size() - 1; i >= 0; --i) {
    const ConvAxis& axis = geometry.axes[i];
    const int64_t output = pixel % axis.outputs;
    pixel /= axis.outputs;
    out_offset += output * axis.step.out;
    // Each tap of this axis gets a copy of the list so far. The first is made last, since it is made in place.
    for (int64_t t = axis.taps - 1; t >= 0; --t) {
      const int64_t position = axis.origin + output * axis.stride + t * axis.dilation;
      const bool is_inside = position >= 0 && position < axis.inputs;
      for (int64_t j = 0; j < count; ++j) {
        const Tap inner = taps[j];
        const byte* weights = inner.weights + t * axis.step.b;
        taps[t * count + j] = is_inside && inner.input != zeros
                                  ? Tap{inner.input + position * axis.step.a, inner.pixel_step, weights}
                                  : Tap{zeros, 0, weights};
      }
    }
    count *= axis.taps;
  }
  return out_offset;
}

inline void run_depthwise(DepthwiseKernel kernel, const ConvGeometry& geometry, int64_t element, const Job& job) {
  const int64_t pixel_bytes = geometry.groups.size * element;
  __builtin_memset(job.scratch, 0, static_cast<std::size_t>(pixel_bytes));
  Tap* const taps = at<Tap>(job.scratch, round_up(pixel_bytes, cache_line));
  const ConvAxis& line = geometry.axes.back();
  const int64_t longest_run = round_up(divide_up(2 * Finisher::run_bytes, pixel_bytes), 4);

  int64_t pixels = 1;
  for (const ConvAxis& axis : geometry.axes) pixels *= axis.outputs;
  const Range mine = job.share.of(pixels);
  for (int64_t pixel = mine.begin; pixel < mine.end;) {
    // A pixel whose window crosses an end of the line is a run of its own.
    const int64_t output = pixel % line.outputs;
    const int64_t position = line.origin + output * line.stride;
    const int64_t room = line.inputs - position - line.extent(1);
    const int64_t alike = position < 0 || room < 0 ? 1 : smaller(room / line.stride + 1, line.outputs - output);
    const int64_t count = smaller(smaller(alike, longest_run), mine.end - pixel);

    byte* const out = job.out + list_taps(geometry, job, pixel, taps);
    kernel({{taps, tap_count(geometry)}, count, geometry.groups.size, out, line.step.out});
    for (int64_t i = 0; job.finisher->is_wanted() && i < count; ++i) job.finisher->add(out + i * line.step.out, pixel_bytes);
    pixel += count;
  }
}

}  // namespace xshape::detail::kernels::matrix
