#include "reference/cases.hpp"

namespace {

std::string reducers() {
  using cases::binary_function;
  return binary_function("add", "f32", "z = add(x, y)") + binary_function("max", "f32", "z = maximum(x, y)") +
         binary_function("add_bf16", "bf16", "z = add(x, y)") +
         binary_function("digits", "f32", "ten = f32[] constant(10)\n m = multiply(x, ten)\n z = add(m, y)") +
         binary_function("minus", "f32", "z = subtract(y, x)") +
         binary_function("at_least", "f32", "z = compare(x, y), direction=GE") +
         binary_function("always", "f32", "z = pred[] constant(true)") +
         binary_function("argmax", "f32",
                         "v = f32[] parameter(2)\n i = f32[] parameter(3)\n better = compare(v, x), direction=GT\n"
                         "p = select(better, v, x)\n q = select(better, i, y)\n z = tuple(p, q)") +
         binary_function("by_key", "f32",
                         "p = s8[] parameter(2)\n q = s8[] parameter(3)\n z = compare(x, y), direction=LT");
}

TEST_CASE("reduce takes the initial value once, and the elements in row-major order") {
  const char* matrix = "f32[2,3] {{1, 2, 3}, {4, 5, 6}}";
  cases::check(
      {
          {"reduce(a, b), dimensions={0}, to_apply=add", {matrix, "f32[] 100"}, "f32[3] {105, 107, 109}"},
          {"reduce(a, b), dimensions={1,0}, to_apply=digits", {matrix, "f32[] 9"}, "f32[] 9123456"},
          {"reduce(a, b), dimensions={1}, to_apply=minus", {matrix, "f32[] 0"}, "f32[2] {2, 5}"},
          {"reduce(a, b), dimensions={1}, to_apply=add", {"f32[2,0] {{}, {}}", "f32[] 7"}, "f32[2] {7, 7}"},
          {"reduce(a, b), dimensions={0}, to_apply=max", {"f32[3] {1, nan, 2}", "f32[] -inf"}, "f32[] nan"},
          {"reduce(a, b), dimensions={0}, to_apply=add_bf16", {"bf16[5] {256, 1, 1, 1, 1}", "bf16[] 0"}, "bf16[] 260"},
          {"reduce(a, b, c, c), dimensions={0}, to_apply=argmax",
           {"f32[3] {3, 8, 8}", "f32[3] {0, 1, 2}", "f32[] -1"},
           "(f32[], f32[]) (8, 1)"},
          {"map(a, b), dimensions={0}, to_apply=digits", {"f32[2] {1, 2}", "f32[2] {3, 4}"}, "f32[2] {13, 24}"},
      },
      reducers());
}

TEST_CASE("a reducer may be more precise than its operand") {
  cases::check({{"reduce(a, b), dimensions={0}, to_apply=digits", {"bf16[3] {2, 5, 7}", "bf16[] 1"}, "f32[] 1257"}},
               reducers());
}

TEST_CASE("a window leaves out padding and holes") {
  const auto window = [](const std::string& text) {
    return "reduce-window(a, b), window={" + text + "}, to_apply=digits";
  };
  const std::initializer_list<const char*> row = {"f32[4] {1, 2, 3, 4}", "f32[] 9"};
  cases::check(
      {
          {window("size=2 stride=2 pad=2_1"), row, "f32[3] {9, 912, 934}"},
          {window("size=2 rhs_dilate=2"), row, "f32[2] {913, 924}"},
          {window("size=3 lhs_dilate=2 pad=-1_0"), row, "f32[4] {92, 923, 93, 934}"},
          {window("size=3 lhs_dilate=2 rhs_dilate=3"), row, "f32[1] {914}"},
          {window("size=4000000000000 stride=2 pad=3999999999998_0"), row, "f32[2] {912, 91234}"},
          {window("size=5"), row, "f32[0] {}"},
          {"select-and-scatter(a, b, c), window={size=2 pad=2_0}, select=at_least, scatter=add",
           {"f32[3] {-1, -1, 5}", "f32[4] {1, 10, 100, 1000}", "f32[] 0.5"},
           "f32[3] {110.5, 0.5, 1000.5}"},
      },
      reducers());
}

TEST_CASE("sort is stable, and topk gives ties to the lower index") {
  cases::check(
      {
          {"sort(a, b), dimensions={0}, to_apply=by_key",
           {"f32[5] {2, 1, 2, 0, 1}", "s8[5] {0, 1, 2, 3, 4}"},
           "(f32[5], s8[5]) ({0, 1, 1, 2, 2}, {3, 1, 4, 0, 2})"},
          {"sort(a), dimensions={0}, to_apply=at_least", {"f32[2,2] {{1, 4}, {3, 2}}"}, "f32[2,2] {{3, 4}, {1, 2}}"},
          {"sort(a), dimensions={0}, to_apply=always", {"f32[3] {1, 2, 3}"}, "f32[3] {3, 2, 1}"},
          {"topk(a), k=2", {"s32[9] {1, 7, 3, 4, 5, 7, 2, 7, 9}"}, "(s32[2], s32[2]) ({9, 7}, {8, 1})"},
          {"topk(a), k=4", {"f32[4] {-0.0, 0, nan, inf}"}, "(f32[4], s32[4]) ({nan, inf, 0, -0.0}, {2, 3, 1, 0})"},
          {"topk(a), k=1, largest=false",
           {"u8[2,3] {{200, 3, 3}, {0, 1, 2}}"},
           "(u8[2,1], s32[2,1]) ({{3}, {0}}, {{1}, {0}})"},
      },
      reducers());
}

TEST_CASE("batch normalization and its gradient") {
  const char* x = "f32[2,2] {{1, 0}, {3, 8}}";
  const char* scale = "f32[2] {2, 1}";
  cases::check({
      {"batch-norm-training(a, b, c), epsilon=0, feature_index=1",
       {x, scale, "f32[2] {10, 0}"},
       "(f32[2,2], f32[2], f32[2]) ({{8, -1}, {12, 1}}, {2, 4}, {1, 16})"},
      {"batch-norm-inference(a, b, b, b, c), epsilon=1, feature_index=0",
       {x, scale, "f32[2] {3, 0}"},
       "f32[2,2] {{1, 0}, {3, 8}}"},
      {"batch-norm-grad(a, b, c, d, e), epsilon=3, feature_index=1",
       {"f32[2,1] {{1}, {3}}", "f32[1] {4}", "f32[1] {2}", "f32[1] {1}", "f32[2,1] {{1}, {5}}"},
       "(f32[2,1], f32[1], f32[1]) ({{-3}, {3}}, {2}, {6})"},
  });
}

}  // namespace
