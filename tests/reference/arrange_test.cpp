#include "reference/cases.hpp"

namespace {

constexpr const char* two_by_three = "s32[2,3] {{1, 2, 3}, {4, 5, 6}}";

TEST_CASE("elements move as the attributes say") {
  cases::check({
      {"transpose(a), dimensions={1,0}", {two_by_three}, "s32[3,2] {{1, 4}, {2, 5}, {3, 6}}"},
      {"reshape(a)", {two_by_three}, "s32[3,2] {{1, 2}, {3, 4}, {5, 6}}"},
      {"reverse(a), dimensions={1}", {two_by_three}, "s32[2,3] {{3, 2, 1}, {6, 5, 4}}"},
      {"slice(a), slice={[1:2], [0:3:2]}", {two_by_three}, "s32[1,2] {{4, 6}}"},
      {"slice(a), slice={[0:2:9223372036854775807], [1:2]}", {two_by_three}, "s32[1,1] {{2}}"},
      {"broadcast(a), dimensions={0}", {"u8[2] {7, 8}"}, "u8[2,2] {{7, 7}, {8, 8}}"},
      {"concatenate(a, b, a), dimensions={0}", {"c128[1] {(1, 2)}", "c128[0] {}"}, "c128[2] {(1, 2), (1, 2)}"},
      {"iota(), iota_dimension=0", {}, "bf16[3,2] {{0, 0}, {1, 1}, {2, 2}}"},
      {"get-dimension-size(a), dimensions={1}", {"f32[0,7] {}"}, "s32[] 7"},
  });
}

TEST_CASE("negative padding crops, after the interior is padded") {
  const std::initializer_list<const char*> operands = {"s32[3] {1, 2, 3}", "s32[] 9"};
  cases::check({
      {"pad(a, b), padding=1_0_1", operands, "s32[6] {9, 1, 9, 2, 9, 3}"},
      {"pad(a, b), padding=-1_-1_1", operands, "s32[3] {9, 2, 9}"},
      {"pad(a, b), padding=-2_1_1", operands, "s32[4] {2, 9, 3, 9}"},
      {"pad(a, b), padding=-5_4", operands, "s32[2] {9, 9}"},
      {"pad(a, b), padding=4_-5", operands, "s32[2] {9, 9}"},
      {"pad(a, b), padding=1_1_5", {"s32[0] {}", "s32[] 9"}, "s32[2] {9, 9}"},
  });
}

TEST_CASE("dynamic slices clamp each start") {
  cases::check({
      {"dynamic-slice(a, b, c), dynamic_slice_sizes={1,2}", {two_by_three, "s8[] -3", "s8[] 100"}, "s32[1,2] {{2, 3}}"},
      {"dynamic-slice(a, b), dynamic_slice_sizes={1}", {"s32[2] {1, 2}", "u64[] 18446744073709551615"}, "s32[1] {2}"},
      {"dynamic-update-slice(a, b, c, c)",
       {two_by_three, "s32[1,2] {{8, 9}}", "s32[] 5"},
       "s32[2,3] {{1, 2, 3}, {4, 8, 9}}"},
  });
}

TEST_CASE("gather clamps, and pairs batching dimensions") {
  cases::check({
      {"gather(a, b), offset_dims={0}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, "
       "slice_sizes={1,2}",
       {two_by_three, "s32[3] {7, -1, 1}"},
       "s32[2,3] {{4, 1, 4}, {5, 2, 5}}"},
      {"gather(a, b), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={1,0}, index_vector_dim=0, "
       "slice_sizes={1,1}",
       {two_by_three, "s32[2,2] {{2, 0}, {0, 1}}"},
       "s32[2] {3, 4}"},
      {"gather(a, b), offset_dims={}, collapsed_slice_dims={1}, start_index_map={1}, operand_batching_dims={0}, "
       "start_indices_batching_dims={1}, index_vector_dim=0, slice_sizes={1,1}",
       {two_by_three, "u8[1,2] {{2, 1}}"},
       "s32[2] {3, 5}"},
  });
}

TEST_CASE("scatter skips a window that is partly outside, and applies the rest in order") {
  const std::string windows =
      "scatter(a, b, c), update_window_dims={1}, inserted_window_dims={}, "
      "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=";
  const std::initializer_list<const char*> operands = {"s32[4] {0, 0, 0, 0}", "s32[4] {0, 3, 1, -1}",
                                                       "s32[4,2] {{1, 2}, {3, 4}, {5, 6}, {7, 8}}"};
  cases::check(
      {{windows + "sum", operands, "s32[4] {1, 7, 6, 0}"}, {windows + "newer", operands, "s32[4] {1, 5, 6, 0}"}},
      cases::binary_function("sum", "s32", "z = add(x, y)") + cases::binary_function("newer", "s32", ""));
}

}  // namespace
