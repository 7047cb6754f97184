// Makes one ScalarStep of consecutive groups whose arrays are tiny. Copies then cost nothing: they only rename slots.
#pragma once

#include "xshape/plan/fuse.hpp"
#include "xshape/plan/place.hpp"
#include "xshape/plan/scalar_step.hpp"
#include "xshape/reference/pieces.hpp"

namespace xshape::detail::plan {

class Unroller {
 public:
  /// How many of the first groups it can take.
  [[gnu::cold]] static Index tiny_groups(const Dataflow& flow, Span<const Group> groups) {
    Index count = 0;
    for (Index nodes = 0; count < groups.size() && nodes < most_nodes; nodes += 1 + groups[count++].members.size())
      for (const Index node : groups[count].nodes())
        if (!is_tiny(flow.nodes[node])) return count;
    return count;
  }

  /// `last_readers` has a group for each array.
  [[gnu::cold]] Unroller(const Dataflow& flow, Span<const Group> groups, const Vector<const Group*>& last_readers)
      : flow_(flow) {
    for (const Group& group : groups)
      for (const Index node : group.nodes()) add(flow.nodes[node]);

    step->ops.push_back({});
    const Index first_write = ports.size();
    for (const Element& element : elements_) {
      if (!element.is_assigned && (!element.is_computed || last_readers[element.array] <= &groups.back())) continue;
      step->stores.push_back({port_to(element.array, true) - first_write, element.offset, element.slot,
                              byte_width(flow.arrays[element.array].type)});
    }
    step->part_scratch = aligned(slot_bytes_);

    // Any array that it writes may take the place of one that it only reads.
    for (Index i = 0; i < ports.size(); ++i) {
      ports[i].in_place = true;
      for (Index j = first_write; j < ports.size() && i < first_write; ++j)
        ports[i].in_place &= ports[i].array != ports[j].array;
    }
    for (const Group& group : groups)
      if (named == nullptr || flow.nodes[group.leader].opcode != Opcode::copy) named = &flow.nodes[group.leader];
    only_copies =
        groups.size() == 1 && named->opcode == Opcode::copy && ports.size() == 2 && flow.is_whole(named->operands[0]);
  }

  Handle<ScalarStep> step{new ScalarStep};
  Vector<Port> ports;
  const Node* named = nullptr;  // in a profile
  bool only_copies = false;

 private:
  static constexpr Index most_elements = 4;
  static constexpr Index most_nodes = 256;  // which keeps planning linear

  struct Element {
    Index array = none;
    Index offset = 0;
    std::int32_t slot = 0;
    bool is_computed = false;
    bool is_assigned = false;  // to a variable or an output
  };

  static kernels::Signature scalar_signature(const Node& node) {
    kernels::Signature op = kernels::signature_of(CallOf(node));
    if (node.is(Role::fold)) op.opcode = node.reducer;
    return op;
  }

  static bool is_tiny(const Node& node) {
    for (const Leaves* leaves : {&node.operands, &node.results})
      for (const Access& access : *leaves)
        if (access.size() > most_elements || !ScalarOp::supports(access.type)) return false;
    if (node.is(Role::copy)) return true;
    if (node.opcode == Opcode::bit_and && is_floating(node.results[0].type)) return false;
    if (!node.is(Role::map) && !node.is(Role::fold)) return false;
    if (node.opcode == Opcode::iota || node.opcode == Opcode::bitcast_convert) return node.opcode != Opcode::iota;
    return ScalarOp::find(scalar_signature(node)) != nullptr;
  }

  std::int32_t new_slot() { return (slot_bytes_ += 8) - 8; }

  Index port_to(Index array, bool writes) {
    for (Index i = 0; i < ports.size(); ++i)
      if (ports[i].array == array && ports[i].writes == writes) return i;
    ports.push_back({array, 0, writes});
    return ports.size() - 1;
  }

  static Index offset_of(const View& view, const Dims& index) {
    Index offset = address_of(view.data);
    for (Index i = 0; i < view.rank(); ++i) offset += index[i] * reference::step_of(view, i);
    return offset;
  }

  Element& find(Index array, Index offset) {
    for (Index i = elements_.size() - 1; i >= 0; --i)
      if (elements_[i].array == array && elements_[i].offset == offset) return elements_[i];
    return elements_.push_back({array, offset, -1});
  }

  std::int32_t read(const Access& access, const Dims& index) {
    Element& element = find(access.array, offset_of(access, index));
    if (element.slot >= 0) return element.slot;
    const int width = byte_width(access.type);
    element.slot = new_slot();
    if (const std::byte* data = flow_.data_of(access); data != nullptr) {
      step->constants.push_back({element.slot, read_bits(data + (element.offset - access.offset()), width)});
    } else {
      step->loads.push_back({port_to(access.array, false), element.offset, element.slot, width});
    }
    return element.slot;
  }

  void write(const Node& node, const View& view, const Dims& index, std::int32_t slot) {
    Element& element = find(node.results[0].array, offset_of(view, index));
    element = {element.array, element.offset, slot, true, node.essential};
  }

  std::int32_t apply(const kernels::Signature& op, std::int32_t a, std::int32_t b, std::int32_t c = 0) {
    if (op.opcode == Opcode::bitcast_convert) return a;
    if (op.opcode == Opcode::clamp)
      return apply({Opcode::minimum, op.operand, op.result}, apply({Opcode::maximum, op.operand, op.result}, b, a), c);
    return step->ops
        .push_back({ScalarOp::find(op), new_slot(), {a, b, c}, op.opcode, op.direction, op.operand, op.result})
        .result;
  }

  void add(const Node& node) {
    if (node.is(Role::copy)) {
      return reference::for_each_piece(CallOf(node), [&](Index i, const View& from, const View& to) {
        for (const Dims& index : reference::Indices(to.sizes))
          write(node, to, index, read(node.operands[i].as(from), index));
      });
    }
    const kernels::Signature op = scalar_signature(node);
    const Access& result = node.results[0];
    for (const Dims& index : reference::Indices(result.sizes)) {
      std::int32_t x[3] = {};
      for (Index i = node.is(Role::fold) ? 1 : 0; i < node.operands.size(); ++i) x[i] = read(node.operands[i], index);
      write(node, result, index, node.is(Role::fold) ? x[1] : apply(op, x[0], x[1], x[2]));
    }
    if (!node.is(Role::fold)) return;
    const Access& operand = node.operands[0];
    const Access totals =
        result.as(spread(result, operand.sizes, complement(node.attributes.list(Key::dimensions), operand.rank())));
    for (const Dims& index : reference::Indices(operand.sizes)) {
      const std::int32_t next = read(operand, index);
      write(node, totals, index, apply(op, read(totals, index), next));
    }
  }

  const Dataflow& flow_;
  Vector<Element> elements_;
  std::int32_t slot_bytes_ = 0;
};

}  // namespace xshape::detail::plan
