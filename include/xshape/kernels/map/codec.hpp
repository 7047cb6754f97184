// Conversions of the 8-bit floats and of elements narrower than a byte. They are written as ops of a program on their
// bits, so no format has machine code of its own.
#pragma once

#include <cstdint>

#include "xshape/infer/attributes.hpp"
#include "xshape/infer/opcode.hpp"
#include "xshape/literal/number.hpp"

namespace xshape::detail::kernels {

constexpr bool has_codec(ElementType type) { return type >= ElementType::f8e5m2 && type != ElementType::f8e8m0fnu; }

/// Between an element's byte, as an s32, and its value, as an f32 or an s32. FloatFormat is the definition.
template <class Program>
class Codec {
 public:
  using Value = typename Program::Value;

  constexpr Codec(Program& program, ElementType type) : program_(program), type_(type), format_(type) {}

  [[gnu::cold]] constexpr Value decoded(Value byte) const {
    if (!is_signed_integer(type_)) return is_floating(type_) ? decoded_float(byte) : lowest(byte, bit_width(type_));
    return with(shift_right_arithmetic, with(shift_left, byte, 32 - bit_width(type_)), 32 - bit_width(type_));
  }

  [[gnu::cold]] constexpr Value encoded(Value value) const {
    return is_floating(type_) ? encoded_float(as(ElementType::s32, value)) : lowest(value, bit_width(type_));
  }

 private:
  using enum Opcode;
  static constexpr std::int64_t infinity_bits = 0x7f800000;

  [[gnu::cold]] constexpr Value decoded_float(Value byte) const {
    const Value magnitude = lowest(byte, format_.magnitude_bits());
    const Value widened = with(shift_left, magnitude, dropped_bits());
    // A subnormal number has been given a leading 1. Without that it is less, and any other number would be more.
    const Value normal = as(ElementType::f32, with(add, widened, power_bits(-format_.bias)));
    const Value subnormal = program_.apply(subtract, program_.apply(add, normal, normal), two_to(1 - format_.bias));
    Value bits = as(ElementType::s32, program_.apply(minimum, subnormal, normal));
    if (format_.is_regular())
      bits = where_below(magnitude, first_special(), bits, with(bit_or, widened, infinity_bits));
    if (format_.specials == Specials::minus_zero)
      bits = where_below(with(bit_xor, byte, first_special()), 1, number(INT32_MAX), bits);
    const Value sign = with(shift_left, with(shift_right_logical, byte, format_.magnitude_bits()), 31);
    return as(ElementType::f32, program_.apply(bit_or, sign, bits));
  }

  [[gnu::cold]] constexpr Value encoded_float(Value bits) const {
    const Value magnitude = lowest(bits, 31);
    const std::int64_t most = format_.specials == Specials::none ? first_special() - 1 : first_special();
    const Value rounded = with(minimum, rounded_magnitude(magnitude), most);
    const Value sign = with(shift_left, with(shift_right_logical, bits, 31), format_.magnitude_bits());
    const Value byte = program_.apply(bit_or, sign, rounded);
    if (format_.specials == Specials::all_ones) return byte;
    if (format_.specials == Specials::minus_zero) return where_below(rounded, 1, rounded, byte);
    const Value nan = format_.is_regular() ? with(bit_or, byte, std::int64_t{1} << (format_.mantissa_bits - 1))
                                           : number(first_special());
    return where_below(magnitude, infinity_bits + 1, byte, nan);
  }

  [[gnu::cold]] constexpr Value rounded_magnitude(Value magnitude) const {
    // The last place of this sum is that of a subnormal number.
    const Value sum = program_.apply(add, as(ElementType::f32, magnitude), two_to(1 - format_.bias + dropped_bits()));
    const Value subnormal = lowest(as(ElementType::s32, sum), 8);

    const Value is_odd = lowest(with(shift_right_logical, magnitude, dropped_bits()), 1);
    const std::int64_t below_half = (std::int64_t{1} << (dropped_bits() - 1)) - 1;
    const Value raised = with(add, program_.apply(add, is_odd, magnitude), below_half - power_bits(-format_.bias));
    return where_below(magnitude, power_bits(1 - format_.bias), subnormal,
                       with(shift_right_logical, raised, dropped_bits()));
  }

  constexpr int dropped_bits() const { return 23 - format_.mantissa_bits; }
  constexpr std::int64_t first_special() const { return static_cast<std::int64_t>(format_.first_special()); }
  static constexpr std::int64_t power_bits(int exponent) { return std::int64_t{127 + exponent} << 23; }

  constexpr Value as(ElementType type, Value value) const { return program_.bitcast(value, type); }
  constexpr Value two_to(int exponent) const { return as(ElementType::f32, number(power_bits(exponent))); }
  constexpr Value number(std::int64_t bits) const {
    return program_.constant(ElementType::s32, static_cast<std::uint64_t>(bits));
  }

  [[gnu::cold, gnu::noinline]] constexpr Value with(Opcode opcode, Value a, std::int64_t b) const {
    return program_.apply(opcode, a, number(b));
  }
  constexpr Value lowest(Value a, int count) const { return with(bit_and, a, (std::int64_t{1} << count) - 1); }

  [[gnu::cold, gnu::noinline]] constexpr Value where_below(Value a, std::int64_t limit, Value then,
                                                           Value otherwise) const {
    return program_.apply(select, program_.compare(Direction::lt, a, number(limit)), then, otherwise);
  }

  Program& program_;
  ElementType type_;
  FloatFormat format_;
};

}  // namespace xshape::detail::kernels
