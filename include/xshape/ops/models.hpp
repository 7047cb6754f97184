// Ops and rules know only tuples. A *model* is the type of a tree as its user gave it, and gives a result its structs
// and std::arrays back:
//
//     like<Dense<Tensor>>(a traced tuple)   is a Dense of traced values
//
// A struct fixes the shapes of its members. So where a result has others, it stays a tuple.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/ops/operand.hpp"

namespace xshape {
namespace detail {

template <std::size_t i, class T>
struct BundleMember {
  T value;
};

template <class Numbers, class... Members>
struct BundleMembers;
template <std::size_t... i, class... Members>
struct BundleMembers<std::index_sequence<i...>, Members...> : BundleMember<i, Members>... {};

/// A tuple that has a struct in it. <tuple> would make the shapes slower to include.
template <class... Members>
struct Bundle : BundleMembers<std::index_sequence_for<Members...>, Members...> {
  template <std::size_t i>
  using Member = BundleMember<i, nth_t<i, Members...>>;

  template <std::size_t i>
  constexpr auto& get() & {
    return static_cast<Member<i>&>(*this).value;
  }
  template <std::size_t i>
  constexpr const auto& get() const& {
    return static_cast<const Member<i>&>(*this).value;
  }
  template <std::size_t i>
  constexpr auto&& get() && {
    return detail::move(get<i>());
  }
};

}  // namespace detail
}  // namespace xshape

template <class... Members>
struct std::tuple_size<xshape::detail::Bundle<Members...>> : std::integral_constant<std::size_t, sizeof...(Members)> {};

template <std::size_t i, class... Members>
struct std::tuple_element<i, xshape::detail::Bundle<Members...>> {
  using type = xshape::detail::nth_t<i, Members...>;
};

namespace xshape {
namespace detail {

/// Whether a model has a struct or a std::array, at any depth. A Nest of models is one too.
template <class Model>
inline constexpr bool has_own_tree = own_tree<Model>;
template <class... Models>
inline constexpr bool has_own_tree<Nest<Models...>> = (has_own_tree<Models> || ...);
template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
inline constexpr bool has_own_tree<List<Members...>> = (has_own_tree<std::remove_cvref_t<Members>> || ...);

// A kind of array has `Of<S>`, its type for a shape.

struct ShapeKind {
  template <class S>
  using Of = S;
};

/// Of arrays whose type X tells no shape.
template <class X>
struct UntypedKind {
  template <class>
  using Of = X;
};

/// `In<Struct>` is the struct of such arrays.
template <class Kind>
struct ArraysOf {
  template <class T, Dim... sizes>
  using Array = typename Kind::template Of<Shape<T, sizes...>>;
  template <class Struct>
  using In = struct_of_t<Struct, Array>;
};
template <>
struct ArraysOf<ShapeKind> {
  template <class Struct>
  using In = struct_of_t<Struct, Shape>;
};

template <class Kind, class Struct>
using struct_in_t = typename ArraysOf<Kind>::template In<Struct>;

/// The kind of a tree's first array.
template <class X>
struct KindOf {
  using Type = UntypedKind<X>;
};
template <static_array_shape X>
struct KindOf<X> {
  using Type = ShapeKind;
};
template <class Tree>
  requires(has_members<Tree> || is_static_tuple<Tree>)
struct KindOf<Tree> : KindOf<std::remove_cvref_t<decltype(member_at<0>(std::declval<Tree&>()))>> {};

/// For a model whose arrays change the shapes that it asks for, as a stack of layers does.
template <class Kind, class Arrays>
struct InShapesOf {
  template <class S>
  struct Changed;
  template <class T, Dim... sizes>
  struct Changed<Shape<T, sizes...>> {
    using Type = form_t<typename Arrays::template Of<T, sizes...>>;
  };
  template <class S>
  using Of = typename Kind::template Of<typename Changed<S>::Type>;
};

/// The first of the structs that has these members.
template <class Members, class... Structs>
struct FirstWith {};
template <class Members, class First, class... Rest>
struct FirstWith<Members, First, Rest...> : FirstWith<Members, Rest...> {};
template <class Members, class First, class... Rest>
  requires std::is_same_v<members_t<First>, Members>
struct FirstWith<Members, First, Rest...> {
  using Type = First;
};

/// What takes the place of a model, given its new members. It has no `Type` unless that is a struct or a std::array.
template <class Model, class... Members>
struct Refilled {};

template <struct_of_arrays Model, tree_operand First, class... Rest>
struct Refilled<Model, First, Rest...>
    : FirstWith<Nest<First, Rest...>, struct_in_t<typename KindOf<First>::Type, Model>, Model,
                struct_in_t<InShapesOf<typename KindOf<First>::Type, typename StructTemplate<Model>::Arrays>, Model>> {
};

template <template <class, std::size_t> class Array, class Old, std::size_t count, tree_operand First, class... Rest>
  requires(own_tree<Array<Old, count>> && (std::is_same_v<First, Rest> && ...))
struct Refilled<Array<Old, count>, First, Rest...> {
  using Type = Array<First, count>;
};

template <class Model, class... Members>
concept refills = requires { typename Refilled<Model, Members...>::Type; };

/// The members, in the model's own type if they fit it.
template <class Model, class... Members>
constexpr auto joined_like(Members... members) {
  if constexpr (refills<Model, Members...>) {
    return typename Refilled<Model, Members...>::Type{detail::move(members)...};
  } else {
    return Bundle<Members...>{{{detail::move(members)}...}};
  }
}

/// `tree`, whose tuples nest as the model's do, with the model's structs. If it has none, an lvalue is not copied.
template <class Model, class Tree>
constexpr decltype(auto) like(Tree&& tree) {
  if constexpr (!has_own_tree<Model>) {
    return static_cast<Tree>(std::forward<Tree>(tree));
  } else {
    return [&]<class... Models, std::size_t... i>(Nest<Models...>, std::index_sequence<i...>) {
      // NOLINTNEXTLINE(bugprone-use-after-move): each member is moved once
      return joined_like<Model>(like<Models>(member_at<i>(std::forward<Tree>(tree)))...);
    }(members_t<Model>{}, std::make_index_sequence<member_count<members_t<Model>>>{});
  }
}

/// A function that is given its arguments with the structs of the models.
template <class Function, class... Models>
class OnModels {
 public:
  constexpr explicit OnModels(const Function& function) : function_(function) {}
  constexpr auto operator()(const auto&... x) const { return function_(like<Models>(x)...); }

 private:
  XSHAPE_NO_UNIQUE_ADDRESS Function function_;
};

}  // namespace detail

/// Trees of static shapes, of which one has a struct.
template <class A, class B>
  requires(detail::has_own_tree<detail::Nest<A, B>> && static_operand<A> && static_operand<B> &&
           detail::use_of<A> == detail::Use::shape && detail::use_of<B> == detail::Use::shape)
constexpr bool operator==(const A&, const B&) {
  return std::is_same_v<shape_of_t<A>, shape_of_t<B>>;
}

}  // namespace xshape
