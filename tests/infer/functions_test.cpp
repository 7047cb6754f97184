// The rules of ops that call functions, of tuples and of collectives.
#include "rows.hpp"

TEST_CASE("a reduction drops its dimensions, and has its accumulators' types") {
  const xs::ProgramShape add = function("f32[], f32[]", "f32[]");
  check([&](Shapes x) { return infer::reduce(x.first(1), x.subspan(1), {2, 0}, add); },
        {{"f32[2,3,4], f32[]", "f32[3]"},
         {"bf16[?,<=3,4], bf16[]", "f32[<=3]"},
         {"f32[2,3], f32[]", "reduce: dimensions {2,0} names dimension 2, but f32[2,3] has rank 2"},
         {"f32[2,3,4], f32[1]", "reduce: initial value f32[1] is not a scalar"},
         {"s32[2,3,4], f32[]",
          "reduce: parameter 1 of the reducer is f32[], but must be s32[] to take an element of s32[2,3,4]"}});
  const xs::ProgramShape arg_max = function("f32[], s32[], f32[], s32[]", "(f32[], s32[])");
  check([&](Shapes x) { return infer::reduce(x.first(2), x.subspan(2), {0}, arg_max); },
        {{"f32[2,3], s32[2,3], f32[], s32[]", "(f32[3], s32[3])"},
         {"f32[2], s32[3], f32[], s32[]",
          "reduce: operand f32[2] dimension 0 has size 2, but operand s32[3] dimension 0 has size 3"}});
}

TEST_CASE("a reducer maps accumulators and elements to accumulators") {
  const auto with = [](const char* parameters, const char* result) {
    return outcome(infer::reduce(shapes("f32[2]"), shapes("f32[]"), {0}, function(parameters, result)));
  };
  CHECK(with("f32[]", "f32[]") == "reduce: the parameter count of the reducer is 1, but must be 2");
  CHECK(with("f32[], f32[]", "(f32[])") == "reduce: the reducer gives (f32[]) where it must give a scalar");
  CHECK(with("f32[], f32[]", "pred[]") ==
        "reduce: the reducer accumulates in parameter 0, which is f32[], but gives pred[] for it");
  CHECK(outcome(infer::reduce(shapes("f32[2]"), shapes("s32[]"), {0}, function("s32[], f32[]", "s32[]"))) ==
        "reduce: the reducer cannot accumulate elements of f32[2] in s32[]; convert one of them");
}

TEST_CASE("map, sort and topk take arrays of one size") {
  check([](Shapes x) { return infer::map(x, function("f32[], s8[]", "pred[]"), {0}); },
        {{"f32[4], s8[4]", "pred[4]"},
         {"f32[4]", "map: the parameter count of the function is 2, but must be 1"},
         {"f32[4,1], s8[4,1]", "map: dimensions {0} must list all 2 dimensions of f32[4,1] in order"}});
  check([](Shapes x) { return infer::sort(x, 1, function("f32[], f32[], s8[], s8[]", "pred[]")); },
        {{"f32[2,3], s8[2,3]", "(f32[2,3], s8[2,3])"},
         {"f32[2], s8[2]", "sort: f32[2] has rank 1, so it has no dimension 1"},
         {"f32[2,3], u8[2,3]",
          "sort: parameter 2 of the comparator is s8[], but must be u8[] to take an element of u8[2,3]"}});
  check([](Shapes x) { return infer::sort(x, 0, function("f32[], f32[]", "f32[]")); },
        {{"f32[2]", "sort: the comparator gives f32[], but must give pred[]"}});
  check([](Shapes x) { return infer::topk(x[0], 3); },
        {{"f32[2,3]", "(f32[2,3], s32[2,3])"},
         {"f32[<=2,<=9]", "(f32[<=2,3], s32[<=2,3])"},
         {"f32[2]", "topk: k is 3, but must be from 0 to 2, the last size of f32[2]"},
         {"f32[]", "topk: operand f32[] is a scalar, but needs a last dimension"}});
}

TEST_CASE("tuples are made, taken apart and chosen between") {
  check([](Shapes x) { return infer::tuple(x); }, {{"", "()"}, {"f32[2,3]{0,1}, (token[])", "(f32[2,3], (token[]))"}},
        true);
  check([](Shapes x) { return infer::get_tuple_element(x[0], 1); },
        {{"(s8[], f32[2,3]{0,1})", "f32[2,3]"},
         {"(s8[])", "get-tuple-element: (s8[]) has length 1, so it has no element 1"},
         {"s8[2]", "get-tuple-element: operand s8[2] is not a tuple"}});
  check([](Shapes x) { return infer::tuple_select(x[0], x[1], x[2]); },
        {{"pred[], (f32[2]), (f32[2])", "(f32[2])"},
         {"pred[], (f32[2]), (f32[<=2])", "(f32[<=2])"},
         {"pred[1], (), ()", "tuple-select: predicate pred[1] must be pred[]"},
         {"pred[], (f32[2]), (f16[2])",
          "tuple-select: on_true (f32[2]) and on_false (f16[2]) must have the same shape"}});
}

TEST_CASE("tuples stop growing at the limits") {
  Inferred deep = shape("()");
  Inferred wide = deep;
  while (deep.ok()) deep = infer::tuple({*deep});
  while (wide.ok()) wide = infer::tuple({*wide, *wide});
  CHECK(message(deep) == "tuple: tuples are nested more than 64 deep");
  CHECK(message(wide) == "tuple: a tuple has more than 65536 elements in all");
}

TEST_CASE("a call or a loop gives each function the shapes that it takes") {
  check([](Shapes x) { return infer::call(x, function("f32[2], s8[]", "(u8[3])")); },
        {{"f32[2], s8[]", "(u8[3])"},
         {"f16[2], s8[]", "call: parameter 0 of the function is f32[2], but it is given f16[2]"}});
  const auto loop = [](const char* condition, const char* body) {
    return [=](Shapes x) { return infer::while_loop(function("f32[2]", condition), function("f32[2]", body), x[0]); };
  };
  check(loop("pred[]", "f32[2]"),
        {{"f32[2]", "f32[2]"}, {"f32[3]", "while: parameter 0 of the condition is f32[2], but it is given f32[3]"}});
  check(loop("pred[2]", "f32[2]"), {{"f32[2]", "while: the condition gives pred[2], but must give pred[]"}});
  check(loop("pred[]", "f32[3]"),
        {{"f32[2]", "while: the body gives f32[3], but must give the shape of the state, f32[2]"}});
}

TEST_CASE("the branches of a conditional give one shape") {
  const auto giving = [](const char* first, const char* second) {
    return [=](Shapes x) {
      return infer::conditional(x[0], {function("f32[2]", first), function("s8[]", second)}, x.subspan(1));
    };
  };
  check(giving("u8[8]", "u8[?]"), {{"pred[], f32[2], s8[]", "u8[<=8]"},
                                   {"s32[], f32[2], s8[]", "u8[<=8]"},
                                   {"s64[], f32[2], s8[]", "conditional: selector s64[] must be pred[] or s32[]"},
                                   {"s32[], f32[2]", "conditional: 2 branches need as many operands, not 1"},
                                   {"s32[], f32[2], u8[]", "conditional: branch 1 takes s8[], but it is given u8[]"}});
  check(giving("u8[8]", "u8[9]"),
        {{"pred[], f32[2], s8[]", "conditional: branch 0 gives u8[8], but branch 1 gives u8[9]"}});
  CHECK(!infer::conditional(shape("s32[]"), {}, {}).ok());
  CHECK(!infer::conditional(shape("pred[]"), {function("s8[]", "s8[]")}, shapes("s8[]")).ok());
}

TEST_CASE("collectives scale a dimension by the count of replicas") {
  const xs::ProgramShape add = function("f32[], f32[]", "f32[]");
  check([&](Shapes x) { return infer::all_reduce(x, add); },
        {{"f32[2], f32[3,4]", "(f32[2], f32[3,4])"},
         {"s8[2]", "all-reduce: parameter 0 of the reducer is f32[], but must be s8[] to take an element of s8[2]"}});
  check([](Shapes x) { return infer::all_gather(x, 0, 4); },
        {{"f32[2,3]", "f32[8,3]"},
         {"u8[4611686018427387904]",
          "all-gather: 4 times the size of u8[4611686018427387904] dimension 0 overflows 64 bits"}});
  check([&](Shapes x) { return infer::reduce_scatter(x, add, 0, 4); },
        {{"f32[8,3]", "f32[2,3]"},
         {"f32[6]", "reduce-scatter: f32[6] dimension 0 has size 6, which does not divide among 4 replicas"}});
  check([](Shapes x) { return infer::all_to_all(x[0], 0, 1, 2); },
        {{"f32[4,3]", "f32[2,6]"},
         {"f32[4]", "all-to-all: f32[4] has rank 1, so it has no dimension 1"},
         {"f32[4,<=3]", "all-to-all: operand f32[4,<=3] cannot have a bounded size"}});
  check([](Shapes x) { return infer::all_to_all_tuple(x); },
        {{"f32[2]", "(f32[2])"},
         {"f32[2], f16[2]",
          "all-to-all: operand f32[2] and operand f16[2] have different element types; convert one of them"}});
  CHECK(outcome(infer::all_gather(shapes("f32[2]"), 0, 0)) == "all-gather: a group of 0 replicas cannot share f32[2]");
}

TEST_CASE("no replica sends or receives twice") {
  const auto between = [](const xs::Dims& pairs) {
    return outcome(infer::collective_permute(shapes("f32[2]"), pairs));
  };
  CHECK(between({0, 1, 1, 0, INT64_MAX, INT64_MAX}) == "f32[2]");
  CHECK(between(xs::detail::range(0, 100000)) == "f32[2]");
  CHECK(between({0, 1, 0, 2}) == "collective-permute: replica 0 is a source twice");
  CHECK(between({0, 1, 2, 1}) == "collective-permute: replica 1 is a target twice");
  CHECK(between({0, -1}) == "collective-permute: replica -1 is negative");
  CHECK(between({0}) == "collective-permute: {0} is not a list of sources and targets");
}
