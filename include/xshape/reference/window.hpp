// Which elements a sliding window covers.
#pragma once

#include "xshape/infer/attributes.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// The taps of a window that fall on elements rather than on padding or holes, and those elements.
struct Coverage {
  Positions taps{0, 0};
  Positions elements{0, 0};
};

constexpr Index greatest_common_divisor(Index a, Index b) { return b == 0 ? a : greatest_common_divisor(b, a % b); }

/// Element i lies at i * base_dilation, and tap k at position * stride - padding_low + k * window_dilation. Both are
/// evenly spaced, so where they meet is too.
constexpr Coverage coverage(const WindowDim& window, Index size, Index position) {
  const Checked start = Checked(position) * window.stride - window.padding_low;
  const Checked end = start + Checked(window.size - 1) * window.window_dilation;
  if (start.overflowed || (!end.overflowed && end.value < 0)) return {};

  const Index last = end.overflowed ? size - 1 : smaller(size - 1, end.value / window.base_dilation);
  const auto distance = [&](Index element) { return element * window.base_dilation - start.value; };
  Index first = divide_up(larger(start.value, 0), window.base_dilation);
  while (first <= last && distance(first) % window.window_dilation != 0) ++first;
  if (first > last) return {};

  const Index common = greatest_common_divisor(window.base_dilation, window.window_dilation);
  const Index step = window.window_dilation / common;
  const Index count = (last - first) / step + 1;
  return {{distance(first) / window.window_dilation, count, window.base_dilation / common}, {first, count, step}};
}

/// The elements under a window that slides along every dimension.
constexpr Box covered(const Window& window, const Dims& sizes, const Dims& position) {
  Box box;
  for (Index i = 0; i < sizes.size(); ++i) box.push_back(coverage(window[i], sizes[i], position[i]).elements);
  return box;
}

}  // namespace xshape::detail::reference
