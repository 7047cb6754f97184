#include "tensor/loops/each_op.hpp"

namespace loop_tests {

TEST_CASE_TEMPLATE("each elementwise op and conversion of narrow integers", T, EACH_OF(s8, u8, s16, u16)) {
  check_each_op<T>();
  check_each_conversion<T>();
}

}  // namespace loop_tests
