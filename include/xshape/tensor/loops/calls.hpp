// The term of an op's call. Each family of ops has a struct with
//   suits()               whether loops take this call
//   term(operands...)     its term, from those of the operands. Throws if their sizes break the rule
//   repeats<i>()          whether it reads elements of operand i many times over
//   keeps_axes<i>()       whether it takes operand i as that is, with no move
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/everyday/linear.hpp"
#include "xshape/tensor/loops/sizes.hpp"
#include "xshape/tensor/reducer.hpp"

namespace xshape::detail::loops {

/// No term grows much past this, so that a value that is used again and again costs no more each time.
inline constexpr int most_nodes = 96;

template <class C>
struct CallFacts {
  using Rule = typename C::Rule;
  using Form = decltype(C::form());
  using T = typename Form::value_type;
  using Sizes = sizes_t<Form>;
  template <std::size_t i>
  using Operand = operand_form_t<C, i>;
  static constexpr std::size_t arity = C::Inputs::count;

  template <class Node>
  [[gnu::always_inline]] static constexpr Term<Node, Sizes> result(const Node& node, const auto& sizes) {
    return {node, sizes_as<Sizes>(sizes)};
  }

  template <std::size_t>
  static constexpr bool repeats() {
    return false;
  }
  template <std::size_t>
  static constexpr bool keeps_axes() {
    return false;
  }
};

/// The base of the calls whose operands stretch to the result's sizes.
template <class C, class Numbering = std::make_index_sequence<C::Inputs::count>>
struct StretchingCall;

template <class C, std::size_t... i>
struct StretchingCall<C, std::index_sequence<i...>> : CallFacts<C> {
  using Facts = CallFacts<C>;
  static constexpr int rank = Facts::Sizes::count;

  template <std::size_t k>
  static constexpr Sources sources() {
    constexpr Index own_rank = operand_form_t<C, k>::rank();
    if constexpr (own_rank != 0 && own_rank != rank && requires { C::Maker::rule().alignment.dimensions; }) {
      const Dims places = C::Maker::rule().alignment.dimensions;
      Sources all;
      for (int d = 0; d < rank; ++d) all.add(places.index_of(d));
      return all;
    }
    return trailing(own_rank, rank);
  }

  template <std::size_t k>
  using Each = Aligned<operand_form_t<C, k>, sources<k>()>;

  [[gnu::always_inline]] static constexpr auto checked_sizes(const auto&... sizes) {
    if constexpr (C::is_settled()) {
      return typename Facts::Sizes{};
    } else {
      const Joint<true, Each<i>...> joint(sizes...);
      Check<C>::unless(joint.are_equal, sizes...);
      return joint.sizes;
    }
  }

  /// How often each element of operand k stands in the result, or `open`.
  template <std::size_t k>
  static constexpr Index copies() {
    Index count = 1;
    for (int d = 0; d < rank; ++d) {
      if (Each<k>::size(d) != 1) continue;
      if (Facts::Sizes::in_type[d] == open) return open;
      count *= smaller(Facts::Sizes::in_type[d], 64);
    }
    return count;
  }

  template <std::size_t k>
  static constexpr bool repeats() {
    return copies<k>() != 1;
  }
  template <std::size_t k>
  static constexpr bool keeps_axes() {
    return copies<k>() == 1 && Each<k>::is_in_place();
  }
};

template <class C>
struct ElementwiseCall : StretchingCall<C> {
  using Base = StretchingCall<C>;
  using T = typename Base::T;
  using Rule = typename C::Rule;
  using Last = typename operand_form_t<C, Base::arity - 1>::value_type;
  static constexpr Opcode opcode = Rule::opcode;

  static constexpr bool suits() {
    if (opcode == Opcode::bitcast_convert)
      return sizeof(T) == sizeof(Last) && !std::is_same_v<T, bool> && !std::is_same_v<Last, bool>;
    if constexpr (opcode == Opcode::clamp)
      return is_native_to<T>(opcode) && std::is_same_v<typename operand_form_t<C, 0>::value_type, T> &&
             std::is_same_v<Last, T>;
    return opcode != Opcode::reduce_precision && is_native_to<Last>(opcode);
  }

  template <class... Terms>
  [[gnu::always_inline]] static constexpr auto term(const Terms&... x) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) __attribute__((always_inline)) {
      return Base::result(node_of(Base::template Each<i>::moved(x.node)...), Base::checked_sizes(x.sizes...));
    }(std::index_sequence_for<Terms...>{});
  }

  template <class A>
  [[gnu::always_inline]] static constexpr auto node_of(const A& a) {
    if constexpr (opcode == Opcode::convert || opcode == Opcode::real) {
      return converted<T>(a);
    } else if constexpr (opcode == Opcode::bitcast_convert) {
      return Mapped<Bitcast<Last, T>, A>{a};
    } else {
      return Mapped<Arithmetic<opcode, Last, T>, A>{a};
    }
  }

  /// Of two floats, the wider wins.
  template <class A, class B>
  [[gnu::always_inline]] static constexpr auto node_of(const A& a, const B& b) {
    using Common = std::conditional_t<(sizeof(typename A::Value) > sizeof(Last)), typename A::Value, Last>;
    if constexpr (!std::is_same_v<typename A::Value, typename B::Value>) {
      return node_of(converted<Common>(a), converted<Common>(b));
    } else if constexpr (opcode == Opcode::compare) {
      constexpr bool is_total = Rule::ordering == Ordering::total && std::is_floating_point_v<Common>;
      return Mapped<Comparison<Rule::direction, is_total, Common>, A, B>{a, b};
    } else {
      return combined<opcode>(a, b);
    }
  }

  template <class A, class B, class Third>
  [[gnu::always_inline]] static constexpr auto node_of(const A& a, const B& b, const Third& c) {
    if constexpr (opcode == Opcode::select) {
      return Mapped<Selection<T>, A, decltype(converted<T>(b)), decltype(converted<T>(c))>{a, converted<T>(b),
                                                                                           converted<T>(c)};
    } else {
      return combined<Opcode::minimum>(combined<Opcode::maximum>(a, b), c);
    }
  }
};

/// Operand `value`, with the sizes of the other one.
template <class C, std::size_t value>
struct StretchCall : StretchingCall<C> {
  using Base = StretchingCall<C>;

  static constexpr bool suits() { return true; }

  [[gnu::always_inline]] static constexpr auto term(const auto&... x) {
    static_cast<void>(Base::checked_sizes(x.sizes...));
    Check<C>::unless(!grows(x.sizes...), x.sizes...);
    return Base::result(Base::template Each<value>::moved(nth<value>(x...).node), nth<1 - value>(x...).sizes);
  }

 private:
  /// Whether the value has more along an axis where the model's type has a 1.
  [[gnu::always_inline]] static constexpr bool grows(const auto&... sizes) {
    const auto& own = nth<value>(sizes...);
    bool any = false;
#pragma GCC unroll 8
    for (int d = 0; d < own.count; ++d) any |= Base::Sizes::in_type[Base::rank - own.count + d] == 1 && own[d] != 1;
    return any;
  }
};

template <class C>
struct IotaCall : CallFacts<C> {
  using Base = CallFacts<C>;

  static constexpr bool suits() { return true; }

  [[gnu::always_inline]] static constexpr auto term(const auto& model) {
    constexpr int axis = static_cast<int>(C::Maker::rule().dimension);
    constexpr Index size = Base::Sizes::in_type[axis];
    constexpr bool is_short = size != open && size <= INT32_MAX;
    using T = typename Base::T;
    using Counted = std::conditional_t<index_type<T>, T, std::conditional_t<is_short, s32, s64>>;
    const auto line = dense(static_cast<const Position<Counted>*>(nullptr), Numbers<size>{model.sizes[axis]});
    return Base::result(converted<T>(line.moved(move_t<1, along(axis)>{})), model.sizes);
  }

  template <std::size_t>
  static constexpr bool keeps_axes() {
    return true;
  }

 private:
  static constexpr Sources along(int axis) {
    Sources sources;
    for (int d = 0; d < Base::Sizes::count; ++d) sources.add(d == axis ? 0 : Source::none);
    return sources;
  }
};

/// The reduction of a node over all but its first `kept` axes. A few terms are written out.
template <Opcode opcode, int kept, class Node, class Sizes>
class Reduction {
  using T = typename Node::Value;

  static constexpr Index length() {
    Index count = 1;
    for (int d = kept; d < Sizes::count; ++d) count *= Sizes::in_type[d] == open ? 0 : smaller(Sizes::in_type[d], 64);
    return count;
  }

  template <Index i>
  [[gnu::always_inline]] static constexpr auto written_out(const Node& node, T initial) {
    if constexpr (i < 0) {
      return Constant<T>{initial};
    } else {
      move_t<Sizes::count, trailing(kept, kept)> at;
      Index rest = i;
#pragma GCC unroll 8
      for (int d = Sizes::count - 1; d >= kept; rest /= Sizes::in_type[d--]) at.starts[d] = rest % Sizes::in_type[d];
      return combined<opcode>(written_out<i - 1>(node, initial), node.moved(at));
    }
  }

 public:
  [[gnu::always_inline]] static constexpr auto of(const Node& node, const Sizes& sizes, T initial) {
    if constexpr (length() == 1 ||
                  (length() >= 2 && length() <= longest_period && length() * Node::traits.nodes <= most_nodes)) {
      return written_out<length() - 1>(node, initial);
    } else {
      return Folded<opcode, kept, Node, Sizes>{node, sizes, initial};
    }
  }
};

template <Opcode opcode, int kept, class Node, class Sizes>
[[gnu::always_inline]] constexpr auto reduced(const Node& node, const Sizes& sizes, typename Node::Value initial) {
  return Reduction<opcode, kept, Node, Sizes>::of(node, sizes, initial);
}

template <class C>
struct ReduceCall : CallFacts<C> {
  using Base = CallFacts<C>;
  using T = typename Base::T;
  static constexpr Opcode reducer = reducer_in<C>;

  static constexpr bool suits() {
    return FoldOpcodes::contains(reducer) && is_native_to<T>(reducer) &&
           std::is_same_v<typename operand_form_t<C, 0>::value_type, T> &&
           std::is_same_v<operand_form_t<C, 1>, Shape<T>>;
  }

  [[gnu::always_inline]] static constexpr auto term(const auto& x, const auto& initial) {
    using Ordered = Aligned<operand_form_t<C, 0>, kept_first()>;
    const auto sizes = Joint<false, Ordered>(x.sizes).sizes;
    return Base::result(reduced<reducer, Base::Sizes::count>(Ordered::moved(x.node), sizes, initial.node.value), sizes);
  }

 private:
  static constexpr Sources kept_first() {
    const Index rank = operand_form_t<C, 0>::rank();
    const Dims kept = complement(C::Maker::rule().dimensions, rank);
    Sources sources;
    for (const Index d : joined(kept, complement(kept, rank))) sources.add(d);
    return sources;
  }
};

struct DotPlan {
  Sources lhs{}, rhs{};  // over the batch, the other axes of each, and the depth
  bool has_vector = false;
  Index depth = 1;  // 0 if it is open
};

template <class C, class Lhs = operand_form_t<C, 0>, class Rhs = operand_form_t<C, 1>>
constexpr DotPlan plan_dot() {
  DotDims dims{{Lhs::rank() - 1}, {0}};
  if constexpr (std::is_same_v<typename C::Rule, rules::DotGeneral>) dims = C::Maker::rule().dims;
  const Dims rows = complement(joined(dims.lhs_batch, dims.lhs_contracting), Lhs::rank());
  const Dims columns = complement(joined(dims.rhs_batch, dims.rhs_contracting), Rhs::rank());
  if (Lhs::rank() + columns.size() > Sources::most) return {.depth = 0};

  DotPlan plan{.has_vector = rows.empty() || columns.empty()};
  const auto none_for = [](const Dims& axes) { return Dims::filled(axes.size(), Source::none); };
  for (const Index d : joined(joined(dims.lhs_batch, rows), joined(none_for(columns), dims.lhs_contracting)))
    plan.lhs.add(d);
  for (const Index d : joined(joined(dims.rhs_batch, none_for(rows)), joined(columns, dims.rhs_contracting)))
    plan.rhs.add(d);
  for (Index k = 0; k < dims.lhs_contracting.size(); ++k) {
    const Index size =
        larger(sizes_t<Lhs>::in_type[dims.lhs_contracting[k]], sizes_t<Rhs>::in_type[dims.rhs_contracting[k]]);
    plan.depth *= size == open ? 0 : smaller(size, 64);
  }
  return plan;
}

/// A dot is the sum of a product. That is as quick as a kernel where one side is a vector, or the sums are very short.
template <class C>
struct DotCall : CallFacts<C> {
  using Base = CallFacts<C>;
  using T = typename Base::T;
  using Lhs = operand_form_t<C, 0>;
  using Rhs = operand_form_t<C, 1>;

  static constexpr DotPlan plan = plan_dot<C>();
  using Left = Aligned<Lhs, plan.lhs>;
  using Right = Aligned<Rhs, plan.rhs>;

  static constexpr bool has_one_type() {
    return is_native_to<T>(Opcode::multiply) && std::is_same_v<typename Lhs::value_type, T> &&
           std::is_same_v<typename Rhs::value_type, T>;
  }
  static constexpr bool suits() {
    return has_one_type() && (plan.has_vector || (plan.depth != 0 && plan.depth <= longest_period));
  }

  /// Those of the result, and then of the depth.
  [[gnu::always_inline]] static constexpr auto checked_sizes(const sizes_t<Lhs>& lhs, const sizes_t<Rhs>& rhs) {
    const Joint<false, Left, Right> joint(lhs, rhs);
    Check<C>::unless(joint.are_equal, lhs, rhs);
    return joint.sizes;
  }

  [[gnu::always_inline]] static constexpr auto term(const auto& lhs, const auto& rhs) {
    const auto sizes = checked_sizes(lhs.sizes, rhs.sizes);
    const auto products = combined<Opcode::multiply>(Left::moved(lhs.node), Right::moved(rhs.node));
    return Base::result(reduced<Opcode::add, Base::Sizes::count>(products, sizes, T{}), sizes);
  }

  template <std::size_t i>
  static constexpr bool repeats() {
    return operand_form_t<C, i>::rank() != plan.lhs.count;
  }
};

}  // namespace xshape::detail::loops
