// The check of a call's sizes. The compiler has run the rule on the types, so where the actual sizes are equal too, a
// few compares are enough. Only other sizes take the rule again, for its sentence.
#pragma once

#include <cstddef>
#include <utility>

#include "xshape/tensor/loops/write.hpp"
#include "xshape/tensor/names.hpp"
#include "xshape/tensor/outline.hpp"

namespace xshape::detail::loops {

/// The form of operand i. A C++ scalar has the element type that it adopts.
template <class C, std::size_t i>
struct OperandForm;
template <class Maker, class Applieds, class... Operands, std::size_t i>
struct OperandForm<Call<Maker, Applieds, Operands...>, i> {
  static constexpr auto get() {
    if constexpr (use_of<nth_t<i, Operands...>> == Use::scalar) {
      return Shape<native_t<operand_type<Call<Maker, Applieds, Operands...>, i>>>{};
    } else {
      return form_t<nth_t<i, Operands...>>{};
    }
  }
};
template <class C, std::size_t i>
using operand_form_t = decltype(OperandForm<C, i>::get());

template <class Maker, std::size_t count>
[[gnu::noinline, gnu::cold]] constexpr Result<DynShape> inferred(Shapes actual) {
  using Rule = typename Maker::Rule;
  const Rule rule = Maker::rule();
  if constexpr (Rule::is_fused && !requires { rule.infer(actual); }) {  // Its steps check the rest.
    if (const Result<void> checked = rule.check(actual); !checked) return renamed(Rule::name, checked.error());
    return DynShape();
  } else {
    return infer_with<count>(rule, actual, {});
  }
}

[[gnu::noinline, gnu::cold]] constexpr DynShape shape_with(ElementType type, const Index* sizes, Index rank) {
  return {type, Dims(Span<const Index>(sizes, rank))};
}

/// Throws unless the rule takes these sizes.
template <class Maker, class Form, class... Forms>
[[gnu::noinline, gnu::cold]] constexpr void check_by_rule(sizes_t<Forms>... sizes) {
  const DynShape actual[] = {shape_with(Forms::element_type(), sizes.actual, sizes.count)...};
  const Result<DynShape> result = inferred<Maker, sizeof...(Forms)>(actual);
  if constexpr ((is_named<Form> || ... || is_named<Forms>)) {
    const DynShape declared[] = {names_of<Forms>()..., result && result->is_array() ? names_of<Form>() : DynShape()};
    static_cast<void>(with_names_checked(Maker::Rule::name, declared, actual, result).value());
  } else {
    static_cast<void>(result.value());
  }
}

template <class C, class Numbering = std::make_index_sequence<C::Inputs::count>>
struct Check;
template <class C, std::size_t... i>
struct Check<C, std::index_sequence<i...>> {
  [[gnu::always_inline]] static constexpr void unless([[maybe_unused]] bool is_plain_to_see,
                                                      [[maybe_unused]] const auto&... sizes) {
    if constexpr (!C::is_settled())
      if (!is_plain_to_see) [[unlikely]]
        check_by_rule<typename C::Maker, decltype(C::form()), operand_form_t<C, i>...>(sizes...);
  }
};

/// Each axis of an operand of this rank, as the last ones of so many.
constexpr Sources trailing(Index rank, Index joint_rank) {
  Sources sources;
  for (Index d = rank - joint_rank; d < rank; ++d) sources.add(larger(d, Source::none));
  return sources;
}

/// An operand, with where each axis of the joint ones comes from in it.
template <class Form, Sources sources>
struct Aligned {
  using Sizes = sizes_t<Form>;

  template <int d>
  static constexpr int axis = sources.of[d].axis;

  /// In the type; 1 where it has no such axis.
  static constexpr Index size(int d) { return sources.of[d].axis < 0 ? 1 : Sizes::in_type[sources.of[d].axis]; }
  static constexpr Dim dim(int d) { return sources.of[d].axis < 0 ? Dim(1) : Form::dim(sources.of[d].axis); }

  /// Takes its actual sizes into `joint`, which starts as the types have it, or at 1.
  template <int... d>
  [[gnu::always_inline]] static constexpr void join(const Sizes& own, Index* joint, std::integer_sequence<int, d...>) {
    ((joint[d] = size(d) == open && joint[d] == 1 ? own[larger(axis<d>, 0)] : joint[d]), ...);
  }
  template <bool may_stretch, int... d>
  [[gnu::always_inline]] static constexpr bool agrees(const Sizes& own, const Index* joint,
                                                      std::integer_sequence<int, d...>) {
    return ((axis<d> < 0 || (may_stretch && size(d) == 1) || own[larger(axis<d>, 0)] == joint[d]) && ...);
  }

  template <class Node>
  [[gnu::always_inline]] static constexpr auto moved(const Node& node) {
    if constexpr (Sizes::count == 0 || is_in_place()) {
      return node;
    } else {
      return node.moved(move_t<Sizes::count, sources>{});
    }
  }

  static constexpr bool is_in_place() {
    for (int d = 0; d < sources.count; ++d)
      if (sources.of[d].axis != d) return false;
    return true;
  }

  static constexpr int joint_rank = sources.count;
  static constexpr bool has_names = is_named<Form>;
};

/// The axes that some operands share. If `may_stretch`, a size of 1 in a type goes with any.
template <bool may_stretch, class... Operands>
class Joint {
  static constexpr int rank = nth_t<0, Operands...>::joint_rank;
  using Axes = std::make_integer_sequence<int, rank>;

  static constexpr Index size(int d) {
    Index result = 1;
    for (const Index each : {Operands::size(d)...})
      if (each != 1 && (result == 1 || result == open)) result = each;
    return result;
  }

  template <int... d>
  static auto sizes_for(std::integer_sequence<int, d...>) -> Numbers<size(d)...>;

  /// Whether a name on one axis may contradict one on another.
  static constexpr bool has_related_names() {
    if constexpr ((0 + ... + (Operands::has_names ? 1 : 0)) > 1) {
      for (int d = 0; d < rank; ++d)
        for (int e = 0; e < d; ++e)
          for (const Dim& a : {Operands::dim(d)...})
            for (const Dim& b : {Operands::dim(e)...})
              if (a.is_named() && b.is_named() && (a == b || !is_one_name(a.name()) || !is_one_name(b.name())))
                return true;
    }
    return false;
  }

 public:
  using Sizes = decltype(sizes_for(Axes{}));

  [[gnu::always_inline]] constexpr explicit Joint(const typename Operands::Sizes&... each) {
#pragma GCC unroll 8
    for (int d = 0; d < rank; ++d) sizes.actual[d] = Sizes::in_type[d] == open ? 1 : Sizes::in_type[d];
    (Operands::join(each, sizes.actual, Axes{}), ...);
    are_equal = !std::bool_constant<has_related_names()>() &&
                (Operands::template agrees<may_stretch>(each, sizes.actual, Axes{}) && ...);
  }

  Sizes sizes;
  bool are_equal = false;
};

}  // namespace xshape::detail::loops
