// Holds a function of tensors against the reference evaluator, on each instruction set.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <string>

#include "difference.hpp"
#include "simd/support.hpp"
#include "xshape/xshape.hpp"

// The types of a TEST_CASE_TEMPLATE. clang-tidy would only read the same lines again for each.
#ifdef __clang_analyzer__
#define EACH_OF(first, ...) first
#else
#define EACH_OF(...) __VA_ARGS__
#endif

namespace loop_tests {

namespace xs = xshape;
using namespace xshape::types;

enum class Values : bool { tame, with_edges };

template <class T>
T drawn_element(Values values) {
  static std::mt19937_64 random(11);
  using Limits = std::numeric_limits<T>;
  const bool is_edge = values == Values::with_edges && random() % 4 == 0;
  if constexpr (std::is_floating_point_v<T>) {
    const T edges[] = {0,
                       -T{0},
                       1,
                       -2,
                       0.5,
                       2.5,
                       255,
                       300,
                       -129,
                       0x1p31,
                       0x1p32,
                       -0x1p63,
                       0x1p64,
                       Limits::infinity(),
                       -Limits::infinity(),
                       Limits::quiet_NaN()};
    return is_edge ? edges[random() % std::size(edges)] : std::uniform_real_distribution<T>(-2, 2)(random);
  } else if constexpr (std::is_same_v<T, bool>) {
    return random() % 2 == 0;
  } else {
    const T edges[] = {Limits::min(), Limits::max(), static_cast<T>(-1), 8 * sizeof(T), static_cast<T>(random())};
    return is_edge ? edges[random() % std::size(edges)] : static_cast<T>(static_cast<int>(random() % 13) - 4);
  }
}

template <class X>
X drawn(Values values, auto... open) {
  X x(open...);
  for (auto& each : x) each = drawn_element<typename X::value_type>(values);
  return x;
}

template <class X>
X tame(auto... open) {
  return drawn<X>(Values::tame, open...);
}

inline xs::Literal literal_of(const auto& value) { return xs::detail::to_literal(value).value(); }

[[gnu::noinline]] inline void check_on_each_set(const xs::Result<xs::Computation>& traced,
                                                xs::Span<const xs::Literal> arguments,
                                                const std::function<xs::Literal()>& computed) {
  const xs::Literal expected = xs::evaluate(traced.value(), arguments).value();
  CAPTURE(traced->program_shape());
  simd_tests::on_each_set([&] { CHECK(support::difference(computed(), expected, 3e-5) == ""); });
}

/// `function` may be fused or not. What is traced is the same.
void check(const auto& function, const auto&... x) {
  check_on_each_set(xs::trace(function, x.shape()...), {literal_of(x)...}, [&] { return literal_of(function(x...)); });
}

}  // namespace loop_tests
