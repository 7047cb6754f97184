// Reshapes, slices, broadcasts and transposes that follow one another become one, or none.
#include "simplifier.hpp"

namespace command::source {
namespace {

constexpr std::int64_t longest_joined_vector = 8;
constexpr int most_steps_for_element = 64;

}  // namespace

Id Simplifier::rewritten_reshape(Node& node) {
  const xs::DynShape& shape = shape_of(node.results[0]);
  const Id operand = node.operands[0];
  if (const Node* reshape = made_by(Opcode::reshape, operand)) return reshaped(reshape->operands[0], shape.sizes());
  if (const Id scalar = repeated_scalar(operand); scalar != none && scalar != operand)
    return made({Opcode::broadcast, {scalar}}, shape);

  if (!shape.is_scalar() || !suits_tensor(shape.element_type())) return none;
  if (made_by(Opcode::slice, operand) == nullptr) return none;
  steps_left_ = most_steps_for_element;
  return element_of(operand, xs::Dims::filled(shape_of(operand).rank(), 0));
}

Id Simplifier::rewritten_slice(const Node& node) {
  const xs::DynShape& shape = shape_of(node.results[0]);
  if (!node.origin || graph_.count_of(node.results[0]) != 1 || !joined_.contains(node.operands[0]) ||
      !suits_tensor(shape.element_type()))
    return none;
  steps_left_ = most_steps_for_element;
  return reshaped(element_of(node.operands[0], node.origin->attributes<xs::Slice>().starts), shape.sizes());
}

/// As a slice whose result is a scalar, which is written x[i][j]. None for a large matrix, whose rows are not free.
Id Simplifier::element_of(Id array, xs::Dims index) {
  if (shape_of(array).is_scalar()) return array;
  while (const Node* slice = made_by(Opcode::slice, array)) {
    const auto part = slice->origin->attributes<xs::Slice>();
    for (std::int64_t i = 0; i < index.size(); ++i) index[i] = part.starts[i] + index[i] * part.strides[i];
    array = slice->operands[0];
  }
  if (const Id scalar = repeated_scalar(array); scalar != none) return scalar;
  if (graph_[array].constant)
    return graph_.add(xs::Literal({graph_.type_of(array), graph_[array].constant->view().at(index)}));
  if (joined_.contains(array) && steps_left_-- > 0) return computed_alone(makers_.at(array), index[0]);
  if (index.size() > 1 && graph_.count_of(array) > most_folded_elements) return none;
  return made({.opcode = Opcode::slice, .operands = {array}, .dimensions = index}, xs::DynShape(graph_.type_of(array)));
}

/// In a register, each element of a state waits for the slowest. So where a vector was joined of a few numbers a
/// moment ago, an element that is taken out again is computed from its own.
Id Simplifier::computed_alone(Node maker, std::int64_t i) {
  if (maker.opcode == Opcode::concatenate) {
    auto part = maker.operands.begin();
    for (; i >= graph_.count_of(*part); ++part) i -= graph_.count_of(*part);
    return element_of(*part, {i});
  }
  for (Id& operand : maker.operands) operand = element_of(operand, {graph_.count_of(operand) == 1 ? 0 : i});
  maker.is_as_read = false;
  return made(maker, xs::DynShape(graph_.type_of(maker.results[0])));
}

bool Simplifier::is_joined(const Node& node) const {
  const Id result = node.results[0];
  if (shape_of(result).rank() != 1 || graph_.count_of(result) > longest_joined_vector) return false;
  if (node.opcode == Opcode::concatenate)
    return std::ranges::all_of(node.operands,
                               [&](Id array) { return graph_.type_of(array) == graph_.type_of(result); });
  return node.is_elementwise() &&
         std::ranges::any_of(node.operands, [this](Id array) { return joined_.contains(array); }) &&
         std::ranges::all_of(node.operands, [this](Id array) { return suits_tensor(graph_.type_of(array)); });
}

Id Simplifier::rewritten_broadcast(Node& node) {
  const xs::DynShape& shape = shape_of(node.results[0]);
  const Id operand = node.operands[0];
  if (graph_.count_of(operand) == graph_.count_of(node.results[0]) && std::ranges::is_sorted(node.dimensions))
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

Id Simplifier::rewritten_transpose(Node& node) {
  const xs::DynShape& shape = shape_of(node.results[0]);
  const Id operand = node.operands[0];
  xs::Dims moved;
  for (const std::int64_t axis : node.dimensions)
    if (shape_of(operand).dim(axis) != 1) moved.push_back(axis);
  if (std::ranges::is_sorted(moved)) return reshaped(operand, shape.sizes());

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

}  // namespace command::source
