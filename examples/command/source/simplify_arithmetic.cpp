// Operands lose the broadcasts that ops make by themselves, and JAX's idioms get their plain forms.
#include <cmath>

#include "simplifier.hpp"

namespace command::source {

/// xshape's ops stretch scalars by themselves, and binary ones stretch axes of size 1.
Id Simplifier::rewritten_elementwise(Node& node) {
  const xs::DynShape& shape = shape_of(node.results[0]);
  Id same = none;
  if (node.opcode == Opcode::compare) same = rewritten_comparison(node);
  if (node.opcode == Opcode::power) same = rewritten_power(node);
  if (same != none) return same;
  if (shape.is_scalar() || !suits_tensor(graph_.type_of(node.operands.back()))) return none;
  Ids scalars;
  for (const Id operand : node.operands) scalars.push_back(repeated_scalar(operand));
  if (std::ranges::count(scalars, none) == 0) {
    node.operands = scalars;
    node.is_as_read = false;
    return made({Opcode::broadcast, {made(node, xs::DynShape(shape.element_type()))}}, shape);
  }

  const auto shrink = [&](std::size_t i, Id smaller) {
    Ids operands = node.operands;
    operands[i] = smaller;
    if (operands == node.operands || !span(shape, operands)) return;
    node.operands = operands;
    node.is_as_read = false;
  };
  for (std::size_t i = 0; i < scalars.size(); ++i)
    if (scalars[i] != none) shrink(i, scalars[i]);
  for (std::size_t i = 0; scalars.size() == 2 && i < 2; ++i)
    if (scalars[i] == none) shrink(i, unstretched(node.operands[i], node));
  return none;
}

/// Whether the arrays, aligned at their last axes, have all the sizes of `shape` between them.
bool Simplifier::span(const xs::DynShape& shape, const Ids& arrays) const {
  for (std::int64_t i = 1; i <= shape.rank(); ++i) {
    const auto has_size = [&](Id array) {
      const xs::DynShape& own = shape_of(array);
      return i <= own.rank() && own.dim(own.rank() - i) == shape.dim(shape.rank() - i);
    };
    if (std::ranges::none_of(arrays, has_size)) return false;
  }
  return true;
}

/// What the array is a broadcast of, with axes of size 1 for those that `reader` needs and it lacks.
Id Simplifier::unstretched(Id array, const Node& reader) {
  const Node* broadcast = made_by(Opcode::broadcast, array);
  if (broadcast == nullptr || !std::ranges::is_sorted(broadcast->dimensions)) return array;
  const bool are_last = broadcast->dimensions[0] + broadcast->dimensions.size() == shape_of(array).rank();
  if (are_last && !operator_of(reader).empty() &&
      graph_.type_of(reader.operands[0]) == graph_.type_of(reader.operands[1]))
    return broadcast->operands[0];
  xs::Dims sizes = xs::Dims::filled(shape_of(array).rank(), 1);
  for (std::int64_t i = 0; i < broadcast->dimensions.size(); ++i)
    sizes[broadcast->dimensions[i]] = shape_of(broadcast->operands[0]).sizes()[i];
  return reshaped(broadcast->operands[0], sizes);
}

/// JAX's derivative of x ** 2.0 leaves these behind.
Id Simplifier::rewritten_power(const Node& node) {
  const Id base = node.operands[0], exponent = repeated_scalar(node.operands[1]);
  const xs::DynShape& shape = shape_of(node.results[0]);
  if (exponent == none || !graph_[exponent].constant || !xs::is_floating(shape.element_type()) ||
      shape_of(base) != shape)
    return none;
  const double number = xs::convert<>(*graph_[exponent].constant, xs::ElementType::f64)->get<xs::f64>();
  if (number == 2) return made({Opcode::multiply, {base, base}}, shape);
  return number == 1 ? base : none;
}

/// JAX asks whether the status of a factorisation is 0, and the reader records it as select(fails, max(n, 1), 0).
Id Simplifier::rewritten_comparison(const Node& node) {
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

/// The reduction of a scalar, where its function is one op.
Id Simplifier::combined_once(const Node& reduce) {
  const Block& function = graph_.functions[reduce.callees[0]].body;
  if (function.nodes.size() != 1 || function.nodes[0].operands != function.parameters ||
      function.nodes[0].results != function.results || shape_of(reduce.operands[0]) != shape_of(reduce.operands[1]))
    return none;
  Node op = function.nodes[0];
  op.operands = {reduce.operands[1], reduce.operands[0]};
  return made(std::move(op), shape_of(reduce.results[0]));
}

/// JAX's `x.at[:].set(y)`.
bool Simplifier::replaces_all(const Node& scatter) const {
  const Block& function = graph_.functions[scatter.callees[0]].body;
  const auto dims = scatter.origin->attributes<xs::ScatterDims>();
  return function.results[0] == function.parameters[1] && dims.scatter_dims_to_operand_dims.empty() &&
         dims.update_window_dims.size() == shape_of(scatter.operands[2]).rank() &&
         shape_of(scatter.operands[2]) == shape_of(scatter.results[0]);
}

bool Simplifier::is_search(const Node& node, Opcode extreme) const {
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
void Simplifier::take_position(Node& node, Opcode extreme) {
  const xs::DynShape& shape = shape_of(node.results[1]);
  const std::string axis = std::to_string(node.origin->attribute("dimensions"));
  const Node search{.opcode = Opcode::reduce,
                    .operands = {node.operands[0]},
                    .everyday = (extreme == Opcode::maximum ? "xs::argmax<" : "xs::argmin<") + axis + ">"};
  const Id position = made(search, shape.with_element_type(xs::ElementType::s32));
  replacements_[node.results[1]] = made({Opcode::convert, {position}}, shape);
  node.results[1] = graph_.add(shape);
}

}  // namespace command::source
