// How two values differ. What is exact is compared exactly.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "xshape/literal/print.hpp"

namespace support {

/// Empty if the values agree: integers and preds exactly, and floats and both parts of complex numbers to a relative
/// `tolerance`. A NaN agrees with a NaN.
inline std::string difference(const xshape::Literal& got, const xshape::Literal& want, double tolerance = 0) {
  using namespace xshape::detail;
  if (got.shape() != want.shape()) return format("{} is not {}", got.shape(), want.shape());
  const auto is_close = [&](double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) return true;
    return std::isfinite(b) && std::abs(a - b) <= tolerance * (1 + std::abs(b));
  };
  const auto got_leaves = got.leaves();
  const auto want_leaves = want.leaves();
  for (std::int64_t leaf = 0; leaf < got_leaves.size(); ++leaf) {
    const xshape::ElementType type = got_leaves[leaf].type;
    for (std::int64_t i = 0; i < got_leaves[leaf].size(); ++i) {
      const xshape::LiteralView first{type, got_leaves[leaf].data + i * byte_width(type)};
      const xshape::LiteralView second{type, want_leaves[leaf].data + i * byte_width(type)};
      const Number a = load(type, first.data);
      const Number b = load(type, second.data);
      const bool is_same_pred = type != xshape::ElementType::pred || *first.data == *second.data;
      if (is_same_pred && a.integer == b.integer && is_close(a.real, b.real) && is_close(a.imag, b.imag)) continue;
      return format("leaf {} element {} is {}, not {}", leaf, i, to_string(first), to_string(second));
    }
  }
  return "";
}

}  // namespace support
