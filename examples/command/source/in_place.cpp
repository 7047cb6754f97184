// Says which results should take the memory of which operands. Whoever writes a node then does so if that operand is
// not read again, and otherwise works on a copy.
#include <algorithm>
#include <set>

#include "graph.hpp"

namespace command::source {
namespace {

/// Smaller arrays are as quick to copy, and easier to follow as values.
constexpr std::int64_t least_bytes_in_place = 128;

class UpdatePlanner {
 public:
  explicit UpdatePlanner(Graph& graph) : graph_(graph) {}

  void plan(Function& function) {
    plan(function.body);
    const Ids& parameters = function.body.parameters;
    for (const Id result : function.body.results) {
      const Id first = first_version(result);
      const bool can_stay = !function.has_fixed_signature && first != result &&
                            std::ranges::count(parameters, first) != 0 &&
                            std::ranges::count(function.overwritten, first) == 0;
      function.overwritten.push_back(can_stay ? first : none);
    }
  }

 private:
  void plan(Block& block) {
    for (Node& node : block.nodes) {
      for (Block& inner : node.blocks) plan(inner);
      for (std::size_t i = 0; i < node.results.size(); ++i) {
        const Id result = node.results[i];
        node.overwritten.push_back(is_large(result) ? updated_by(node, i) : none);
        if (node.overwritten.back() != none) earlier_versions_[result] = node.overwritten.back();
      }
    }

    std::set<Id> read_later;
    for (std::size_t i = block.nodes.size(); i-- > 0;) {
      const bool is_early =
          std::ranges::any_of(block.nodes[i].overwritten, [&](Id array) { return read_later.contains(array); });
      for_each_read(block.nodes[i], [&](Id array) { read_later.insert(array); });
      if (is_early) put_off(block.nodes, i);
    }
  }

  bool is_large(Id array) const {
    const xs::ElementType type = graph_.type_of(array);
    return suits_tensor(type) && graph_.count_of(array) > least_bytes_in_place / xs::byte_width(type);
  }

  Id first_version(Id array) const {
    while (earlier_versions_.contains(array)) array = earlier_versions_.at(array);
    return array;
  }

  Id updated_by(const Node& node, std::size_t result) const {
    switch (node.opcode) {
      case Opcode::dynamic_update_slice:
      case Opcode::scatter:
        return node.results.size() == 1 && graph_[node.operands[0]].shape == graph_[node.results[0]].shape
                   ? node.operands[0]
                   : none;
      case Opcode::while_loop: return node.operands[result];
      case Opcode::conditional: return updated_in_branches(node, result);
      case Opcode::call: {
        const Function& callee = graph_.functions[node.callees[0]];
        const auto parameter = std::ranges::find(callee.body.parameters, callee.overwritten[result]);
        return callee.overwritten[result] == none ? none
                                                  : node.operands.begin()[parameter - callee.body.parameters.begin()];
      }
      default: return none;
    }
  }

  /// An array from outside that some branch updates or leaves as it is.
  Id updated_in_branches(const Node& node, std::size_t result) const {
    for (const Block& branch : node.blocks) {
      std::set<Id> own;
      for (const Node& inner : branch.nodes) own.insert(inner.results.begin(), inner.results.end());
      Id array = branch.results[result];
      while (own.contains(array) && earlier_versions_.contains(array)) array = earlier_versions_.at(array);
      if (!own.contains(array) && !graph_[array].constant && std::ranges::count(node.overwritten, array) == 0)
        return array;
    }
    return none;
  }

  /// Moves node `at`, with all that depends on it, behind the other nodes that read what it overwrites.
  static void put_off(std::vector<Node>& nodes, std::size_t at) {
    const Ids overwritten = nodes[at].overwritten;
    std::set<Id> dependent(nodes[at].results.begin(), nodes[at].results.end());
    std::size_t end = at;
    for (std::size_t i = at + 1; i < nodes.size(); ++i) {
      bool depends = false, reads = false;
      for_each_read(nodes[i], [&](Id array) {
        depends = depends || dependent.contains(array);
        reads = reads || std::ranges::count(overwritten, array) != 0;
      });
      if (depends) dependent.insert(nodes[i].results.begin(), nodes[i].results.end());
      if (!depends && reads) end = i + 1;
    }
    std::vector<Node> later;
    std::size_t next = at;
    for (std::size_t i = at; i < end; ++i)
      (dependent.contains(nodes[i].results[0]) ? later.emplace_back() : nodes[next++]) = std::move(nodes[i]);
    for (Node& node : later) nodes[next++] = std::move(node);
  }

  Graph& graph_;
  std::map<Id, Id> earlier_versions_;
};

}  // namespace

void plan_updates(Graph& graph) {
  UpdatePlanner planner(graph);
  for (Function& function : graph.functions) planner.plan(function);
}

}  // namespace command::source
