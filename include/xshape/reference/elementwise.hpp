// The ops that work on each element by itself.
#pragma once

#include "xshape/reference/arithmetic.hpp"
#include "xshape/reference/caller.hpp"

namespace xshape::detail::reference {

/// Operand i at the result's sizes.
constexpr View stretched(const Call& call, Index i) {
  const View& operand = call.operands[i];
  const Dims placement = call.attributes.list(Key::broadcast_dimensions);
  if (placement.size() == operand.rank()) return spread(operand, call.results[0].sizes, placement);
  return spread(operand, call.results[0].sizes);
}

/// XLA's rule accepts a remainder of complex numbers, though nothing defines it.
constexpr Result<void> check_defined(Opcode opcode, ElementType type) {
  if (opcode != Opcode::remainder || !is_complex(type)) return {};
  return error("{}: the op has no meaning on {} elements; convert them first", {opcode, type});
}

constexpr Result<void> unary(const Call& call) {
  const View& x = call.operands[0];
  const View& result = call.results[0];
  const auto compute = [&](std::byte* to, const std::byte* from) {
    store(result.type, to, apply(call.opcode, x.type, load(x.type, from)));
  };
  for_each_element(compute, result, x);
  return {};
}

constexpr Result<void> binary(const Call& call) {
  const View lhs = stretched(call, 0);
  const View rhs = stretched(call, 1);
  const View& result = call.results[0];
  XSHAPE_RETURN_IF_ERROR(check_defined(call.opcode, lhs.type));
  const auto compute = [&](std::byte* to, const std::byte* a, const std::byte* b) {
    store(result.type, to, apply(call.opcode, lhs.type, load(lhs.type, a), load(rhs.type, b)));
  };
  for_each_element(compute, result, lhs, rhs);
  return {};
}

[[gnu::cold]] constexpr Result<void> compare(const Call& call) {
  const View lhs = stretched(call, 0);
  const View rhs = stretched(call, 1);
  const auto direction = call.attributes.get<Direction>(Key::direction);
  const auto ordering = call.attributes.get<Ordering>(Key::type);
  const auto compute = [&](std::byte* to, const std::byte* a, const std::byte* b) {
    write_element(to, holds(direction, ordering, load(lhs.type, a), load(rhs.type, b)));
  };
  for_each_element(compute, call.results[0], lhs, rhs);
  return {};
}

[[gnu::cold]] constexpr Result<void> select(const Call& call) {
  const View& result = call.results[0];
  const auto choose = [&](std::byte* to, const std::byte* flag, const std::byte* on_true, const std::byte* on_false) {
    const bool is_true = read_element<bool>(flag);
    move_element(call.operands[is_true ? 1 : 2].type, is_true ? on_true : on_false, result.type, to);
  };
  for_each_element(choose, result, stretched(call, 0), stretched(call, 1), stretched(call, 2));
  return {};
}

/// minimum(maximum(min, operand), max).
[[gnu::cold]] constexpr Result<void> clamp(const Call& call) {
  const View& result = call.results[0];
  const auto compute = [&](std::byte* to, const std::byte* min, const std::byte* x, const std::byte* max) {
    const Number raised =
        apply(Opcode::maximum, result.type, load(call.operands[0].type, min), load(call.operands[1].type, x));
    store(result.type, to, apply(Opcode::minimum, result.type, raised, load(call.operands[2].type, max)));
  };
  for_each_element(compute, result, stretched(call, 0), stretched(call, 1), stretched(call, 2));
  return {};
}

/// The bits of a float that is not NaN, rounded to the nearest (ties to even) with fewer mantissa bits. What then needs
/// more exponent bits becomes infinity or zero.
constexpr std::uint64_t with_reduced_precision(ElementType type, std::uint64_t bits, Index exponent_bits,
                                               Index mantissa_bits) {
  const ElementInfo& format = info(type);
  const std::uint64_t sign = bits & ~low_bits(format.bits - 1);
  const auto dropped = static_cast<int>(larger(format.mantissa_bits - mantissa_bits, 0));
  const std::uint64_t top = low_bits(format.bits - 1);  // NaN, where there is no infinity
  const std::uint64_t rounded = shift_right_rounding(bits - sign, dropped) << dropped;
  if (exponent_bits >= format.exponent_bits) return sign | (rounded < top ? rounded : top);

  const std::uint64_t exponent = rounded >> format.mantissa_bits;
  const std::uint64_t bias = low_bits(format.exponent_bits - 1);
  const std::uint64_t reach = low_bits(static_cast<int>(exponent_bits) - 1);
  if (exponent <= bias - reach) return sign;
  if (exponent <= bias + reach) return sign | rounded;
  return sign | (type == ElementType::f8e4m3fn ? top : top & ~low_bits(format.mantissa_bits));
}

constexpr Result<void> reduce_precision(const Call& call) {
  const ElementType type = call.operands[0].type;
  const Index exponent_bits = call.attributes.get(Key::exponent_bits);
  const Index mantissa_bits = call.attributes.get(Key::mantissa_bits);
  const ElementType working = FloatFormat(type).is_regular() ? type : ElementType::f32;
  const auto compute = [&](std::byte* to, const std::byte* from) {
    std::byte element[8]{};
    move_element(type, from, working, element);
    std::uint64_t bits = read_bits(element, byte_width(working));
    if (!is_nan(load_float(type, from))) bits = with_reduced_precision(working, bits, exponent_bits, mantissa_bits);
    write_bits(element, byte_width(working), bits);
    move_element(working, element, type, to);
  };
  for_each_element(compute, call.results[0], call.operands[0]);
  return {};
}

constexpr Checked map_scratch(const Call& call) { return Caller::bytes(call.operands.size() + 1); }

[[gnu::cold]] constexpr Result<void> map(const Call& call) {
  const Index count = call.operands.size();
  const View& result = call.results[0];
  Caller function(call.callees[0], call.scratch, count, 1,
                  [&](Index i) { return i < count ? call.operands[i].type : result.type; });
  for (const Dims& index : Indices(result.sizes)) {
    for (Index i = 0; i < count; ++i) function.put(i, call.operands[i].type, call.operands[i].at(index));
    XSHAPE_RETURN_IF_ERROR(function.call());
    function.get(0, result.type, result.at(index));
  }
  return {};
}

}  // namespace xshape::detail::reference
