// XLA's element types, and what is known of each.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/format.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape {

/// The values are those of XLA's PrimitiveType, which protos store.
enum class ElementType : std::uint8_t {
  // clang-format off
  invalid, pred, s8, s16, s32, s64, u8, u16, u32, u64, f16, f32, f64, tuple, opaque, c64, bf16, token, c128,
  f8e5m2, f8e4m3fn, s4, u4, f8e4m3b11fnuz, f8e5m2fnuz, f8e4m3fnuz, s2, u2, f8e4m3, f8e3m4, s1, u1, f4e2m1fn,
  f8e8m0fnu, f6e3m2fn = 35, f6e2m3fn
  // clang-format on
};

namespace detail {

/// Bits, so that an op can name the kinds that it takes.
enum Kinds : std::uint8_t {
  no_kind = 0,
  pred_kind = 1,
  signed_kind = 2,
  unsigned_kind = 4,
  float_kind = 8,
  complex_kind = 16,
  integer_kinds = signed_kind | unsigned_kind,
  logical_kinds = pred_kind | integer_kinds,
  inexact_kinds = float_kind | complex_kind,
  real_number_kinds = integer_kinds | float_kind,
  number_kinds = integer_kinds | inexact_kinds,
  all_kinds = pred_kind | number_kinds,
};

struct ElementInfo {
  const char* name = "invalid";
  Kinds kind = no_kind;
  int bits = 0;
  int exponent_bits = 0;
  int mantissa_bits = 0;  // those stored, without the leading one
};

/// Indexed by ElementType.
inline constexpr ElementInfo element_table[] = {
    {},
    {"pred", pred_kind, 8},
    {"s8", signed_kind, 8},
    {"s16", signed_kind, 16},
    {"s32", signed_kind, 32},
    {"s64", signed_kind, 64},
    {"u8", unsigned_kind, 8},
    {"u16", unsigned_kind, 16},
    {"u32", unsigned_kind, 32},
    {"u64", unsigned_kind, 64},
    {"f16", float_kind, 16, 5, 10},
    {"f32", float_kind, 32, 8, 23},
    {"f64", float_kind, 64, 11, 52},
    {"tuple"},
    {"opaque"},
    {"c64", complex_kind, 64},
    {"bf16", float_kind, 16, 8, 7},
    {"token"},
    {"c128", complex_kind, 128},
    {"f8e5m2", float_kind, 8, 5, 2},
    {"f8e4m3fn", float_kind, 8, 4, 3},
    {"s4", signed_kind, 4},
    {"u4", unsigned_kind, 4},
    {"f8e4m3b11fnuz", float_kind, 8, 4, 3},
    {"f8e5m2fnuz", float_kind, 8, 5, 2},
    {"f8e4m3fnuz", float_kind, 8, 4, 3},
    {"s2", signed_kind, 2},
    {"u2", unsigned_kind, 2},
    {"f8e4m3", float_kind, 8, 4, 3},
    {"f8e3m4", float_kind, 8, 3, 4},
    {"s1", signed_kind, 1},
    {"u1", unsigned_kind, 1},
    {"f4e2m1fn", float_kind, 4, 2, 1},
    {"f8e8m0fnu", float_kind, 8, 8, 0},
    {},
    {"f6e3m2fn", float_kind, 6, 3, 2},
    {"f6e2m3fn", float_kind, 6, 2, 3},
};
inline constexpr int element_type_count = sizeof element_table / sizeof(ElementInfo);

constexpr const ElementInfo& info(ElementType type) {
  return element_table[static_cast<int>(type) < element_type_count ? static_cast<int>(type) : 0];
}

constexpr bool is_one_of(ElementType type, Kinds kinds) { return (info(type).kind & kinds) != 0; }

constexpr Writer& operator<<(Writer& out, ElementType type) { return out << info(type).name; }

}  // namespace detail

constexpr std::string_view name_of(ElementType type) { return detail::info(type).name; }

/// ElementType::invalid if there is no such type.
constexpr ElementType element_type_named(std::string_view name) {
  const char first = name.empty() ? '\0' : *name.data();
  for (int i = 1; i < detail::element_type_count; ++i)
    if (detail::element_table[i].name[0] == first && detail::spells(name, detail::element_table[i].name))
      return static_cast<ElementType>(i);
  return ElementType::invalid;
}

constexpr bool is_integer(ElementType type) { return detail::is_one_of(type, detail::integer_kinds); }
constexpr bool is_signed_integer(ElementType type) { return detail::is_one_of(type, detail::signed_kind); }
constexpr bool is_floating(ElementType type) { return detail::is_one_of(type, detail::float_kind); }
constexpr bool is_complex(ElementType type) { return detail::is_one_of(type, detail::complex_kind); }

/// pred counts as 8 bits.
constexpr int bit_width(ElementType type) { return detail::info(type).bits; }
constexpr int byte_width(ElementType type) { return (bit_width(type) + 7) / 8; }

/// The type of a complex number's parts; any other type is its own.
constexpr ElementType real_type(ElementType type) {
  if (type == ElementType::c64) return ElementType::f32;
  return type == ElementType::c128 ? ElementType::f64 : type;
}

/// The complex type whose parts are f32 or f64; ElementType::invalid for any other.
constexpr ElementType complex_type(ElementType part) {
  if (part == ElementType::f32) return ElementType::c64;
  return part == ElementType::f64 ? ElementType::c128 : ElementType::invalid;
}

}  // namespace xshape
