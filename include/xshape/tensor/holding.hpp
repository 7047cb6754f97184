// What a tensor or a view of some type can hold. The compiler asks where the types tell, and a run asks otherwise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <type_traits>

#include "xshape/ops/operand.hpp"
#include "xshape/typed/bridge.hpp"

namespace xshape::detail {

/// Whether any value of shape `given` is one of shape `own`, which is an array's. `holder` is "tensor" or "view".
constexpr Result<DynShape> may_hold(const char* holder, const DynShape& own, const DynShape& given) {
  bool fits = given.is_array() && own.rank() == given.rank();
  for (std::int64_t i = 0; fits && i < own.rank(); ++i) {
    const Dim room = own.dims()[i];
    const Dim size = given.dims()[i];
    fits = room.is_static() ? size.admits(room.size()) : !size.is_static() || room.admits(size.size());
    if (room.is_named() && size.is_named()) fits = room == size;
  }
  if (fits && own.element_type() == given.element_type()) return own;
  const char* remedy = given.is_scalar() ? "; use fill or filled" : "";
  if (fits) remedy = "; use xs::convert";
  return error("a {} {} cannot hold {}{}", {holder, own, given, remedy});
}

/// Whether two shapes differ only in that one has `dyn` where the other has a name.
template <class A, class B>
inline constexpr bool are_twins = false;
template <class T, Dim... a, Dim... b>
  requires(sizeof...(a) == sizeof...(b) && !std::is_same_v<Shape<T, a...>, Shape<T, b...>>)
inline constexpr bool are_twins<Shape<T, a...>, Shape<T, b...>> =
    ((a == b || (a == dyn && b.is_named()) || (a.is_named() && b == dyn)) && ...);

/// Whether an array of this shape can have `count` elements.
constexpr Result<DynShape> may_have_elements(const DynShape& own, std::int64_t count) {
  std::int64_t known = 1;
  std::int64_t most = 1;
  for (const Dim& dim : own.dims()) {
    if (dim.is_static()) known *= dim.size();
    if (!dim.is_unbounded()) most *= dim.size();
  }
  if (own.is_static() && count != known) return error("{} has {} elements, but {} were given", {own, known, count});
  const bool is_limited = most == 0 || !has_unbounded(own.dims());
  if ((is_limited && count > most) || (known != 0 && count % known != 0))
    return error("{} cannot have the {} elements that were given", {own, count});
  return own;
}

// Sources for typed/diagnostic.hpp.

template <class Own, class Source, bool is_view = false>
struct Holding {
  static constexpr Result<DynShape> get() {
    constexpr const char* holder = is_view ? "view" : "tensor";
    if constexpr (use_of<Source> > Use::tensor) {
      return error("a {} {} holds data, not a shape or a traced value", {holder, DynShape(Own{})});
    } else if constexpr (use_of<Source> == Use::scalar) {
      return may_hold(holder, Own{}, DynShape(Own::element_type()));
    } else if constexpr (static_operand<Source>) {
      return may_hold(holder, Own{}, form_t<Source>{});
    } else {
      return DynShape(Own{});
    }
  }
};

/// The size of a range, if its type tells.
template <class Range>
inline constexpr Dim static_length = dyn;
template <class Range>
  requires(Range::extent != static_cast<std::size_t>(-1))
inline constexpr Dim static_length<Range> = Range::extent;
template <class Range>
  requires requires { std::tuple_size<Range>::value; }
inline constexpr Dim static_length<Range> = std::tuple_size_v<Range>;
template <class T, std::size_t size>
inline constexpr Dim static_length<T[size]> = size;

/// What `{}` makes.
struct NoValues {
  static constexpr std::size_t extent = 0;
};

template <class Own, class Range>
struct Counting {
  static constexpr Result<DynShape> get() {
    if (static_length<Range> == dyn) return DynShape(Own{});
    return may_have_elements(Own{}, static_length<Range>.size());
  }
};

/// A complex element in nested braces. It is never a lone real number, since {1, 2} alone is an element.
template <class T>
struct Braced {
  using Part = typename T::value_type;
  constexpr Braced(Part real, Part imag) : value(real, imag) {}
  template <class Same>
    requires std::is_same_v<Same, T>
  constexpr Braced(Same given) : value(given) {}
  constexpr explicit operator T() const { return value; }

  T value;
};

template <class T, class Values>
constexpr T* write_nested(T* to, const Values& values) {
  if constexpr (std::is_array_v<Values>) {
    for (const auto& each : values) to = write_nested(to, each);
  } else {
    *to++ = static_cast<T>(values);
  }
  return to;
}

/// What inner braces make when they differ in length.
template <class T>
struct AnyRow {
  constexpr AnyRow(std::initializer_list<T>) {}
};

template <class Own, std::size_t>
struct Nesting {
  static constexpr Result<DynShape> get() {
    return error("the braces do not nest as the sizes of {} do", {DynShape(Own{})});
  }
};

/// For Eigen's `block(i, j, h, w)`.
template <class Own>
struct BlockAtRunTime {
  static constexpr Result<DynShape> get() {
    return error(
        "block: the bounds in {} must be template arguments; for those that a run gives, write "
        "x.slice<0>(i, i + h).slice<1>(j, j + w)",
        {DynShape(Own{})});
  }
};

constexpr Result<DynShape> may_have_strides(const DynShape& own, std::int64_t count) {
  if (count == own.rank()) return own;
  return error("a view {} needs {} strides, but was given {}", {own, own.rank(), count});
}

template <class Own, std::int64_t count>
struct Striding {
  static constexpr Result<DynShape> get() { return may_have_strides(Own{}, count); }
};

}  // namespace xshape::detail
