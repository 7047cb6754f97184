// Drops dead nodes, and gathers the others into groups that each make one pass over memory.
#pragma once

#include "xshape/plan/dataflow.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::plan {

/// Runs where its leader stood.
struct Group {
  Index leader = none;
  Vector<Index> members{};  // the elementwise nodes and concatenations that feed the leader, last first
  Index matrix = none;      // a dot or convolution whose epilogue the group is
  Index streams = 0;        // how many full-size arrays it reads

  /// All of them, each after those that it reads.
  [[gnu::cold]] Dims nodes() const {
    Dims all;
    if (matrix != none) all.push_back(matrix);
    for (Index i = members.size() - 1; i >= 0; --i) all.push_back(members[i]);
    all.push_back(leader);
    return all;
  }
};

/// The sizes that a group with this leader walks.
inline const Dims& index_space(const Node& leader) {
  return leader.is(Role::fold) ? leader.operands[0].sizes : leader.results[0].sizes;
}

/// As `Program::concatenation` takes them. Empty if the node is none, or if its runs are short or scattered.
[[gnu::cold]] inline Dims runs_of(const Node& node) {
  if (node.opcode != Opcode::concatenate || !node.is(Role::copy) || node.operands.size() > 8) return {};
  const Access& result = node.results[0];
  const Index lines = product(reference::first_of(result.sizes, node.attributes.get(Key::dimensions)));
  if (result.size() < 32 * lines * node.operands.size()) return {};
  Dims runs;
  for (Access operand : node.operands) {
    const Index length = operand.size() / lines;
    if (length == 0 || !restride(operand, {lines, length}) || (length > 1 && operand.strides[1] != 1)) return {};
    runs.append(Dims{length, operand.strides[0]});
  }
  return runs;
}

struct Schedule {
  Vector<Group> groups;  // in the order that they run: those with known results first
  Vector<bool> stored;   // for each array, whether it is read outside the group that computes it
};

/// One pass from the last node to the first. A node joins the earliest group that reads it, if that group reads it
/// element for element; later readers get a stored copy. So groups form no cycle.
class Fuser {
 public:
  explicit Fuser(Dataflow& flow) : flow_(flow) {
    readers_.resize(flow.arrays.size());
    stored_ = Vector<bool>::filled(flow.arrays.size(), true);
  }

  [[gnu::cold]] Schedule schedule() {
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
  static constexpr Index most_streams = 32;
  static constexpr Index least_shared = 64;

  struct Reader {
    Index group = none;
    bool in_step = true;  // it reads element i only to compute its own element i
  };

  /// Groups are numbered from the last, so the earliest has the largest number.
  struct Readers {
    Reader earliest{};
    Index count = 0;  // exact up to 1
  };

  bool is_live(const Node& node) const {
    if (node.kind == Kind::literal) return false;
    for (const Access& result : node.results)
      if (result.array != none && readers_[result.array].count > 0) return true;
    return node.essential;
  }

  void place(Index index) {
    const Node& node = flow_.nodes[index];
    if (node.is(Role::map) || node.is(Role::product)) {
      const Readers readers = readers_[node.results[0].array];
      if (node.is(Role::product) ? join_as_matrix(readers, index) : join(readers, index)) return;
    }
    if (node.is(Role::map) && join_as_sibling(index)) return;
    if (!runs_of(node).empty() && join_in_runs(readers_[node.results[0].array], index)) return;
    groups_.push_back({index});
    note_operands(node, groups_.size() - 1);
  }

  const Node& leader_of(Reader reader) const { return flow_.nodes[groups_[reader.group].leader]; }

  bool can_feed(Reader reader, const Node& node) const {
    return reader.in_step && node.block == leader_of(reader).block;
  }

  bool has_room(Reader reader) const {
    return groups_[reader.group].members.size() < most_members && groups_[reader.group].streams < most_streams;
  }

  bool join_as_matrix(const Readers& readers, Index index) {
    const Node& node = flow_.nodes[index];
    Group& group = groups_[readers.earliest.group];
    if (readers.count > 1 || !can_feed(readers.earliest, node) || group.matrix != none) return false;
    if (!leader_of(readers.earliest).is(Role::map)) return false;
    group.matrix = index;
    note_operands(node, readers.earliest.group);
    return true;
  }

  /// Without this, a stencil of rolls takes 1.3 times as long.
  bool join_in_runs(const Readers& readers, Index index) {
    const Node& node = flow_.nodes[index];
    if (readers.count > 1 || !can_feed(readers.earliest, node) || !leader_of(readers.earliest).is(Role::map))
      return false;
    stored_[node.results[0].array] = false;
    groups_[readers.earliest.group].members.push_back(index);
    note_operands(node, readers.earliest.group);
    return true;
  }

  bool join(const Readers& readers, Index index) {
    return can_feed(readers.earliest, flow_.nodes[index]) && become_member(readers.earliest, index, readers.count > 1);
  }

  /// Joins the group that would run right after it, if that does not read it, but does read one of its operands.
  bool join_as_sibling(Index index) {
    const Node& node = flow_.nodes[index];
    const Reader next{groups_.size() - 1};
    if (groups_.empty() || node.essential || !can_feed(next, node) || !leader_of(next).is(Role::map)) return false;
    if (groups_[next.group].matrix != none || readers_[node.results[0].array].earliest.group == next.group)
      return false;
    if (node.results[0].sizes != index_space(leader_of(next)) || node.results[0].size() < least_shared) return false;
    for (const Access& operand : node.operands) {
      if (operand.array == none || !flow_.is_whole(operand)) continue;
      if (readers_[operand.array].earliest.group != next.group) continue;
      ++groups_[next.group].streams;
      return become_member(next, index, true);
    }
    return false;
  }

  bool become_member(Reader reader, Index index, bool is_stored) {
    Node& node = flow_.nodes[index];
    if (!has_room(reader)) return false;
    const Dims& sizes = index_space(leader_of(reader));
    Leaves operands = node.operands;
    for (Access& operand : operands)
      if (!restride(operand, sizes)) return false;
    node.operands = detail::move(operands);
    restride(node.results[0], sizes);

    stored_[node.results[0].array] = is_stored;
    Group& group = groups_[reader.group];
    group.members.push_back(index);
    --group.streams;
    note_operands(node, reader.group);
    return true;
  }

  void note_operands(const Node& node, Index group) {
    for (Index i = 0; i < node.operands.size(); ++i) {
      const Access& operand = node.operands[i];
      if (operand.array == none) continue;
      const bool is_streamed = node.is(Role::map) || (node.is(Role::fold) && i == 0);
      const Reader reader{group, is_streamed && flow_.is_whole(operand)};
      Readers& readers = readers_[operand.array];
      if (group == readers.earliest.group) {
        readers.earliest.in_step &= reader.in_step;
        continue;
      }
      if (reader.in_step && operand.size() > 1) ++groups_[group].streams;
      ++readers.count;
      if (group > readers.earliest.group) readers.earliest = reader;
    }
  }

  Dataflow& flow_;
  Vector<Readers> readers_;
  Vector<bool> stored_;
  Vector<Group> groups_;
};

}  // namespace xshape::detail::plan
