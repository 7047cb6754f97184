// The C++ type of each element type, and the way back.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/shape/element_type.hpp"

// A shape needs only the name of std::complex, and <complex> costs more to compile than all of <xshape/shapes.hpp>.
#if defined(__GLIBCXX__) && !_GLIBCXX_INLINE_VERSION
namespace std {  // NOLINT(cert-dcl58-cpp)
template <class>
class complex;
}
#else
#include <complex>
#endif

namespace xshape {

/// A float narrower than f32; defined with the tensors.
template <ElementType type>
class NarrowFloat;

/// An element type that shapes can have and tensors cannot.
template <ElementType type>
struct ShapeOnly;

using pred = bool;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;
using c64 = std::complex<float>;
using c128 = std::complex<double>;
using f16 = NarrowFloat<ElementType::f16>;
using bf16 = NarrowFloat<ElementType::bf16>;
using f8e5m2 = NarrowFloat<ElementType::f8e5m2>;
using f8e4m3fn = NarrowFloat<ElementType::f8e4m3fn>;
using s1 = ShapeOnly<ElementType::s1>;
using s2 = ShapeOnly<ElementType::s2>;
using s4 = ShapeOnly<ElementType::s4>;
using u1 = ShapeOnly<ElementType::u1>;
using u2 = ShapeOnly<ElementType::u2>;
using u4 = ShapeOnly<ElementType::u4>;
using f4e2m1fn = ShapeOnly<ElementType::f4e2m1fn>;
using f6e2m3fn = ShapeOnly<ElementType::f6e2m3fn>;
using f6e3m2fn = ShapeOnly<ElementType::f6e3m2fn>;
using f8e3m4 = ShapeOnly<ElementType::f8e3m4>;
using f8e4m3 = ShapeOnly<ElementType::f8e4m3>;
using f8e4m3b11fnuz = ShapeOnly<ElementType::f8e4m3b11fnuz>;
using f8e4m3fnuz = ShapeOnly<ElementType::f8e4m3fnuz>;
using f8e5m2fnuz = ShapeOnly<ElementType::f8e5m2fnuz>;
using f8e8m0fnu = ShapeOnly<ElementType::f8e8m0fnu>;
using token = ShapeOnly<ElementType::token>;
using opaque = ShapeOnly<ElementType::opaque>;

namespace detail {

// clang-format off
template <ElementType type> struct Native { using Type = ShapeOnly<type>; };
template <> struct Native<ElementType::pred> { using Type = pred; };
template <> struct Native<ElementType::s8> { using Type = s8; };
template <> struct Native<ElementType::s16> { using Type = s16; };
template <> struct Native<ElementType::s32> { using Type = s32; };
template <> struct Native<ElementType::s64> { using Type = s64; };
template <> struct Native<ElementType::u8> { using Type = u8; };
template <> struct Native<ElementType::u16> { using Type = u16; };
template <> struct Native<ElementType::u32> { using Type = u32; };
template <> struct Native<ElementType::u64> { using Type = u64; };
template <> struct Native<ElementType::f32> { using Type = f32; };
template <> struct Native<ElementType::f64> { using Type = f64; };
template <> struct Native<ElementType::c64> { using Type = c64; };
template <> struct Native<ElementType::c128> { using Type = c128; };
template <> struct Native<ElementType::f16> { using Type = f16; };
template <> struct Native<ElementType::bf16> { using Type = bf16; };
template <> struct Native<ElementType::f8e5m2> { using Type = f8e5m2; };
template <> struct Native<ElementType::f8e4m3fn> { using Type = f8e4m3fn; };
// clang-format on

/// By size and sign, so that `long` and `long long` both have one.
template <class T>
constexpr ElementType integer_type() {
  if constexpr (std::is_integral_v<T>) {
    for (int i = 0; i < element_type_count; ++i)
      if (element_table[i].kind == (std::is_signed_v<T> ? signed_kind : unsigned_kind) &&
          element_table[i].bits == 8 * sizeof(T))
        return static_cast<ElementType>(i);
  }
  return ElementType::invalid;
}

}  // namespace detail

template <ElementType type>
using native_t = typename detail::Native<type>::Type;

// clang-format off
/// ElementType::invalid for a type that is no element type.
template <class T> inline constexpr ElementType element_type_of = detail::integer_type<T>();
template <class T> inline constexpr ElementType element_type_of<const T> = element_type_of<T>;
template <> inline constexpr ElementType element_type_of<pred> = ElementType::pred;
template <> inline constexpr ElementType element_type_of<f32> = ElementType::f32;
template <> inline constexpr ElementType element_type_of<f64> = ElementType::f64;
template <> inline constexpr ElementType element_type_of<c64> = ElementType::c64;
template <> inline constexpr ElementType element_type_of<c128> = ElementType::c128;
template <ElementType type> inline constexpr ElementType element_type_of<NarrowFloat<type>> = type;
template <ElementType type> inline constexpr ElementType element_type_of<ShapeOnly<type>> = type;
// clang-format on

template <class T>
concept element = element_type_of<T> != ElementType::invalid;

}  // namespace xshape
