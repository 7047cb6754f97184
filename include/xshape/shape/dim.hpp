// The size of one dimension: known, at most a bound, or unknown until run time.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "xshape/core/error.hpp"
#include "xshape/core/small_vector.hpp"

namespace xshape {
namespace detail {

/// Not constexpr, so a compiler refuses the size and names this function.
[[noreturn]] inline void a_size_cannot_be_negative(std::int64_t size) { raise(error("size {} is negative", size)); }

}  // namespace detail

struct Dim {
  constexpr Dim() = default;

  template <class Integer>
    requires(std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>)
  constexpr Dim(Integer size) : code(static_cast<std::int64_t>(size)) {
    if (code < 0) detail::a_size_cannot_be_negative(code);
  }

  constexpr bool is_static() const { return code >= 0; }
  constexpr bool is_bounded() const { return code < -1; }
  constexpr bool is_unbounded() const { return code == -1; }

  /// The size, or the bound of a bounded one; -1 for `dyn`.
  constexpr std::int64_t size() const { return code >= -1 ? code : code == INT64_MIN ? INT64_MAX : -2 - code; }

  /// Whether an array whose dimension has this actual size fits.
  constexpr bool admits(std::int64_t actual) const {
    return actual >= 0 && (is_static() ? actual == code : is_unbounded() || actual <= size());
  }

  friend constexpr bool operator==(Dim lhs, Dim rhs) { return lhs.code == rhs.code; }
  template <class Integer>
    requires std::is_integral_v<Integer>
  friend constexpr bool operator==(Dim lhs, Integer rhs) {
    return lhs.is_static() && lhs.code == static_cast<std::int64_t>(rhs);
  }

  /// Public only so that a Dim can be a template argument: n for a known size, -1 for `?`, -2 - n for `<=n`.
  std::int64_t code = 0;
};

/// A size that is unknown until run time: `?`.
inline constexpr Dim dyn = [] {
  Dim unknown;
  unknown.code = -1;
  return unknown;
}();

/// A run-time size of at most `bound`: `<=bound`. There is one code too few, so 2^63 - 2 loosens to 2^63 - 1.
constexpr Dim bounded(std::int64_t bound) {
  Dim result = bound;
  result.code = bound == INT64_MAX ? INT64_MIN : -2 - bound;
  return result;
}

/// The sizes of a shape.
using Sizes = SmallVector<Dim>;

namespace detail {

constexpr Writer& operator<<(Writer& out, Dim dim) {
  if (dim.is_unbounded()) return out << '?';
  return out << (dim.is_bounded() ? "<=" : "") << dim.size();
}

}  // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Dim dim) {
  return out << detail::format("{}", dim);
}

}  // namespace xshape
