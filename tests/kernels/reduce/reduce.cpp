// Reductions, argmax and argmin against the reference evaluator.
#include "xshape/kernels/reduce/reduce.hpp"

#include "kernels/expression.hpp"
#include "xshape/kernels/reduce/arg_reduce.hpp"

namespace vector_tests {
namespace {

ReduceKernel reducing(const Program& program, Program::Value value, Opcode opcode, const Dims& sizes,
                      const Dims& dimensions) {
  return {
      toolbox<ReduceKernel, Everything>(),
      find_folds<ReduceKernel, Everything>(opcode, lane_type(value.type)),
      {Opcode::reduce, AttributeMap().set(Key::dimensions, dimensions), {View{value.type, nullptr, sizes}}, {}, opcode},
      program,
      value};
}

Vector<const void*> operands_of(const Expression& expression, const Array& init) {
  Vector<const void*> operands = expression.addresses();
  operands.push_back(init.data());
  return operands;
}

TEST_CASE("reductions of fused programs agree with the reference along any dimensions") {
  for (int seed = 0; seed < 900; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Type type = random.one_in(2) ? random.among(all_types) : random.among({Type::f32, Type::f64});
    const Opcode opcode = random.among({Opcode::add, Opcode::add, Opcode::add, Opcode::multiply, Opcode::maximum,
                                        Opcode::minimum, Opcode::bit_and, Opcode::bit_or});
    if (!ReduceKernel::working({Opcode::reduce, type, type, {}, {}, opcode})) continue;
    const Values values = exact_values_for(opcode);
    Expression expression(random.sizes(seed % 10 == 0 ? 70000 : 6000));
    Expression::Term term = expression.source(random, type, values);
    for (int64_t count = type == Type::pred ? 0 : random.between(0, 2); count > 0; --count) {
      const Opcode step = opcode == Opcode::multiply ? opcode : random.among({Opcode::subtract, Opcode::multiply});
      term = expression.apply(step, {term, expression.source(random, type, values)});
    }
    const bool is_stored = random.one_in(3);
    if (is_stored) expression.program.output(term.value, row_major_strides(expression.sizes));

    const Dims dimensions = random_dimensions(random, expression.sizes.size());
    const Dims kept = permute(expression.sizes, complement(dimensions, expression.sizes.size()));
    const Array init = random_array(random, type, {}, Order::row_major, values);
    const Array wanted = expected_fold(opcode, AttributeMap().set(Key::dimensions, dimensions), term.array, init, kept);
    on_each_set([&] {
      const ReduceKernel kernel = reducing(expression.program, term.value, opcode, expression.sizes, dimensions);
      const Array stored(type, expression.sizes);
      const Array result(type, kept);
      run_in_shares(random, kernel, operands_of(expression, init), {result.data(), stored.data()});
      check_same(result, wanted);
      if (is_stored) check_same(stored, expected(Opcode::convert, type, {term.array.view()}));
    });
  }
}

TEST_CASE("the bits of a sum do not depend on which results are computed together") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Expression expression(random.sizes(50000));
    Program::Value value;
    for (int64_t i = random.between(1, 3); i > 0; --i) {
      const Order order = random.among({Order::row_major, Order::broadcast, Order::any});
      const Array array(Type::f32, expression.sizes, random_strides(random, expression.sizes, order));
      for (int64_t k = 0; k < array.slots(); ++k) array.set(k, random.uniform(-1, 1));
      const Program::Value input = expression.input(array).value;
      value = value.wide < 0 ? input : expression.program.apply(Opcode::multiply, value, input);
    }
    const Dims dimensions = random_dimensions(random, expression.sizes.size());
    const Dims kept = permute(expression.sizes, complement(dimensions, expression.sizes.size()));
    const Array init = random_array(random, Type::f32, {}, Order::row_major, Values::small);
    on_each_set([&] {
      ReduceKernel kernel = reducing(expression.program, value, Opcode::add, expression.sizes, dimensions);
      kernel.results_in_task = 1;
      const Array whole(Type::f32, kept);
      const Array pieces(Type::f32, kept);
      void* const results[] = {whole.data()};
      kernel.run({operands_of(expression, init).data(), results, Bytes(kernel.needs.scratch_bytes).data()});
      run_in_shares(random, kernel, operands_of(expression, init), {pieces.data()});
      check_same(pieces, whole);
    });
  }
}

TEST_CASE("a sum of millions of floats stays accurate, along rows and down columns") {
  for (const Dims& sizes : {Dims{1 << 22, 1}, Dims{1 << 20, 4}}) {
    const float tenth = 0.1F;
    const float zero = 0;
    Program program;
    const Program::Value value = program.constant(Type::f32, bit_cast<u32>(tenth));
    Random random(1);
    on_each_set([&] {
      const ReduceKernel kernel = reducing(program, value, Opcode::add, sizes, {0});
      float sums[4] = {};
      run_in_shares(random, kernel, {&zero}, {sums});
      CHECK(sums[0] == doctest::Approx(static_cast<double>(sizes[0]) * tenth).epsilon(1e-5));
    });
  }
}

/// The first NaN, or else the first extreme.
int64_t position_of_extreme(Opcode opcode, Type type, const std::byte* line, int64_t size, int64_t stride) {
  const Direction better = opcode == Opcode::maximum ? Direction::gt : Direction::lt;
  const auto at = [&](int64_t i) { return load(type, line + i * stride * byte_width(type)); };
  int64_t best = 0;
  for (int64_t i = 0; i < size && !std::isnan(at(best).as_double()); ++i)
    if (std::isnan(at(i).as_double()) || reference::holds(better, Ordering::natural, at(i), at(best))) best = i;
  return best;
}

TEST_CASE("argmax and argmin find the first NaN, or else the first extreme") {
  for (int seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Dims sizes = random.sizes(8000);
    if (sizes.empty()) continue;
    const int64_t dimension = random.one_in(2) ? sizes.size() - 1 : random.between(0, sizes.size() - 1);
    for (int64_t& size : sizes) size = larger(1, size);
    const Opcode opcode = random.among({Opcode::maximum, Opcode::minimum});
    const Type type = random.among({Type::f32, Type::f32, Type::f64, Type::s32, Type::s64});
    const Type index_type = random.among({Type::s32, Type::s64});
    const Array operand = random_array(random, type, sizes, random.among({Order::row_major, Order::any}), Values::ties);
    for (int64_t i = 0; seed % 25 == 0 && i < operand.slots(); ++i)
      operand.set(i, opcode == Opcode::maximum ? -infinity : infinity);

    View lines = operand.view();
    lines.sizes[dimension] = 1;
    const Array values(type, lines.sizes);
    const Array indices(index_type, lines.sizes);
    const auto search = [&](const std::byte* line, std::byte* value, std::byte* index) {
      const int64_t stride = operand.strides[dimension];
      const int64_t position = position_of_extreme(opcode, type, line, sizes[dimension], stride);
      store(index_type, index, Number::of_signed(position));
      copy_element(line + position * stride * byte_width(type), value, byte_width(type));
    };
    for_each_element(search, lines, values.view(), indices.view());

    on_each_set([&] {
      const Array found_values(type, lines.sizes);
      const Array found_indices(index_type, lines.sizes);
      const ArgReduceKernel kernel(Everything{}, {Opcode::reduce,
                                                  AttributeMap().set(Key::dimensions, Dims{dimension}),
                                                  {operand.view()},
                                                  {found_values.view(), found_indices.view()},
                                                  opcode});
      run_in_shares(random, kernel, {operand.data()}, {found_values.data(), found_indices.data()});
      check_same(found_indices, indices);
      check_same(found_values, values);
    });
  }
}

}  // namespace
}  // namespace vector_tests
