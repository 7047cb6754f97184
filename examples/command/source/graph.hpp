// A module in the form that C++ is written from: no tuples, and each loop and branch nested where it runs.
//
// read.cpp makes one, simplify.cpp, prune.cpp, fuse.cpp and in_place.cpp rework it in that order, and header.cpp writes
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include <xshape/extras/instructions.hpp>
#include <xshape/xshape.hpp>

namespace command::source {

namespace xs = xshape;
using xs::Opcode;

/// The number of an array. Each is defined once: as a constant, by a node, or as a block's parameter.
using Id = std::size_t;
using Ids = std::vector<Id>;
inline constexpr Id none = SIZE_MAX;

struct Array {
  xs::DynShape shape;
  std::string name{};  // what the module calls it, which may be any text
  std::optional<xs::Literal> constant{};
};

struct Node;

struct Block {
  Ids parameters{};
  std::vector<Node> nodes;
  Ids results{};
};

/// for (id = start; id < limit; ++id)
struct Counter {
  Id id = none;
  Id start = none;
  Id limit = none;
};

/// One statement.
///   while_loop   The operands are the first state. The blocks are the test, and the body, whose parameters are the
///                state, and are seen by the test too. With a counter, the test is empty.
///   conditional  The one operand chooses among the blocks.
///   fusion       Its one block runs as one loop.
/// A block sees all the arrays around it.
struct Node {
  Opcode opcode = Opcode::call;
  Ids operands{};
  Ids results{};
  std::optional<xs::InstructionView> origin{};  // which has its attributes
  bool is_as_read = false;                      // its operands and results have the shapes of the origin's
  xs::Dims dimensions{};                        // of a broadcast or a transpose; the index of a slice that is a scalar
  std::vector<std::size_t> callees{};
  std::vector<Block> blocks{};
  std::string everyday{};  // a function such as xs::argmax<0>, that is called in place of the op
  Counter counter{};
  Ids overwritten{};  // for each result, the array whose memory it should take, or none

  bool is_elementwise() const { return xs::is_elementwise(opcode); }
};

struct Function {
  std::string name{};
  Block body{};
  bool has_fixed_signature = false;  // the entry, or one that an op applies
  Ids overwritten{};                 // for each result, the parameter that it is left in, or none
};

class Graph {
 public:
  Id add(const xs::DynShape& shape, std::string name = {});
  /// Equal constants are one array.
  Id add(xs::Literal constant);

  const Array& operator[](Id id) const { return arrays_[id]; }
  Array& operator[](Id id) { return arrays_[id]; }
  std::size_t array_count() const { return arrays_.size(); }

  xs::ElementType type_of(Id id) const { return arrays_[id].shape.element_type(); }
  std::int64_t count_of(Id id) const { return xs::element_count(arrays_[id].shape); }

  /// Of a constant whose elements are all the same, that one as a scalar constant. Otherwise none.
  Id sole_element(Id id);

  Function& entry() { return functions.back(); }

  std::vector<Function> functions;  // each after those that it calls
  std::vector<std::string> result_names;

 private:
  std::deque<Array> arrays_;
  std::map<std::string, Id> constants_;  // by shape and bytes
  std::map<Id, Id> sole_elements_;
};

/// Whether a Tensor can have such elements. A Literal can have any.
bool suits_tensor(xs::ElementType type);

/// The one of C++ that stands for the node's op, or "". Unlike the op object, it aligns the last axes of its operands.
std::string operator_of(const Node& node);

/// Calls `visit` on every array that the node reads, in its blocks too.
template <class Visit>
void for_each_read(const Node& node, const Visit& visit) {
  for (const Id operand : node.operands) visit(operand);
  for (const Block& block : node.blocks) {
    for (const Node& inner : block.nodes) for_each_read(inner, visit);
    for (const Id result : block.results) visit(result);
  }
}

/// Calls `visit` on every node, after those inside it.
template <class SomeBlock, class Visit>
void for_each_node(SomeBlock& block, const Visit& visit) {
  for (auto& node : block.nodes) {
    for (auto& inner : node.blocks) for_each_node(inner, visit);
    visit(node);
  }
}

/// Keeps the items whose flag is set.
template <class T>
void keep_only(std::vector<T>& items, const std::vector<bool>& is_kept) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < items.size(); ++i)
    if (is_kept[i]) kept.push_back(std::move(items[i]));
  items = std::move(kept);
}

/// Throws if the module cannot be written. The graph refers to the computation.
Graph read(const xs::Computation& computation);

/// Folds constants, shares repeated work, and drops what only passes values on or stretches them.
void simplify(Graph& graph);

/// Drops the nodes, parameters, results and loop state that no result depends on.
void prune(Graph& graph);

/// Gathers elementwise chains on large arrays in fusion nodes.
void fuse(Graph& graph);

/// Fills in `overwritten`, and moves each update behind the other readers of its array.
void plan_updates(Graph& graph);

}  // namespace command::source
