// Rewrites what HLO allows and StableHLO does not: a few ops, and operands of mixed precision.
#pragma once

#include "xshape/infer/lapack.hpp"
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
      case Opcode::mulhi: return upper_product(x[0], x[1]);
      case Opcode::iota:
        if (op.shape.element_type() != ElementType::pred) break;
        op.shape = op.shape.with_element_type(ElementType::s32);
        return converted(recorder_.add(op), ElementType::pred);
      case Opcode::topk:
        if (!op.attributes.get<bool>(Key::largest, true)) return smallest(x[0], op.attributes.get(Key::k));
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
    return recorder_.fail(refusal("to_stablehlo: {} {} has {}", {info(op.opcode).name, op.name, what}));
  }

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
  Id marked(Id value, const AttributeMap& attributes) {
    const DynShape shape = recorder_.shape(value).with_default_layout();
    if (shape.is_array()) return recorder_.add({Opcode::reshape, shape, {value}, attributes});
    if (!shape.is_tuple()) return value;
    Dims members;
    for (std::int64_t i = 0; i < shape.elements().size(); ++i)
      members.push_back(marked(recorder_.element(value, i), attributes));
    return recorder_.add(Opcode::tuple, members);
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
    const std::int64_t place = opcode == map ? i : opcode == sort ? 2 * i : i % (opcode == scatter ? count + 1 : count);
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
    const auto major_first = [](const DynShape& shape) {
      Dims order;
      const DynLayout layout = shape.layout();
      for (const std::int64_t dimension : layout.minor_to_major) order.insert(0, dimension);
      return order;
    };
    for (const DynShape* shape : {&from, &op.shape})
      if (!shape->is_array() || !shape->is_static() || shape->layout() != DynLayout{shape->layout().minor_to_major} ||
          bit_width(shape->element_type()) != bit_width(from.element_type()))
        return refuse(op, "tiles, or elements of another width");
    const auto turned = [&](Id id, const Dims& order) {
      return recorder_.add(Opcode::transpose, {id}, AttributeMap().set(Key::dimensions, order));
    };
    const Dims order = major_first(op.shape);
    Id id = turned(op.operands[0], major_first(from));
    id = recorder_.add({Opcode::reshape, from.with_dims(permute(op.shape.dims(), order)), {id}});
    id = reinterpreted(id, op.shape.element_type());
    return turned(id, inverse_permutation(order));
  }

  /// In 64 bits, or for those from the products of halves.
  Id upper_product(Id a, Id b) {
    const ElementType type = type_of(a);
    const bool is_signed = is_signed_integer(type);
    const ElementType wide = is_signed && bit_width(type) < 64 ? ElementType::s64 : ElementType::u64;
    a = converted(a, wide);
    b = converted(b, wide);
    const auto number = [&](std::uint64_t value) { return like(a, Number::of_unsigned(value)); };
    const auto down = [&](Id id, std::uint64_t bits) { return apply(Opcode::shift_right_logical, id, number(bits)); };
    const auto low = [&](Id id) { return apply(Opcode::bit_and, id, number(low_bits(32))); };
    const auto plus_product = [&](Id sum, Id x, Id y) {
      return apply(Opcode::add, sum, apply(Opcode::multiply, x, y));
    };
    if (bit_width(type) < 64)
      return converted(down(apply(Opcode::multiply, a, b), static_cast<std::uint64_t>(bit_width(type))), type);
    const Dims halves{low(a), down(a, 32), low(b), down(b, 32)};
    const Id first = plus_product(down(apply(Opcode::multiply, halves[0], halves[2]), 32), halves[1], halves[2]);
    const Id second = down(plus_product(low(first), halves[0], halves[3]), 32);
    Id upper = plus_product(apply(Opcode::add, down(first, 32), second), halves[1], halves[3]);
    for (int side = 0; is_signed && side < 2; ++side)
      upper = apply(Opcode::subtract, upper, apply(Opcode::multiply, down(side == 0 ? a : b, 63), side == 0 ? b : a));
    return converted(upper, type);
  }

  /// The start of a stable sort.
  Id smallest(Id values, std::int64_t count) {
    const DynShape shape = recorder_.shape(values);
    const std::int64_t last = shape.rank() - 1;
    recorder_.open("less");
    Dims pairs;
    for (const ElementType type : {shape.element_type(), shape.element_type(), ElementType::s32, ElementType::s32})
      pairs.push_back(recorder_.parameter(pairs.size(), DynShape(type)));
    AttributeMap less;
    less.set(Key::direction, Direction::lt)
        .set(Key::type, is_floating(shape.element_type()) ? Ordering::total : Ordering{});
    const Closure comparator = recorder_.close(recorder_.add(Opcode::compare, {pairs[0], pairs[1]}, less));
    const Id places = recorder_.add(
        {Opcode::iota, shape.with_element_type(ElementType::s32), {}, AttributeMap().set(Key::iota_dimension, last)});
    const Id sorted =
        recorder_.add(Opcode::sort, {values, places},
                      AttributeMap().set(Key::dimensions, Dims{last}).set(Key::is_stable, true), {comparator.function});
    Slice start{Dims::filled(shape.rank(), 0), shape.sizes(), Dims::filled(shape.rank(), 1)};
    start.limits.back() = count;
    Dims both;
    for (const int i : {0, 1})
      both.push_back(recorder_.add(Opcode::slice, {recorder_.element(sorted, i)}, AttributeMap().set(start)));
    return recorder_.add(Opcode::tuple, both);
  }
};

}  // namespace xshape::detail::stablehlo
