// Convolution and pooling over batches of images, and of signals.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/make.hpp"
#include "xshape/ops/algebra.hpp"

namespace xshape {

/// VALID keeps the window inside the image. SAME pads so that a size of n gives ceil(n / stride).
enum class PaddingMode : std::uint8_t { valid, same };
inline constexpr PaddingMode valid = PaddingMode::valid;
inline constexpr PaddingMode same = PaddingMode::same;

struct Conv2d {
  Dims strides{1, 1};
  PaddingMode padding = valid;
  Dims dilation{1, 1};
  std::int64_t groups = 1;
  ConvDims layout = nhwc;
};

struct Conv1d {
  std::int64_t stride = 1;
  PaddingMode padding = valid;
  std::int64_t dilation = 1;
  std::int64_t groups = 1;
  bool channels_first = false;  // NCW signals and OIW kernels, not NWC and WIO
};

struct Pool2d {
  Dims window{2, 2};
  Dims strides{};  // the window's, if empty
  PaddingMode padding = valid;
  ConvDims layout = nhwc;
};

namespace detail::rules {

/// One template argument: the whole struct, a padding, a layout, or an integer that serves every axis.
template <class Options, class T>
constexpr void set_option(Options& options, const T& given, [[maybe_unused]] bool& has_window) {
  constexpr bool is_1d = std::is_same_v<Options, Conv1d>;
  if constexpr (std::is_same_v<T, PaddingMode>) {
    options.padding = given;
  } else if constexpr (std::is_same_v<T, ConvDims> && is_1d) {
    options.channels_first = given.input_feature == 1;
  } else if constexpr (std::is_same_v<T, ConvDims>) {
    options.layout = given;
  } else if constexpr (!std::is_integral_v<T>) {
    options = given;
  } else if constexpr (is_1d) {
    options.stride = given;
  } else if constexpr (std::is_same_v<Options, Pool2d>) {
    (has_window ? options.strides : options.window) = Dims::filled(2, given);
    has_window = true;
  } else {
    options.strides = Dims::filled(2, given);
  }
}

template <class Options>
constexpr Options options_from(const auto&... given) {
  Options options;
  [[maybe_unused]] bool has_window = false;
  (set_option(options, given, has_window), ...);
  return options;
}

constexpr Result<void> check_pair(const char* op, const char* role, const Dims& pair) {
  if (pair.size() != 2 || pair[0] < 1 || pair[1] < 1)
    return error("{}: {} {} must be two positive numbers", {op, role, pair});
  return {};
}

constexpr Result<void> check_image(const char* op, const DynShape& x, const ConvDims& layout, PaddingMode padding,
                                   const Dims& strides) {
  if (x.rank() != 4) return error("{}: input {} must have rank 4: a batch, two spatial axes and the channels", {op, x});
  if (layout.input_spatial.size() != 2 || !are_dimensions(layout.input_spatial, 4) ||
      layout.kernel_spatial.size() != 2 || !are_dimensions(layout.kernel_spatial, 4))
    return error("{}: the layout must name two spatial axes, as xs::nhwc and xs::nchw do", {op});
  XSHAPE_RETURN_IF_ERROR(check_pair(op, "strides", strides));
  for (std::int64_t i = 0; i < 2; ++i)
    if (padding == same && strides[i] > 1 && x.dims()[layout.input_spatial[i]].is_bounded())
      return error("{}: SAME padding with a stride depends on the size, which in {} is only bounded", {op, x});
  return {};
}

/// An unknown size gives an unknown result, whatever its padding.
constexpr Dims at_least_one(Dims sizes) {
  for (std::int64_t& size : sizes) size = larger(size, 1);
  return sizes;
}

constexpr Convolution convolution_of(const Conv2d& options, const DynShape& x, const DynShape& kernel) {
  Window window{.strides = options.strides, .window_dilation = options.dilation};
  if (options.padding == same) {
    window.sizes = at_least_one(permute(kernel.sizes(), options.layout.kernel_spatial));
    window = same_padding(at_least_one(permute(x.sizes(), options.layout.input_spatial)), window);
    // The padding is for these sizes. With a named kernel they stay, so that its name does not enter the result.
    if (!has_names(kernel.with_dims(permute(kernel.dims(), options.layout.kernel_spatial)))) window.sizes = {};
  }
  return {{}, window, options.layout, {options.groups}};
}

constexpr const Dims& strides_of(const Pool2d& options) {
  return options.strides.empty() ? options.window : options.strides;
}

constexpr ReduceWindow windows_of(const Pool2d& options, const DynShape& x) {
  Window window{Dims::filled(4, 1), Dims::filled(4, 1)};
  for (std::int64_t i = 0; i < 2; ++i) {
    window.sizes[options.layout.input_spatial[i]] = options.window[i];
    window.strides[options.layout.input_spatial[i]] = strides_of(options)[i];
  }
  if (options.padding == same) window = same_padding(at_least_one(x.sizes()), window);
  return {{}, window};
}

template <Conv2d options>
struct Convolve2d : Composite<2> {
  static constexpr const char* name = "conv2d";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_image(name, x[0], options.layout, options.padding, options.strides));
    if (x[1].rank() != 4)
      return error("{}: kernel {} must have rank 4: two spatial axes, and channels in and out", {name, x[1]});
    return check_pair(name, "dilation", options.dilation);
  }

  static constexpr auto compose(const auto& x, const auto& kernel) {
    return step([](Shapes in) { return convolution_of(options, in[0], in[1]); }, x, kernel)(x, kernel);
  }
};

template <Conv1d options>
struct Convolve1d : Composite<2> {
  static constexpr const char* name = "conv1d";

  constexpr Result<void> check(Shapes x) const {
    for (const DynShape& each : x)
      if (each.rank() != 3) return error("{}: input {} and kernel {} must both have rank 3", {name, x[0], x[1]});
    if (options.stride < 1 || options.dilation < 1)
      return error("{}: stride {} and dilation {} must be positive", {name, options.stride, options.dilation});
    if (options.padding == same && options.stride > 1)
      return check_sized_axis(name, options.channels_first ? 2 : 1, x[0]);
    return {};
  }

  static constexpr auto compose(const auto& x, const auto& kernel) {
    constexpr auto make = [](Shapes in) {
      Conv2d all{
          {options.stride}, options.padding, {options.dilation}, options.groups, {0, 2, {1}, 1, 2, {0}, 0, 2, {1}}};
      if (options.channels_first) all.layout = {0, 1, {2}, 1, 0, {2}, 0, 1, {2}};
      return convolution_of(all, in[0], in[1]);
    };
    return step(make, x, kernel)(x, kernel);
  }
};

template <bool is_max, Pool2d options>
struct Pool : Composite<1> {
  static constexpr const char* name = is_max ? "max_pool2d" : "average_pool2d";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_kind(name, x[0], is_max ? Kinds(logical_kinds | float_kind) : float_kind));
    XSHAPE_RETURN_IF_ERROR(check_pair(name, "window", options.window));
    return check_image(name, x[0], options.layout, options.padding, strides_of(options));
  }

  static constexpr auto compose(const auto& x) {
    const auto pool = step([](Shapes in) { return windows_of(options, in[0]); }, x);
    if constexpr (is_max) {
      return pool(x, Extreme{false}, xshape::maximum);
    } else {
      return in_wide_floats(x, [&](const auto& wide) {
        if constexpr (options.padding == valid) {
          return pool(wide, 0, xshape::add) / product(options.window);
        } else {
          return pool(wide, 0, xshape::add) / pool(ones_like(wide), 0, xshape::add);
        }
      });
    }
  }
};

}  // namespace detail::rules

// clang-format off
/// By default NHWC images, HWIO kernels, stride 1 and VALID. The options are a Conv2d, or any of a stride, `xs::same`
/// and `xs::nchw`: conv2d<2, xs::same>(x, w).
template <auto... options, class X, class Kernel>
constexpr auto conv2d(const X& x, const Kernel& kernel, detail::Location where = detail::Location::current()) {
  using namespace detail::rules;
  using Call = detail::call_t<detail::Fixed<Convolve2d<options_from<Conv2d>(options...)>>, X, Kernel>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x, kernel);
}

namespace detail::qualified {

/// The same along one axis, with NWC signals and WIO kernels. The options are a Conv1d, or as above.
template <auto... options, class X, class Kernel>
constexpr auto conv1d(const X& x, const Kernel& kernel, Location where = Location::current()) {
  using Call = call_t<Fixed<rules::Convolve1d<rules::options_from<Conv1d>(options...)>>, X, Kernel>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(where, x, kernel);
}

}  // namespace detail::qualified

/// By default NHWC, a 2x2 window, a stride of the window's size, and VALID. The options are a Pool2d, or any of a
/// window size, a stride after it, `xs::same` and `xs::nchw`: max_pool2d<3, 2, xs::same>(x).
template <auto... options, class X>
constexpr auto max_pool2d(const X& x, detail::Location where = detail::Location::current()) {
  using namespace detail::rules;
  using Call = detail::call_t<detail::Fixed<Pool<true, options_from<Pool2d>(options...)>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

/// Likewise. Padding does not count towards an average.
template <auto... options, class X>
constexpr auto average_pool2d(const X& x, detail::Location where = detail::Location::current()) {
  using namespace detail::rules;
  using Call = detail::call_t<detail::Fixed<Pool<false, options_from<Pool2d>(options...)>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}
// clang-format on

}  // namespace xshape
