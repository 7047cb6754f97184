// Elementwise programs against the reference evaluator.
#include "xshape/kernels/map/map.hpp"

#include "kernels/expression.hpp"

namespace vector_tests {
namespace {

/// Runs the program whole, with `value` as its only output.
void check_value(Expression& expression, const Expression::Term& term, std::uint64_t steps = 0) {
  Program program = expression.program;
  program.output(term.value, row_major_strides(expression.sizes));
  on_each_set([&] {
    const MapKernel kernel(toolbox<MapKernel, Everything>(), program, expression.sizes);
    const Array result(term.array.type, expression.sizes);
    void* const outputs[] = {result.data()};
    kernel.run({expression.addresses().data(), outputs, Bytes(kernel.needs.scratch_bytes).data()});
    check_same(result, term.array, steps);
  });
}

TEST_CASE("every op that a program supports agrees with the reference on every type") {
  Random random(1);
  int checked = 0;
  for (const OpInfo& op : op_table) {
    for (const Type type : all_types) {
      if (!Program::supports(op.opcode, type) || !is_one_of(type, op.operand_kinds)) continue;
      INFO(doctest::String(op.name), " of ", doctest::String(info(type).name));
      for (int direction = 0; direction < (op.opcode == Opcode::compare ? 6 : 1); ++direction, ++checked) {
        Expression expression({random.between(900, 1100)});
        Vector<Expression::Term> operands;
        for (int i = 0; i < op.arity; ++i) {
          const Type operand = op.opcode == Opcode::select && i == 0 ? Type::pred : type;
          operands.push_back(expression.input(random, operand, Order::row_major, Values::awkward));
        }
        const std::uint64_t approximate_steps = byte_width(type) == 2 ? 1 : 6;
        const std::uint64_t steps = is_approximate(op.opcode) ? approximate_steps : 0;
        check_value(expression, expression.apply(op.opcode, operands, static_cast<Direction>(direction)), steps);
      }
    }
  }
  CHECK(checked >= 350);
}

TEST_CASE("every conversion that a program supports agrees with the reference") {
  Random random(2);
  for (const Type from : all_types) {
    for (const Type to : all_types) {
      if (!Program::supports_convert(from, to)) continue;
      INFO(doctest::String(info(from).name), " to ", doctest::String(info(to).name));
      Expression expression({random.between(1900, 2100)});
      check_value(expression,
                  expression.convert(expression.input(random, from, Order::row_major, Values::awkward), to));
    }
  }
}

TEST_CASE("every half widens exactly, and what lies between two of them rounds to the nearest or the even one") {
  for (const Type half : {Type::f16, Type::bf16}) {
    Expression widening({65536});
    const Array halves(half, widening.sizes);
    for (int64_t i = 0; i < 65536; ++i) write_bits(halves.slot(i), 2, static_cast<std::uint64_t>(i));
    check_value(widening, widening.convert(widening.input(halves), Type::f32));

    Expression narrowing({65535, 3});
    const Array floats(Type::f32, narrowing.sizes);
    for (int64_t i = 0; i < floats.size(); ++i) {
      floats.set(i, (halves.number(i / 3) + halves.number(i / 3 + 1)) / 2);
      write_bits(floats.slot(i), 4, read_bits(floats.slot(i), 4) - 1 + static_cast<std::uint64_t>(i % 3));
    }
    check_value(narrowing, narrowing.convert(narrowing.input(floats), half));
  }
}

TEST_CASE("random programs agree with the reference, at any strides, in any pieces and in place") {
  for (int seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int large = seed % 40 == 0 ? 40000 : 4000;
    Expression expression(random.sizes(seed % 2 == 0 ? large : random.among({1, 40})));
    const Type type = random.one_in(3) ? random.among(all_types) : random.among({Type::f32, Type::f64});
    const Vector<Expression::Term> terms = expression.grow(random, type, random.between(0, 9));

    Vector<Array> wanted;
    int64_t overwritten = -1;  // the input whose memory the first output has
    for (int64_t count = random.between(1, 3); wanted.size() < count;) {
      const Expression::Term& term =
          wanted.empty() && random.one_in(2) ? terms.back() : terms[random.between(0, terms.size() - 1)];
      const Order order = random.one_in(4) ? Order::with_gaps : Order::row_major;
      Array output(term.array.type, expression.sizes, random_strides(random, expression.sizes, order));
      for (int64_t i = 0; wanted.empty() && i < expression.inputs.size(); ++i) {
        const Array& input = expression.inputs[i];
        if (input.type != output.type || input.strides != output.strides || random.one_in(4)) continue;
        overwritten = i;
        output = input;
      }
      copy_elements(term.array.view(), output.view());
      expression.program.output(term.value, output.strides);
      wanted.push_back(output);
    }

    on_each_set([&] {
      const MapKernel kernel(toolbox<MapKernel, Everything>(), expression.program, expression.sizes);
      const ElementwisePlan& plan = kernel.plan;
      Vector<Array> actual;
      for (const Array& output : wanted) actual.push_back({output.type, output.sizes, output.strides});
      Vector<const void*> inputs = expression.addresses();
      if (overwritten >= 0) inputs[overwritten] = (actual[0] = expression.inputs[overwritten]).data();
      Vector<void*> outputs;
      for (const Array& output : actual) outputs.push_back(output.data());

      const Bytes scratch(plan.scratch_bytes);
      Evaluator evaluator(plan, inputs.data(), outputs.data(), scratch.data());
      in_random_ranges(random, plan.size, [&](int64_t first, int64_t end) { evaluator.run(first, end - first); });
      for (int64_t i = 0; i < wanted.size(); ++i) check_same(actual[i], wanted[i]);
    });
  }
}

TEST_CASE("rows of every length, each with a scalar of its own, are right to their ends") {
  Random random(3);
  for (int64_t length = 1; length <= 300; ++length) {
    CAPTURE(length);
    Expression expression({length < 64 ? 40 : 17, length});
    const Type type = length % 3 == 0 ? Type::f64 : Type::f32;
    const Array per_row(type, expression.sizes, {1, 0});
    for (int64_t i = 0; i < per_row.slots(); ++i) per_row.set(i, random.uniform(1, 2));
    const auto x = expression.input(random, type, Order::row_major, Values::small);
    const auto quotient = expression.apply(Opcode::divide, {x, expression.input(per_row)});
    check_value(expression, expression.apply(Opcode::subtract, {x, quotient}));
  }
}

}  // namespace
}  // namespace vector_tests
