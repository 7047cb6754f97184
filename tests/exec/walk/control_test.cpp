#include "reference/cases.hpp"

namespace {

using cases::check_refusal;
using cases::check_result;
using cases::literal;
using cases::parse;
using xshape::evaluate;

const char* const branches = R"(
negated { x = s32[] parameter(0)
  y = negate(x) }
doubled { x = s32[] parameter(0)
  y = add(x, x) }
)";

TEST_CASE("true takes the first branch, and an index out of range the last") {
  const std::string by_index = "conditional(a, b, c), branch_computations={negated, doubled}";
  cases::check(
      {
          {"conditional(a, b, c), true_computation=negated, false_computation=doubled",
           {"pred[] true", "s32[] 1", "s32[] 5"},
           "s32[] -1"},
          {by_index, {"s32[] 0", "s32[] 1", "s32[] 5"}, "s32[] -1"},
          {by_index, {"s32[] -1", "s32[] 1", "s32[] 5"}, "s32[] 10"},
          {by_index, {"s32[] 2", "s32[] 1", "s32[] 5"}, "s32[] 10"},
          {"fusion(a), kind=kLoop, calls=doubled", {"s32[] 4"}, "s32[] 8"},
      },
      branches);
}

TEST_CASE("a loop's members all change at once") {
  const char* fibonacci = R"(
small { s = (s32[], s32[]) parameter(0)
  a = get-tuple-element(s), index=0
  limit = s32[] constant(50)
  z = compare(a, limit), direction=LT }
step { s = (s32[], s32[]) parameter(0)
  a = get-tuple-element(s), index=0
  b = get-tuple-element(s), index=1
  c = add(a, b)
  z = tuple(b, c) }
)";
  const std::string loop = "while(a), condition=small, body=step";
  cases::check({{loop, {"(s32[], s32[]) (0, 1)"}, "(s32[], s32[]) (55, 89)"},
                {loop, {"(s32[], s32[]) (70, 1)"}, "(s32[], s32[]) (70, 1)"}},
               fibonacci);
}

TEST_CASE("a result may repeat a value, or be an argument") {
  const auto repeats = parse("x = s32[2] parameter(0)\n y = negate(x)\n t = tuple(y, x, y)");
  check_result(evaluate(repeats, {literal("s32[2] {1, 2}")}), "(s32[2], s32[2], s32[2]) ({-1, -2}, {1, 2}, {-1, -2})");
}

TEST_CASE("arguments are checked") {
  const auto one = parse("x = f32[2] parameter(0)");
  check_refusal(evaluate(one, {}), "has 1 parameters, but 0 arguments");
  check_refusal(evaluate(one, {literal("f64[2] {1, 2}")}), "argument 0 is f64[2], but the computation needs f32[2]");
  check_refusal(evaluate({}, {}), "the computation is empty");
}

TEST_CASE("bitcast reads memory through both layouts") {
  const auto bitcast = [](const std::string& from, const std::string& to) {
    return evaluate(parse("x = " + from + " parameter(0)\n y = " + to + " bitcast(x)"),
                    {literal("u8[2,4] {{1, 2, 3, 4}, {5, 6, 7, 8}}")});
  };
  check_result(bitcast("u8[2,4]{0,1}", "u8[8]{0}"), "u8[8] {1, 5, 2, 6, 3, 7, 4, 8}");
  check_result(bitcast("u8[2,4]{1,0}", "u8[4,2]{0,1}"), "u8[4,2] {{1, 5}, {2, 6}, {3, 7}, {4, 8}}");
  check_result(bitcast("u8[2,4]{0,1}", "u16[4]{0}"), "u16[4] {1281, 1538, 1795, 2052}");
  check_result(bitcast("u8[2,4]{1,0:T(2,2)}", "u8[8]{0}"), "u8[8] {1, 2, 5, 6, 3, 4, 7, 8}");
}

TEST_CASE("collectives run for one replica, and more is an error that says so") {
  const std::string sum = cases::binary_function("sum", "f32", "z = add(x, y)");
  const char* pair = "f32[2] {1, 2}";
  cases::check({{"all-reduce(a), replica_groups={{0}}, to_apply=sum", {pair}, pair},
                {"all-gather(a), dimensions={0}", {pair}, pair},
                {"reduce-scatter(a), dimensions={0}, to_apply=sum", {pair}, pair},
                {"all-to-all(a), dimensions={0}", {pair}, pair},
                {"collective-permute(a), source_target_pairs={{0,0}}", {pair}, pair},
                {"collective-permute(a), source_target_pairs={}", {pair}, "f32[2] {0, 0}"},
                {"replica-id()", {}, "u32[] 0"}},
               sum);
  for (const cases::Case& several :
       std::initializer_list<cases::Case>{{"all-reduce(a), replica_groups={{0,1}}, to_apply=sum", {pair}, pair},
                                          {"all-gather(a), dimensions={0}", {pair}, "f32[4] {}"},
                                          {"collective-permute(a), source_target_pairs={{0,1}}", {pair}, pair}})
    check_refusal(cases::run(several, sum), "needs more than one replica");
  for (const std::string header : {"replica_count=2", "num_partitions=12"})
    check_refusal(evaluate(*xshape::parse_hlo("HloModule m, " + header + "\nENTRY e { i = u32[] partition-id() }"), {}),
                  "needs more than one replica");
}

TEST_CASE("a custom call goes to its handler, and Sharding needs none") {
  const auto computation = parse(R"(x = s32[2] parameter(0)
    s = s32[2] custom-call(x), custom_call_target="Sharding"
    y = s32[] custom-call(s), custom_call_target="total", backend_config="abc")");
  const xshape::Literal x = literal("s32[2] {10, 20}");
  check_refusal(evaluate(computation, {x}), "the target \"total\" has no handler");
  for (const std::string target : {"total", "lapack_ssyevd_ffi", "lapack_", "lapack_dpotrf_ffi"}) {
    const auto refused = evaluate(parse("y = s32[] custom-call(), custom_call_target=\"" + target + "\""), {});
    CHECK(refused.error().message().contains("export StableHLO") == (target == "lapack_dpotrf_ffi"));
  }

  xshape::RunOptions options;
  options.custom_calls.push_back({"total", [](const xshape::CustomCall& call) {
                                    const auto terms = xshape::Literal(call.inputs[0]).values<int>();
                                    *reinterpret_cast<int*>(call.outputs[0].data) =
                                        terms[0] + terms[1] + static_cast<int>(call.backend_config.size());
                                  }});
  check_result(evaluate(computation, {x}, options), "s32[] 33");
  options.custom_calls[0].run = [](const xshape::CustomCall&) {
    return xshape::Result<void>(xshape::Error("out of ink"));
  };
  check_refusal(evaluate(computation, {x}, options), "out of ink");
}

TEST_CASE("feeds are served in order, even if the result does not use them") {
  const auto echo = parse(R"(t = token[] after-all()
    first = (s32[], token[]) infeed(t)
    x = get-tuple-element(first), index=0
    u = get-tuple-element(first), index=1
    y = negate(x)
    v = token[] outfeed(y, u)
    w = token[] outfeed(x, v)
    z = s32[] constant(0))");
  xshape::Vector<int> received;
  xshape::RunOptions options;
  check_refusal(evaluate(echo, {}, options), "set RunOptions::infeed");
  options.infeed = [](xshape::Span<const xshape::LiteralView> arrays) { *reinterpret_cast<int*>(arrays[0].data) = 7; };
  check_refusal(evaluate(echo, {}, options), "set RunOptions::outfeed");
  options.outfeed = [&](xshape::Span<const xshape::LiteralView> arrays) {
    received.push_back(xshape::Literal(arrays[0]).get<int>());
  };
  check_result(evaluate(echo, {}, options), "s32[] 0");
  CHECK(received == xshape::Vector<int>{-7, 7});
}

TEST_CASE("what can be checked but not run is refused by name") {
  check_refusal(evaluate(parse("w.4 = f32[99] constant({...})"), {}),
                "3:1: constant w.4 was printed as {...}; export with");
}

}  // namespace
