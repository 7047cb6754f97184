// Decimal numbers to doubles, exactly, by integer arithmetic that serves in constant evaluation too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/literal/narrow_float.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape::detail {

/// A positive number: significand * 2^exponent, and a little more if `inexact`. An inexact one has 56 bits or more.
struct BinaryNumber {
  std::uint64_t significand = 0;
  std::int64_t exponent = 0;
  bool inexact = false;
};

/// With `to_odd`, a double that rounds to any narrower format as the number itself would. Otherwise the nearest one.
constexpr double to_double(BinaryNumber number, bool to_odd) {
  if (number.significand == 0) return 0;
  const int spare = __builtin_clzll(number.significand);
  const std::uint64_t top_aligned = number.significand << spare;
  const std::uint64_t significand = top_aligned >> 1 | (top_aligned & 1) | (number.inexact ? 1 : 0);  // 63 bits
  const std::int64_t biased = number.exponent - spare + 63 + 1023;
  if (biased >= 2047) return double_from(FloatFormat::double_infinity);
  const int dropped = 10 + static_cast<int>(smaller(larger(1 - biased, 0), 54));
  const std::uint64_t kept = to_odd && dropped < 64
                                 ? significand >> dropped | ((significand & low_bits(dropped)) != 0 ? 1 : 0)
                                 : shift_right_rounding(significand, dropped);
  // The leading bit of `kept` adds 1 to the exponent, and so does a carry out of it.
  return double_from((static_cast<std::uint64_t>(larger(biased - 1, 0)) << 52) + kept);
}

struct PowersOfFive {
  static constexpr int largest = 27;  // the last that fits in 63 bits

  constexpr PowersOfFive() {
    for (int i = 1; i <= largest; ++i) values[i] = 5 * values[i - 1];
  }

  std::uint64_t values[largest + 1]{1};
};
inline constexpr PowersOfFive powers_of_five;

#ifdef __SIZEOF_INT128__
/// digits * 10^power, for digits > 0 and a power whose magnitude is in the table.
constexpr BinaryNumber scale_short(std::uint64_t digits, std::int64_t power) {
  __extension__ using Uint128 = unsigned __int128;
  if (power >= 0) {
    const Uint128 value = Uint128{digits} * powers_of_five.values[power];
    const auto high = static_cast<std::uint64_t>(value >> 64);
    const int shift = high == 0 ? 0 : 64 - __builtin_clzll(high);
    const bool lost = (static_cast<std::uint64_t>(value) & low_bits(shift)) != 0;
    return {static_cast<std::uint64_t>(value >> shift), power + shift, lost};
  }
  const std::uint64_t divisor = powers_of_five.values[-power];
  const int shift = 63 + __builtin_clzll(digits) - __builtin_clzll(divisor);  // the quotient gets 63 or 64 bits
  const Uint128 dividend = Uint128{digits} << shift;
  const auto quotient = static_cast<std::uint64_t>(dividend / divisor);
  return {quotient, power - shift, Uint128{quotient} * divisor != dividend};
}
#endif

/// An unsigned integer of as many bits as `scale_long` needs. Factors and divisors have up to 32 bits, as a limb does.
struct LongInteger {
  constexpr void multiply_add(std::uint64_t factor, std::uint64_t carry) {
    for (int i = 0; i < size; ++i, carry >>= 32) {
      carry += limbs[i] * factor;
      limbs[i] = carry & low_bits(32);
    }
    if (carry != 0) limbs[size++] = carry;
  }

  /// Gives whether there was a remainder.
  constexpr bool divide(std::uint64_t divisor) {
    std::uint64_t remainder = 0;
    for (int i = size - 1; i >= 0; --i) {
      const std::uint64_t dividend = remainder << 32 | limbs[i];
      limbs[i] = dividend / divisor;
      remainder = dividend % divisor;
    }
    if (limbs[size - 1] == 0) --size;
    return remainder != 0;
  }

  /// This times 2^exponent, cut to 64 bits.
  constexpr BinaryNumber top_bits(std::int64_t exponent, bool inexact) {
    for (; size > 2; ++exponent) {
      const bool is_far = size > 3;
      inexact = divide(is_far ? std::uint64_t{1} << 31 : 2) || inexact;
      exponent += is_far ? 30 : 0;
    }
    return {limbs[1] << 32 | limbs[0], exponent, inexact};
  }

  std::uint64_t limbs[128]{};
  int size = 0;
};

/// The integer that `digits` spell, any point among them ignored, times 10^power.
constexpr BinaryNumber scale_long(std::string_view digits, std::int64_t power) {
  constexpr int deciding_digits = 770;  // no tie between two doubles has more
  LongInteger number;
  std::int64_t count = 0;
  bool inexact = false;
  for (const char digit : digits) {
    if (digit == '.' || (count == 0 && digit == '0')) continue;
    if (count < deciding_digits) {
      number.multiply_add(10, static_cast<std::uint64_t>(digit - '0'));
      ++count;
    } else {
      inexact = inexact || digit != '0';
      ++power;
    }
  }
  if (count == 0 || count + power < -330) return {};
  if (count + power > 310) return {1, 2000, false};

  // 10^power is 5^power * 2^power. Before dividing, make room for a quotient of three limbs; log2(5) < 7/3.
  std::int64_t exponent = power;
  for (; power < 0 && number.size < 5 + (-power * 7 / 3) / 32; exponent -= 31) number.multiply_add(1ULL << 31, 0);
  while (power != 0) {
    const std::int64_t step = smaller(power < 0 ? -power : power, 13);  // 5^13 fits in a limb
    if (power > 0) number.multiply_add(powers_of_five.values[step], 0);
    if (power < 0 && number.divide(powers_of_five.values[step])) inexact = true;
    power += power < 0 ? step : -step;
  }
  return number.top_bits(exponent, inexact);
}

/// Reads digits, with an optional point and exponent, from the start of `text`. Gives how many characters that took,
/// which is 0 if there is no number.
constexpr std::size_t read_decimal(std::string_view text, BinaryNumber& result) {
  const char* const characters = text.data();
  const std::size_t size = text.size();
  std::size_t end = 0;
  std::uint64_t digits = 0;
  bool fits = true;
  const auto read_digits = [&] {
    const std::size_t start = end;
    for (; end < size && is_digit(characters[end]); ++end) {
      fits &= digits < UINT64_MAX / 10;
      digits = 10 * digits + static_cast<std::uint64_t>(characters[end] - '0');
    }
    return static_cast<std::int64_t>(end - start);
  };

  const std::int64_t whole_digits = read_digits();
  std::int64_t power = 0;
  if (end < size && characters[end] == '.') {
    ++end;
    power = -read_digits();
  }
  if (whole_digits == 0 && power == 0) return 0;
  const std::string_view written(characters, end);

  if (end + 1 < size && (characters[end] == 'e' || characters[end] == 'E')) {
    const bool negative = characters[end + 1] == '-';
    std::size_t at = end + (negative || characters[end + 1] == '+' ? 2 : 1);
    std::int64_t exponent = 0;
    for (; at < size && is_digit(characters[at]); end = ++at)
      exponent = smaller(10 * exponent + (characters[at] - '0'), std::int64_t{1} << 56);
    power += negative ? -exponent : exponent;
  }

#ifdef __SIZEOF_INT128__
  if (fits && power >= -PowersOfFive::largest && power <= PowersOfFive::largest) {
    result = digits == 0 ? BinaryNumber{} : scale_short(digits, power);
    return end;
  }
#endif
  result = scale_long(written, power);
  return end;
}

}  // namespace xshape::detail
