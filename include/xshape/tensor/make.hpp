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

template <class Result>
constexpr Result with_unit_diagonal(Result zeros) {
  for (std::int64_t i = 0; i < smaller(zeros.dim(0), zeros.dim(1)); ++i) zeros(i, i) = typename Result::value_type(1);
  return zeros;
}

/// How many numbers `arange` gives, or why it gives none.
constexpr Result<std::int64_t> count_of_range(ElementType type, std::int64_t start, std::int64_t limit,
                                              std::int64_t step) {
  if (step == 0) return Error("arange: the step must not be 0");
  if (step > 0 ? limit <= start : limit >= start) return 0;
  const Checked span = Checked(limit) - start - (step < 0 ? -1 : 1);
  if (span.overflowed || span.value == INT64_MIN || span.value / step == INT64_MAX)
    return Error("arange: there are too many values");
  const std::int64_t steps = span.value / step;
  if (!is_value_of(type, start) || !is_value_of(type, start + steps * step))
    return Error("arange: the element type cannot hold all the values");
  return steps + 1;
}

template <class Result>
constexpr Result counting(Result result, std::int64_t start, std::int64_t step) {
  for (std::int64_t i = 0; i < result.size(); ++i)
    result.data()[i] = scalar_as<typename Result::value_type>(start + i * step);
  return result;
}

template <class Result>
constexpr Result evenly_spaced(Result result, double first, double last) {
  using T = typename Result::value_type;
  static_assert(is_floating(element_type_of<T>), "linspace: the elements must be floating; arange gives integers");
  for (std::int64_t i = 0; i < result.size(); ++i)
    result.data()[i] = scalar_as<T>(spaced(first, last, i, result.size()));
  return result;
}

}  // namespace detail

// Each takes its sizes as template arguments, or else as arguments, and then gives `dyn` ones.

/// Ones on the diagonal.
template <class T, std::int64_t rows, std::int64_t columns = rows>
constexpr Tensor<T, rows, columns> eye() {
  return detail::with_unit_diagonal(Tensor<T, rows, columns>());
}
template <class T>
constexpr Tensor<T, dyn, dyn> eye(std::int64_t rows, std::int64_t columns) {
  return detail::with_unit_diagonal(Tensor<T, dyn, dyn>(rows, columns));
}
template <class T>
constexpr Tensor<T, dyn, dyn> eye(std::int64_t size) {
  return eye<T>(size, size);
}

/// From `start` up to `limit`, which is left out.
template <class T, std::int64_t start, std::int64_t limit, std::int64_t step = 1>
constexpr auto arange() {
  constexpr std::int64_t count = [] {
    const Result<std::int64_t> counted = detail::count_of_range(element_type_of<T>, start, limit, step);
    return counted ? *counted : -1;
  }();
  static_assert(step != 0, "arange: the step must not be 0");
  static_assert(step == 0 || count >= 0, "arange: the element type cannot hold all the values");
  return detail::counting(Tensor<T, detail::larger(count, 0)>(), start, step);
}
template <class T, std::int64_t limit>
constexpr auto arange() {
  return arange<T, 0, limit>();
}
template <class T, detail::index_type Step = std::int64_t>
constexpr Tensor<T, dyn> arange(detail::index_type auto start, detail::index_type auto limit, Step step = 1) {
  const auto first = static_cast<std::int64_t>(start), stride = static_cast<std::int64_t>(step);
  const std::int64_t count =
      detail::count_of_range(element_type_of<T>, first, static_cast<std::int64_t>(limit), stride).value();
  return detail::counting(Tensor<T, dyn>(count), first, stride);
}
template <class T>
constexpr Tensor<T, dyn> arange(detail::index_type auto limit) {
  return arange<T>(0, limit);
}

/// Evenly spaced, with both ends.
template <class T, std::int64_t count>
constexpr Tensor<T, count> linspace(double first, double last) {
  return detail::evenly_spaced(Tensor<T, count>(), first, last);
}
template <class T>
constexpr Tensor<T, dyn> linspace(double first, double last, std::int64_t count) {
  return detail::evenly_spaced(Tensor<T, dyn>(count), first, last);
}

}  // namespace xshape
