// Rewrites a graph as a person would have written it. No value changes.
//
// It takes a block's nodes in order, and keeps each or replaces its results. A function named `rewritten...` gives the
// array that can stand for its node's result; or it gives none, and may have changed the node.
#pragma once

#include <algorithm>
#include <set>

#include "graph.hpp"

namespace command::source {

class Simplifier {
 public:
  explicit Simplifier(Graph& graph) : graph_(graph) {}

  void run();

 private:
  /// A larger constant would be longer to read than the op that makes it.
  static constexpr std::int64_t most_folded_elements = 256;

  /// The nodes of a block so far, by their opcodes and operands too.
  struct Scope {
    std::vector<Node> nodes;
    std::multimap<std::pair<Opcode, Ids>, std::size_t> places;
  };

  const xs::DynShape& shape_of(Id id) const { return graph_[id].shape; }

  // simplify.cpp
  void simplify(Block& block);
  void resolve(Ids& ids) const;
  const Node* made_by(Opcode opcode, Id id) const;
  void take(Node node);
  void keep(Node node);
  bool are_alike(const Node& a, const Node& b) const;
  Id made(Node node, const xs::DynShape& shape);
  Id reshaped(Id array, const xs::Dims& sizes);
  Id folded(const Node& node);
  Id rewritten(Node& node);
  Id repeated_scalar(Id array);
  std::optional<std::int64_t> integer_in(Id scalar) const;

  // simplify_control.cpp
  void take_call(Node node);
  void take_branch(Node node);
  std::size_t known_branch(const Node& node) const;
  void take_loop(Node node);
  std::size_t counter_in(const Node& loop) const;

  // simplify_moves.cpp
  Id rewritten_reshape(Node& node);
  Id rewritten_slice(const Node& node);
  Id element_of(Id array, xs::Dims index);
  Id computed_alone(Node maker, std::int64_t i);
  bool is_joined(const Node& node) const;
  Id rewritten_broadcast(Node& node);
  Id rewritten_transpose(Node& node);

  // simplify_arithmetic.cpp
  Id rewritten_elementwise(Node& node);
  bool span(const xs::DynShape& shape, const Ids& arrays) const;
  Id unstretched(Id array, const Node& reader);
  Id rewritten_power(const Node& node);
  Id rewritten_comparison(const Node& node);
  Id combined_once(const Node& reduce);
  bool replaces_all(const Node& scatter) const;
  bool is_search(const Node& node, Opcode extreme) const;
  void take_position(Node& node, Opcode extreme);

  Graph& graph_;
  std::deque<Scope> scopes_;
  std::map<Id, Id> replacements_;
  std::map<Id, Node> makers_;
  std::set<Id> joined_;  // short vectors that a concatenate made, and what elementwise ops made of those
  int steps_left_ = 0;   // to compute one element of them
  bool has_found_invariant_ = false;
};

}  // namespace command::source
