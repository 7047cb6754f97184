// Spells out what a builder's ops leave implicit and HLO does not: broadcasts, mixed floats, a vector of starts, and
// the outer values that a function uses.
#pragma once

#include <cstdint>

#include "xshape/graph/recorder.hpp"
#include "xshape/infer/rules.hpp"
#include "xshape/ops/rule.hpp"

namespace xshape::detail {

/// The type that an op's floating operands are converted to, where its rule lets their precisions differ.
constexpr ElementType working_type(Opcode opcode, Shapes operands, ElementType result) {
  if (opcode == Opcode::compare || opcode == Opcode::dot || opcode == Opcode::convolution)
    return rules::wider_type(operands[0].element_type(), operands[1].element_type());
  const bool merges = opcode == Opcode::concatenate || opcode == Opcode::pad || opcode == Opcode::dynamic_update_slice;
  return merges || broadcasts(opcode) ? result : ElementType::invalid;
}

class Lowering {
 public:
  explicit Lowering(Recorder& recorder) : recorder_(recorder) {}

  /// `instruction` has its shape, unless the op broadcasts.
  [[gnu::cold]] Id record(Instruction instruction, Span<const Closure> functions = {}) {
    if (!recorder_.ok()) return no_id;
    const Opcode opcode = instruction.opcode;
    if (broadcasts(opcode)) return broadcasting(detail::move(instruction));
    if (opcode == Opcode::dynamic_slice) split_starts(instruction.operands, 1);
    if (opcode == Opcode::dynamic_update_slice) split_starts(instruction.operands, 2);
    convert_floats(instruction);

    bool captures = false;
    for (const Closure& function : functions) {
      instruction.callees.push_back(function.function);
      captures = captures || !function.captured.empty();
    }
    return captures ? capturing(detail::move(instruction), functions) : recorder_.add(detail::move(instruction));
  }

  /// `broadcast_in_dim`, where a bounded size of the result may come from any of the `donors` that has it.
  [[gnu::cold]] Id stretch(Id operand, const Dims& placement, const Sizes& to, const Dims& donors,
                           Span<const Dims> donor_placements) {
    const DynShape from = recorder_.shape(operand);
    Sizes kept_sizes;
    Dims kept;
    Sizes sizes;
    for (const Dim& dim : to) sizes.push_back(dim.is_bounded() ? Dim(dim.size()) : dim);
    for (std::int64_t i = 0; i < from.rank(); ++i) {
      if (from.dims()[i] == 1 && to[placement[i]] != 1) continue;
      kept.push_back(placement[i]);
      kept_sizes.push_back(sizes[placement[i]] = from.dims()[i]);
    }
    if (kept.size() != from.rank()) operand = recorder_.add({Opcode::reshape, from.with_dims(kept_sizes), {operand}});
    if (kept != range(0, to.size()))
      operand = recorder_.add(
          {Opcode::broadcast, from.with_dims(sizes), {operand}, AttributeMap().set(Key::dimensions, kept)});

    for (std::int64_t d = 0; d < donors.size() && recorder_.ok(); ++d) {
      const DynShape donor = recorder_.shape(donors[d]);
      for (std::int64_t i = 0; i < donor.rank(); ++i) {
        const std::int64_t place = donor_placements[d][i];
        if (sizes[place] == to[place] || donor.dims()[i] != to[place]) continue;
        const Id size = recorder_.add(Opcode::get_dimension_size, {donors[d]}, along(i));
        operand = recorder_.add(Opcode::set_dimension_size, {operand, size}, along(place));
        sizes[place] = to[place];
      }
    }
    return operand;
  }

 private:
  static AttributeMap along(std::int64_t dimension) { return AttributeMap().set(Key::dimensions, Dims{dimension}); }

  static Result<DynShape> broadcast_shape(const Instruction& instruction, Span<const DynShape> x) {
    const AttributeMap& attributes = instruction.attributes;
    const Dims placement = attributes.list(Key::broadcast_dimensions);
    const Opcode opcode = instruction.opcode;
    if (x.size() != info(opcode).arity)
      return error("{}: takes {} operands, but was given {}", {opcode, info(opcode).arity, x.size()});
    if (opcode == Opcode::select) return infer::select(x[0], x[1], x[2]);
    if (opcode == Opcode::clamp) return infer::clamp(x[0], x[1], x[2]);
    if (opcode != Opcode::compare) return infer::binary(opcode, x[0], x[1], placement);
    return infer::compare(x[0], x[1], attributes.get<Direction>(Key::direction), placement,
                          attributes.get<Ordering>(Key::type));
  }

  [[gnu::cold]] Id broadcasting(Instruction instruction) {
    const Vector<DynShape> shapes = recorder_.shapes(instruction.operands);
    const auto shape = broadcast_shape(instruction, shapes);
    if (!shape) return recorder_.fail(shape.error());
    instruction.shape = *shape;
    convert_floats(instruction);

    const Dims given = instruction.attributes.list(Key::broadcast_dimensions);
    Vector<Dims> placements;
    bool awaits = false;
    for (const DynShape& each : shapes) {
      placements.push_back(each.rank() == given.size() ? given : range(0, each.rank()));
      awaits = awaits || (each.dims() != shape->dims() && (has_unbounded_sizes(each) || has_unbounded_sizes(*shape)));
    }
    if (awaits) {
      instruction.attributes.set(Key::broadcast_dimensions, given);
      return recorder_.add(detail::move(instruction));
    }
    instruction.attributes.erase(Key::broadcast_dimensions);
    const Dims donors = instruction.operands;
    for (std::int64_t i = 0; i < donors.size() && recorder_.ok(); ++i)
      instruction.operands[i] = stretch(donors[i], placements[i], shape->dims(), donors, placements);
    return recorder_.add(detail::move(instruction));
  }

  [[gnu::cold]] void convert_floats(Instruction& instruction) {
    const Vector<DynShape> shapes = recorder_.shapes(instruction.operands);
    const ElementType type = working_type(instruction.opcode, shapes, instruction.shape.element_type());
    for (std::int64_t i = 0; i < shapes.size(); ++i) {
      Id& operand = instruction.operands[i];
      if (shapes[i].element_type() != type && is_floating(shapes[i].element_type()) && is_floating(type))
        operand = recorder_.add({Opcode::convert, shapes[i].with_element_type(type), {operand}});
    }
  }

  [[gnu::cold]] void split_starts(Dims& operands, std::int64_t first) {
    if (operands.size() != first + 1 || recorder_.shape(operands[first]).rank() != 1) return;
    const Id starts = operands[first];
    const DynShape scalar(recorder_.shape(starts).element_type());
    operands.pop_back();
    for (std::int64_t i = 0; i < recorder_.shape(operands[0]).rank(); ++i) {
      const Id one = recorder_.add(Opcode::slice, {starts}, AttributeMap().set(Slice{{i}, {i + 1}, {1}}));
      operands.push_back(recorder_.add({Opcode::reshape, scalar, {one}}));
    }
  }

  /// A function of the tuple of `carried`: the first of them is its own argument, and the rest include what it
  /// captured. A loop's body passes those on.
  [[gnu::cold]] std::int64_t unpacking(const Closure& function, const Dims& carried, bool passes_on) {
    const DynShape whole = DynShape::tuple(recorder_.shapes(carried));
    recorder_.open("unpack");
    const Id tuple = recorder_.parameter(0, whole);
    Dims members;
    for (std::int64_t i = 0; i < carried.size(); ++i) members.push_back(recorder_.element(tuple, i));
    Dims arguments{members[0]};
    for (const Id outer : function.captured) arguments.push_back(members[carried.index_of(outer)]);
    members[0] = recorder_.add(Opcode::call, arguments, {}, {function.function});
    return recorder_.close(passes_on ? recorder_.add(Opcode::tuple, members) : members[0]).function;
  }

  /// `own` and what the functions captured. The first is a copy, so that it is never mistaken for one of the others.
  Dims carrying(Id own, Span<const Closure> functions) {
    Dims carried{recorder_.add(Opcode::copy, {own})};
    for (const Closure& function : functions)
      for (const Id outer : function.captured)
        if (!carried.contains(outer)) carried.push_back(outer);
    return carried;
  }

  [[gnu::cold]] Id capturing(Instruction instruction, Span<const Closure> functions) {
    Dims& operands = instruction.operands;
    switch (instruction.opcode) {
      case Opcode::call: operands.append(functions[0].captured); return recorder_.add(detail::move(instruction));
      case Opcode::conditional:
        for (std::int64_t i = 0; i < functions.size(); ++i) {
          const Dims carried = carrying(operands[i + 1], functions.subspan(i, 1));
          instruction.callees[i] = unpacking(functions[i], carried, false);
          operands[i + 1] = recorder_.add(Opcode::tuple, carried);
        }
        return recorder_.add(detail::move(instruction));
      case Opcode::while_loop: {
        const Dims carried = carrying(operands[0], functions);
        const Dims callees{unpacking(functions[0], carried, false), unpacking(functions[1], carried, true)};
        return recorder_.element(
            recorder_.add(Opcode::while_loop, {recorder_.add(Opcode::tuple, carried)}, {}, callees), 0);
      }
      default:
        return recorder_.fail(
            error("{}: its function uses a traced value from outside, which only call, while_loop and "
                  "conditional allow; make that value an operand",
                  {instruction.opcode}));
    }
  }

  Recorder& recorder_;
};

/// A `?` of a result must follow from the operand's sizes, or there would be no way to run it. A name may be any
/// parameter's.
inline Result<void> check_sizes_follow(const Instruction& instruction, const DynShape& operand) {
  Sizes dims = instruction.shape.dims();
  if (instruction.opcode == Opcode::reshape)
    dims = rules::following(operand, Sizes::filled(operand.rank(), 1), instruction.shape.dims());
  std::int64_t unknowns = 0;
  for (std::int64_t i = 0; i < dims.size(); ++i)
    if (dims[i] == dyn && !instruction.attributes.list(Key::dimensions).contains(i)) ++unknowns;
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::reshape ? unknowns > 1
                                : (opcode == Opcode::broadcast || opcode == Opcode::iota) && unknowns > 0)
    return error("{}: the ? sizes of {} do not follow from an operand; broadcast_like and iota_like take them from one",
                 {opcode, instruction.shape});
  return {};
}

/// What an op object records. It takes the instruction apart.
[[gnu::cold]] inline Id record_primitive(Recorder& recorder, Instruction& instruction, Span<const Closure> closures) {
  const DynShape first = recorder.shape(instruction.operands.empty() ? no_id : instruction.operands[0]);
  if (const auto known = check_sizes_follow(instruction, first); !known) return recorder.fail(known.error());
  const Sizes dims = instruction.shape.dims();
  if (instruction.opcode == Opcode::iota) {
    const Dims donors = detail::move(instruction.operands);  // They only lend their sizes.
    const Dims placement = range(0, dims.size());
    instruction.operands = {};
    Sizes room = dims;
    for (Dim& size : room) size = size.is_bounded() ? size.size() : size;
    instruction.shape = instruction.shape.with_dims(room);
    return Lowering(recorder).stretch(recorder.add(detail::move(instruction)), placement, dims, donors,
                                      {&placement, 1});
  }
  if (instruction.opcode != Opcode::broadcast || dims.contains(dyn) ||
      (has_unbounded(dims) && first.dims().contains(dyn)))
    return Lowering(recorder).record(detail::move(instruction), closures);
  return Lowering(recorder).stretch(instruction.operands[0], instruction.attributes.list(Key::dimensions), dims, {},
                                    {});
}

}  // namespace xshape::detail
