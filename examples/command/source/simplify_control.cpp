// Calls, branches and loops lose what they only pass on, and a loop that counts gets its counter.
#include "simplifier.hpp"

namespace command::source {

void Simplifier::take_call(Node node) {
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

void Simplifier::take_branch(Node node) {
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
    differs.push_back(std::ranges::any_of(node.blocks, [&](const Block& block) { return block.results[i] != first; }));
    if (!differs.back()) replacements_[node.results[i]] = first;
  }
  keep_only(node.results, differs);
  for (Block& block : node.blocks) keep_only(block.results, differs);
  keep(std::move(node));
}

std::size_t Simplifier::known_branch(const Node& node) const {
  const std::optional<xs::Literal>& selector = graph_[node.operands[0]].constant;
  if (node.blocks.size() == 1) return 0;
  if (!selector) return none;
  if (selector->shape().element_type() == xs::ElementType::pred) return selector->get<bool>() ? 0 : 1;
  return std::min(static_cast<std::size_t>(selector->get<xs::s32>()), node.blocks.size() - 1);
}

void Simplifier::take_loop(Node node) {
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
std::size_t Simplifier::counter_in(const Node& loop) const {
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

}  // namespace command::source
