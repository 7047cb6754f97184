// The simplifier's way through a graph: it folds constants, and shares repeated work.
#include "simplifier.hpp"

namespace command::source {

/// What a loop turns out not to change is known in its body only in the next round.
void Simplifier::run() {
  do {
    has_found_invariant_ = false;
    makers_.clear();
    joined_.clear();
    for (Function& function : graph_.functions) simplify(function.body);
  } while (has_found_invariant_);
}

void Simplifier::simplify(Block& block) {
  scopes_.emplace_back();
  for (Node& node : block.nodes) take(std::move(node));
  block.nodes = std::move(scopes_.back().nodes);
  scopes_.pop_back();
  resolve(block.results);
}

void Simplifier::resolve(Ids& ids) const {
  for (Id& id : ids)
    while (replacements_.contains(id)) id = replacements_.at(id);
}

const Node* Simplifier::made_by(Opcode opcode, Id id) const {
  const auto found = makers_.find(id);
  return found != makers_.end() && found->second.opcode == opcode ? &found->second : nullptr;
}

void Simplifier::take(Node node) {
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
void Simplifier::keep(Node node) {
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
  if (node.blocks.empty() && node.results.size() == 1) {
    makers_.insert_or_assign(node.results[0], node);
    if (is_joined(node)) joined_.insert(node.results[0]);
  }
  scopes_.back().nodes.push_back(std::move(node));
}

bool Simplifier::are_alike(const Node& a, const Node& b) const {
  const auto shape = [this](Id id) { return shape_of(id); };
  const bool has_attributes =
      a.opcode != Opcode::reshape && a.opcode != Opcode::broadcast && a.opcode != Opcode::transpose;
  if (has_attributes && (a.origin && b.origin ? !a.origin->has_attributes_of(*b.origin) : a.origin || b.origin))
    return false;
  return a.dimensions == b.dimensions && a.callees == b.callees && a.everyday == b.everyday &&
         std::ranges::equal(a.results, b.results, {}, shape, shape);
}

/// The result of a new node.
Id Simplifier::made(Node node, const xs::DynShape& shape) {
  Ids result = node.results = {graph_.add(shape)};
  take(std::move(node));
  resolve(result);
  return result[0];
}

Id Simplifier::reshaped(Id array, const xs::Dims& sizes) {
  return made({Opcode::reshape, {array}}, {graph_.type_of(array), sizes});
}

Id Simplifier::folded(const Node& node) {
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

Id Simplifier::rewritten(Node& node) {
  if (node.operands.empty()) return none;
  const Id first = node.operands[0];
  const bool keeps_shape = shape_of(first) == shape_of(node.results[0]);
  switch (node.opcode) {
    case Opcode::reshape: return keeps_shape ? first : rewritten_reshape(node);
    case Opcode::broadcast: return rewritten_broadcast(node);
    case Opcode::transpose: return rewritten_transpose(node);
    case Opcode::slice: return keeps_shape ? first : rewritten_slice(node);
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

/// The scalar that each element of the array is known to equal, or none.
Id Simplifier::repeated_scalar(Id array) {
  if (shape_of(array).is_scalar()) return array;
  for (const Opcode opcode : {Opcode::broadcast, Opcode::reshape})
    if (const Node* maker = made_by(opcode, array); maker != nullptr && shape_of(maker->operands[0]).is_scalar())
      return maker->operands[0];
  return graph_.sole_element(array);
}

std::optional<std::int64_t> Simplifier::integer_in(Id scalar) const {
  const std::optional<xs::Literal>& value = graph_[scalar].constant;
  if (value && graph_.type_of(scalar) == xs::ElementType::s32) return value->get<xs::s32>();
  if (value && graph_.type_of(scalar) == xs::ElementType::s64) return value->get<xs::s64>();
  return {};
}

void simplify(Graph& graph) { Simplifier(graph).run(); }

}  // namespace command::source
