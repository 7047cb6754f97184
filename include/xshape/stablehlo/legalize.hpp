// Rewrites what HLO allows and StableHLO does not: a few ops, and operands of mixed precision.
#pragma once

#include "xshape/infer/linear_algebra/lapack.hpp"
#include "xshape/transform/portable.hpp"

namespace xshape::detail::stablehlo {

class Legalizer final : public PortableOps {
 public:
  using PortableOps::PortableOps;

 private:
  Id rewritten(const Function& home, const Instruction& original, Instruction op) override {
    if (awaits_sizes(op) || has_unbounded_sizes(op.shape))
      return refuse(op, "a size that is not known yet; give the sizes with specialize(computation, {shapes...})");
    const Dims& x = op.operands;
    switch (op.opcode) {
      case Opcode::copy: return meaning_of(op) == Meaning::none ? x[0] : marked(x[0], op.attributes);
      case Opcode::get_tuple_element: return recorder_.add(detail::move(op));
      case Opcode::fusion: return recorder_.add(Opcode::call, x, {}, op.callees);
      case Opcode::bitcast: return bitcast(op, home.instructions[original.operands[0]].shape);
      case Opcode::bitcast_convert:
        if (type_of(x[0]) != ElementType::pred && op.shape.element_type() != ElementType::pred) break;
        return reinterpreted(x[0], op.shape.element_type());
      case Opcode::exp2:
      case Opcode::log2: return PortableOps::rewritten(home, original, detail::move(op));
      case Opcode::mulhi: return upper_product(value(x[0]), value(x[1])).id_in(recorder_);
      case Opcode::iota:
        if (op.shape.element_type() != ElementType::pred) break;
        op.shape = op.shape.with_element_type(ElementType::s32);
        return converted(recorder_.add(op), ElementType::pred);
      case Opcode::topk:
        if (!op.attributes.get<bool>(Key::largest, true))
          return smallest(value(x[0]), op.attributes.get(Key::k)).id_in(recorder_);
        break;
      case Opcode::constant:
        if (op.number < 0) return refuse(op, "a value that was printed as {...}");
        break;
      case Opcode::all_to_all:
      case Opcode::collective_permute:
      case Opcode::reduce_scatter:
        if (op.shape.is_tuple()) return refuse(op, "several operands, which StableHLO's has not");
        break;
      case Opcode::all_reduce:
        if (op.attributes.list(Key::replica_group_size).size() > 1) return refuse(op, "groups of different sizes");
        break;
      case Opcode::select_and_scatter:
        for (const std::int64_t dilation :
             joined(op.attributes.list(Key::window_dilation), op.attributes.list(Key::window_base_dilation)))
          if (dilation != 1) return refuse(op, "a dilation, which StableHLO's has not");
        break;
      default: break;
    }
    return in_one_precision(detail::move(op));
  }

  Id refuse(const Instruction& op, const char* what) {
    return recorder_.fail(error("to_stablehlo: {} {} has {}", {info(op.opcode).name, op.name, what}));
  }

  ElementType type_of(Id id) const { return recorder_.shape(id).element_type(); }
  Id converted(Id id, ElementType type) { return recording::converted(value(id), type).id_in(recorder_); }

  /// An i1 has one bit, so a pred is reinterpreted by way of the byte that it is here.
  Id reinterpreted(Id id, ElementType type) {
    const auto stored = [](ElementType each) { return each == ElementType::pred ? ElementType::u8 : each; };
    id = converted(id, stored(type_of(id)));
    if (type_of(id) != stored(type)) {
      const Result<DynShape> shape = infer::bitcast_convert(recorder_.shape(id), stored(type));
      id = shape ? recorder_.add({Opcode::bitcast_convert, *shape, {id}}) : recorder_.fail(shape.error());
    }
    return converted(id, type);
  }

  /// A reshape of each array to its own sizes carries the attributes of a copy.
  Id marked(Id tree, const AttributeMap& attributes) {
    using namespace recording;
    Values arrays = unpacked(value(tree));
    for (BareValue& array : arrays)
      if (const DynShape shape = shape_in(array).with_default_layout(); shape.is_array())
        array = recording::again(recorder_, {Opcode::reshape, shape, {}, attributes}, {array});
    const BareValue* next = arrays.data();
    return recorder_.ok() ? packed(recorder_, recorder_.shape(tree), next).id_in(recorder_) : no_id;
  }

  /// The type that operand i must have: its function's, or else the widest of the op's floats.
  ElementType working_type(const Instruction& op, std::int64_t i) const {
    using enum Opcode;
    const Opcode opcode = op.opcode;
    const ElementType own = type_of(op.operands[i]);
    if (opcode == dot || opcode == convolution)
      if (is_integer(own) && type_of(op.operands[0]) != type_of(op.operands[1])) return op.shape.element_type();
    for (const Opcode any_types : {call, conditional, while_loop, tuple, custom_call, all_gather, convert})
      if (opcode == any_types) return own;
    if (!is_floating(own)) return own;
    if (op.callees.empty()) {
      ElementType widest = own;
      for (const Id other : op.operands)
        if (is_floating(type_of(other))) widest = rules::wider_type(widest, type_of(other));
      return widest;
    }
    const Vector<DynShape>& parameters = recorder_.signature({op.callees.back()}).parameters;
    const std::int64_t count = parameters.size() / 2;
    std::int64_t place = opcode == sort ? 2 * i : i;
    if (opcode != map && opcode != sort) place %= opcode == scatter ? count + 1 : count;
    return parameters[place].element_type();
  }

  Id in_one_precision(Instruction op) {
    Dims operands = op.operands;
    for (std::int64_t i = 0; i < operands.size(); ++i) operands[i] = converted(operands[i], working_type(op, i));
    const bool is_product = op.opcode == Opcode::dot || op.opcode == Opcode::convolution;
    const bool keeps_result = is_product || operands == op.operands;
    op.operands = operands;
    if (keeps_result) return recorder_.add(detail::move(op));
    const Id result = recorder_.add(op.opcode, operands, op.attributes, op.callees);
    if (!op.shape.is_tuple()) return converted(result, op.shape.element_type());
    Dims members;
    for (const DynShape& member : op.shape.elements())
      members.push_back(converted(recorder_.element(result, members.size()), member.element_type()));
    return recorder_.add(Opcode::tuple, members);
  }

  /// The elements in the order of one layout, read in that of the other.
  /// `from` has the layout that the operand was declared with, which what it has become may lack.
  Id bitcast(const Instruction& op, const DynShape& from) {
    for (const DynShape* shape : {&from, &op.shape})
      if (!shape->is_array() || !shape->is_static() || shape->layout() != DynLayout{shape->layout().minor_to_major} ||
          bit_width(shape->element_type()) != bit_width(from.element_type()))
        return refuse(op, "tiles, or elements of another width");
    const BareValue read = recording::with_memory_order(value(op.operands[0]), from.layout().minor_to_major,
                                                        op.shape.sizes(), op.shape.layout().minor_to_major);
    return reinterpreted(read.id_in(recorder_), op.shape.element_type());
  }

  /// In 64 bits, or for those from the products of halves.
  static BareValue upper_product(BareValue a, BareValue b) {
    using recording::converted, recording::filled_like, recording::record, recording::type_of;
    const ElementType type = type_of(a);
    const bool is_signed = is_signed_integer(type);
    const ElementType wide = is_signed && bit_width(type) < 64 ? ElementType::s64 : ElementType::u64;
    a = converted(a, wide);
    b = converted(b, wide);
    const auto down = [](const BareValue& x, int bits) {
      return record(Opcode::shift_right_logical, {x, filled_like(x, bits)});
    };
    const auto low = [](const BareValue& x) { return record(Opcode::bit_and, {x, filled_like(x, UINT32_MAX)}); };
    const auto times = [](const BareValue& x, const BareValue& y) { return record(Opcode::multiply, {x, y}); };
    const auto plus = [](const BareValue& x, const BareValue& y) { return record(Opcode::add, {x, y}); };
    if (bit_width(type) < 64) return converted(down(times(a, b), bit_width(type)), type);

    const BareValue low_a = low(a), high_a = down(a, 32), low_b = low(b), high_b = down(b, 32);
    const BareValue first = plus(down(times(low_a, low_b), 32), times(high_a, low_b));
    const BareValue second = plus(low(first), times(low_a, high_b));
    BareValue upper = plus(plus(down(first, 32), down(second, 32)), times(high_a, high_b));
    if (is_signed) upper = record(Opcode::subtract, {upper, plus(times(down(a, 63), b), times(down(b, 63), a))});
    return converted(upper, type);
  }

  /// The start of a stable sort.
  BareValue smallest(const BareValue& values, std::int64_t count) {
    using namespace recording;
    const DynShape shape = shape_in(values), key(shape.element_type()), place(ElementType::s32);
    const std::int64_t last = shape.rank() - 1;
    AttributeMap less;
    less.set(Key::direction, Direction::lt)
        .set(Key::type, is_floating(key.element_type()) ? Ordering::total : Ordering{});
    const Closure comparator = function_of(recorder_, "less", {key, key, place, place}, [&](const Values& p) {
      return record(Opcode::compare, {p[0], p[1]}, less);
    });
    const BareValue places = recording::again(
        recorder_,
        {Opcode::iota, shape.with_element_type(ElementType::s32), {}, AttributeMap().set(Key::iota_dimension, last)},
        {});
    const BareValue sorted =
        record(Opcode::sort, {values, places}, along({last}).set(Key::is_stable, true), {comparator.function});
    return tuple_of(recorder_,
                    {part_along(sorted.element(0), last, 0, count), part_along(sorted.element(1), last, 0, count)});
  }
};

}  // namespace xshape::detail::stablehlo
