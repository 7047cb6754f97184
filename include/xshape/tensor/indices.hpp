// The check of the indices that `take` and its kin are given, where they are data.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/tensor/cast.hpp"

namespace xshape::detail {

/// Calls `visit(index)` with each element of an array of integers, in its own type or in 64 bits.
template <class Indices>
constexpr void for_each_of(const Indices& indices, const auto& visit) {
  if constexpr (use_of<Indices> == Use::scalar) {
    visit(+indices);
  } else if constexpr (tensor_like<Indices>) {
    for (const auto index : indices) visit(+index);
  } else {
    const Literal all = to_literal(indices).value();
    const View view = all.view();
    const auto read = [&](const std::byte* element) {
      const Number index = load(view.type, element);
      is_signed_integer(view.type) ? visit(index.as_signed()) : visit(index.integer);
    };
    for_each_element(read, view);
  }
}

template <class Integer>
constexpr bool is_index_of(Integer index, std::int64_t size) {
  return std::cmp_less(index, size) && std::cmp_greater_equal(index, -size);
}

/// For operands whose shapes the rule has accepted.
template <class Rule>
constexpr bool are_indices_inside(const auto& x, const auto& indices, const auto&...) {
  const std::int64_t size = rules::size_along<Rule::indexed_axis>(x);
  bool are_inside = true;
  for_each_of(indices, [&](auto index) { are_inside &= is_index_of(index, size); });
  return are_inside;
}

/// Names the first that is not.
template <class Rule>
[[gnu::cold]] Error index_outside(const auto& x, const auto& indices, const auto&...) {
  const DynShape shape = rules::shape_now(x);
  const std::int64_t axis = rules::from_start(Rule::indexed_axis, shape.rank());
  const std::int64_t size = shape.sizes()[axis];
  Error first;
  for_each_of(indices, [&](auto index) {
    if (first.message().empty() && !is_index_of(index, size))
      first = error("{}: index {} is outside axis {} of {}, whose size is {}", {Rule::name, index, axis, shape, size});
  });
  return first;
}

}  // namespace xshape::detail
