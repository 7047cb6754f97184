// The rules of the reductions that take several steps: spreads, norms and logarithms of sums.
#pragma once

#include <cstdint>

#include "xshape/ops/everyday/folds.hpp"

namespace xshape::detail::rules {

/// That of a magnitude.
constexpr ElementType measure_type(ElementType type) {
  return type == ElementType::c64 ? ElementType::f32 : type == ElementType::c128 ? ElementType::f64 : mean_type(type);
}

constexpr auto squared_magnitude(const auto& x) {
  const auto magnitude = xshape::abs(x);
  return magnitude * magnitude;
}

enum class Measure : std::uint8_t { variance, deviation, norm };

template <Measure measure, bool keeps, std::int64_t... axes>
struct Measured : Composite<1> {
  static constexpr const char* name = measure == Measure::norm       ? "norm"
                                      : measure == Measure::variance ? "var"
                                                                     : "stddev";

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axes...}, x[0]); }

  static constexpr auto variance(const auto& x) {
    return Mean<keeps, axes...>::compose(squared_magnitude(x - Mean<true, axes...>::compose(x)));
  }

  static constexpr auto compose(const auto& narrow) {
    return conversion<measure_type>(narrow).if_needed(
        conversion<wide_mean_type>(narrow).then(narrow, [](const auto& x) {
          if constexpr (measure == Measure::norm) {
            return xshape::sqrt(fold<keeps, axes...>(squared_magnitude(x), 0, xshape::add));
          } else if constexpr (measure == Measure::deviation) {
            return xshape::sqrt(variance(x));
          } else {
            return variance(x);
          }
        }));
  }
};

template <bool keeps, std::int64_t... axes>
struct LogSumExp : Composite<1> {
  static constexpr const char* name = "logsumexp";

  constexpr Result<void> check(Shapes x) const {
    if (auto suits = check_kind(name, x[0], float_kind); !suits) return suits;
    return check_axes(name, {axes...}, x[0]);
  }

  /// Shifted by the maximum, unless that is infinite.
  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& x) {
      const auto largest = Extremum<true, false, axes...>::compose(x);
      const auto shift = xshape::select(xshape::is_finite(largest), largest, 0);
      const auto keep = keeping_dims<axes...>(x);
      auto result = xshape::log(fold<false, axes...>(xshape::exponential(x - keep(shift)), 0, xshape::add)) + shift;
      if constexpr (keeps) {
        return keep(result);
      } else {
        return result;
      }
    });
  }
};

}  // namespace xshape::detail::rules
