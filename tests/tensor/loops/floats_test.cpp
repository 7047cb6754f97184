#include "tensor/loops/each_op.hpp"

namespace loop_tests {

TEST_CASE_TEMPLATE("each elementwise op and conversion of floats and pred", T, EACH_OF(f32, f64, pred)) {
  check_each_op<T>();
  check_each_conversion<T>();
}

}  // namespace loop_tests
