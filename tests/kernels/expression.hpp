// Builds a program, and computes each of its values with the reference evaluator on the way.
#pragma once

#include "kernels/support.hpp"
#include "xshape/kernels/map/program.hpp"

namespace vector_tests {

/// Whether a kernel's result may differ from the reference's by a few units in the last place.
constexpr bool is_approximate(Opcode opcode) {
  return Opcodes<Opcode::rsqrt, Opcode::exponential, Opcode::exponential_minus_one, Opcode::log, Opcode::log_plus_one,
                 Opcode::tanh, Opcode::logistic, Opcode::erf, Opcode::sine, Opcode::cosine, Opcode::power,
                 Opcode::atan2>::contains(opcode) ||
         FormulaOpcodes::contains(opcode);
}

struct Expression {
  struct Term {
    Program::Value value;
    Array array;
  };

  explicit Expression(Dims space) : sizes(std::move(space)) {}

  Dims sizes;
  Program program;
  Vector<Array> inputs;

  Vector<const void*> addresses() const {
    Vector<const void*> result;
    for (const Array& array : inputs) result.push_back(array.data());
    return result;
  }

  Term input(const Array& array) { return {program.input(array.type, array.strides), inputs.push_back(array)}; }
  Term input(Random& random, Type type, Order order, Values values) {
    return input(random_array(random, type, sizes, order, values));
  }

  /// An input at any strides, a constant or an iota.
  Term source(Random& random, Type type, Values values) {
    const int64_t kind = random.between(0, 11);
    if (kind == 0) {
      Array array = random_array(random, type, {}, Order::row_major, values);
      array.sizes = sizes;
      array.strides = Dims::filled(sizes.size(), 0);
      return {program.constant(type, read_bits(array.data(), byte_width(type))), array};
    }
    if (kind == 1 && values == Values::awkward && type != Type::pred) {
      const Array array(type, sizes, random_strides(random, sizes, Order::broadcast));
      for (int64_t i = 0; i < array.slots(); ++i) store(type, array.slot(i), Number::of_signed(i));
      return {program.iota(type, array.strides), array};
    }
    return input(random, type, random.among({Order::row_major, Order::broadcast, Order::any}), values);
  }

  Term convert(const Term& term, Type type) {
    return {program.convert(term.value, type), expected(Opcode::convert, type, {term.array.view()})};
  }

  Term apply(Opcode opcode, Span<const Term> operands, Direction direction = {}) {
    Vector<View> views;
    for (const Term& operand : operands) views.push_back(operand.array.view());
    const Program::Value a = operands[0].value;
    const Program::Value last = operands.back().value;
    const Program::Value value = [&] {
      if (opcode == Opcode::compare) return program.compare(direction, a, last);
      if (operands.size() == 1) return program.apply(opcode, a);
      return operands.size() == 2 ? program.apply(opcode, a, last) : program.apply(opcode, a, operands[1].value, last);
    }();
    const bool is_test = opcode == Opcode::compare || opcode == Opcode::is_finite;
    return {value, expected(opcode, is_test ? Type::pred : last.type, views, direction)};
  }

  /// A source and `count` exact ops, mostly such as chain, on earlier terms and on new sources.
  Vector<Term> grow(Random& random, Type first_type, int64_t count) {
    Vector<Term> terms{source(random, first_type, Values::awkward)};
    const auto operand = [&](Type type) {
      const Term& earlier = random.one_in(2) ? terms.back() : terms[random.between(0, terms.size() - 1)];
      return earlier.array.type == type && !random.one_in(3) ? earlier : source(random, type, Values::awkward);
    };
    while (terms.size() <= count) {
      const Type type = random.one_in(4) ? first_type : terms.back().array.type;
      const OpInfo& op = op_table[random.between(0, static_cast<int64_t>(Opcode::select))];
      if (!ChainOpcodes::contains(op.opcode) && op.family != Family::elementwise && !random.one_in(8)) continue;
      if (const Type to = random.among(all_types); op.opcode == Opcode::convert) {
        if (Program::supports_convert(type, to)) terms.push_back(convert(operand(type), to));
        continue;
      }
      if (!Program::supports(op.opcode, type) || !is_one_of(type, op.operand_kinds) || is_approximate(op.opcode))
        continue;
      Vector<Term> operands;
      for (int i = 0; i < op.arity; ++i)
        operands.push_back(operand(op.opcode == Opcode::select && i == 0 ? Type::pred : type));
      terms.push_back(apply(op.opcode, operands, static_cast<Direction>(random.between(0, 5))));
    }
    return terms;
  }
};

}  // namespace vector_tests
