// Holds a call on small static tensors against the reference evaluator, and counts its allocations.
#pragma once

#include "difference.hpp"
#include "samples.hpp"
#include "xshape/xshape.hpp"

long allocations_so_far();

inline void check_against_reference(const xs::Literal& actual, const Result<xs::Computation>& traced,
                                    xs::Span<const xs::Literal> arguments, long allocations) {
  CHECK(allocations == 0);
  CHECK(support::difference(actual, xs::evaluate(traced.value(), arguments).value(), 2e-5) == "");
}

inline xs::Literal as_literal(const auto& value) { return xs::detail::to_literal(value).value(); }

void check_small(const char* call, const auto& function, const auto&... tensors) {
  INFO(std::string(call));
  const long before = allocations_so_far();
  const auto result = function(tensors...);
  const long allocations = allocations_so_far() - before;
  check_against_reference(as_literal(result), xs::trace(function, tensors.shape()...), {as_literal(tensors)...},
                          allocations);
}

/// The first argument is the operands, in parentheses. The others are calls on them, as `a` and `b`.
#define CHECK_SMALL(operands, ...)                                                                                 \
  std::apply(                                                                                                      \
      [](const auto& first, const auto& second) {                                                                  \
        check_small(                                                                                               \
            #__VA_ARGS__,                                                                                          \
            []([[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b) { return xs::tuple(__VA_ARGS__); }, \
            first, second);                                                                                        \
      },                                                                                                           \
      std::forward_as_tuple operands)

template <class T, xs::Dim... sizes>
Tensor<T, sizes...> sample_of(std::int64_t seed = 0) {
  return xs::convert<T>(sample<sizes...>(seed) * (std::is_integral_v<T> ? 8 : 1));
}
