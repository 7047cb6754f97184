// The elementwise nodes of one group, as a program for the kernels.
#pragma once

#include "xshape/kernels/map/program.hpp"
#include "xshape/plan/fuse.hpp"
#include "xshape/plan/place.hpp"

namespace xshape::detail::plan {

class GroupProgram {
 public:
  using Value = kernels::Program::Value;

  GroupProgram(const Dataflow& flow, const Schedule& schedule, const Group& group) : flow_(flow) {
    const Node& leader = flow.nodes[group.leader];
    sizes = index_space(leader);
    row_major_ = dense(ElementType::pred, sizes).strides;
    for (Index i = group.members.size() - 1; i >= 0; --i) {
      const Node& member = flow.nodes[group.members[i]];
      compute(member, schedule.stored[member.results[0].array]);
    }
    if (leader.kind == Kind::elementwise) compute(leader, true);
  }

  Value value_of(const Access& access) {
    for (Index i = computed_.size() - 1; i >= 0; --i)
      if (computed_[i].array == access.array) return computed_[i].value;
    for (const Read& read : read_)
      if (read.access == access) return read.value;

    const std::byte* data = flow_.data_of(access);
    const bool is_immediate = data != nullptr && is_uniform(access);
    if (!is_immediate) inputs.push_back({access.array, access.offset, false, flow_.is_whole(access)});
    const Value value = is_immediate ? program.constant(access.type, data) : program.input(access.type, access.strides);
    read_.push_back({access, value});
    return value;
  }

  kernels::Program program;
  Dims sizes;
  Vector<Port> inputs;
  Vector<Port> outputs;

 private:
  struct Computed {
    Index array = none;
    Value value{};
  };
  struct Read {
    Access access{};
    Value value{};
  };

  void compute(const Node& node, bool is_stored) {
    const Index array = node.results[0].array;
    const Value value = apply(node);
    computed_.push_back({array, value});
    if (!is_stored) return;
    program.output(value, row_major_);
    outputs.push_back({array, 0, true, true});
  }

  Value apply(const Node& node) {
    const ElementType type = node.results[0].type;
    Value operands[3]{};
    for (Index i = 0; i < node.operands.size(); ++i) operands[i] = value_of(node.operands[i]);
    const auto [a, b, c] = operands;
    switch (node.opcode) {
      case Opcode::iota: return program.iota(type, row_major_);
      case Opcode::convert: return program.convert(a, type);
      case Opcode::bitcast_convert: return program.bitcast(a, type);
      case Opcode::compare:
        return program.compare(node.attributes.get<Direction>(Key::direction), key(node, a), key(node, b));
      default: break;
    }
    if (node.operands.size() == 1) return program.apply(node.opcode, a);
    return node.operands.size() == 2 ? program.apply(node.opcode, a, b) : program.apply(node.opcode, a, b, c);
  }

  /// In the total order, floats rank as signed integers do, once the magnitudes of the negative ones are flipped.
  Value key(const Node& compare, Value value) {
    if (!is_floating(value.type) || compare.attributes.get<Ordering>(Key::type) != Ordering::total) return value;
    const int width = byte_width(value.type);
    const ElementType type = width == 2 ? ElementType::s16 : width == 4 ? ElementType::s32 : ElementType::s64;
    const auto number = [&](Index integer) {
      return program.convert(program.constant(ElementType::s64, &integer), type);
    };
    const Value bits = program.bitcast(value, type);
    const Value flipped = program.apply(Opcode::bit_xor, bits, number(INT64_MAX >> (64 - 8 * width)));
    return program.apply(Opcode::select, program.compare(Direction::lt, bits, number(0)), flipped, bits);
  }

  const Dataflow& flow_;
  Dims row_major_;
  Vector<Computed> computed_;
  Vector<Read> read_;
};

}  // namespace xshape::detail::plan
