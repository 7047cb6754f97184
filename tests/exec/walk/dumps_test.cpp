// What XLA's dumps and its newer versions write.
#include <xshape/hlo/print.hpp>

#include "reference/cases.hpp"

namespace dumps_test {

const std::string functions =
    cases::binary_function("sum", "f32", "z = add(x, y)") + "minus { x = f32[2] parameter(0)\n z = negate(x) }\n";
const std::string values = cases::constant("x", "f32[2] {1, 2}");

/// As it is read, and as it is printed and read again.
void check(const std::string& body, const std::string& wanted) {
  INFO(body);
  const xshape::Computation computation = cases::parse(values + body, functions);
  cases::check_result(evaluate(computation, {}), wanted);
  cases::check_result(evaluate(xshape::parse_hlo(to_hlo(computation).value()).value(), {}), wanted);
}

bool is_refused(const std::string& body, const char* words) {
  return xshape::parse_hlo(functions + "ENTRY e {\n" + values + body + "\n}").error().message().contains(words);
}

TEST_CASE("a start and its done give what the op does") {
  check("s = f32[2] all-reduce-start(x), to_apply=sum\n ROOT d = all-reduce-done(s)\n e = abs(s)", "f32[2] {1, 2}");
  check("s = (f32[2], f32[2]) all-gather-start(x), dimensions={0}\n d = f32[2] all-gather-done(s)", "f32[2] {1, 2}");
  check("s = ((f32[2], f32[2]), (f32[2], f32[2])) all-gather-start(x, x), dimensions={0}\n d = all-gather-done(s)",
        "(f32[2], f32[2]) ({1, 2}, {1, 2})");
  check(
      "s = (f32[2], f32[2], u32[], u32[]) collective-permute-start(x), source_target_pairs={}\n"
      "d = f32[2] collective-permute-done(s)",
      "f32[2] {0, 0}");
  check("s = (f32[2], f32[2], u32[]) copy-start(x), cross_program_prefetch_index=0\n d = copy-done(s)",
        "f32[2] {1, 2}");
  check(
      "s = ((f32[2]), f32[2], s32[]) async-start(x), async_execution_thread=\"host\", calls=minus\n"
      "u = async-update(s)\n d = f32[2] async-done(u), calls=minus",
      "f32[2] {-1, -2}");
  check(
      "s = ((f32[2], f32[2]), f32[2]) add-start(x, x)\n t = tuple(s)\n g = get-tuple-element(t), index=0\n"
      "d = f32[2] add-done(g)",
      "f32[2] {2, 4}");
  check("t = token[] after-all()\n ROOT d = f32[2] add-dependency(x, t)\n n = negate(d)", "f32[2] {1, 2}");
}

TEST_CASE("a wrong start or done is refused") {
  CHECK(is_refused("s = copy-start(x)", "copy-start needs its shape"));
  CHECK(is_refused("s = f32[2] copy-start(x)", "must be a tuple of the operands and the op's result"));
  CHECK(is_refused("s = (f32[3], f32[2]) copy-start(x)", "declared as f32[3]"));
  CHECK(is_refused("s = (f32[2], f32[2], f32[9]) copy-start(x)", "the context f32[9] must be an integer scalar"));
  CHECK(is_refused("s = ((f32[2]), f32[2]) async-start(x)", "needs the attribute calls"));
  CHECK(is_refused("d = copy-done(x)", "f32[2]"));
  CHECK(is_refused("d = add-dependency(x)", "the operand count is 1, but must be 2"));
  CHECK(is_refused("d = send-done(x)", "send-done is not an opcode that xshape supports"));
}

TEST_CASE("a comparison may name its order, and a topk say that it is stable") {
  const std::string zeros = cases::constant("a", "f32[] -0.0") + cases::constant("b", "f32[] 0");
  check(zeros + "c = compare(a, b), direction=LT, order=TOTAL", "pred[] true");
  check(zeros + "c = compare(a, b), direction=LT, order=PARTIAL", "pred[] false");
  check("i = s32[2] convert(x)\n c = compare(i, i), direction=LE, order=TOTAL", "pred[2] {true, true}");
  CHECK(is_refused("c = compare(x, x), direction=LT, order=WEAK", "TOTAL or PARTIAL"));
  check("t = topk(x), k=1, largest=true, is_stable=true", "(f32[1], s32[1]) ({2}, {1})");
}

TEST_CASE("an annotation is only text") {
  const auto module = xshape::parse_hlo(
      "HloModule m, frontend_attributes={note=\"num_partitions=4\"}\n"
      "ENTRY e { i = u32[] partition-id() }");
  cases::check_result(evaluate(*module, {}), "u32[] 0");
}

}  // namespace dumps_test
