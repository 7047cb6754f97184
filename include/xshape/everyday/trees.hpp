// A function applied to each array of a tree, however its tuples and structs nest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/everyday/common.hpp"
#include "xshape/ops/control.hpp"

namespace xshape::detail {
namespace rules {

constexpr bool nest_alike(const DynShape& a, const DynShape& b) {
  if (a.is_tuple() != b.is_tuple() || a.elements().size() != b.elements().size()) return false;
  for (std::int64_t i = 0; i < a.elements().size(); ++i)
    if (!nest_alike(a.elements()[i], b.elements()[i])) return false;
  return true;
}

/// Gives its first operand.
struct NestAlike : Composite<variadic> {
  static constexpr const char* name = "tree_map";
  static constexpr bool needs_sizes = false;

  constexpr Result<DynShape> infer(Shapes x) const {
    for (const DynShape& each : x)
      if (!nest_alike(x[0], each)) return error("{}: the tuples of {} and {} do not nest alike", {name, x[0], each});
    return x[0];
  }
  static constexpr auto compose(const auto& first, const auto&...) { return first; }
};

}  // namespace rules

/// For operands whose tuples only their values tell.
template <class Dynamic, class First, class... Others>
constexpr Dynamic map_dynamic_leaves(const auto& function, const First& first, const Others&... others) {
  const DynShape shape = rules::shape_now(first);
  if (!shape.is_tuple()) return dynamic(function(first, others...));
  if constexpr (std::is_same_v<Dynamic, First>)
    if (shape.elements().empty()) return first;
  return Backend<use_of<Dynamic>>::tuple_of(shape.elements().size(), [&](std::int64_t i) -> Dynamic {
    return map_dynamic_leaves<Dynamic>(function, Backend<use_of<First>>::element(first, i),
                                       Backend<use_of<Others>>::element(others, i)...);
  });
}

template <class... Trees>
constexpr auto map_leaves(const auto& function, const Trees&... trees);

template <std::size_t i>
constexpr auto map_member(const auto& function, const auto&... trees) {
  return map_leaves(function, member_at<i>(trees)...);
}

/// No rule need look at static shapes again.
template <class Model, class... Members>
constexpr auto joined_members([[maybe_unused]] Members... members) {
  if constexpr (refills<Model, Members...>) {
    return joined_like<Model>(detail::move(members)...);
  } else if constexpr ((static_shape<Members> && ...)) {
    return Tuple<default_layout_t<Members>...>{};
  } else {
    return xshape::tuple(members...);
  }
}

template <class... Trees>
constexpr auto map_leaves(const auto& function, const Trees&... trees) {
  constexpr int count = member_count<form_t<nth_t<0, Trees...>>>;
  if constexpr (count > 0 && ((member_count<form_t<Trees>> == count) && ...)) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return joined_members<nth_t<0, Trees...>>(map_member<i>(function, trees...)...);
    }(std::make_index_sequence<count>{});
  } else if constexpr ((static_array_shape<form_t<Trees>> || ...)) {
    return function(trees...);
  } else {
    const auto first = Op<rules::NestAlike>{}(dynamic(trees)...);
    return [&](const auto&, const auto&... others) {
      using Dynamic = dynamic_t<decltype(function(first, dynamic(others)...))>;
      return map_dynamic_leaves<Dynamic>(function, first, dynamic(others)...);
    }(trees...);
  }
}

/// Whether the types tell that their tuples nest alike.
template <class... Trees>
concept nest_alike =
    (static_operand<Trees> && ...) &&
    (std::is_same_v<decltype(erased(form_t<nth_t<0, Trees...>>{})), decltype(erased(form_t<Trees>{}))> && ...) &&
    sizeof...(Trees) > 0;

namespace qualified {

// clang-format off
/// The first tree, with `function` of the arrays that stand at each place in `trees`.
template <class Function, class... Trees>
constexpr auto tree_map(const Function& function, const Trees&... trees) {
  using Call = call_t<Fixed<rules::NestAlike>, std::conditional_t<nest_alike<Trees...>, Shape<f32>, Trees>...>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return map_leaves(function, trees...);
}
// clang-format on

}  // namespace qualified
}  // namespace xshape::detail
