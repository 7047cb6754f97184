// Pooling against the reference evaluator's reduce-window.
#include "xshape/kernels/reduce/pool.hpp"

#include "kernels/support.hpp"

namespace vector_tests {
namespace {

TEST_CASE("pooling agrees with the reference for any window, stride, padding and dilation") {
  for (int seed = 0; seed < 1200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Type type = random.among({Type::f32, Type::f32, Type::f32, Type::f64, Type::s32, Type::u32, Type::s64});
    const Opcode opcode =
        random.among({Opcode::add, Opcode::maximum, Opcode::minimum, Opcode::multiply, Opcode::bit_or});
    const Dims sizes = random.sizes(seed % 30 == 0 ? 20000 : 2000);
    if (!PoolKernel::working({Opcode::reduce_window, type, type, {}, {}, opcode}) || sizes.empty()) continue;

    Window window;
    Vector<PoolDimension> dimensions;
    Dims result_sizes;
    for (const int64_t size : sizes) {
      PoolDimension& dimension = dimensions.push_back({size, size});
      int64_t padding_high = 0;
      if (size > 0 && size < 300 && random.one_in(8)) {  // cumulative, from either end
        dimension.window = size + random.among({0, 0, 2});
        (random.one_in(2) ? dimension.padding_low : padding_high) = dimension.window - 1;
      } else if (random.one_in(2)) {
        dimension.window = random.between(1, 4);
        dimension.stride = random.between(1, 3);
        dimension.dilation = random.among({1, 1, 1, 2, 3});
        dimension.padding_low = random.among({0, 0, 1, 2, 5, -1});
        padding_high = random.among({0, 0, 1, 2, 5, -1});
        const int64_t room = size + dimension.padding_low + padding_high - (dimension.window - 1) * dimension.dilation;
        dimension.result_size = divide_up(larger(0, room), dimension.stride);
      }
      if (random.one_in(40)) {  // two windows, each with one tap in the operand and one far outside
        constexpr int64_t far = int64_t{1} << 61;
        dimension = {size, 2, 2, far, far, far};
        padding_high = far + 1 - size;
      }
      result_sizes.push_back(dimension.result_size);
      window.sizes.push_back(dimension.window);
      window.strides.push_back(dimension.stride);
      window.window_dilation.push_back(dimension.dilation);
      window.padding_low.push_back(dimension.padding_low);
      window.padding_high.push_back(padding_high);
    }

    const Array operand = random_array(random, type, sizes, Order::row_major, exact_values_for(opcode));
    const Array init = random_array(random, type, {}, Order::row_major, exact_values_for(opcode));
    const Array wanted = expected_fold(opcode, AttributeMap().set(window), operand, init, result_sizes);
    on_each_set([&] {
      const Array result(type, result_sizes);
      const PoolKernel kernel(
          Everything{},
          {Opcode::reduce_window, AttributeMap().set(window), {operand.view(), init.view()}, {result.view()}, opcode});
      run_in_shares(random, kernel, {operand.data(), init.data()}, {result.data()});
      check_same(result, wanted);
    });
  }
}

}  // namespace
}  // namespace vector_tests
