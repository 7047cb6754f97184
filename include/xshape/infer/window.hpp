// How many places a sliding window has, and the usual ways to pad for one.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/infer/attributes.hpp"
#include "xshape/infer/checks.hpp"

namespace xshape {
namespace detail::rules {

/// The span of `size` elements that stand `dilation` apart.
constexpr Checked dilated(std::int64_t size, std::int64_t dilation) {
  return size == 0 ? Checked(0) : Checked(size - 1) * dilation + 1;
}

/// Whether the list is empty, or has `count` entries from `least` to `most`.
constexpr bool suits_window(const Dims& list, std::int64_t count, std::int64_t least, std::int64_t most) {
  for (std::int64_t i = 0; i < list.count; ++i)
    if (list[i] < least || list[i] > most) return false;
  return list.count == 0 || list.count == count;
}

/// The window slides over `count` dimensions of `operand`.
constexpr Result<void> check_window(const char* op, const Window& window, std::int64_t count, Quoted operand) {
  const struct {
    const char* name;
    const Dims& list;
    std::int64_t least = 1;
    std::int64_t most = INT64_MAX;
  } fields[] = {{"sizes", window.sizes},
                {"strides", window.strides},
                {"padding_low", window.padding_low, INT64_MIN},
                {"padding_high", window.padding_high, INT64_MIN},
                {"base_dilation", window.base_dilation},
                {"window_dilation", window.window_dilation},
                {"reversal", window.reversal, 0, 1}};
  for (const auto& field : fields) {
    if (suits_window(field.list, count, field.least, field.most)) continue;
    if (field.list.size() != count)
      return error("{}: window {} {} has length {}, but the window slides over {} dimensions of {}",
                   {op, field.name, field.list, field.list.size(), count, operand});
    return error("{}: window {} {} over {} must all be {}",
                 {op, field.name, field.list, operand, field.most == 1 ? "0 or 1" : "positive"});
  }
  return {};
}

/// How many places the window has along `size` elements; 0 if it does not fit, and -1 if the arithmetic overflows.
constexpr std::int64_t window_places(std::int64_t size, const WindowDim& window) {
  const Checked padded = dilated(size, window.base_dilation) + window.padding_low + window.padding_high;
  const Checked span = dilated(window.size, window.window_dilation);
  if (padded.overflowed || span.overflowed) return -1;
  if (padded.value < span.value) return 0;
  return window.stride == 1 ? padded.value - span.value + 1 : (padded.value - span.value) / window.stride + 1;
}

/// `window_places` where the size or the window's `extent` is named. It is right wherever it is not negative, unless a
/// base dilation meets an empty operand. A run refuses those two cases.
XSHAPE_COLD constexpr Dim named_places(const Dim& size, const Dim& extent, const WindowDim& window) {
  const Formula padded = (size.formula() - 1) * window.base_dilation + 1 + window.padding_low + window.padding_high;
  const Formula span = (extent.formula() - 1) * window.window_dilation + 1;
  return Dim::of(rounded_down(padded - span, window.stride) + 1);
}

constexpr Error window_overflows(const char* op, const DynShape& operand, std::int64_t dimension) {
  return error("{}: the window or the padded size overflows 64 bits in dimension {} of {}", {op, dimension, operand});
}

/// An element of `type` for each place of a window that slides over every dimension.
constexpr Result<DynShape> windowed(const char* op, const DynShape& operand, const Window& window, ElementType type) {
  XSHAPE_RETURN_IF_ERROR(check_window(op, window, operand.rank(), operand));
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    if (dims[i].is_named()) dims[i] = named_places(dims[i], window[i].size, window[i]);
    if (operand.dims()[i].is_unbounded()) continue;
    const std::int64_t places = window_places(dims[i].size(), window[i]);
    if (places < 0) return window_overflows(op, operand, i);
    dims[i] = marked_like(dims[i], places);
  }
  return array_result(op, type, dims);
}

constexpr Window padded_to_same(const Dims& sizes, Window window, bool odd_one_first) {
  const char* op = "same_padding";
  window.padding_low = window.padding_high = {};
  check_window(op, window, sizes.size(), sizes).value();
  if (window.sizes.size() != sizes.size()) raise(error("{}: the window over {} needs its sizes", {op, sizes}));
  Padding padding;
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0) raise(error("{}: the sizes {} must be known, and not negative", {op, sizes}));
    const WindowDim dim = window[i];
    const Checked base = dilated(sizes[i], dim.base_dilation);
    const Checked span = dilated(dim.size, dim.window_dilation);
    if (base.overflowed || span.overflowed) raise(error("{}: dilating {} overflows 64 bits", {op, sizes}));
    const std::int64_t from_last_place = base.value == 0 ? span.value : (base.value - 1) % dim.stride + 1;
    const std::int64_t total = larger(span.value - from_last_place, 0);
    padding.low.push_back(odd_one_first ? total - total / 2 : total / 2);
    padding.high.push_back(total - padding.low.back());
  }
  window.padding_low = padding.low;
  window.padding_high = padding.high;
  return window;
}

}  // namespace detail::rules

// By value, or clang 14 and 16 refuse the call as a template argument.
// NOLINTBEGIN(performance-unnecessary-value-param)

/// SAME: `window`, padded so that it has ceil(size / stride) places along each of `input_sizes`. An odd element of
/// padding goes last. The window needs its `sizes`; one that is not valid is thrown as an Error.
constexpr Window same_padding(Dims input_sizes, Window window) {
  return detail::rules::padded_to_same(input_sizes, detail::move(window), false);
}

/// SAME_LOWER: likewise, but an odd element of padding goes first.
constexpr Window same_lower_padding(Dims input_sizes, Window window) {
  return detail::rules::padded_to_same(input_sizes, detail::move(window), true);
}

// NOLINTEND(performance-unnecessary-value-param)

/// VALID: `window` with no padding, so that it stays inside the input.
constexpr Window valid_padding(Window window) {
  window.padding_low = window.padding_high = {};
  return window;
}

}  // namespace xshape
