// The unplanned map and fold against the reference evaluator.
#include "xshape/kernels/eager.hpp"

#include "support.hpp"
#include "xshape/kernels/eager_mixed.hpp"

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

    if constexpr (info(opcode).arity == 2) {
      copy_elements(a.view(), result.view());
      kernels::map<opcode, T, Flags>(sizes, out, strided<T>(result), strided<T>(b));
      check_same(result, wanted, steps);
    }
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

/// `compute(sizes, result, operands)` must do what the reference does to operands of the types T.
template <class R, class... T, class Compute>
void check_mixed(Random& random, Opcode opcode, Compute compute, Direction direction = {}) {
  const Dims sizes = random.sizes(3000);
  Vector<Array> operands;
  Vector<View> views;
  for (const Type type : {element_type_of<T>...})
    operands.push_back(
        random_array(random, type, sizes, random.among({Order::row_major, Order::any}), Values::awkward));
  for (const Array& operand : operands) views.push_back(operand.view());
  const Array wanted = expected(opcode, element_type_of<R>, views, direction);
  on_each_set([&] {
    const Array result(wanted.type, sizes);
    compute(Integers(sizes), reinterpret_cast<R*>(result.data()), operands.data());
    check_same(result, wanted);
  });
}

template <Direction direction, class T>
void check_compare(Random& random) {
  const auto compute = [](Integers sizes, pred* result, const Array* x) {
    compare<direction, T, Flags>(sizes, result, strided<T>(x[0]), strided<T>(x[1]));
  };
  check_mixed<pred, T, T>(random, Opcode::compare, compute, direction);
}

template <class From, class To>
void check_convert(Random& random) {
  check_mixed<To, From>(random, Opcode::convert, [](Integers sizes, To* result, const Array* x) {
    convert<From, To, Flags>(sizes, result, strided<From>(x[0]));
  });
}

TEST_CASE("eager compare, select, clamp and convert agree with the reference") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    check_compare<Direction::ne, f32>(random);
    check_compare<Direction::ge, u8>(random);
    check_mixed<f64, pred, f64, f64>(random, Opcode::select, [](Integers sizes, f64* result, const Array* x) {
      kernels::select<f64, Flags>(sizes, result, strided<pred>(x[0]), strided<f64>(x[1]), strided<f64>(x[2]));
    });
    check_mixed<s32, s32, s32, s32>(random, Opcode::clamp, [](Integers sizes, s32* result, const Array* x) {
      kernels::map<Opcode::clamp, s32, Flags>(sizes, result, strided<s32>(x[0]), strided<s32>(x[1]),
                                              strided<s32>(x[2]));
    });
    check_convert<f32, pred>(random);
    check_convert<f32, u8>(random);
    check_convert<s8, f32>(random);
    check_convert<f32, bf16>(random);
    check_convert<f16, f32>(random);
  }
}

TEST_CASE("an eager op agrees with the reference at any strides, and in place") {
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
