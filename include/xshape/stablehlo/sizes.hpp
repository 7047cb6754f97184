// What is known of small integer arrays while a module is read. That is how ops that take sizes as operands become
// ordinary ones, and how the names of symbolic sizes reach the result.
#pragma once

#include "xshape/graph/recorder.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/stablehlo/syntax.hpp"

namespace xshape::detail::stablehlo {

/// Its elements as numbers, or else as formulas.
struct Known final : Counted {
  static bool suits(const DynShape& shape) {
    return is_one_of(shape.element_type(), logical_kinds) && shape.is_static() && element_count(shape) <= 2 * max_rank;
  }

  static Shared<Known> of(Literal value) {
    auto* known = new Known;
    known->literal = detail::move(value);
    return Shared<Known>(known);
  }

  static Shared<Known> of(Vector<Formula> values) {
    auto* known = new Known;
    known->formulas_ = detail::move(values);
    return Shared<Known>(known);
  }

  bool has_numbers() const { return literal.shape().is_array(); }

  Dims numbers() const {
    Dims all;
    const View view = literal.view();
    for_each_element([&](const std::byte* at) { all.push_back(load(view.type, at).as_signed()); }, view);
    return all;
  }

  Vector<Formula> formulas() const {
    Vector<Formula> all = formulas_;
    if (has_numbers()) all.append(numbers());
    return all;
  }

  Literal literal;

 private:
  Vector<Formula> formulas_;
};

/// A value of the text.
struct Item {
  bool has_numbers() const { return known && known->has_numbers(); }

  Node node{};
  Shared<Known> known{};
  // If it is another value plus known numbers, as the limits of a dynamic slice are its starts plus its sizes:
  Node base{};
  Shared<Known> offset{};
};

inline Shared<Known> in_formulas(Opcode opcode, Span<const Item> operands, std::int64_t count) {
  Vector<Formula> result = operands[0].known->formulas();
  for (const Item& operand : operands.subspan(1)) {
    const Vector<Formula> others = operand.known->formulas();
    if (opcode == Opcode::concatenate) result.append(others);
    for (std::int64_t i = 0; opcode != Opcode::concatenate && i < count; ++i) {
      switch (opcode) {
        case Opcode::add: result[i] = result[i] + others[i]; break;
        case Opcode::subtract: result[i] = result[i] - others[i]; break;
        default: result[i] = result[i] * others[i];
      }
    }
  }
  return result.size() == count ? Known::of(detail::move(result)) : Shared<Known>();
}

/// Of an instruction that has been verified. `first` is the shape of its first operand.
inline Shared<Known> folded(const Instruction& instruction, Span<const Item> operands, const DynShape& first) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  if (!Known::suits(instruction.shape) || operands.empty()) return {};
  if (opcode == get_dimension_size) {
    const Dim size = first.dims()[instruction.attributes.get(Key::dimensions)];
    if (size.is_static() && size.size() <= INT32_MAX) return Known::of(Literal::scalar(static_cast<s32>(size.size())));
    return size.is_named() ? Known::of(Vector<Formula>{size.formula()}) : Shared<Known>();
  }
  const bool moves = opcode == broadcast || opcode == reshape || opcode == concatenate || opcode == copy;
  if (!moves && !is_elementwise(opcode) && opcode != slice && opcode != pad && opcode != transpose) return {};
  SmallVector<View> views;
  for (const Item& operand : operands) {
    if (!operand.known) return {};
    if (operand.has_numbers()) views.push_back(operand.known->literal.view());
  }
  if (views.size() == operands.size()) {
    Literal result(instruction.shape);
    const View view = result.view();
    return reference::evaluate({opcode, instruction.attributes, views, {&view, 1}}) ? Known::of(detail::move(result))
                                                                                    : Shared<Known>();
  }
  const bool is_polynomial = moves || opcode == convert || opcode == add || opcode == subtract || opcode == multiply;
  if (!is_polynomial || instruction.shape.rank() > 1 || !is_integer(instruction.shape.element_type())) return {};
  return in_formulas(opcode, operands, element_count(instruction.shape));
}

/// JAX's assertions quote its arguments: "specifications: args[0].shape = (b, t),args[2].shape = (2*b, 8)". They list
/// those that have a symbolic size. Gives the parameters with those names, where they fit.
inline Vector<DynShape> with_quoted_names(Vector<DynShape> parameters, std::string_view text) {
  const std::size_t list = text.find("polymorphic shapes specifications:");
  if (list == Text::npos) return parameters;
  text.remove_prefix(list);
  text = text.substr(0, text.find(". Obtained"));
  for (DynShape& parameter : parameters) {
    constexpr std::string_view opening = ".shape = (";
    if (!parameter.dims().contains(dyn) || text.find(opening) == Text::npos) continue;
    text.remove_prefix(text.find(opening) + opening.size());
    Syntax in(text);
    Sizes sizes = parameter.dims();
    for (Dim& size : sizes) {
      Dim named;
      FormulaReader reader{in};
      const std::size_t start = in.position();
      named.read(reader);
      if (reader.failure == nullptr && named.is_named() && size == dyn && (in.peek() == ',' || in.peek() == ')'))
        size = named;
      for (in.seek(start); !in.accept(',') && in.peek() != ')' && in.skip_piece();) continue;
    }
    parameter = parameter.with_dims(sizes);
  }
  return parameters;
}

}  // namespace xshape::detail::stablehlo
