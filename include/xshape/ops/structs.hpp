// Takes a user's struct apart, and names the same struct of other arrays:
//
//     template <template <class, xs::Dim...> class Array>
//     struct Dense { Array<f32, 784, 10> w; Array<f32, 10> b; };
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/shape/dim.hpp"

namespace xshape::detail {

template <template <class, Dim...> class Array>
struct ArrayTemplate {
  template <class T, Dim... sizes>
  using Of = Array<T, sizes...>;
};

/// After the arrays, the struct may have parameters that are values, or a type and then values.
template <class T>
struct StructTemplate {};

template <template <template <class, Dim...> class> class Struct, template <class, Dim...> class Array>
struct StructTemplate<Struct<Array>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other>;
};
template <template <template <class, Dim...> class, auto, auto...> class Struct, template <class, Dim...> class Array,
          auto first, auto... rest>
struct StructTemplate<Struct<Array, first, rest...>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other, first, rest...>;
};
template <template <template <class, Dim...> class, class, auto...> class Struct, template <class, Dim...> class Array,
          class T, auto... values>
struct StructTemplate<Struct<Array, T, values...>> {
  using Arrays = ArrayTemplate<Array>;
  template <template <class, Dim...> class Other>
  using With = Struct<Other, T, values...>;
};

template <class Struct, template <class, Dim...> class Array>
using struct_of_t = typename StructTemplate<Struct>::template With<Array>;

inline constexpr std::size_t most_fields = 26;

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (sizeof...(Fields) <= most_fields && requires { Struct{Fields{}..., AnyField{}}; }) {
    return count_fields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// Gives `visit(fields...)`.
template <std::size_t count, class Struct, class Visit>
constexpr decltype(auto) with_fields(Struct& whole, Visit visit) {
#define XSHAPE_FIELDS(number, ...)   \
  if constexpr (count == (number)) { \
    auto& [__VA_ARGS__] = whole;     \
    return visit(__VA_ARGS__);       \
  }
  XSHAPE_FIELDS(1, a)
  XSHAPE_FIELDS(2, a, b)
  XSHAPE_FIELDS(3, a, b, c)
  XSHAPE_FIELDS(4, a, b, c, d)
  XSHAPE_FIELDS(5, a, b, c, d, e)
  XSHAPE_FIELDS(6, a, b, c, d, e, f)
  XSHAPE_FIELDS(7, a, b, c, d, e, f, g)
  XSHAPE_FIELDS(8, a, b, c, d, e, f, g, h)
  XSHAPE_FIELDS(9, a, b, c, d, e, f, g, h, i)
  XSHAPE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  XSHAPE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  XSHAPE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  XSHAPE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  XSHAPE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  XSHAPE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  XSHAPE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  XSHAPE_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  XSHAPE_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  XSHAPE_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  XSHAPE_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  XSHAPE_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  XSHAPE_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  XSHAPE_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  XSHAPE_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  XSHAPE_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  XSHAPE_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
#undef XSHAPE_FIELDS
}

}  // namespace xshape::detail
