// The planner's form of a program: one flat list of nodes that read and write numbered arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/graph/computation.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/plan/access.hpp"
#include "xshape/plan/supplies.hpp"

namespace xshape::detail::plan {

using kernels::Role;

/// Whose memory an array is in: the workspace's, the caller's, the module's (while planning) or the plan's.
enum class Home : std::uint8_t { workspace, argument, literal, constant };

struct Array {
  ElementType type = ElementType::invalid;
  Index count = 0;
  Home home = Home::workspace;
  Index argument = none;  // counts the inputs, then the outputs
  std::byte* data = nullptr;
  bool known = false;  // the same in every run
  bool is_iota = false;
  bool is_state = false;  // an argument that is both read and assigned
  Index writer = none;    // its one node; a variable has none
  Index depth = 0;        // in how many of the open loops it can change
  // Of a literal or a constant:
  bool has_lasting_address = false;  // which stays its own while `owner` lives, or while planning lasts
  Constant::Life life = Constant::Life::lent;
  Owner owner{};

  Index bytes() const { return count * byte_width(type); }
};

/// Which kind of step runs a node.
enum class Kind : std::uint8_t {
  literal,
  kernel,
  reference,
  pointer,    // a dynamic-slice that is read where it lies: its result is an argument, whose address the step sets
  host,       // calls the user: custom-call, infeed and outfeed
  label,      // is labels[0]
  branch,     // goes to the label that the operand selects; with no operand, to the only one
  loop_test,  // goes to labels[0] if the operand is false
};

struct Node {
  Kind kind = Kind::reference;
  Opcode opcode = Opcode::copy;
  Leaves operands{};
  Leaves results{};  // whole arrays
  AttributeMap attributes{};
  Opcode reducer = Opcode::call;
  Vector<Index> callees{};
  Vector<Index> labels{};
  kernels::Choice choice{};
  reference::Comparison comparison{};
  bool multiplies_less = false;

  const Instruction* source = nullptr;
  Index block = 0;         // no jump enters or leaves between the nodes of one block; `none` if the results are known
  Index scope = 0;         // the loop body, loop condition or branch that alone can see the results
  Index before = 0;        // its place in the list, or that of the loop which it need not be in
  bool essential = false;  // runs even if nothing reads its results
  std::uint64_t hash = 0;

  bool is(Role role) const { return kind == Kind::kernel && choice.role == role; }
};

/// A node as kernels and evaluators see it. It refers to the node's attributes.
class CallOf {
 public:
  [[gnu::cold]] explicit CallOf(const Node& node) : call_{node.opcode, node.attributes, {}, {}, node.reducer} {
    call_.comparison = node.comparison;
    call_.multiplies_less = node.multiplies_less;
    views_.append(node.operands);
    views_.append(node.results);
    call_.operands = {views_.data(), node.operands.size()};
    call_.results = {views_.data() + node.operands.size(), node.results.size()};
  }

  operator const reference::Call&() const { return call_; }

 private:
  Vector<View> views_;
  reference::Call call_;
};

/// Each array is written by one node, except for variables, which only `assign` writes.
class Dataflow {
 public:
  kernels::Choice choose(const Node& node) const { return supplies->choose(CallOf(node)); }

  const Supplies* supplies = nullptr;
  Vector<Array> arrays;
  Vector<Node> nodes;
  const Instruction* source = nullptr;  // new nodes are named after it
  bool fast_convolution = false;
  bool is_folded = false;  // the known arrays hold their values

  /// A new array of the sizes of `shape`.
  [[gnu::cold]] Access declare(Access shape, Home home = Home::workspace, Index argument = none) {
    if (shape.size() == 0) return shape;
    shape.array = arrays.size();
    arrays.push_back({shape.type, shape.size(), home, argument}).depth = loops_.size();
    return shape;
  }

  /// Whether `access` reads all of its array, in order.
  bool is_whole(const Access& access) const {
    if (access.array == none || access.offset() != 0) return false;
    return access.type == arrays[access.array].type && access.size() == arrays[access.array].count &&
           is_row_major(access);
  }

  bool is_known(const Access& access) const { return access.array == none || arrays[access.array].known; }

  /// The node that computes the array of `access`, if it applies `opcode`.
  const Node* writer_of(const Access& access, Opcode opcode) const {
    const Index writer = access.array == none ? none : arrays[access.array].writer;
    return writer != none && nodes[writer].opcode == opcode ? &nodes[writer] : nullptr;
  }

  /// The first element, if it can be read now.
  const std::byte* data_of(const Access& access) const {
    if (access.array == none) return nullptr;
    const Array& array = arrays[access.array];
    return array.home == Home::literal || (array.home == Home::constant && is_folded) ? array.data + access.offset()
                                                                                      : nullptr;
  }

  /// The results of a node that has no effect. If an equal node is in sight, they are that node's.
  [[gnu::cold]] Leaves add(Node node) {
    if (2 * nodes.size() >= table_.size()) grow_table();
    node.hash = hash_of(node);
    Index& slot = slot_of(node);
    if (slot != none && is_open_[nodes[slot].scope]) return nodes[slot].results;

    const bool known = is_known(node);
    const Index depth = known ? 0 : outermost_depth(node);
    for (Access& result : node.results) {
      result = declare(result);
      if (result.array == none) continue;
      arrays[result.array].known = known;
      arrays[result.array].writer = nodes.size();
      arrays[result.array].depth = depth;
    }
    const Position here = depth < loops_.size() && !known ? loops_[depth] : position();
    node.source = source;
    node.block = known ? none : here.block;
    node.scope = known ? 0 : here.scope;
    node.before = here.node;
    slot = nodes.size();
    return nodes.push_back(detail::move(node)).results;
  }

  /// An array whose elements are at `data` for as long as planning lasts. Equal scalars are one array.
  [[gnu::cold]] Access literal(const Access& shape, const std::byte* data) {
    if (shape.size() == 0) return shape;
    const bool is_small = shape.size() == 1 && shape.bytes() <= 8;
    Node node{.kind = Kind::literal, .opcode = Opcode::constant, .results = {shape}};
    node.attributes.set(Key::literal,
                        is_small ? read_bits(data, byte_width(shape.type)) : reinterpret_cast<std::uintptr_t>(data));
    Access result = add(detail::move(node))[0];
    Array& array = arrays[result.array];
    if (array.data == nullptr) array.data = const_cast<std::byte*>(data);
    array.home = Home::literal;
    return result;
  }

  [[gnu::cold]] Leaves literals(const Constant& constant) {
    Leaves leaves;
    for (const View& view : constant.leaves()) leaves.push_back(literal(dense(view.type, view.sizes), view.data));
    if (!constant.is_shared() || leaves[0].size() == 1) return leaves;
    Array& array = arrays[leaves[0].array];
    array.has_lasting_address = true;
    array.life = constant.life();
    array.owner = constant.owner();
    return leaves;
  }

  Access zero(ElementType type) {
    alignas(16) static constexpr std::byte zeros[16]{};
    return literal(dense(type, {}), zeros);
  }

  /// A node that keeps its place and always runs. Its results are declared already.
  [[gnu::cold]] void append(Node node) {
    if (node.kind == Kind::label || node.kind == Kind::branch || node.kind == Kind::loop_test) ++block_;
    node.source = source;
    node.block = block_;
    node.essential = true;
    node.before = nodes.size();
    nodes.push_back(detail::move(node));
  }

  void assign(const Access& variable, const Access& value) {
    if (variable.array == none) return;
    append(copy(value, variable));
  }

  [[gnu::cold]] Node copy(const Access& from, const Access& to) const {
    Node node{Kind::kernel, Opcode::copy, {from}, {to}};
    node.choice = choose(node);
    return node;
  }

  /// Until `close_scope` is given the returned number, new nodes are seen only by each other.
  Index open_scope() {
    const Index outer = scope_;
    scope_ = is_open_.size();
    is_open_.push_back(true);
    return outer;
  }
  void close_scope(Index outer) {
    is_open_[scope_] = false;
    scope_ = outer;
  }

  /// A loop starts here, which assigns these variables. Until it is closed, a node that would give the same results in
  /// each turn is computed before it.
  void open_loop(kernels::Range variables) {
    loops_.push_back(position());
    for (Index i = variables.begin; i < variables.end; ++i) ++arrays[i].depth;
  }
  void close_loop(kernels::Range variables) {
    loops_.pop_back();
    for (Index i = variables.begin; i < variables.end; ++i) --arrays[i].depth;
  }

  /// A branch may never run, so no node leaves one. Returns what to give `close_branches`.
  Index open_branches() { return std::exchange(least_depth_, loops_.size()); }
  void close_branches(Index outer) { least_depth_ = outer; }

  /// Moves those nodes before their loops, once all are added.
  [[gnu::cold]] void hoist() {
    Vector<Vector<Index>> hoisted;
    hoisted.resize(nodes.size());
    for (Index i = 0; i < nodes.size(); ++i)
      if (nodes[i].before != i) hoisted[nodes[i].before].push_back(i);
    Vector<Node> ordered;
    ordered.reserve(nodes.size());
    for (Index i = 0; i < nodes.size(); ++i) {
      if (nodes[i].before == i) hoisted[i].push_back(i);
      for (const Index old : hoisted[i]) {
        for (const Access& result : nodes[old].results)
          if (result.array != none && !nodes[old].essential) arrays[result.array].writer = ordered.size();
        ordered.push_back(detail::move(nodes[old]));
      }
    }
    nodes = detail::move(ordered);
    table_ = {};
  }

 private:
  struct Position {
    Index node, block, scope;
  };

  Position position() const { return {nodes.size(), block_, scope_}; }

  /// Neither folding nor hoisting may turn a few elements into many: an outer product or a long iota is cheaper to
  /// compute again.
  bool is_worth_keeping(const Node& node) const {
    constexpr Index always_kept = 4096;
    Checked read;
    for (const Access& operand : node.operands)
      if (operand.array != none) read += arrays[operand.array].count;
    for (const Access& result : node.results)
      if (read.overflowed || result.size() > larger(always_kept, read.value)) return false;
    return true;
  }

  bool is_known(const Node& node) const {
    if (node.kind == Kind::literal) return true;
    for (const Access& operand : node.operands)
      if (!is_known(operand)) return false;
    return node.callees.empty() && node.opcode != Opcode::custom_call && is_worth_keeping(node);
  }

  /// In how many loops the node must stay. A function may never end, and a handler counts its calls.
  Index outermost_depth(const Node& node) const {
    if (!node.callees.empty() || node.opcode == Opcode::custom_call || !is_worth_keeping(node)) return loops_.size();
    Index depth = least_depth_;
    for (const Access& operand : node.operands)
      if (operand.array != none) depth = larger(depth, arrays[operand.array].depth);
    return depth;
  }

  static std::uint64_t hash_of(const Node& node) {
    std::uint64_t hash = static_cast<std::uint64_t>(node.opcode);
    const auto mix = [&hash](Index value) {
      hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
      hash ^= hash >> 29;
    };
    for (const Leaves* leaves : {&node.operands, &node.results}) {
      for (const Access& access : *leaves) {
        mix(access.array);
        mix(access.offset());
        for (Index i = 0; i < access.rank(); ++i) mix(access.sizes[i] ^ access.strides[i] << 20);
      }
    }
    for (const Attribute& entry : node.attributes.entries())
      for (const Index value : entry.values) mix(value);
    for (const Index callee : node.callees) mix(callee);
    return hash | 1U;  // 0 marks a node that is not in the table
  }

  static bool does_the_same(const Node& a, const Node& b) {
    if (a.hash != b.hash || a.kind != b.kind || a.opcode != b.opcode || a.results.size() != b.results.size())
      return false;
    for (Index i = 0; i < a.results.size(); ++i)
      if (a.results[i].type != b.results[i].type || a.results[i].sizes != b.results[i].sizes) return false;
    return a.operands == b.operands && a.reducer == b.reducer && a.comparison == b.comparison &&
           a.attributes == b.attributes && a.callees == b.callees;
  }

  /// Holds the last node that does the same, or `none`.
  Index& slot_of(const Node& node) {
    const Index mask = table_.size() - 1;
    Index i = static_cast<Index>(node.hash >> 1) & mask;
    while (table_[i] != none && !does_the_same(nodes[table_[i]], node)) i = (i + 1) & mask;
    return table_[i];
  }

  void grow_table() {
    Index size = 64;
    while (size <= 4 * nodes.size()) size *= 2;
    table_ = Vector<Index>::filled(size, none);
    for (Index i = 0; i < nodes.size(); ++i)
      if (nodes[i].hash != 0) slot_of(nodes[i]) = i;
  }

  Vector<Index> table_;  // open addressing; its size is a power of two
  Vector<bool> is_open_{true};
  Index scope_ = 0;
  Index block_ = 0;
  Vector<Position> loops_;  // where each open one starts
  Index least_depth_ = 0;
};

}  // namespace xshape::detail::plan
