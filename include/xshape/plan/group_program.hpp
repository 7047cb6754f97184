// The elementwise nodes of one group, as a program for the kernels.
#pragma once

#include "xshape/kernels/map/program.hpp"
#include "xshape/plan/fuse.hpp"
#include "xshape/plan/place.hpp"

namespace xshape::detail::plan {

class GroupProgram {
 public:
  using Value = kernels::Program::Value;

  [[gnu::cold]] GroupProgram(const Dataflow& flow, const Schedule& schedule, const Group& group) : flow_(flow) {
    const Node& leader = flow.nodes[group.leader];
    sizes = index_space(leader);
    row_major_ = dense(ElementType::pred, sizes).strides;
    for (Index i = group.members.size() - 1; i >= 0; --i) {
      const Node& member = flow.nodes[group.members[i]];
      compute(member, schedule.stored[member.results[0].array]);
    }
    if (leader.is(Role::map)) compute(leader, true);
  }

  [[gnu::cold]] Value value_of(const Access& access) {
    for (Index i = computed_.size() - 1; i >= 0; --i)
      if (computed_[i].array == access.array) return computed_[i].value;
    for (const Read& read : read_)
      if (read.access == access) return read.value;

    const std::byte* data = flow_.data_of(access);
    const bool is_immediate = data != nullptr && is_uniform(access);
    if (!is_immediate) inputs.push_back({access.array, access.offset(), false, flow_.is_whole(access)});
    const Value value = is_immediate ? program.constant(access.type, read_bits(data, byte_width(access.type)))
                                     : program.input(access.type, access.strides);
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
    if (node.opcode == Opcode::concatenate) {
      for (const Access& operand : node.operands) inputs.push_back({operand.array, operand.offset()});
      return program.concatenation(node.results[0].type, row_major_, runs_of(node));
    }
    Value operands[3]{};
    for (Index i = 0; i < node.operands.size(); ++i) operands[i] = value_of(node.operands[i]);
    if (node.opcode == Opcode::iota) return program.iota(node.results[0].type, row_major_);
    return program.apply(kernels::signature_of(CallOf(node)), operands);
  }

  const Dataflow& flow_;
  Dims row_major_;
  Vector<Computed> computed_;
  Vector<Read> read_;
};

}  // namespace xshape::detail::plan
