// The reductions, over named axes or over all.
#pragma once

#include <cstdint>

#include "xshape/everyday/folds.hpp"
#include "xshape/everyday/statistics.hpp"

namespace xshape {
namespace detail {

template <bool keeps>
struct KeepDims {};

}  // namespace detail

/// As a reduction's last argument: the reduced axes stay, with size 1, so that the result stretches against the
/// operand.
inline constexpr detail::KeepDims<true> keep_dims{};

// Each reduces over the axes that it is given, or over all. A negative axis counts from the end. The parentheses
// keep windows.h's macros from taking `min` and `max`.
#define XSHAPE_REDUCTION(function, ...)                                            \
  template <std::int64_t... axes, class X, bool keeps = false>                     \
  constexpr auto(function)(const X& x, detail::KeepDims<keeps> = {},               \
                           detail::Location where = detail::Location::current()) { \
    using Call = detail::call_t<detail::Fixed<detail::rules::__VA_ARGS__>, X>;     \
    if constexpr (Call::refused) {                                                 \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();     \
    } else {                                                                       \
      return Call::run(where, x);                                                  \
    }                                                                              \
  }

XSHAPE_REDUCTION(sum, Total<false, keeps, axes...>)
XSHAPE_REDUCTION(mean, Mean<keeps, axes...>)
XSHAPE_REDUCTION(max, Extremum<true, keeps, axes...>)
XSHAPE_REDUCTION(min, Extremum<false, keeps, axes...>)
XSHAPE_REDUCTION(argmax, ArgExtremum<true, keeps, axes...>)
XSHAPE_REDUCTION(argmin, ArgExtremum<false, keeps, axes...>)
XSHAPE_REDUCTION(any, Quantifier<true, keeps, axes...>)
XSHAPE_REDUCTION(all, Quantifier<false, keeps, axes...>)

namespace detail::qualified {

XSHAPE_REDUCTION(prod, Total<true, keeps, axes...>)
XSHAPE_REDUCTION(var, Measured<rules::Measure::variance, keeps, axes...>)
XSHAPE_REDUCTION(stddev, Measured<rules::Measure::deviation, keeps, axes...>)
XSHAPE_REDUCTION(norm, Measured<rules::Measure::norm, keeps, axes...>)
XSHAPE_REDUCTION(logsumexp, LogSumExp<keeps, axes...>)

}  // namespace detail::qualified
#undef XSHAPE_REDUCTION

// clang-format off
/// The running sums along one axis; with none, along the flattened array.
template <std::int64_t... axis, class X>
constexpr auto cumsum(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::CumulativeSum<axis...>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}
// clang-format on

}  // namespace xshape
