#include "tensor/loops/each_op.hpp"

namespace loop_tests {

TEST_CASE_TEMPLATE("each elementwise op and conversion of wide integers", T, EACH_OF(s32, u32, s64, u64)) {
  check_each_op<T>();
  check_each_conversion<T>();
}

}  // namespace loop_tests
