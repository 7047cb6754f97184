// Drops what no result of the entry depends on.
#include <algorithm>

#include "graph.hpp"

namespace command::source {
namespace {

class Pruner {
 public:
  explicit Pruner(Graph& graph) : graph_(graph), is_needed_(graph.array_count()), wanted_(graph.functions.size()) {
    for (std::size_t f = 0; f < wanted_.size(); ++f) wanted_[f].resize(graph.functions[f].body.results.size());
    want_all_of(wanted_.size() - 1);
  }

  void run() {
    while (std::exchange(has_grown_, false)) {
      for (std::size_t f = wanted_.size(); f-- > 0;) {
        const Block& body = graph_.functions[f].body;
        need(body.results, wanted_[f]);
        mark(body);
      }
    }
    for (Function& function : graph_.functions) sweep(function.body);
    for (std::size_t f = 0; f < wanted_.size(); ++f) {
      Function& function = graph_.functions[f];
      keep_only(function.body.parameters, taken_by(function));
      keep_only(function.body.results, wanted_[f]);
    }
  }

 private:
  void set(std::vector<bool>::reference flag) {
    has_grown_ = has_grown_ || !flag;
    flag = true;
  }

  void want_all_of(std::size_t function) {
    for (const auto flag : wanted_[function]) set(flag);
  }

  void need(const Ids& arrays) {
    for (const Id array : arrays) set(is_needed_[array]);
  }

  void need(Ids arrays, const std::vector<bool>& which) {
    keep_only(arrays, which);
    need(arrays);
  }

  std::vector<bool> needed_of(const Ids& arrays) const {
    std::vector<bool> flags;
    for (const Id array : arrays) flags.push_back(is_needed_[array]);
    return flags;
  }

  bool is_needed(const Node& node) const {
    return std::ranges::any_of(node.results, [this](Id result) -> bool { return is_needed_[result]; });
  }

  std::vector<bool> taken_by(const Function& function) const {
    const Ids& parameters = function.body.parameters;
    return function.has_fixed_signature ? std::vector<bool>(parameters.size(), true) : needed_of(parameters);
  }

  void mark(const Block& block) {
    for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node)
      if (is_needed(*node)) mark(*node);
  }

  void mark(const Node& node) {
    if (node.opcode == Opcode::while_loop) {
      const Block &test = node.blocks[0], &body = node.blocks[1];
      need(test.results);
      need(body.parameters, needed_of(node.results));
      need(body.results, needed_of(body.parameters));
      need(node.operands, needed_of(body.parameters));
    } else if (node.opcode == Opcode::call && !graph_.functions[node.callees[0]].has_fixed_signature) {
      for (std::size_t i = 0; i < node.results.size(); ++i)
        if (is_needed_[node.results[i]]) set(wanted_[node.callees[0]][i]);
      need(node.operands, taken_by(graph_.functions[node.callees[0]]));
    } else {
      need(node.operands);
      for (const std::size_t callee : node.callees) want_all_of(callee);
      for (const Block& branch : node.blocks) need(branch.results, needed_of(node.results));
    }
    for (const Block& block : node.blocks) mark(block);
  }

  void sweep(Block& block) {
    std::erase_if(block.nodes, [this](const Node& node) { return !is_needed(node); });
    for (Node& node : block.nodes) {
      for (Block& inner : node.blocks) sweep(inner);
      if (node.opcode == Opcode::while_loop) {
        Block& body = node.blocks[1];
        const std::vector<bool> is_kept = needed_of(body.parameters);
        for (Ids* state : {&node.operands, &node.results, &body.parameters, &body.results}) keep_only(*state, is_kept);
      } else if (node.opcode == Opcode::conditional) {
        for (Block& branch : node.blocks) keep_only(branch.results, needed_of(node.results));
        keep_only(node.results, needed_of(node.results));
      } else if (node.opcode == Opcode::call) {
        keep_only(node.operands, taken_by(graph_.functions[node.callees[0]]));
        keep_only(node.results, wanted_[node.callees[0]]);
      }
    }
  }

  Graph& graph_;
  std::vector<bool> is_needed_;            // by array
  std::vector<std::vector<bool>> wanted_;  // by function and result
  bool has_grown_ = false;
};

}  // namespace

void prune(Graph& graph) { Pruner(graph).run(); }

}  // namespace command::source
