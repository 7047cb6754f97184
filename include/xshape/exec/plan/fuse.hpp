// Drops dead nodes, and gathers the others into groups that each make one pass over memory.
#pragma once

#include "xshape/exec/plan/dataflow.hpp"

namespace xshape::detail::plan {

/// Runs where its leader stood.
struct Group {
  Index leader = none;
  Vector<Index> members{};  // the elementwise nodes that feed the leader, last first
  Index matrix = none;      // a dot or convolution whose epilogue the group is
  Index streams = 0;        // how many full-size arrays it reads

  /// All of them, each after those that it reads.
  Dims nodes() const {
    Dims all;
    if (matrix != none) all.push_back(matrix);
    for (Index i = members.size() - 1; i >= 0; --i) all.push_back(members[i]);
    all.push_back(leader);
    return all;
  }
};

struct Schedule {
  Vector<Group> groups;  // in the order that they run: those with known results first
  Vector<bool> stored;   // for each array, whether it is read outside the group that computes it
};

/// One pass from the last node to the first. A node joins the earliest group that reads it, if that group reads it
/// element for element; later readers get a stored copy. So nothing is computed twice, and groups form no cycle.
class Fuser {
 public:
  explicit Fuser(Dataflow& flow) : flow_(flow) {
    readers_.resize(flow.arrays.size());
    stored_ = Vector<bool>::filled(flow.arrays.size(), true);
  }

  Schedule schedule() {
    for (const bool known : {false, true})
      for (Index i = flow_.nodes.size() - 1; i >= 0; --i)
        if ((flow_.nodes[i].block == none) == known && is_live(flow_.nodes[i])) place(i);

    Schedule result{{}, detail::move(stored_)};
    for (Index i = groups_.size() - 1; i >= 0; --i) result.groups.push_back(detail::move(groups_[i]));
    return result;
  }

 private:
  /// Bounds a group's registers, and how many arrays it keeps alive by running late.
  static constexpr Index most_members = 192;
  static constexpr Index most_streams = 16;

  /// Groups are numbered from the last, so the earliest has the largest number.
  struct Readers {
    Index earliest = none;
    bool in_step = true;  // the earliest group reads element i only to compute its own element i
    bool others = false;
  };

  bool is_live(const Node& node) const {
    if (node.kind == Kind::literal) return false;
    for (const Access& result : node.results)
      if (result.array != none && readers_[result.array].earliest != none) return true;
    return node.essential;
  }

  void place(Index index) {
    Node& node = flow_.nodes[index];
    const bool can_join = node.kind == Kind::elementwise || node.kind == Kind::matrix;
    Index group = can_join ? readers_[node.results[0].array].earliest : none;
    if (group == none || !join(groups_[group], index)) {
      group = groups_.size();
      groups_.push_back({index});
    }
    for (Index i = 0; i < node.operands.size(); ++i) {
      const bool is_streamed = node.kind == Kind::elementwise || (node.kind == Kind::reduce && i == 0);
      note_reader(node.operands[i], group, is_streamed && flow_.is_whole(node.operands[i]));
    }
  }

  bool join(Group& group, Index index) {
    Node& node = flow_.nodes[index];
    const Node& leader = flow_.nodes[group.leader];
    const Readers& readers = readers_[node.results[0].array];
    if (!readers.in_step || node.block != leader.block) return false;

    if (node.kind == Kind::matrix) {
      if (leader.kind != Kind::elementwise || group.matrix != none || readers.others) return false;
      group.matrix = index;
      return true;
    }

    if (group.members.size() >= most_members || group.streams >= most_streams) return false;
    const Dims& sizes = leader.kind == Kind::reduce ? leader.operands[0].sizes : leader.results[0].sizes;
    Leaves operands = node.operands;
    for (Access& operand : operands)
      if (!restride(operand, sizes)) return false;
    node.operands = detail::move(operands);
    restride(node.results[0], sizes);
    stored_[node.results[0].array] = readers.others;
    group.members.push_back(index);
    --group.streams;
    return true;
  }

  void note_reader(const Access& operand, Index group, bool in_step) {
    if (operand.array == none) return;
    Readers& readers = readers_[operand.array];
    if (group > readers.earliest) {
      readers = {group, in_step, readers.earliest != none};
      if (in_step && operand.count() > 1) ++groups_[group].streams;
    } else if (group == readers.earliest) {
      readers.in_step = readers.in_step && in_step;
    } else {
      readers.others = true;
    }
  }

  Dataflow& flow_;
  Vector<Readers> readers_;
  Vector<bool> stored_;
  Vector<Group> groups_;
};

}  // namespace xshape::detail::plan
