// Comparing whole tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/core/sameness.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/tensor/cast.hpp"

namespace xshape {
namespace detail {

constexpr bool is_close(const Number& a, const Number& b, double relative, double absolute) {
  const double x = a.as_double();
  const double y = b.as_double();
  if (x == y && a.imag == b.imag) return a.is_inexact() || b.is_inexact() || a.integer == b.integer || relative > 0;
  const auto length = [](double real, double imag) {
    if (imag != 0) return __builtin_hypot(real, imag);
    return real < 0 ? -real : real;
  };
  const double size = length(y, b.imag);
  return size < __builtin_inf() && length(x - y, a.imag - b.imag) <= absolute + relative * size;
}

constexpr bool are_close(const Literal& a, const Literal& b, double relative, double absolute) {
  if (a.shape().is_array() != b.shape().is_array() || a.elements().size() != b.elements().size()) return false;
  bool close = true;
  for (std::int64_t i = 0; i < a.elements().size(); ++i)
    close = close && are_close(a.elements()[i], b.elements()[i], relative, absolute);
  if (!a.shape().is_array()) return close;

  const View x = a.view();
  View y = b.view();
  if (y.rank() == 0) y = {y.type, y.data, x.sizes, Dims::filled(x.rank(), 0)};
  if (x.sizes != y.sizes) return false;
  const auto compare = [&](const std::byte* left, const std::byte* right) {
    close = close && is_close(load(x.type, left), load(y.type, right), relative, absolute);
  };
  for_each_element(compare, x, y);
  return close;
}

/// For scalars, comparing the whole is comparing each element.
template <class A, class B>
using sameness_t = std::conditional_t<A::rank() == 0 && B::rank() == 0, bool, Sameness>;

template <class T>
concept comparable_array = tensor_like<T> || tiled_view<T>;

template <class A, class B>
concept comparable_arrays = comparable_array<A> && comparable_array<B> &&
                            element_type_of<typename A::value_type> == element_type_of<typename B::value_type>;

template <class A, class B>
constexpr bool are_equal(const A& a, const B& b) {
  if constexpr (tiled_view<A>) {
    return are_equal(b, a.untiled());
  } else if constexpr (tiled_view<B>) {
    return are_equal(a, b.untiled());
  } else {
    if (a.dims() != b.dims() || a.size() != b.size()) return false;  // one may have been moved from
    auto other = b.begin();
    for (const auto& element : a)
      if (!(element == *other++)) return false;
    return true;
  }
}

}  // namespace detail

/// The same sizes and equal elements. As for floats, NaN equals nothing and 0 equals -0. `xs::eq` is elementwise, and
/// an op refuses what these two give.
template <class A, class B>
  requires detail::comparable_arrays<A, B>
constexpr detail::sameness_t<A, B> operator==(const A& a, const B& b) {
  return detail::sameness_t<A, B>(detail::are_equal(a, b));
}

template <class A, class B>
  requires detail::comparable_arrays<A, B>
constexpr detail::sameness_t<A, B> operator!=(const A& a, const B& b) {
  return !(a == b);
}

/// Only to name the remedy.
template <tensor_like A, element B>
  requires(A::rank() > 0)
constexpr bool operator==(const A&, const B&) {
  return detail::Refuse{}.operator shape_error<detail::sentence<detail::NoEquality<A, B>>>*();
}

/// Whether the sizes are the same and |actual - expected| <= absolute + relative * |expected| for each element, as in
/// NumPy. Element types may differ, tuples are compared member by member, and `expected` may be one scalar for all.
template <operand A, operand B>
constexpr bool all_close(const A& actual, const B& expected, double relative = 1e-5, double absolute = 1e-8) {
  return detail::are_close(detail::to_literal(actual).value(), detail::to_literal(expected).value(), relative,
                           absolute);
}

}  // namespace xshape
