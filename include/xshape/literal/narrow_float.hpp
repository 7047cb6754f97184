// The floats narrower than f32, and the rounding between binary formats that they rest on.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "xshape/shape/native_types.hpp"

namespace xshape {
namespace detail {

constexpr std::uint64_t bits_of(double value) { return __builtin_bit_cast(std::uint64_t, value); }
constexpr double double_from(std::uint64_t bits) { return __builtin_bit_cast(double, bits); }

/// The lowest `count` bits set, for a count from 0 to 64.
constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// value / 2^shift, to the nearest integer and to the even one in a tie. For a value below 2^63.
constexpr std::uint64_t shift_right_rounding(std::uint64_t value, int shift) {
  if (shift == 0) return value;
  if (shift >= 64) return 0;
  return (value + low_bits(shift - 1) + (value >> shift & 1)) >> shift;
}

/// An IEEE 754 format of at most 32 bits. One without infinities spends its top exponent on numbers too, and has one
/// NaN of each sign: all ones.
struct FloatFormat {
  constexpr explicit FloatFormat(ElementType type)
      : exponent_bits(info(type).exponent_bits),
        mantissa_bits(info(type).mantissa_bits),
        has_infinity(type != ElementType::f8e4m3fn) {}

  /// Exact. A NaN keeps its sign and payload.
  constexpr double decode(std::uint64_t bits) const {
    const std::uint64_t sign = (bits >> magnitude_bits() & 1) << 63;
    const std::uint64_t magnitude = bits & low_bits(magnitude_bits());
    const std::uint64_t widened = magnitude << (52 - mantissa_bits);
    if (magnitude >= first_special()) return double_from(sign | double_infinity | widened);
    if (magnitude >> mantissa_bits != 0) return double_from(sign | (widened + (rebias() << 52)));
    const double smallest = double_from((rebias() + 1 - static_cast<std::uint64_t>(mantissa_bits)) << 52);
    return double_from(sign | bits_of(static_cast<double>(magnitude) * smallest));
  }

  /// Rounds to the nearest, ties to even. What is too large becomes infinity, or NaN where there is none.
  constexpr std::uint64_t encode(double value) const {
    const std::uint64_t sign = bits_of(value) >> 63 << magnitude_bits();
    const std::uint64_t magnitude = bits_of(value) & low_bits(63);
    const int dropped = 52 - mantissa_bits;
    if (magnitude > double_infinity) {
      const std::uint64_t payload = (magnitude & low_bits(52)) >> dropped;
      return sign | first_special() | (payload != 0 ? payload : std::uint64_t{1} << (mantissa_bits - 1));
    }
    const std::uint64_t exponent = magnitude >> 52;
    if (exponent <= rebias()) {
      const std::uint64_t significand = (magnitude & low_bits(52)) | std::uint64_t{1} << 52;
      return sign | shift_right_rounding(significand, dropped + 1 + static_cast<int>(rebias() - exponent));
    }
    const std::uint64_t rounded = shift_right_rounding(magnitude - (rebias() << 52), dropped);
    return sign | (rounded < first_special() ? rounded : first_special());
  }

  constexpr int magnitude_bits() const { return exponent_bits + mantissa_bits; }
  /// A double's exponent bias, less this format's.
  constexpr std::uint64_t rebias() const { return 1023 - low_bits(exponent_bits - 1); }
  /// The least magnitude that is not a finite number.
  constexpr std::uint64_t first_special() const {
    return has_infinity ? low_bits(exponent_bits) << mantissa_bits : low_bits(magnitude_bits());
  }

  static constexpr std::uint64_t double_infinity = std::uint64_t{0x7ff} << 52;

  int exponent_bits;
  int mantissa_bits;
  bool has_infinity;
};

/// A double that rounds to any narrower format as `value` itself would: what does not fit is kept as an odd last bit.
template <class T>
constexpr double rounded_to_odd(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
    std::uint64_t magnitude = negative ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
    if (magnitude >> 53 != 0 && (magnitude & low_bits(11)) != 0) magnitude = (magnitude & ~low_bits(11)) | 1U << 11;
    return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
  } else if constexpr (sizeof(T) > sizeof(double)) {
    const auto nearest = static_cast<double>(value);
    if (static_cast<T>(nearest) == value || nearest != nearest) return nearest;
    const bool rounded_outwards = (static_cast<T>(nearest) > value) == (value > 0);
    return double_from((bits_of(nearest) - (rounded_outwards ? 1 : 0)) | 1);
  } else {
    return static_cast<double>(value);
  }
}

}  // namespace detail

/// f16, bf16, f8e5m2 or f8e4m3fn. It is storage: arithmetic happens on the float that it converts to.
template <ElementType type>
class NarrowFloat {
 public:
  using Bits = std::conditional_t<bit_width(type) == 16, std::uint16_t, std::uint8_t>;

  constexpr NarrowFloat() = default;

  /// Rounds once, to the nearest.
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr explicit NarrowFloat(T value) : bits_(static_cast<Bits>(format.encode(detail::rounded_to_odd(value)))) {}

  template <ElementType other>
  constexpr explicit NarrowFloat(NarrowFloat<other> value) : NarrowFloat(static_cast<float>(value)) {}

  static constexpr NarrowFloat from_bits(Bits bits) {
    NarrowFloat result;
    result.bits_ = bits;
    return result;
  }
  constexpr Bits bits() const { return bits_; }

  constexpr operator float() const { return static_cast<float>(format.decode(bits_)); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, NarrowFloat value) {
    return out << static_cast<float>(value);
  }

 private:
  static constexpr detail::FloatFormat format{type};

  Bits bits_ = 0;
};

}  // namespace xshape
