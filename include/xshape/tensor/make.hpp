// Tensors made from nothing but numbers. Being tensors, they go with shapes and with traced values too.
#pragma once

#include <cstdint>

#include "xshape/tensor/cast.hpp"

namespace xshape {
namespace detail {

/// Number i of `count` from `first` to `last`. The division comes last, so whole numbers are exact.
constexpr double spaced(double first, double last, std::int64_t i, std::int64_t count) {
  if (i == 0 || i == count - 1) return i == 0 ? first : last;
  constexpr double large = 0x1p900;
  const double half = last / 2 - first / 2;
  const double scale = half > large || half < -large ? large : 1;  // or else the product would overflow
  const double span = last / scale - first / scale;
  return (first / scale + span * static_cast<double>(i) / static_cast<double>(count - 1)) * scale;
}

}  // namespace detail

/// Ones on the diagonal.
template <class T, std::int64_t rows, std::int64_t columns = rows>
constexpr Tensor<T, rows, columns> eye() {
  Tensor<T, rows, columns> result;
  for (std::int64_t i = 0; i < detail::smaller(rows, columns); ++i) result(i, i) = T(1);
  return result;
}

/// From `start` up to `limit`, which is left out.
template <class T, std::int64_t start, std::int64_t limit, std::int64_t step = 1>
constexpr auto arange() {
  static_assert(step != 0, "arange: the step must not be 0");
  constexpr std::int64_t count = step == 0 ? 0 : detail::larger((limit - start + step - (step < 0 ? -1 : 1)) / step, 0);
  static_assert(count == 0 || (detail::is_value_of(element_type_of<T>, start) &&
                               detail::is_value_of(element_type_of<T>, start + (count - 1) * step)),
                "arange: the element type cannot hold all the values");
  Tensor<T, count> result{detail::Blank{}};
  for (std::int64_t i = 0; i < count; ++i) result.data()[i] = detail::scalar_as<T>(start + i * step);
  return result;
}

template <class T, std::int64_t limit>
constexpr auto arange() {
  return arange<T, 0, limit>();
}

/// Evenly spaced, with both ends.
template <class T, std::int64_t count>
constexpr Tensor<T, count> linspace(double first, double last) {
  static_assert(is_floating(element_type_of<T>), "linspace: the elements must be floating; arange gives integers");
  Tensor<T, count> result{detail::Blank{}};
  for (std::int64_t i = 0; i < count; ++i)
    result.data()[i] = detail::scalar_as<T>(detail::spaced(first, last, i, count));
  return result;
}

}  // namespace xshape
