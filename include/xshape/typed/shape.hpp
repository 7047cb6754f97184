// Shapes as types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "xshape/core/result.hpp"
#include "xshape/shape/message.hpp"
#include "xshape/shape/native_types.hpp"
#include "xshape/typed/diagnostic.hpp"
#include "xshape/typed/layout.hpp"

namespace xshape {
namespace detail {

// Defined in bridge.hpp.
template <class Source>
constexpr auto expand_or_refuse();
template <class Array, class NewLayout>
struct WithLayout;
template <class Array, std::int64_t dimension>
struct WithoutDimension;

template <std::size_t i, class T>
struct Numbered {
  using Type = T;
};
template <class Numbers, class... Types>
struct AllNumbered;
template <std::size_t... i, class... Types>
struct AllNumbered<std::index_sequence<i...>, Types...> : Numbered<i, Types>... {};

template <std::size_t i, class T>
Numbered<i, T> numbered(const Numbered<i, T>*);
template <std::size_t i>
indexable::NoMembers numbered(...);

/// With no recursion, so that to ask for each of many costs no more than in proportion.
template <std::size_t i, class... Types>
struct Nth : decltype(numbered<i>(static_cast<AllNumbered<std::index_sequence_for<Types...>, Types...>*>(nullptr))) {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> {
  using Type = First;
};
template <class First, class Second, class... Rest>
struct Nth<1, First, Second, Rest...> {
  using Type = Second;
};
template <std::size_t i, class... Types>
using nth_t = typename Nth<i, Types...>::Type;

}  // namespace detail

/// A row-major array. Its functions are DynShape's, and it converts to one, so whatever takes a DynShape takes it.
template <class T, Dim... sizes>
struct Shape : detail::indexable::Members<Shape<T, sizes...>> {
  static_assert(element<T>, "the first argument of Shape must be an element type, such as f32, s32 or pred");
  static_assert(!(sizes.has_decayed() || ...),
                "a size is a formula that is inexact or too long to hold; write xs::dyn if that is meant");

  using value_type = T;

  template <class NewLayout>
  using with_layout = decltype(detail::expand_or_refuse<detail::WithLayout<Shape, NewLayout>>());
  template <class U>
  using with_element_type = Shape<U, sizes...>;
  template <std::int64_t dimension>
  using without_dimension = decltype(detail::expand_or_refuse<detail::WithoutDimension<Shape, dimension>>());

  static constexpr ElementType element_type() { return element_type_of<T>; }
  static constexpr std::int64_t rank() { return sizeof...(sizes); }
  static constexpr Sizes dims() { return {sizes...}; }
  static constexpr Dim dim(std::int64_t i) { return DynShape(Shape{}).dim(i); }
  static constexpr bool is_static() { return (sizes.is_static() && ...); }
  static constexpr DynLayout layout() { return DynLayout::row_major(rank()); }

  constexpr operator DynShape() const { return {element_type_of<T>, {sizes...}}; }
};

/// What `with_layout` gives for any layout but the default.
template <class RowMajor, class ItsLayout>
struct ShapeWithLayout : detail::indexable::Members<ShapeWithLayout<RowMajor, ItsLayout>> {
  using value_type = typename RowMajor::value_type;

  template <class NewLayout>
  using with_layout = typename RowMajor::template with_layout<NewLayout>;
  template <class U>
  using with_element_type = typename RowMajor::template with_element_type<U>;
  template <std::int64_t dimension>
  using without_dimension = decltype(detail::expand_or_refuse<detail::WithoutDimension<ShapeWithLayout, dimension>>());

  static constexpr ElementType element_type() { return RowMajor::element_type(); }
  static constexpr std::int64_t rank() { return RowMajor::rank(); }
  static constexpr Sizes dims() { return RowMajor::dims(); }
  static constexpr Dim dim(std::int64_t i) { return RowMajor::dim(i); }
  static constexpr bool is_static() { return RowMajor::is_static(); }
  static constexpr DynLayout layout() { return ItsLayout{}; }

  constexpr operator DynShape() const { return DynShape(RowMajor{}).with_layout(layout()); }
};

template <class... Shapes>
struct Tuple;

namespace detail {

template <class T>
inline constexpr bool is_static_array = false;
template <class T, Dim... sizes>
inline constexpr bool is_static_array<Shape<T, sizes...>> = true;
template <class RowMajor, class ItsLayout>
inline constexpr bool is_static_array<ShapeWithLayout<RowMajor, ItsLayout>> = true;

template <class T>
inline constexpr bool is_static_tuple = false;
template <class... Shapes>
inline constexpr bool is_static_tuple<Tuple<Shapes...>> = true;

}  // namespace detail

/// A Shape, with any layout.
template <class T>
concept static_array_shape = detail::is_static_array<std::remove_cvref_t<T>>;

/// A Shape or a Tuple. Its sizes may still be `dyn`.
template <class T>
concept static_shape = static_array_shape<T> || detail::is_static_tuple<std::remove_cvref_t<T>>;

template <class... Shapes>
struct Tuple {
  static_assert((static_shape<Shapes> && ...), "each member of a Tuple must be a Shape or a Tuple");

  static constexpr std::int64_t size() { return sizeof...(Shapes); }
  static constexpr bool is_static() { return (Shapes::is_static() && ...); }

  template <std::size_t i>
  static constexpr detail::nth_t<i, Shapes...> get() {
    return {};
  }

  constexpr operator DynShape() const {
    Vector<DynShape> elements;
    elements.reserve(size());
    static_cast<void>(std::initializer_list<const DynShape*>{&elements.push_back(Shapes{})...});
    return DynShape::tuple_of(detail::move(elements));
  }
};

namespace detail {

template <std::size_t i, std::size_t count>
struct NoSuchMember {
  static constexpr Result<void> get() {
    return error("get: a tuple of {} has no member {}; they are counted from 0", {count, i});
  }
};

}  // namespace detail

/// Member i of any tuple: of shapes, of traced values, or a std::tuple of tensors.
template <std::size_t i, class AnyTuple, std::size_t count = std::tuple_size<std::remove_cvref_t<AnyTuple>>::value>
constexpr decltype(auto) get(AnyTuple&& tuple) {
  if constexpr (i >= count) {
    return detail::Refuse{}.operator shape_error<detail::sentence<detail::NoSuchMember<i, count>>>*();
  } else if constexpr (requires { tuple.template get<i>(); }) {
    return std::forward<AnyTuple>(tuple).template get<i>();
  } else {
    using std::get;  // which is the more specialised
    return get<i>(std::forward<AnyTuple>(tuple));
  }
}

/// Exact, as for DynShape: each shape has one type.
template <static_shape Lhs, static_shape Rhs>
constexpr bool operator==(Lhs, Rhs) {
  return std::is_same_v<Lhs, Rhs>;
}

/// An error equals no shape.
template <class Outcome, class Other>
  requires std::is_base_of_v<Result<DynShape>, Outcome> && (static_shape<Other> || std::is_same_v<Other, DynShape>)
constexpr bool operator==(const Outcome& lhs, const Other& rhs) {
  return lhs.ok() && *lhs == DynShape(rhs);
}
template <class Outcome>
  requires std::is_base_of_v<Result<DynShape>, Outcome>
constexpr bool operator==(const Outcome& lhs, const Outcome& rhs) {
  return rhs.ok() && lhs == *rhs;
}

}  // namespace xshape

template <class... Shapes>
struct std::tuple_size<xshape::Tuple<Shapes...>> : std::integral_constant<std::size_t, sizeof...(Shapes)> {};

template <std::size_t i, class... Shapes>
struct std::tuple_element<i, xshape::Tuple<Shapes...>> {
  using type = xshape::detail::nth_t<i, Shapes...>;
};
