// The unplanned map and fold against the reference evaluator.
#include "xshape/kernels/eager.hpp"

#include "support.hpp"

namespace vector_tests {
namespace {

template <class T>
Strided<T> strided(const Array& array) {
  return {reinterpret_cast<const T*>(array.data()), array.strides};
}

template <Opcode opcode, class T>
void check_map(Random& random, std::uint64_t steps = 0) {
  const Dims sizes = random.sizes(6000);
  const Array a = random_array(random, element_type_of<T>, sizes, Order::any, Values::awkward);
  const Array b = random_array(random, a.type, sizes, Order::broadcast, Values::awkward);
  const View operands[] = {a.view(), b.view()};
  const Array wanted = expected(opcode, a.type, {operands, info(opcode).arity});
  on_each_set([&] {
    const Array result(a.type, sizes);
    T* out = reinterpret_cast<T*>(result.data());
    if constexpr (info(opcode).arity == 1) kernels::map<opcode, T, Flags>(sizes, out, strided<T>(a));
    if constexpr (info(opcode).arity == 2) kernels::map<opcode, T, Flags>(sizes, out, strided<T>(a), strided<T>(b));
    check_same(result, wanted, steps);
  });
}

template <Opcode opcode, class T>
void check_fold(Random& random) {
  const Dims sizes = random.sizes(random.one_in(10) ? 70000 : 6000);
  const Dims dimensions = random_dimensions(random, sizes.size());
  const Dims kept = permute(sizes, complement(dimensions, sizes.size()));
  const Array operand = random_array(random, element_type_of<T>, sizes, Order::any, exact_values_for(opcode));
  const Array init = random_array(random, operand.type, {}, Order::row_major, exact_values_for(opcode));
  const Array wanted = expected_fold(opcode, AttributeMap().set(Key::dimensions, dimensions), operand, init, kept);
  on_each_set([&] {
    const Array result(operand.type, kept);
    fold<opcode, T, Flags>(sizes, dimensions, reinterpret_cast<T*>(result.data()), strided<T>(operand),
                           read_element<T>(init.data()));
    check_same(result, wanted);
  });
}

TEST_CASE("an eager op agrees with the reference at any strides") {
  for (int seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    check_map<Opcode::subtract, f32>(random);
    check_map<Opcode::maximum, f64>(random);
    check_map<Opcode::tanh, f32>(random, 4);
    check_map<Opcode::multiply, s32>(random);
    check_fold<Opcode::add, f32>(random);
    check_fold<Opcode::minimum, f64>(random);
  }
}

}  // namespace
}  // namespace vector_tests
