// Integer arithmetic that remembers an overflow, so that a formula is written once and tested once, at its end.
#pragma once

#include <cstdint>

#include "xshape/core/compiler.hpp"

namespace xshape::detail {

struct Checked {
  constexpr Checked(std::int64_t start = 0) : value(start) {}

  friend constexpr Checked operator+(Checked lhs, Checked rhs) {
    Checked sum;
    sum.overflowed = add_overflows(lhs.value, rhs.value, sum.value) || lhs.overflowed || rhs.overflowed;
    return sum;
  }
  friend constexpr Checked operator-(Checked lhs, Checked rhs) {
    Checked rest;
    rest.overflowed = subtract_overflows(lhs.value, rhs.value, rest.value) || lhs.overflowed || rhs.overflowed;
    return rest;
  }
  friend constexpr Checked operator*(Checked lhs, Checked rhs) {
    Checked all;
    all.overflowed = multiply_overflows(lhs.value, rhs.value, all.value) || lhs.overflowed || rhs.overflowed;
    return all;
  }
  constexpr Checked& operator+=(Checked other) { return *this = *this + other; }
  constexpr Checked& operator*=(Checked other) { return *this = *this * other; }

  std::int64_t value;
  bool overflowed = false;
};

constexpr std::int64_t smaller(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
constexpr std::int64_t larger(std::int64_t a, std::int64_t b) { return a < b ? b : a; }

/// Never negative. Neither may be INT64_MIN.
constexpr std::int64_t greatest_common_divisor(std::int64_t a, std::int64_t b) {
  if (b != 0) return greatest_common_divisor(b, a % b);
  return a < 0 ? -a : a;
}

/// For n >= 0 and divisor > 0. Never overflows.
constexpr std::int64_t divide_up(std::int64_t n, std::int64_t divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

}  // namespace xshape::detail
