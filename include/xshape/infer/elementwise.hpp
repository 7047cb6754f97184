// The rules of ops that work on each element by itself.
#pragma once

#include <cstdint>

#include "xshape/infer/attributes.hpp"
#include "xshape/infer/checks.hpp"
#include "xshape/infer/opcode.hpp"

namespace xshape::detail::rules {

constexpr bool is_in_family(Opcode opcode, Family family) {
  return static_cast<std::size_t>(opcode) < sizeof op_table / sizeof(OpInfo) && info(opcode).family == family;
}

/// `abs`, `real` and `imag` give real numbers, and `is-finite` gives pred.
constexpr Result<DynShape> unary(Opcode opcode, const DynShape& operand) {
  if (!is_in_family(opcode, Family::unary)) return error("unary: the opcode is not that of a unary op");
  const OpInfo& op = info(opcode);
  const ElementType type = operand.element_type();
  if (!is_one_of(type, op.operand_kinds)) return wrong_kind(op.name, "operand", operand, op.operand_kinds);
  if (opcode == Opcode::is_finite) return operand.with_element_type(ElementType::pred);
  const bool gives_real = opcode == Opcode::abs || opcode == Opcode::real || opcode == Opcode::imag;
  return operand.with_element_type(gives_real ? real_type(type) : type);
}

/// Where the dimensions of the operand of lower rank lie in the other. None are needed at equal rank or for a scalar.
constexpr Result<void> check_placement(const char* op, const DynShape& lhs, const DynShape& rhs,
                                       const Dims& placement) {
  const DynShape& lower = rhs.rank() < lhs.rank() ? rhs : lhs;
  const DynShape& higher = rhs.rank() < lhs.rank() ? lhs : rhs;
  if (placement.empty())
    return error("{}: lhs {} has rank {}, but rhs {} has rank {}; broadcast one, or give broadcast dimensions",
                 {op, lhs, lhs.rank(), rhs, rhs.rank()});
  if (placement.size() != lower.rank()) return wrong_length(op, "broadcast_dimensions", placement, lower);
  if (!are_dimensions(placement, higher.rank()))
    return bad_dimensions(op, "broadcast_dimensions", placement, higher.rank(), higher);
  if (!is_increasing(placement)) return not_increasing(op, "broadcast_dimensions", placement);
  return {};
}

/// Two arrays side by side, giving elements of `type`. A size 1 stretches, on either side.
constexpr Result<DynShape> broadcast_together(const char* op, const DynShape& lhs, const DynShape& rhs,
                                              const Dims& placement, ElementType type) {
  if (placement.empty() && lhs.dims() == rhs.dims()) return array_result(op, type, lhs.dims());
  const bool rhs_is_lower = rhs.rank() <= lhs.rank();
  const Sizes& lower = rhs_is_lower ? rhs.dims() : lhs.dims();
  Sizes dims = rhs_is_lower ? lhs.dims() : rhs.dims();
  if (!placement.empty() || (lower.size() != dims.size() && !lower.empty()))
    XSHAPE_RETURN_IF_ERROR(check_placement(op, lhs, rhs, placement));

  for (std::int64_t i = 0; i < lower.size(); ++i) {
    const std::int64_t place = placement.empty() ? i : placement[i];
    Dim& dim = dims[place];
    const Dim& other = lower[i];
    if (other == dim || other == 1) continue;
    if (dim.size() == 1 && other.size() != 1) {
      dim = other;
    } else if (same_but_for_marks(dim, other) && (other.size() != 1 || dim.size() == 1)) {
      dim = merged(dim, other);
    } else if (other.size() != 1) {
      return sizes_differ(op, "lhs", lhs, rhs_is_lower ? place : i, "rhs", rhs, rhs_is_lower ? i : place);
    }
  }
  return array_result(op, type, dims);
}

/// The element types must match, except that the wider of two floats wins.
constexpr Result<DynShape> binary(Opcode opcode, const DynShape& lhs, const DynShape& rhs,
                                  const Dims& broadcast_dimensions = {}) {
  if (!is_in_family(opcode, Family::binary)) return error("binary: the opcode is not that of a binary op");
  const OpInfo& op = info(opcode);
  const ElementType left = lhs.element_type();
  const ElementType right = rhs.element_type();
  if (!lhs.is_array()) return not_an_array(op.name, "lhs", lhs);
  if (!rhs.is_array()) return not_an_array(op.name, "rhs", rhs);
  if (!same_but_for_precision(left, right)) return types_differ(op.name, "lhs", lhs, "rhs", rhs);
  if (!is_one_of(left, op.operand_kinds)) return wrong_kind(op.name, "lhs", lhs, op.operand_kinds);
  ElementType type = wider_type(left, right);
  if (opcode == Opcode::complex) {
    type = complex_type(type);
    if (left != right || type == ElementType::invalid)
      return error("complex: lhs {} and rhs {} must both be f32 or both be f64", {lhs, rhs});
  }
  return broadcast_together(op.name, lhs, rhs, broadcast_dimensions, type);
}

constexpr bool suits(Ordering ordering, ElementType type) {
  switch (ordering) {
    case Ordering::natural: return true;
    case Ordering::floating: return is_one_of(type, inexact_kinds);
    case Ordering::total: return is_floating(type);
    case Ordering::signed_integer: return is_signed_integer(type);
    case Ordering::unsigned_integer: return is_one_of(type, unsigned_kind) || type == ElementType::pred;
  }
  return false;
}

constexpr Result<DynShape> compare(const DynShape& lhs, const DynShape& rhs, Direction direction,
                                   const Dims& broadcast_dimensions = {}, Ordering ordering = Ordering::natural) {
  const ElementType type = lhs.element_type();
  if (!lhs.is_array()) return not_an_array("compare", "lhs", lhs);
  if (!rhs.is_array()) return not_an_array("compare", "rhs", rhs);
  if (!same_but_for_precision(type, rhs.element_type())) return types_differ("compare", "lhs", lhs, "rhs", rhs);
  if (is_complex(type) && direction != Direction::eq && direction != Direction::ne)
    return error("compare: {} and {} are complex and so have no order; only eq and ne apply", {lhs, rhs});
  if (!suits(ordering, type)) return error("compare: the comparison type does not suit the elements of {}", {lhs});
  return broadcast_together("compare", lhs, rhs, broadcast_dimensions, ElementType::pred);
}

/// The three operands of select or clamp are arrays, and those that are not scalars have the same sizes.
constexpr Result<void> check_ternary(const char* op, Span<const char* const> roles,
                                     Span<const DynShape* const> operands) {
  for (std::int64_t i = 0; i < 3; ++i) {
    if (!operands[i]->is_array()) return not_an_array(op, roles[i], *operands[i]);
    for (std::int64_t j = 0; j < i; ++j) {
      if (operands[i]->is_scalar() || operands[j]->is_scalar()) continue;
      XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, roles[j], *operands[j], roles[i], *operands[i]));
    }
  }
  return {};
}

/// A scalar stretches, in any of the three places.
constexpr Result<DynShape> select(const DynShape& predicate, const DynShape& on_true, const DynShape& on_false) {
  XSHAPE_RETURN_IF_ERROR(
      check_ternary("select", {"predicate", "on_true", "on_false"}, {&predicate, &on_true, &on_false}));
  if (predicate.element_type() != ElementType::pred)
    return error("select: predicate {} must have pred elements", {predicate});
  if (!same_but_for_precision(on_true.element_type(), on_false.element_type()))
    return types_differ("select", "on_true", on_true, "on_false", on_false);

  const DynShape& branch = on_true.is_scalar() ? on_false : on_true;
  const DynShape& first = branch.is_scalar() ? predicate : branch;
  const DynShape& second = on_false.is_scalar() ? first : on_false;
  Sizes dims;
  for (std::int64_t i = 0; i < first.rank(); ++i) {
    // As in XLA, the predicate can make a size more dynamic, but never less, and only where both choices have one.
    const Dim dim = merged(first.dims()[i], second.dims()[i]);
    const bool choices_have_size = !first.dims()[i].is_unbounded() && !second.dims()[i].is_unbounded();
    const bool follows_predicate = choices_have_size && !predicate.is_scalar() && !predicate.dims()[i].is_static();
    dims.push_back(follows_predicate ? predicate.dims()[i] : dim);
  }
  adopt_names(dims, predicate.dims());
  return array_result("select", wider_type(on_true.element_type(), on_false.element_type()), dims);
}

/// A scalar stretches, in any of the three places. The result has the operand's element type.
constexpr Result<DynShape> clamp(const DynShape& min, const DynShape& operand, const DynShape& max) {
  const ElementType type = operand.element_type();
  XSHAPE_RETURN_IF_ERROR(check_ternary("clamp", {"min", "operand", "max"}, {&min, &operand, &max}));
  if (!same_but_for_precision(min.element_type(), type)) return types_differ("clamp", "min", min, "operand", operand);
  if (!same_but_for_precision(max.element_type(), type)) return types_differ("clamp", "operand", operand, "max", max);
  const DynShape& bound = min.is_scalar() ? max : min;
  Sizes dims = (operand.is_scalar() ? bound : operand).dims();
  adopt_names(dims, min.dims());
  adopt_names(dims, max.dims());
  return array_result("clamp", type, dims);
}

constexpr Result<DynShape> convert(const DynShape& operand, ElementType type) {
  if (!operand.is_array()) return not_an_array("convert", "operand", operand);
  if (!is_one_of(type, all_kinds)) return error("convert: {} cannot become {}, which no array holds", {operand, type});
  return array_result("convert", type, operand.dims());
}

/// A narrower type adds a last dimension whose size is the ratio of the widths; a wider type takes one away.
constexpr Result<DynShape> bitcast_convert(const DynShape& operand, ElementType type) {
  const char* op = "bitcast-convert";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!is_one_of(type, all_kinds)) return error("{}: {} cannot become {}, which no array holds", {op, operand, type});
  if (is_complex(type) != is_complex(operand.element_type()))
    return error("{}: {} cannot become {}, since only one of them is complex", {op, operand, type});
  const int from = bit_width(operand.element_type());
  const int to = bit_width(type);
  if (from % to != 0 && to % from != 0)
    return error("{}: {} has elements of {} bits and {} has {}, and neither divides the other",
                 {op, operand, from, type, to});
  Sizes dims = operand.dims();
  if (from > to) dims.push_back(from / to);
  if (from < to) {
    if (dims.empty() || !same_but_for_marks(dims.back(), to / from))
      return error("{}: {} needs a last dimension of size {} to become {}", {op, operand, to / from, type});
    dims.pop_back();
  }
  return array_result(op, type, dims);
}

constexpr Result<DynShape> reduce_precision(const DynShape& operand, std::int64_t exponent_bits,
                                            std::int64_t mantissa_bits) {
  const char* op = "reduce-precision";
  if (!is_floating(operand.element_type())) return wrong_kind(op, "operand", operand, float_kind);
  if (exponent_bits < 1) return error("{}: {} needs at least 1 exponent bit, not {}", {op, operand, exponent_bits});
  if (mantissa_bits < 0) return error("{}: {} cannot have {} mantissa bits", {op, operand, mantissa_bits});
  return operand.with_default_layout();
}

}  // namespace xshape::detail::rules
