// Terms as the operands of a function, so that its ops make one larger term. None outlives the fused call.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/tensor/loops/choose.hpp"
#include "xshape/tensor/loops/keeper.hpp"

namespace xshape::detail::loops {

// Each op gives a term of a new type, so `y = y * y` cannot be. A function that assigns like that, or has a `scan` or a
// `while_loop` do so, runs on tensors instead. To find that out while it compiles, the assignment defines this friend,
// and `is_assigned_in` asks if that was done.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <class Fusion>
struct Assignments {
  friend auto has_happened(Assignments);
};
#pragma GCC diagnostic pop

template <class Fusion>
struct NoteOfAssignment {
  friend auto has_happened(Assignments<Fusion>) { return true; }
};

template <class Fusion>
concept is_assigned_in = requires { has_happened(Assignments<Fusion>{}); };

using TermKeeper = Keeper<1024>;

/// `Fusion` stands for the fused call, and has its `WayToStore`. `depth` counts the stores that it comes after, so that
/// a loop that stores does not give the same type again, and fill the keeper.
template <class Fusion, int depth, class Form, class Node>
class Lazy;

template <class Fusion, int depth, class Form, class Node, class Sizes>
[[gnu::always_inline]] constexpr auto lazy_of(const Term<Node, Sizes>& term, TermKeeper* keeper) {
  if constexpr (Sizes::count == 0 && !std::is_same_v<Node, Constant<typename Node::Value>>) {  // It is computed once.
    typename Node::Value value{};
    if constexpr (Node::traits.folds == 0) {
      value = term.node.moved(PlaneAt<0, -1, -1, false>{}).on(Single{});
    } else {
      store_dense<typename Fusion::WayToStore>(&value, term.node, term.sizes);
    }
    return lazy_of<Fusion, depth, Form>(constant(value), keeper);
  } else {
    return Lazy<Fusion, depth, Form, Node>(term, keeper);
  }
}

template <class ItsFusion, int its_depth, class Form, class Node>
class Lazy : public IsLazy {
 public:
  using Fusion = ItsFusion;
  using Sizes = sizes_t<Form>;
  using value_type = typename Form::value_type;
  using shape_type = Form;
  static constexpr int depth = its_depth;
  static constexpr Traits traits = Node::traits;
  static constexpr bool is_stored = traits.nodes == 1 && traits.folds == 0;

  [[gnu::always_inline]] constexpr Lazy(const Term<Node, Sizes>& its_term, TermKeeper* its_keeper)
      : term(its_term), keeper(its_keeper) {}

  template <int other_depth>
  constexpr explicit Lazy(const Lazy<Fusion, other_depth, Form, Node>& other) : Lazy(other.term, other.keeper) {}

  template <operand Other>
    requires(!std::is_same_v<Other, Lazy>)
  auto& operator=(const Other&) {  // NOLINT(*-assign-operator)
    note_assignment();
    return *this;
  }

  static constexpr Index rank() { return Sizes::count; }
  constexpr Index size() const { return term.sizes.product(); }
  constexpr Index dim(Index i) const {
    return i >= 0 && i < rank() ? term.sizes[static_cast<int>(i)] : dim_outside(term.sizes, i);
  }
  constexpr DynShape shape() const { return shape_with(Form::element_type(), Sizes(term.sizes).actual, rank()); }

  // As a tensor's members.
  [[gnu::always_inline]] constexpr operator value_type() const
    requires(Sizes::count == 0)
  {
    return term.node.value;
  }

  [[gnu::always_inline]] constexpr value_type operator()(index_value auto first, index_value auto... rest) const {
    if constexpr (sizeof...(rest) == 0) {
      return take<0>(first);
    } else {
      return take<0>(first)(rest...);
    }
  }

  [[gnu::always_inline]] constexpr auto operator[](auto index) const { return take<0>(index); }

  template <Index axis>
  [[gnu::always_inline]] constexpr auto take(index_value auto index) const {
    using Part = typename Form::template without_dimension<axis>;
    if constexpr (traits.folds != 0) {
      return stored().template take<axis>(index);
    } else {
      const auto at = static_cast<Index>(index);
      if (at < 0 || at >= term.sizes[axis]) [[unlikely]]
        index_outside(term.sizes, axis, at);
      using Others = Aligned<Form, all_but(axis)>;
      move_t<rank(), all_but(axis)> move;
      move.starts[axis] = at;
      const auto node = term.node.moved(move);
      return lazy_of<Fusion, depth, Part>(
          Term<std::remove_const_t<decltype(node)>, sizes_t<Part>>{node, Joint<false, Others>(term.sizes).sizes},
          keeper);
    }
  }

  template <Index axis, Index start, Index limit, Index step = 1>
  [[gnu::always_inline]] constexpr auto slice() const {
    return Op<rules::SliceAlong<axis, start, limit, step>>{}(*this);
  }

  template <Index axis>
  [[gnu::always_inline]] constexpr auto slice(Index start, Index limit, Index step = 1) const {
    const auto part = in_memory().template slice<axis>(start, limit, step);
    return lazy_of<Fusion, depth + 1, form_t<decltype(part)>>(term_of(part), keeper);
  }

  template <Index... bounds>
  [[gnu::always_inline]] constexpr auto block() const {
    return xshape::block<bounds...>(*this);
  }

  template <Index... permutation>
  [[gnu::always_inline]] constexpr auto transposed() const {
    return xshape::transpose<permutation...>(*this);
  }

  // The rest are for the library's own use.

  /// The result type is deduced, so that the note is made as soon as a call of this is compiled.
  static auto note_assignment() {
    static_cast<void>(NoteOfAssignment<Fusion>{});
    raise(Error("fuse: a function that assigns to an array must have `auto` as its result type"));
  }

  /// The same values, in memory.
  [[gnu::always_inline]] constexpr auto stored() const {
    if constexpr (rank() == 0) {
      return *this;
    } else {
      using Stored = dense_t<const value_type, Sizes>;
      const value_type* const first = store(term, *keeper);
      return Lazy<Fusion, depth + 1, Form, Stored>({dense(first, term.sizes), term.sizes}, keeper);
    }
  }

  /// For an op that is no loop.
  constexpr auto in_memory() const {
    if constexpr (rank() == 0) {
      return tensor_t<Form>::filled(term.node.value);
    } else if constexpr (requires { requires Node::has_memory; }) {
      using View = typename ViewOf<typename Node::Element, Form>::Type;
      const Index offset = size() == 0 ? 0 : term.node.offset;
      return View(term.node.base + offset, as_integers(term.sizes), as_integers(term.node.strides));
    } else {
      return stored().in_memory();
    }
  }

  constexpr auto stretch(const auto& value) const { return xshape::broadcast_like(value, *this); }

  /// Whatever reads an operand that strides do not describe asks for this.
  [[gnu::noinline]] constexpr tensor_t<Form> untiled() const { return tensor_of<tensor_t<Form>>(term); }

  Term<Node, Sizes> term;
  TermKeeper* keeper;

 private:
  static constexpr Sources all_but(Index axis) {
    Sources sources;
    for (const Index d : complement({axis}, rank())) sources.add(d);
    return sources;
  }

  [[gnu::noinline]] static constexpr const value_type* store(Term<Node, Sizes> whole, TermKeeper& memory) {
    value_type* const first = memory.room<value_type>(tensor_t<Form>::admitted(as_integers(whole.sizes)).size());
    store_dense<typename Fusion::WayToStore>(first, whole.node, whole.sizes);
    return first;
  }

  [[noreturn, gnu::noinline]] static void index_outside(Sizes sizes, Index axis, Index index) {
    raise(error("index {} is outside dimension {} of {}",
                {index, axis, shape_with(Form::element_type(), sizes.actual, rank())}));
  }
  [[noreturn, gnu::noinline]] static Index dim_outside(Sizes sizes, Index i) {
    raise(error("{} has no dimension {}", {shape_with(Form::element_type(), sizes.actual, rank()), i}));
  }
};

/// An argument of a fused call, which outlives it. What loops do not take stays as it is.
template <class Fusion, int depth = 0, class X>
[[gnu::always_inline]] constexpr decltype(auto) borrowed(const X& x, [[maybe_unused]] TermKeeper* keeper) {
  if constexpr (plain_tensor<X>) {
    return lazy_of<Fusion, depth, form_t<X>>(term_of(x), keeper);
  } else if constexpr (is_standard_tuple<X>) {
    return with_members(
        x, [keeper](const auto&... members) { return std::tuple{borrowed<Fusion, depth>(members, keeper)...}; });
  } else {
    return (x);
  }
}

}  // namespace xshape::detail::loops

template <class Fusion, int depth, class ItsForm, class Node>
struct xshape::detail::Operand<xshape::detail::loops::Lazy<Fusion, depth, ItsForm, Node>> {
  static constexpr Use use = Use::tensor;
  using Form = ItsForm;
  static constexpr Result<DynShape> shape(const auto& value) { return value.shape(); }
};
