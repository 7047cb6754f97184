#include "reference/cases.hpp"

namespace {

/// `body` can use `n`; the first n of 1 to 6 as `v`, an f32[<=6]; the first n rows of {{1,2},{3,4},{5,6}} as `m`, an
/// f32[<=3,2]; and `all`, `rows`, `zero` and `one`, which are not bounded.
xshape::Result<xshape::Literal> with_size(int n, const std::string& body) {
  const std::string values = R"(n = s32[] parameter(0)
    all = f32[6] constant({1, 2, 3, 4, 5, 6})
    rows = f32[3,2] reshape(all)
    zero = f32[] constant(0)
    one = s32[] constant(1)
    v = f32[<=6] set-dimension-size(all, n), dimensions={0}
    m = f32[<=3,2] set-dimension-size(rows, n), dimensions={0}
)";
  const std::string functions = cases::binary_function("sum", "f32", "z = add(x, y)") +
                                cases::binary_function("at_least", "f32", "z = compare(x, y), direction=GE") +
                                cases::binary_function("both", "f32",
                                                       "p = f32[] parameter(2)\n q = f32[] parameter(3)\n"
                                                       "a = add(x, p)\n b = maximum(y, q)\n z = tuple(a, b)") +
                                R"(
    short { s = f32[<=6] parameter(0)
      size = get-dimension-size(s), dimensions={0}
      four = s32[] constant(4)
      z = compare(size, four), direction=LT }
    longer { s = f32[<=6] parameter(0)
      size = get-dimension-size(s), dimensions={0}
      twice = add(size, size)
      z = f32[<=6] set-dimension-size(s, twice), dimensions={0} }
)";
  return evaluate(cases::parse(values + body, functions), {xshape::Literal::scalar(n)});
}

void check_sized(int n, const std::string& body, const std::string& wanted) {
  INFO(body);
  cases::check_result(with_size(n, body), wanted);
}

TEST_CASE("set-dimension-size chooses a size from 0 to the bound") {
  check_sized(4, "z = copy(v)", "f32[4] {1, 2, 3, 4}");
  check_sized(0, "z = negate(m)", "f32[0,2] {}");
  check_sized(6, "z = get-dimension-size(v), dimensions={0}", "s32[] 6");
  check_sized(2, "z = f32[<=3,<=2] set-dimension-size(m, one), dimensions={1}", "f32[2,1] {{1}, {3}}");
  cases::check_refusal(with_size(7, "z = copy(v)"), "the size 7 is not between 0 and the bound 6");
  cases::check_refusal(with_size(-1, "z = copy(v)"), "the size -1 is not between");
}

TEST_CASE("a size passes through loops and tuples, and elements that it gains are 0") {
  check_sized(3, "z = while(v), condition=short, body=longer", "f32[6] {1, 2, 3, 0, 0, 0}");
  check_sized(2, "t = tuple(m, v)\n e = get-tuple-element(t), index=1\n z = get-dimension-size(e), dimensions={0}",
              "s32[] 2");
}

TEST_CASE("reductions see only the elements that are there") {
  check_sized(4, "z = reduce(v, zero), dimensions={0}, to_apply=sum", "f32[] 10");
  check_sized(0, "z = reduce(m, zero), dimensions={0}, to_apply=sum", "f32[2] {0, 0}");
  check_sized(2, "z = reduce(m, zero), dimensions={1}, to_apply=sum", "f32[2] {3, 7}");
  check_sized(3, "z = reduce(all, v, zero, zero), dimensions={0}, to_apply=both", "(f32[], f32[]) (6, 3)");
  check_sized(5, "z = reduce-window(v, zero), window={size=2 stride=2}, to_apply=sum", "f32[2] {3, 7}");
  check_sized(3, "z = sort(v), dimensions={0}, to_apply=at_least", "f32[3] {3, 2, 1}");
  check_sized(2, "z = topk(v), k=3", "(f32[2], s32[2]) ({2, 1}, {1, 0})");
  check_sized(3,
              "s = slice(all), slice={[1:6]}\n z = select-and-scatter(v, s, zero), window={size=2}, select=at_least, "
              "scatter=sum",
              "f32[3] {0, 2, 3}");
}

TEST_CASE("an operand of fixed size is cut to its bounded partner") {
  check_sized(2, "z = add(all, v)", "f32[2] {2, 4}");
  check_sized(2, "b = f32[<=6] broadcast(zero), dimensions={}\n z = subtract(b, v)", "f32[2] {-1, -2}");
  check_sized(2, "p = compare(all, all), direction=EQ\n z = select(p, all, v)", "f32[2] {1, 2}");
  check_sized(2, "z = f32[<=6] map(all, v), dimensions={0}, to_apply=sum", "f32[2] {2, 4}");
  check_sized(2, "z = dot(all, v), lhs_contracting_dims={0}, rhs_contracting_dims={0}", "f32[] 5");
  check_sized(2, "z = dot(m, rows), lhs_contracting_dims={1}, rhs_contracting_dims={1}",
              "f32[2,3] {{5, 11, 17}, {11, 25, 39}}");
  check_sized(1, "z = concatenate(rows, m), dimensions={1}", "f32[1,4] {{1, 2, 1, 2}}");
  check_sized(2, "z = dynamic-update-slice(v, all, one)", "f32[2] {1, 2}");
  check_sized(
      2,
      "i = s32[6] iota(), iota_dimension=0\n z = scatter(all, i, v), update_window_dims={}, inserted_window_dims={0}, "
      "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum",
      "f32[6] {2, 4, 3, 4, 5, 6}");
}

TEST_CASE("two sizes that were chosen must agree, even if one is the bound") {
  const std::string mixed = "w = f32[<=6] set-dimension-size(all, one), dimensions={0}\n e = negate(v)\n z = add(e, w)";
  check_sized(1, mixed, "f32[1] {0}");
  cases::check_refusal(with_size(3, mixed), "add: at run time operand 0 is f32[3] and operand 1 is f32[1]");
  cases::check_refusal(with_size(6, mixed), "add: at run time operand 0 is f32[6] and operand 1 is f32[1]");
}

TEST_CASE("elements move as if the array were that short") {
  check_sized(3, "z = reverse(v), dimensions={0}", "f32[3] {3, 2, 1}");
  check_sized(2, "z = concatenate(v, v), dimensions={0}", "f32[4] {1, 2, 1, 2}");
  check_sized(2, "z = pad(v, zero), padding=0_1_1", "f32[4] {1, 0, 2, 0}");
  check_sized(1, "z = transpose(m), dimensions={1,0}", "f32[2,1] {{1}, {2}}");
  check_sized(2, "z = f32[2,<=6] broadcast(v), dimensions={1}", "f32[2,2] {{1, 2}, {1, 2}}");
  check_sized(2, "z = s8[<=6] convert(v)", "s8[2] {1, 2}");
  check_sized(3, "z = slice(v), slice={[1:5]}", "f32[2] {2, 3}");
  check_sized(1, "z = slice(v), slice={[2:5]}", "f32[0] {}");
  check_sized(3, "z = dynamic-slice(v, n), dynamic_slice_sizes={2}", "f32[2] {2, 3}");
  check_sized(2,
              "i = s32[2] constant({9, 0})\n z = gather(m, i), offset_dims={1}, collapsed_slice_dims={0}, "
              "start_index_map={0}, index_vector_dim=1, slice_sizes={1,2}",
              "f32[2,2] {{3, 4}, {1, 2}}");
}

TEST_CASE("a reshape gives the size to the marked dimension of its group") {
  check_sized(2, "z = f32[<=6] reshape(m)", "f32[4] {1, 2, 3, 4}");
  check_sized(4, "z = f32[<=3,2] reshape(v)", "f32[2,2] {{1, 2}, {3, 4}}");
  check_sized(4, "z = f32[2,<=3] reshape(v)", "f32[2,2] {{1, 2}, {3, 4}}");
  check_sized(2, "z = f32[1,<=3,1,2,1] reshape(m)", "f32[1,2,1,2,1] {{{{{1}, {2}}}, {{{3}, {4}}}}}");
  check_sized(2, "w = f32[<=3,<=2] set-dimension-size(m, one), dimensions={1}\n z = f32[<=3,1,<=2] reshape(w)",
              "f32[2,1,1] {{{1}}, {{3}}}");
  cases::check_refusal(with_size(3, "z = f32[<=3,2] reshape(v)"),
                       "the elements of f32[3] do not fill whole rows of f32[<=3,2]");
}

TEST_CASE("an argument gives a bounded or unknown parameter its size") {
  for (const std::string size : {"<=3", "?"}) {
    const auto sum = cases::parse(
        xshape::detail::format("x = s32[{}] parameter(0)\n y = s32[{}] parameter(1)\n z = add(x, y)", size, size));
    const xshape::Literal two = cases::literal("s32[2] {1, 2}");
    cases::check_result(evaluate(sum, {two, two}), "s32[2] {2, 4}");
    cases::check_refusal(evaluate(sum, {two, cases::literal("s32[3] {1, 2, 3}")}), "add: ");
  }
  cases::check_refusal(evaluate(cases::parse("x = s32[<=1] parameter(0)"), {cases::literal("s32[2] {1, 2}")}),
                       "needs s32[<=1]");
}

}  // namespace
