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

/// What a format does with the values that are no finite numbers.
enum class Specials : std::uint8_t {
  ieee,        // the top exponent holds the infinities and the NaNs
  all_ones,    // no infinity; the largest magnitude is NaN
  minus_zero,  // no infinity; NaN takes the place of -0
  none,        // what is too large saturates, and NaN becomes -0
};

/// A binary format of at most 32 bits.
struct FloatFormat {
  constexpr explicit FloatFormat(ElementType type)
      : exponent_bits(info(type).exponent_bits), mantissa_bits(info(type).mantissa_bits) {
    using enum ElementType;
    if (type == f8e4m3fn || type == f8e8m0fnu) specials = Specials::all_ones;
    if (bit_width(type) < 8) specials = Specials::none;
    if (type == f8e4m3fnuz || type == f8e5m2fnuz || type == f8e4m3b11fnuz) {
      specials = Specials::minus_zero;
      bias = type == f8e4m3b11fnuz ? 11 : bias + 1;
    }
  }

  /// Exact. A NaN keeps its sign and payload.
  constexpr double decode(std::uint64_t bits) const {
    if (has_one_nan() && bits == first_special()) return double_from(double_infinity | std::uint64_t{1} << 51);
    if (is_scale()) return double_from((bits + rebias()) << 52);
    const std::uint64_t sign = (bits >> magnitude_bits() & 1) << 63;
    const std::uint64_t magnitude = bits & low_bits(magnitude_bits());
    const std::uint64_t widened = magnitude << (52 - mantissa_bits);
    if (magnitude >= first_special()) return double_from(sign | double_infinity | widened);
    if (magnitude >> mantissa_bits != 0) return double_from(sign | (widened + (rebias() << 52)));
    const double smallest = double_from((rebias() + 1 - static_cast<std::uint64_t>(mantissa_bits)) << 52);
    return double_from(sign | bits_of(static_cast<double>(magnitude) * smallest));
  }

  /// Rounds to the nearest, ties to even. What is too large becomes infinity, or else NaN, or else the largest number.
  constexpr std::uint64_t encode(double value) const {
    const std::uint64_t sign = bits_of(value) >> 63 << magnitude_bits();
    if ((bits_of(value) & low_bits(63)) > double_infinity) return encode_nan(sign, bits_of(value) & low_bits(52));
    if (is_scale() && value <= 0) return first_special();
    const std::uint64_t magnitude = rounded_magnitude(value);
    if (specials == Specials::minus_zero && magnitude == 0) return 0;
    if (magnitude < first_special()) return sign | magnitude;
    return sign | (specials == Specials::none ? first_special() - 1 : first_special());
  }

  /// Of a number or an infinity. It is `first_special()` or more if the value is too large.
  constexpr std::uint64_t rounded_magnitude(double value) const {
    const std::uint64_t magnitude = bits_of(value) & low_bits(63);
    const std::uint64_t exponent = magnitude >> 52;
    if (is_scale()) return exponent < rebias() ? 0 : exponent - rebias() + (magnitude >> 51 & 1);
    const int dropped = 52 - mantissa_bits;
    if (exponent > rebias()) return shift_right_rounding(magnitude - (rebias() << 52), dropped);
    const std::uint64_t significand = (magnitude & low_bits(52)) | std::uint64_t{1} << 52;
    return shift_right_rounding(significand, dropped + 1 + static_cast<int>(rebias() - exponent));
  }

  constexpr int magnitude_bits() const { return exponent_bits + mantissa_bits; }
  /// A double's exponent bias, less this format's.
  constexpr std::uint64_t rebias() const { return static_cast<std::uint64_t>(1023 - bias); }
  /// The least magnitude that is not a finite number, or that there are too few bits for.
  constexpr std::uint64_t first_special() const {
    if (specials == Specials::ieee) return low_bits(exponent_bits) << mantissa_bits;
    return low_bits(magnitude_bits()) + (specials == Specials::all_ones ? 0 : 1);
  }

  /// f8e8m0fnu holds only powers of two, with no sign and no zero. A tie goes up.
  constexpr bool is_scale() const { return mantissa_bits == 0; }
  /// Whether every value is a sign and a magnitude, and the magnitudes end with NaN.
  constexpr bool is_regular() const { return specials != Specials::none && !has_one_nan(); }

  static constexpr std::uint64_t double_infinity = std::uint64_t{0x7ff} << 52;

  int exponent_bits;
  int mantissa_bits;
  int bias = static_cast<int>(low_bits(exponent_bits) / 2);
  Specials specials = Specials::ieee;

 private:
  constexpr bool has_one_nan() const { return specials == Specials::minus_zero || is_scale(); }

  constexpr std::uint64_t encode_nan(std::uint64_t sign, std::uint64_t fraction) const {
    if (!is_regular()) return first_special();
    const std::uint64_t payload = fraction >> (52 - mantissa_bits);
    return sign | first_special() | (payload != 0 ? payload : std::uint64_t{1} << (mantissa_bits - 1));
  }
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
