// Records the ops of MLIR's arith, shape and tensor dialects, in which torch-mlir computes sizes. An index is an s64
// scalar, and a shape a vector of them.
#pragma once

#include "xshape/stablehlo/site.hpp"

namespace xshape::detail::stablehlo {

class SizeSite : public Site {
 public:
  using Site::Site;

  [[gnu::noinline, gnu::cold]] bool run() {
    // The ops that rely on a witness check their own sizes.
    if (op_.kind == Kind::witness) return give(constant(Literal::scalar(true), {}));
    if (op_.kind == Kind::join) return from_elements();
    if (operands_.empty()) return has_operands(1);
    switch (op_.kind) {
      case Kind::arithmetic: return arithmetic();
      case Kind::cast: return has_operands(1) && cast();
      case Kind::dimension: return has_operands(2) && dimension();
      case Kind::shape: return has_operands(1) && shape();
      case Kind::extract: return extract();
      case Kind::broadcast_shapes: return are_shapes() && broadcast();
      case Kind::product: return has_operands(1) && are_shapes() && product();
      default: return has_operands(1) && give(operands_[0]);
    }
  }

 private:
  ElementType type_of(const Item& item) const { return recording_.shape_of(item).element_type(); }
  Item ones(const Dims& sizes) { return constant(Literal::scalar(s64{1}), sizes); }

  Item inferred(Opcode opcode, Span<const Item> operands, const AttributeMap& attributes = {}) {
    Instruction instruction{opcode, {}, recording_.ids_of(operands), attributes};
    const Result<DynShape> result = recorder_.infer(instruction, false);
    if (!result) return {recorder_.node(recorder_.fail(result.error()))};
    instruction.shape = *result;
    return added(detail::move(instruction), operands);
  }

  Item converted(const Item& item, ElementType type) {
    if (type_of(item) == type) return item;
    return added({Opcode::convert, recording_.shape_of(item).with_element_type(type)}, {item});
  }

  /// As the op takes it.
  Item with_signedness(const Item& item) {
    if (!op_.is_unsigned || !is_signed_integer(type_of(item))) return item;
    return converted(item, element_type_named(format("u{}", bit_width(type_of(item)))));
  }

  Item reshaped(const Item& item, const Sizes& sizes) {
    return added({Opcode::reshape, DynShape(type_of(item), sizes)}, {item});
  }

  Item vector_of(const Vector<Item>& scalars, ElementType type) {
    if (scalars.empty()) return constant(Literal(DynShape(type, {0})), {0});
    Vector<Item> pieces;
    for (const Item& scalar : scalars) pieces.push_back(reshaped(scalar, {1}));
    return inferred(Opcode::concatenate, pieces, recording::along({0}));
  }

  Item element(const Item& array, const Dims& index) {
    Slice one{index, index, Dims::filled(index.size(), 1)};
    for (Index& limit : one.limits) limit = saturated(Checked(limit) + 1);
    return reshaped(inferred(Opcode::slice, {array}, AttributeMap().set(one)), {});
  }

  Item size_of_operand(Index axis) {
    return converted(inferred(Opcode::get_dimension_size, {operands_[0]}, recording::along({axis})), ElementType::s64);
  }

  bool arithmetic() {
    Vector<Item> operands;
    for (const Item& each : operands_) operands.push_back(with_signedness(each));
    const Item result = inferred(op_.opcode, operands, op_.attributes);
    return give(op_.opcode == Opcode::compare ? result : converted(result, type_of(operands_.back())));
  }

  bool cast() {
    if (types_.size() != 1) return fail("the type of its result is missing");
    const ElementType to = types_[0].element_type();
    if (to == ElementType::pred || (type_of(operands_[0]) == ElementType::pred && !op_.is_unsigned))
      return fail("an i1 can only be widened, as an unsigned number");
    return give(converted(with_signedness(operands_[0]), to));
  }

  bool from_elements() {
    if (types_.size() != 1 || !types_[0].is_array() || !types_[0].is_static())
      return fail("its result must be a tensor of known sizes");
    return give(reshaped(vector_of(operands_, types_[0].element_type()), types_[0].dims()));
  }

  bool dimension() {
    Dims axis;
    if (!numbers_of(operands_[1], axis)) return false;
    return give(axis.empty() ? Item{recorder_.node(placeholder(DynShape(ElementType::s64)))}
                             : size_of_operand(axis[0]));
  }

  bool shape() {
    Vector<Item> sizes;
    for (Index axis = 0; axis < operand(0).rank(); ++axis) sizes.push_back(size_of_operand(axis));
    return give(vector_of(sizes, ElementType::s64));
  }

  bool extract() {
    Dims index;
    for (const Item& each : Span<const Item>(operands_).subspan(1)) {
      Dims number;
      if (!numbers_of(each, number)) return false;
      index.append(number);
    }
    if (is_deferred_) return give(Item{recorder_.node(placeholder(DynShape(type_of(operands_[0]))))});
    return give(element(operands_[0], index));
  }

  bool are_shapes() {
    for (Index i = 0; i < operands_.size(); ++i)
      if (operand(i).rank() != 1 || !Known::suits(operand(i))) return fail("{} is no list of sizes", {operand(i)});
    return true;
  }

  /// As NumPy's. The ops that use it check that the sizes fit.
  bool broadcast() {
    Index rank = 0;
    for (Index i = 0; i < operands_.size(); ++i) rank = larger(rank, operand(i).sizes()[0]);
    Item result = ones({rank});
    for (Index i = 0; i < operands_.size(); ++i) {
      const Item padded =
          inferred(Opcode::concatenate, {ones({rank - operand(i).sizes()[0]}), operands_[i]}, recording::along({0}));
      const Item is_one =
          inferred(Opcode::compare, {result, ones({rank})}, AttributeMap().set(Key::direction, Direction::eq));
      result = inferred(Opcode::select, {is_one, padded, result});
    }
    return give(result);
  }

  bool product() {
    Item result = ones({});
    for (Index i = 0; i < operand(0).sizes()[0]; ++i)
      result = inferred(Opcode::multiply, {result, element(operands_[0], {i})});
    return give(result);
  }
};

}  // namespace xshape::detail::stablehlo
