// Gathers the elementwise ops on large arrays whose results go only to one another.
#include <algorithm>

#include "graph.hpp"

namespace command::source {
namespace {

/// Up to here a tensor is small, and `xs::fuse` changes nothing.
constexpr std::int64_t most_unfused_elements = 1024;
/// A longer chain gains little more, and is slow to compile.
constexpr std::size_t longest_chain = 24;

class Fuser {
 public:
  explicit Fuser(const Graph& graph) : graph_(graph) {}

  void fuse(Block& block) const {
    for (Node& node : block.nodes)
      for (Block& inner : node.blocks) fuse(inner);

    const std::vector<std::size_t> last_nodes = chains_in(block);
    std::map<std::size_t, std::vector<Node>> chains;
    std::vector<Node> nodes;
    for (std::size_t i = 0; i < block.nodes.size(); ++i) {
      std::vector<Node>& chain = chains[last_nodes[i]];
      chain.push_back(std::move(block.nodes[i]));
      if (last_nodes[i] == i) nodes.push_back(chain.size() == 1 ? std::move(chain[0]) : fusion_of(std::move(chain)));
    }
    block.nodes = std::move(nodes);
  }

 private:
  /// For each node, the one that its chain ends with.
  std::vector<std::size_t> chains_in(const Block& block) const {
    std::vector<std::size_t> last_nodes(block.nodes.size()), lengths(block.nodes.size());
    std::map<Id, std::size_t> read_by;  // the one chain that reads an array, or none
    for (const Id result : block.results) read_by[result] = none;
    for (std::size_t i = block.nodes.size(); i-- > 0;) {
      const Node& node = block.nodes[i];
      const std::size_t reader = can_join(node) ? read_by.at(node.results[0]) : none;
      last_nodes[i] = reader != none && ++lengths[reader] < longest_chain ? reader : i;
      const std::size_t chain = can_join(node) || can_end(node) ? last_nodes[i] : none;
      for_each_read(node, [&](Id array) {
        if (const auto known = read_by.try_emplace(array, chain).first; known->second != chain) known->second = none;
      });
    }
    return last_nodes;
  }

  /// Narrow floats and complex numbers are not fused.
  bool has_plain_types(const Node& node) const {
    const auto is_plain = [this](Id array) {
      const xs::ElementType type = graph_.type_of(array);
      return suits_tensor(type) && !xs::is_complex(type) && !(xs::is_floating(type) && xs::bit_width(type) < 32);
    };
    return std::ranges::all_of(node.operands, is_plain) && std::ranges::all_of(node.results, is_plain);
  }

  bool can_join(const Node& node) const {
    const bool is_move = node.opcode == Opcode::broadcast || node.opcode == Opcode::slice;
    return (node.is_elementwise() || is_move) && graph_.count_of(node.results[0]) > most_unfused_elements &&
           has_plain_types(node);
  }

  bool can_end(const Node& node) const {
    return node.opcode == Opcode::reduce && node.operands.size() == 2 && has_plain_types(node) &&
           graph_.functions[node.callees[0]].body.nodes.size() == 1;
  }

  /// Its operands are what the chain reads from outside, but for scalar constants.
  Node fusion_of(std::vector<Node> chain) const {
    Node fusion{.opcode = Opcode::fusion, .results = chain.back().results};
    Ids known;
    for (const Node& node : chain) {
      for (const Id operand : node.operands) {
        if (std::ranges::count(known, operand) != 0 || (graph_[operand].constant && graph_[operand].shape.is_scalar()))
          continue;
        known.push_back(operand);
        fusion.operands.push_back(operand);
      }
      known.push_back(node.results[0]);
    }
    fusion.blocks.push_back({fusion.operands, std::move(chain), fusion.results});
    return fusion;
  }

  const Graph& graph_;
};

}  // namespace

void fuse(Graph& graph) {
  for (Function& function : graph.functions) Fuser(graph).fuse(function.body);
}

}  // namespace command::source
