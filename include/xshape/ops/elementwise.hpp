// The ops that work on each element by itself.
#pragma once

#include <cstdint>

#include "xshape/ops/op.hpp"

namespace xshape {
namespace detail::rules {

template <Opcode code>
struct Unary : Primitive<code> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::unary(code, x[0]); }
};

// Each of these three says where the operand of lower rank lies in the other.
struct SameRank {
  static constexpr Dims of(Shapes) { return {}; }
};
struct Trailing {
  static constexpr Dims of(Shapes x) {
    const std::int64_t low = smaller(x[0].rank(), x[1].rank());
    const std::int64_t high = larger(x[0].rank(), x[1].rank());
    return range(low == high ? high : high - low, high);
  }
};
struct InDims {
  constexpr InDims() = default;
  template <auto... values>
  constexpr InDims(List<values...>) : dimensions{values...} {}
  constexpr InDims(const auto& list) : dimensions(list) {}
  constexpr Dims of(Shapes) const { return dimensions; }

  Dims dimensions;
};

template <Opcode code, class Alignment = SameRank>
struct Binary : Primitive<code> {
  XSHAPE_NO_UNIQUE_ADDRESS Alignment alignment{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::binary(code, x[0], x[1], alignment.of(x)); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::broadcast_dimensions, alignment.of(x)); }
};

template <Direction its_direction, Ordering its_ordering = Ordering::natural, class Alignment = SameRank>
struct Compare : Primitive<Opcode::compare> {
  static constexpr Direction direction = its_direction;
  static constexpr Ordering ordering = its_ordering;
  XSHAPE_NO_UNIQUE_ADDRESS Alignment alignment{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::compare(x[0], x[1], direction, alignment.of(x), ordering);
  }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Key::direction, direction).set(Key::broadcast_dimensions, alignment.of(x));
    if (ordering != Ordering::natural) map.set(Key::type, ordering);
  }
};

struct Select : Primitive<Opcode::select> {
  static constexpr int type_group(int position, int) { return position == 0 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::select(x[0], x[1], x[2]); }
};

struct Clamp : Primitive<Opcode::clamp> {
  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::clamp(x[0], x[1], x[2]); }
};

struct Convert : Primitive<Opcode::convert> {
  ElementType type{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::convert(x[0], type); }
};

struct BitcastConvert : Primitive<Opcode::bitcast_convert> {
  ElementType type{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::bitcast_convert(x[0], type); }
};

struct ReducePrecision : Primitive<Opcode::reduce_precision> {
  static constexpr int integer_attributes = 2;
  std::int64_t exponent_bits{};
  std::int64_t mantissa_bits{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::reduce_precision(x[0], exponent_bits, mantissa_bits);
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::exponent_bits, exponent_bits).set(Key::mantissa_bits, mantissa_bits);
  }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::Unary<Opcode::abs>> abs{};
inline constexpr Op<detail::rules::Unary<Opcode::acos>> acos{};
inline constexpr Op<detail::rules::Unary<Opcode::acosh>> acosh{};
inline constexpr Op<detail::rules::Unary<Opcode::asin>> asin{};
inline constexpr Op<detail::rules::Unary<Opcode::asinh>> asinh{};
inline constexpr Op<detail::rules::Unary<Opcode::atan>> atan{};
inline constexpr Op<detail::rules::Unary<Opcode::atanh>> atanh{};
inline constexpr Op<detail::rules::Unary<Opcode::cbrt>> cbrt{};
inline constexpr Op<detail::rules::Unary<Opcode::ceil>> ceil{};
inline constexpr Op<detail::rules::Unary<Opcode::cosh>> cosh{};
inline constexpr Op<detail::rules::Unary<Opcode::cosine>> cosine{};
inline constexpr Op<detail::rules::Unary<Opcode::count_leading_zeros>> count_leading_zeros{};
inline constexpr Op<detail::rules::Unary<Opcode::erf>> erf{};
inline constexpr Op<detail::rules::Unary<Opcode::exp2>> exp2{};
inline constexpr Op<detail::rules::Unary<Opcode::exponential>> exponential{};
inline constexpr Op<detail::rules::Unary<Opcode::exponential_minus_one>> exponential_minus_one{};
inline constexpr Op<detail::rules::Unary<Opcode::floor>> floor{};
inline constexpr Op<detail::rules::Unary<Opcode::imag>> imag{};
inline constexpr Op<detail::rules::Unary<Opcode::is_finite>> is_finite{};
inline constexpr Op<detail::rules::Unary<Opcode::log>> log{};
inline constexpr Op<detail::rules::Unary<Opcode::log2>> log2{};
inline constexpr Op<detail::rules::Unary<Opcode::log_plus_one>> log_plus_one{};
inline constexpr Op<detail::rules::Unary<Opcode::logistic>> logistic{};
inline constexpr Op<detail::rules::Unary<Opcode::negate>> negate{};
inline constexpr Op<detail::rules::Unary<Opcode::bit_not>> bit_not{};
inline constexpr Op<detail::rules::Unary<Opcode::popcnt>> popcnt{};
inline constexpr Op<detail::rules::Unary<Opcode::real>> real{};
inline constexpr Op<detail::rules::Unary<Opcode::round_nearest_afz>> round_nearest_afz{};
inline constexpr Op<detail::rules::Unary<Opcode::round_nearest_even>> round_nearest_even{};
inline constexpr Op<detail::rules::Unary<Opcode::rsqrt>> rsqrt{};
inline constexpr Op<detail::rules::Unary<Opcode::sign>> sign{};
inline constexpr Op<detail::rules::Unary<Opcode::sine>> sine{};
inline constexpr Op<detail::rules::Unary<Opcode::sinh>> sinh{};
inline constexpr Op<detail::rules::Unary<Opcode::sqrt>> sqrt{};
inline constexpr Op<detail::rules::Unary<Opcode::tan>> tan{};
inline constexpr Op<detail::rules::Unary<Opcode::tanh>> tanh{};

// The operands have one rank, or one of them is a scalar. A size of 1 stretches.
inline constexpr Op<detail::rules::Binary<Opcode::add>> add{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_and>> bit_and{};
inline constexpr Op<detail::rules::Binary<Opcode::atan2>> atan2{};
inline constexpr Op<detail::rules::Binary<Opcode::complex>> complex{};
inline constexpr Op<detail::rules::Binary<Opcode::divide>> divide{};
inline constexpr Op<detail::rules::Binary<Opcode::maximum>> maximum{};
inline constexpr Op<detail::rules::Binary<Opcode::minimum>> minimum{};
inline constexpr Op<detail::rules::Binary<Opcode::mulhi>> mulhi{};
inline constexpr Op<detail::rules::Binary<Opcode::multiply>> multiply{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_or>> bit_or{};
inline constexpr Op<detail::rules::Binary<Opcode::power>> power{};
inline constexpr Op<detail::rules::Binary<Opcode::remainder>> remainder{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_left>> shift_left{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_right_arithmetic>> shift_right_arithmetic{};
inline constexpr Op<detail::rules::Binary<Opcode::shift_right_logical>> shift_right_logical{};
inline constexpr Op<detail::rules::Binary<Opcode::subtract>> subtract{};
inline constexpr Op<detail::rules::Binary<Opcode::bit_xor>> bit_xor{};

template <Direction direction, Ordering ordering = Ordering::natural>
inline constexpr Op<detail::rules::Compare<direction, ordering>> compare{};
inline constexpr Op<detail::rules::Compare<Direction::eq>> eq{};
inline constexpr Op<detail::rules::Compare<Direction::ne>> ne{};
inline constexpr Op<detail::rules::Compare<Direction::lt>> lt{};
inline constexpr Op<detail::rules::Compare<Direction::le>> le{};
inline constexpr Op<detail::rules::Compare<Direction::gt>> gt{};
inline constexpr Op<detail::rules::Compare<Direction::ge>> ge{};

/// Dimension i of the operand of lower rank lies along dimension dimensions[i] of the other.
template <Opcode opcode, std::int64_t... dimensions>
inline constexpr Op<detail::rules::Binary<opcode, detail::rules::InDims>, detail::List<dimensions...>{}>
    binary_in_dim{};
template <Direction direction, std::int64_t... dimensions>
inline constexpr Op<detail::rules::Compare<direction, Ordering::natural, detail::rules::InDims>,
                    detail::List<dimensions...>{}>
    compare_in_dim{};

// clang-format off
template <std::int64_t... dims> inline constexpr auto add_in_dim = binary_in_dim<Opcode::add, dims...>;
template <std::int64_t... dims> inline constexpr auto subtract_in_dim = binary_in_dim<Opcode::subtract, dims...>;
template <std::int64_t... dims> inline constexpr auto multiply_in_dim = binary_in_dim<Opcode::multiply, dims...>;
template <std::int64_t... dims> inline constexpr auto divide_in_dim = binary_in_dim<Opcode::divide, dims...>;
template <std::int64_t... dims> inline constexpr auto remainder_in_dim = binary_in_dim<Opcode::remainder, dims...>;
template <std::int64_t... dims> inline constexpr auto power_in_dim = binary_in_dim<Opcode::power, dims...>;
template <std::int64_t... dims> inline constexpr auto maximum_in_dim = binary_in_dim<Opcode::maximum, dims...>;
template <std::int64_t... dims> inline constexpr auto minimum_in_dim = binary_in_dim<Opcode::minimum, dims...>;
// clang-format on

inline constexpr Op<detail::rules::Select> select{};
inline constexpr Op<detail::rules::Clamp> clamp{};

template <element... T>
inline constexpr Op<detail::rules::Convert, element_type_of<T>...> convert{};
template <element... T>
inline constexpr Op<detail::rules::BitcastConvert, element_type_of<T>...> bitcast_convert{};
template <std::int64_t... exponent_and_mantissa_bits>
inline constexpr Op<detail::rules::ReducePrecision, exponent_and_mantissa_bits...> reduce_precision{};

}  // namespace xshape
