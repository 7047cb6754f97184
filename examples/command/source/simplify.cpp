// Rewrites a graph as a person would have written it. No value changes.
#include <algorithm>
#include <cmath>

#include "graph.hpp"

namespace command::source {
namespace {

/// A larger constant would be longer to read than the op that makes it.
constexpr std::int64_t most_folded_elements = 256;

bool is_increasing(const xs::Dims& dimensions) { return std::is_sorted(dimensions.begin(), dimensions.end()); }

class Simplifier {
 public:
  explicit Simplifier(Graph& graph) : graph_(graph) {}

  /// What a loop turns out not to change is known in its body only in the next round.
  void run() {
    do {
      has_found_invariant_ = false;
      makers_.clear();
      for (Function& function : graph_.functions) simplify(function.body);
    } while (has_found_invariant_);
  }

 private:
  /// The nodes of a block so far, by their opcodes and operands too.
  struct Scope {
    std::vector<Node> nodes;
    std::multimap<std::pair<Opcode, Ids>, std::size_t> places;
  };

  void simplify(Block& block) {
    scopes_.emplace_back();
    for (Node& node : block.nodes) take(std::move(node));
    block.nodes = std::move(scopes_.back().nodes);
    scopes_.pop_back();
    resolve(block.results);
  }

  void resolve(Ids& ids) const {
    for (Id& id : ids)
      while (replacements_.contains(id)) id = replacements_.at(id);
  }

  const xs::DynShape& shape_of(Id id) const { return graph_[id].shape; }

  const Node* made_by(Opcode opcode, Id id) const {
    const auto found = makers_.find(id);
    return found != makers_.end() && found->second.opcode == opcode ? &found->second : nullptr;
  }

  void take(Node node) {
    resolve(node.operands);
    if (node.opcode == Opcode::while_loop) return take_loop(std::move(node));
    if (node.opcode == Opcode::conditional) return take_branch(std::move(node));
    if (node.opcode == Opcode::call) return take_call(std::move(node));
    for (const Opcode extreme : {Opcode::maximum, Opcode::minimum})
      if (is_search(node, extreme)) take_position(node, extreme);
    if (node.results.size() == 1) {
      Id same = folded(node);
      if (same == none) same = rewritten(node);
      if (same != none) return void(replacements_[node.results[0]] = same);
    }
    keep(std::move(node));
  }

  /// Unless an earlier node gives the same.
  void keep(Node node) {
    const std::pair key{node.opcode, node.operands};
    for (const Scope& scope : scopes_) {
      for (auto [at, end] = scope.places.equal_range(key); at != end; ++at) {
        const Node& earlier = scope.nodes[at->second];
        if (!are_alike(earlier, node)) continue;
        for (std::size_t i = 0; i < node.results.size(); ++i) replacements_[node.results[i]] = earlier.results[i];
        return;
      }
    }
    if (node.blocks.empty()) scopes_.back().places.emplace(key, scopes_.back().nodes.size());
    if (node.blocks.empty() && node.results.size() == 1) makers_.insert_or_assign(node.results[0], node);
    scopes_.back().nodes.push_back(std::move(node));
  }

  bool are_alike(const Node& a, const Node& b) const {
    const auto shape = [this](Id id) { return shape_of(id); };
    const bool has_attributes =
        a.opcode != Opcode::reshape && a.opcode != Opcode::broadcast && a.opcode != Opcode::transpose;
    if (has_attributes && (a.origin && b.origin ? !a.origin->has_attributes_of(*b.origin) : a.origin || b.origin))
      return false;
    return a.dimensions == b.dimensions && a.callees == b.callees && a.everyday == b.everyday &&
           std::ranges::equal(a.results, b.results, {}, shape, shape);
  }

  /// The result of a new node.
  Id made(Node node, const xs::DynShape& shape) {
    Ids result = node.results = {graph_.add(shape)};
    take(std::move(node));
    resolve(result);
    return result[0];
  }

  Id reshaped(Id array, const xs::Dims& sizes) {
    return made({Opcode::reshape, {array}}, {graph_.type_of(array), sizes});
  }

  // Constants.

  Id folded(const Node& node) {
    const Id result = node.results[0];
    if (!suits_tensor(graph_.type_of(result))) return none;
    if (graph_.count_of(result) == 0) return graph_.add(xs::Literal(shape_of(result)));
    if (!std::ranges::all_of(node.operands, [this](Id id) { return graph_[id].constant.has_value(); })) return none;
    if (node.opcode == Opcode::reshape) {
      const auto bytes = graph_[node.operands[0]].constant->bytes();
      return graph_.add(
          xs::Literal(xs::LiteralView::row_major(graph_.type_of(result), bytes.data(), shape_of(result).sizes())));
    }
    const std::int64_t most = node.opcode == Opcode::transpose ? INT64_MAX : most_folded_elements;
    if (!node.is_as_read || graph_.count_of(result) > most || !node.origin->shape().is_array()) return none;

    std::vector<xs::Literal> operands;
    for (const Id operand : node.operands) operands.push_back(*graph_[operand].constant);
    const xs::Result<xs::Computation> op = node.origin->alone();
    const xs::Result<xs::Literal> value = op ? xs::evaluate(*op, operands) : op.error();
    return value ? graph_.add(*value) : none;
  }

  // Each of these gives the array that can stand for the node's result. Or it gives none, and may have changed the
  // node.

  Id rewritten(Node& node) {
    if (node.operands.empty()) return none;
    const Id first = node.operands[0];
    const bool keeps_shape = shape_of(first) == shape_of(node.results[0]);
    switch (node.opcode) {
      case Opcode::reshape: return keeps_shape ? first : rewritten_reshape(node);
      case Opcode::broadcast: return rewritten_broadcast(node);
      case Opcode::transpose: return rewritten_transpose(node);
      case Opcode::slice:
      case Opcode::dynamic_slice:
      case Opcode::concatenate: return keeps_shape ? first : none;
      case Opcode::reduce: return shape_of(first).is_scalar() ? combined_once(node) : none;
      case Opcode::scatter: return replaces_all(node) ? node.operands[2] : none;
      case Opcode::convert:
      case Opcode::bitcast_convert:
        if (keeps_shape) return first;
        [[fallthrough]];
      default: return node.is_elementwise() ? rewritten_elementwise(node) : none;
    }
  }

  Id rewritten_reshape(Node& node) {
    const xs::DynShape& shape = shape_of(node.results[0]);
    const Id operand = node.operands[0];
    if (const Node* reshape = made_by(Opcode::reshape, operand)) return reshaped(reshape->operands[0], shape.sizes());
    if (const Id scalar = repeated_scalar(operand); scalar != none && scalar != operand)
      return made({Opcode::broadcast, {scalar}}, shape);

    return shape.is_scalar() ? element_of(operand, xs::Dims::filled(shape_of(operand).rank(), 0)) : none;
  }

  /// Of an array that is a slice, as a slice whose result is a scalar: x[i][j]. Otherwise none.
  Id element_of(Id array, xs::Dims index) {
    Id whole = array;
    while (const Node* slice = made_by(Opcode::slice, whole)) {
      const auto part = slice->origin->attributes<xs::Slice>();
      for (std::int64_t i = 0; i < index.size(); ++i) index[i] = part.starts[i] + index[i] * part.strides[i];
      whole = slice->operands[0];
    }
    if (whole == array || !suits_tensor(graph_.type_of(array))) return none;
    if (index.size() > 1 && graph_.count_of(whole) > most_folded_elements) return none;
    return made({.opcode = Opcode::slice, .operands = {whole}, .dimensions = index},
                xs::DynShape(graph_.type_of(array)));
  }

  Id rewritten_broadcast(Node& node) {
    const xs::DynShape& shape = shape_of(node.results[0]);
    const Id operand = node.operands[0];
    if (graph_.count_of(operand) == graph_.count_of(node.results[0]) && is_increasing(node.dimensions))
      return reshaped(operand, shape.sizes());
    if (shape_of(operand).is_scalar()) return none;
    if (graph_.count_of(operand) == 1) return made({Opcode::broadcast, {reshaped(operand, {})}}, shape);
    if (const Id scalar = repeated_scalar(operand); scalar != none) return made({Opcode::broadcast, {scalar}}, shape);

    const Node* inner = made_by(Opcode::broadcast, operand);
    if (inner == nullptr) return none;
    xs::Dims both;
    for (const std::int64_t place : inner->dimensions) both.push_back(node.dimensions[place]);
    return made({.opcode = Opcode::broadcast, .operands = {inner->operands[0]}, .dimensions = both}, shape);
  }

  Id rewritten_transpose(Node& node) {
    const xs::DynShape& shape = shape_of(node.results[0]);
    const Id operand = node.operands[0];
    xs::Dims moved;
    for (const std::int64_t axis : node.dimensions)
      if (shape_of(operand).dim(axis) != 1) moved.push_back(axis);
    if (is_increasing(moved)) return reshaped(operand, shape.sizes());

    // Without its axes of size 1, it may meet another.
    if (moved.size() < shape.rank() && made_by(Opcode::reshape, operand) != nullptr) {
      xs::Dims sizes = moved, order;
      for (const std::int64_t axis : moved) {
        order.push_back(std::ranges::count_if(moved, [axis](std::int64_t other) { return other < axis; }));
        sizes[order.back()] = shape_of(operand).sizes()[axis];
      }
      const Id squeezed = reshaped(operand, sizes);
      const xs::DynShape turned = xs::transpose<>(shape_of(squeezed), order).value();
      return reshaped(made({.opcode = Opcode::transpose, .operands = {squeezed}, .dimensions = order}, turned),
                      shape.sizes());
    }

    const Node* inner = made_by(Opcode::transpose, operand);
    if (inner == nullptr) return none;
    xs::Dims both;
    for (const std::int64_t axis : node.dimensions) both.push_back(inner->dimensions[axis]);
    return made({.opcode = Opcode::transpose, .operands = {inner->operands[0]}, .dimensions = both}, shape);
  }

  /// The reduction of a scalar, where its function is one op.
  Id combined_once(const Node& reduce) {
    const Block& function = graph_.functions[reduce.callees[0]].body;
    if (function.nodes.size() != 1 || function.nodes[0].operands != function.parameters ||
        function.nodes[0].results != function.results || shape_of(reduce.operands[0]) != shape_of(reduce.operands[1]))
      return none;
    Node op = function.nodes[0];
    op.operands = {reduce.operands[1], reduce.operands[0]};
    return made(std::move(op), shape_of(reduce.results[0]));
  }

  /// JAX's `x.at[:].set(y)`.
  bool replaces_all(const Node& scatter) const {
    const Block& function = graph_.functions[scatter.callees[0]].body;
    const auto dims = scatter.origin->attributes<xs::ScatterDims>();
    return function.results[0] == function.parameters[1] && dims.scatter_dims_to_operand_dims.empty() &&
           dims.update_window_dims.size() == shape_of(scatter.operands[2]).rank() &&
           shape_of(scatter.operands[2]) == shape_of(scatter.results[0]);
  }

  /// JAX asks whether the status of a factorisation is 0, and the reader records it as select(fails, max(n, 1), 0).
  Id rewritten_comparison(const Node& node) {
    const Node* status = made_by(Opcode::select, node.operands[0]);
    if (status == nullptr || node.origin->attribute<xs::Direction>("direction") != xs::Direction::eq) return none;
    const Node* order = made_by(Opcode::maximum, status->operands[1]);
    const auto is = [this](Id array, std::int64_t number) {
      const Id scalar = repeated_scalar(array);
      return scalar != none && integer_in(scalar) == number;
    };
    const Id fails = status->operands[0];
    if (order == nullptr || !is(order->operands[1], 1) || !is(status->operands[2], 0) || !is(node.operands[1], 0) ||
        shape_of(fails) != shape_of(node.results[0]))
      return none;
    return made({Opcode::bit_not, {fails}}, shape_of(fails));
  }

  /// JAX's derivative of x ** 2.0 leaves these behind.
  Id rewritten_power(const Node& node) {
    const Id base = node.operands[0], exponent = repeated_scalar(node.operands[1]);
    const xs::DynShape& shape = shape_of(node.results[0]);
    if (exponent == none || !graph_[exponent].constant || !xs::is_floating(shape.element_type()) ||
        shape_of(base) != shape)
      return none;
    const double number = xs::convert<>(*graph_[exponent].constant, xs::ElementType::f64)->get<xs::f64>();
    if (number == 2) return made({Opcode::multiply, {base, base}}, shape);
    return number == 1 ? base : none;
  }

  /// xshape's ops stretch scalars by themselves, and binary ones stretch axes of size 1.
  Id rewritten_elementwise(Node& node) {
    const xs::DynShape& shape = shape_of(node.results[0]);
    Id same = none;
    if (node.opcode == Opcode::compare) same = rewritten_comparison(node);
    if (node.opcode == Opcode::power) same = rewritten_power(node);
    if (same != none) return same;
    if (shape.is_scalar() || !suits_tensor(graph_.type_of(node.operands.back()))) return none;
    const Ids given = node.operands;
    for (Id& operand : node.operands)
      if (const Id scalar = repeated_scalar(operand); scalar != none) operand = scalar;
    for (std::size_t i = 0; node.operands.size() == 2 && i < 2; ++i) {
      const Id fewer = unstretched(node.operands[i], node);
      if (span(shape, fewer, node.operands[1 - i])) node.operands[i] = fewer;
    }
    node.is_as_read = node.is_as_read && node.operands == given;
    if (!std::ranges::all_of(node.operands, [this](Id id) { return shape_of(id).is_scalar(); })) return none;
    return made({Opcode::broadcast, {made(node, xs::DynShape(shape.element_type()))}}, shape);
  }

  /// Whether the two, aligned at their last axes, have all the sizes of `shape` between them.
  bool span(const xs::DynShape& shape, Id a, Id b) const {
    const auto has = [&](Id array, std::int64_t from_end) {
      const xs::DynShape& own = shape_of(array);
      return from_end <= own.rank() && own.dim(own.rank() - from_end) == shape.dim(shape.rank() - from_end);
    };
    for (std::int64_t i = 1; i <= shape.rank(); ++i)
      if (!has(a, i) && !has(b, i)) return false;
    return true;
  }

  /// The scalar that each element of the array is known to equal, or none.
  Id repeated_scalar(Id array) {
    if (shape_of(array).is_scalar()) return array;
    for (const Opcode opcode : {Opcode::broadcast, Opcode::reshape})
      if (const Node* maker = made_by(opcode, array); maker != nullptr && shape_of(maker->operands[0]).is_scalar())
        return maker->operands[0];
    return graph_.sole_element(array);
  }

  /// What the array is a broadcast of, with axes of size 1 for those that `reader` needs and it lacks.
  Id unstretched(Id array, const Node& reader) {
    const Node* broadcast = made_by(Opcode::broadcast, array);
    if (broadcast == nullptr || !is_increasing(broadcast->dimensions)) return array;
    const bool are_last = broadcast->dimensions[0] + broadcast->dimensions.size() == shape_of(array).rank();
    if (are_last && !operator_of(reader).empty() &&
        graph_.type_of(reader.operands[0]) == graph_.type_of(reader.operands[1]))
      return broadcast->operands[0];
    xs::Dims sizes = xs::Dims::filled(shape_of(array).rank(), 1);
    for (std::int64_t i = 0; i < broadcast->dimensions.size(); ++i)
      sizes[broadcast->dimensions[i]] = shape_of(broadcast->operands[0]).sizes()[i];
    return reshaped(broadcast->operands[0], sizes);
  }

  // JAX's argmax and argmin.

  bool is_search(const Node& node, Opcode extreme) const {
    if (!node.origin || !node.origin->seeks(extreme) || node.origin->attribute<xs::Dims>("dimensions").size() != 1)
      return false;
    const xs::ElementType type = graph_.type_of(node.operands[0]);
    const std::int64_t count = graph_.count_of(node.operands[0]), axis = node.origin->attribute("dimensions");
    const auto worst = xs::convert<>(xs::Literal::scalar(extreme == Opcode::maximum ? -HUGE_VAL : HUGE_VAL), type);
    if (count == 0 || count > INT32_MAX || !suits_tensor(type) || xs::is_complex(type) ||
        graph_[node.operands[2]].constant != worst.value() || integer_in(node.operands[3]) != 0)
      return false;

    const std::optional<xs::Literal>& positions = graph_[node.operands[1]].constant;
    if (positions) return bool(*positions == xs::iota<>(*positions, axis).value());
    const Node* iota = made_by(Opcode::iota, node.operands[1]);
    return iota != nullptr && iota->origin->attribute("iota_dimension") == axis &&
           graph_.type_of(node.operands[1]) == graph_.type_of(node.operands[3]);
  }

  /// The reduce stays for its value, which is seldom wanted.
  void take_position(Node& node, Opcode extreme) {
    const xs::DynShape& shape = shape_of(node.results[1]);
    const std::string axis = std::to_string(node.origin->attribute("dimensions"));
    const Node search{.opcode = Opcode::reduce,
                      .operands = {node.operands[0]},
                      .everyday = (extreme == Opcode::maximum ? "xs::argmax<" : "xs::argmin<") + axis + ">"};
    const Id position = made(search, shape.with_element_type(xs::ElementType::s32));
    replacements_[node.results[1]] = made({Opcode::convert, {position}}, shape);
    node.results[1] = graph_.add(shape);
  }

  // Calls, branches and loops.

  void take_call(Node node) {
    const Block& callee = graph_.functions[node.callees[0]].body;
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const Id result = callee.results[i];
      const auto parameter =
          static_cast<std::size_t>(std::ranges::find(callee.parameters, result) - callee.parameters.begin());
      if (parameter == callee.parameters.size() && !graph_[result].constant) continue;
      replacements_[node.results[i]] = graph_[result].constant ? result : node.operands[parameter];
      node.results[i] = graph_.add(shape_of(result));
    }
    keep(std::move(node));
  }

  void take_branch(Node node) {
    const Node* conversion = made_by(Opcode::convert, node.operands[0]);
    if (conversion != nullptr && node.blocks.size() == 2 && graph_.type_of(node.operands[0]) != xs::ElementType::pred &&
        graph_.type_of(conversion->operands[0]) == xs::ElementType::pred) {
      node.operands[0] = conversion->operands[0];
      std::swap(node.blocks[0], node.blocks[1]);
    }
    if (const std::size_t known = known_branch(node); known != none) {
      Block& block = node.blocks[known];
      for (Node& inner : block.nodes) take(std::move(inner));
      for (std::size_t i = 0; i < node.results.size(); ++i) replacements_[node.results[i]] = block.results[i];
      return;
    }

    for (Block& block : node.blocks) simplify(block);
    std::vector<bool> differs;
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const Id first = node.blocks[0].results[i];
      differs.push_back(
          std::ranges::any_of(node.blocks, [&](const Block& block) { return block.results[i] != first; }));
      if (!differs.back()) replacements_[node.results[i]] = first;
    }
    keep_only(node.results, differs);
    for (Block& block : node.blocks) keep_only(block.results, differs);
    keep(std::move(node));
  }

  std::size_t known_branch(const Node& node) const {
    const std::optional<xs::Literal>& selector = graph_[node.operands[0]].constant;
    if (node.blocks.size() == 1) return 0;
    if (!selector) return none;
    if (selector->shape().element_type() == xs::ElementType::pred) return selector->get<bool>() ? 0 : 1;
    return std::min(static_cast<std::size_t>(selector->get<xs::s32>()), node.blocks.size() - 1);
  }

  void take_loop(Node node) {
    for (Block& block : node.blocks) simplify(block);
    Block& body = node.blocks[1];
    std::vector<bool> changes;
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      changes.push_back(body.results[i] != body.parameters[i] && body.results[i] != node.operands[i]);
      if (changes.back()) continue;
      replacements_[body.parameters[i]] = replacements_[node.results[i]] = node.operands[i];
      has_found_invariant_ = true;
    }
    if (const std::size_t i = counter_in(node); i != none && changes[i]) {
      node.counter = {body.parameters[i], node.operands[i], node.blocks[0].nodes.back().operands[1]};
      replacements_[node.results[i]] = node.counter.limit;
      node.blocks[0] = {};
      changes[i] = false;
    }
    for (Ids* state : {&node.operands, &node.results, &body.parameters, &body.results}) keep_only(*state, changes);
    keep(std::move(node));
  }

  /// The part of the state that goes by ones from a constant up to a larger one, which ends the loop. Or none.
  std::size_t counter_in(const Node& loop) const {
    const Block &test = loop.blocks[0], &body = loop.blocks[1];
    if (test.nodes.empty() || test.nodes.back().results != test.results) return none;
    const Node& comparison = test.nodes.back();
    if (comparison.opcode != Opcode::compare ||
        comparison.origin->attribute<xs::Direction>("direction") != xs::Direction::lt)
      return none;
    const Id counter = comparison.operands[0];
    const auto i = static_cast<std::size_t>(std::ranges::find(body.parameters, counter) - body.parameters.begin());
    if (i == body.parameters.size()) return none;

    const auto start = integer_in(loop.operands[i]), limit = integer_in(comparison.operands[1]);
    const bool adds_one = std::ranges::any_of(body.nodes, [&](const Node& node) {
      return node.opcode == Opcode::add && node.results[0] == body.results[i] && node.operands[0] == counter &&
             integer_in(node.operands[1]) == 1;
    });
    return adds_one && start && limit && *start <= *limit ? i : none;
  }

  std::optional<std::int64_t> integer_in(Id scalar) const {
    const std::optional<xs::Literal>& value = graph_[scalar].constant;
    if (value && graph_.type_of(scalar) == xs::ElementType::s32) return value->get<xs::s32>();
    if (value && graph_.type_of(scalar) == xs::ElementType::s64) return value->get<xs::s64>();
    return {};
  }

  Graph& graph_;
  std::deque<Scope> scopes_;
  std::map<Id, Id> replacements_;
  std::map<Id, Node> makers_;
  bool has_found_invariant_ = false;
};

}  // namespace

void simplify(Graph& graph) { Simplifier(graph).run(); }

}  // namespace command::source
