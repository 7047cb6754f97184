// The rule of an instruction: declared shapes, HLO's strictness, and attributes of any value.
#include "xshape/infer/instruction.hpp"

#include <random>

#include "rows.hpp"

namespace {

using xs::detail::AttributeMap;
using xs::detail::Key;

std::string instruction(Opcode opcode, const char* operands, const std::string& declared = "",
                        const AttributeMap& attributes = {}) {
  const Inferred result = xs::detail::infer_instruction(
      {opcode, shapes(operands), attributes, {}, !declared.empty(), shape(declared.empty() ? "()" : declared)},
      xs::detail::rule_of(opcode));
  return result.ok() ? text(*result) : message(result);
}

}  // namespace

TEST_CASE("a declared shape may choose the layout and the marks, and nothing else") {
  CHECK(instruction(Opcode::negate, "f32[2,3]{0,1}") == "f32[2,3]{1,0}");
  CHECK(instruction(Opcode::negate, "f32[2,3]", "f32[<=2,?]{0,1}") == "f32[<=2,?]{0,1}");
  CHECK(instruction(Opcode::negate, "f32[2]", "f16[2]") ==
        "negate: the result is declared as f16[2], but the operands give f32[2]");
  CHECK(instruction(Opcode::dot, "s8[], s8[]", "s32[]") == "s32[]");
  CHECK(instruction(Opcode::reshape, "f32[2]") == "reshape: the result shape cannot be inferred, so it must be given");
}

TEST_CASE("nothing broadcasts implicitly in an instruction") {
  CHECK(instruction(Opcode::add, "f32[2], f32[]") == "add: lhs f32[2] has rank 1, but rhs f32[] has rank 0");
  CHECK(instruction(Opcode::compare, "f32[2], f32[1]") ==
        "compare: lhs f32[2] dimension 0 has size 2, but rhs f32[1] dimension 0 has size 1");
  CHECK(instruction(Opcode::add, "f32[<=1,2], f32[1,2]") == "f32[<=1,2]{1,0}");
  CHECK(instruction(Opcode::add, "f32[<=1,2], f32[1,?]") == "f32[1,2]{1,0}");
  CHECK(instruction(Opcode::select, "pred[], f32[2], f32[2]") == "f32[2]{0}");
  CHECK(instruction(Opcode::select, "pred[2], f32[], f32[]") ==
        "select: predicate pred[2] has rank 1, but on_true f32[] has rank 0");
  CHECK(instruction(Opcode::clamp, "f32[], f32[2], f32[]") == "f32[2]{0}");
  CHECK(instruction(Opcode::clamp, "f32[], f32[], f32[2]") ==
        "clamp: max f32[2] has rank 1, but operand f32[] has rank 0");
  CHECK(instruction(Opcode::broadcast, "f32[1]", "f32[2]", AttributeMap().set(Key::dimensions, xs::Dims{0})) ==
        "broadcast: operand f32[1] dimension 0 has size 1, but result f32[2] dimension 0 has size 2");
}

TEST_CASE("operands, callees and tokens are counted") {
  CHECK(instruction(Opcode::add, "f32[]") == "add: the operand count is 1, but must be 2");
  CHECK(instruction(Opcode::while_loop, "f32[]") == "while: calls 0 computations, but must call 2");
  CHECK(instruction(Opcode::outfeed, "f32[2], token[]") == "token[]");
  CHECK(instruction(Opcode::infeed, "token[]", "(f32[], token[])") == "(f32[], token[])");
  CHECK(instruction(Opcode::after_all, "token[], f32[]") == "after-all: operand f32[] must be a token");
}

TEST_CASE("the count of replicas comes from the groups, or else from the declared shape") {
  const auto gathered = [](const char* declared, const xs::ReplicaGroups& groups) {
    return instruction(Opcode::all_gather, "f32[2]", declared,
                       AttributeMap().set(groups).set(Key::dimensions, xs::Dims{0}));
  };
  CHECK(gathered("", {{0, 2, 1, 3}, 2}) == "f32[4]{0}");
  CHECK(gathered("f32[6]", {}) == "f32[6]{0}");
  CHECK(gathered("f32[5]", {}) == "all-gather: the result is declared as f32[5], but the operands give f32[4]");
  CHECK(gathered("", {{0, 0}, 2}) == "all-gather: the groups name replica 0 twice");
  CHECK(gathered("", {{0, 2}, 2}) == "all-gather: the groups name replica 2, but must hold those from 0 to 1");
  CHECK(gathered("", {{0, 1, 2}, 2}) == "all-gather: 3 replicas do not divide into groups of 2");
}

TEST_CASE("any instruction gives a valid shape, or one plain sentence") {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() >> 1) % end; };
  const xs::Vector<xs::DynShape> pool = shapes(
      "f32[], s32[], pred[], u64[2], s32[2], f32[2], f32[0], f32[?], f32[<=2], c64[2], f32[2,2], s32[2,1], f32[?,<=1], "
      "f32[2,2,2], pred[9223372036854775807], s8[<=4611686018427387904,1], token[], (), (u64[2], s32[]), (f32[], "
      "token[])");
  const xs::ProgramShape functions[] = {function("f32[], f32[]", "f32[]"), function("f32[], f32[]", "pred[]"),
                                        function("f32[]", "f32[]"), function("f32[]", "pred[]"), function("", "()")};
  const xs::Dims numbers = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, -1, 64, INT64_MAX, INT64_MIN};
  xs::Vector<AttributeMap> maps;
  for (AttributeMap& map : maps = xs::Vector<AttributeMap>::filled(200, {})) {
    const std::int64_t usual = below(3);
    for (int key = 1; key < static_cast<int>(Key::broadcast_dimensions); ++key) {
      xs::Dims values;
      for (std::int64_t i = below(4) == 0 ? below(3) : usual; i > 0; --i)
        values.push_back(numbers[below(numbers.size())]);
      map.set(static_cast<Key>(key), values);
    }
  }

  int accepted = 0;
  for (int round = 0; round < 60000; ++round) {
    const xs::detail::OpInfo& op = xs::detail::op_table[below(std::ssize(xs::detail::op_table))];
    xs::Vector<xs::DynShape> operands;
    for (std::int64_t i = op.arity >= 0 ? op.arity : below(5); i > 0; --i)
      operands.push_back(pool[below(below(2) == 0 ? 3 : pool.size())]);
    if (!operands.empty()) operands[0] = pool[below(pool.size())];
    const xs::Span<const xs::ProgramShape> callees(functions + below(4), op.keys[0] == Key::none ? 0 : below(3));
    const Inferred result = xs::detail::infer_instruction(
        {op.opcode, operands, maps[below(maps.size())], callees, below(3) == 0, pool[below(pool.size())]},
        xs::detail::rule_of(op.opcode));
    const std::string sentence = message(result);
    INFO(sentence);
    accepted += result.ok() ? 1 : 0;
    REQUIRE((result.ok()
                 ? xs::validate(*result).ok()
                 : sentence.find(": ") != std::string::npos && sentence.find_first_of("\"'\\\n") == std::string::npos));
  }
  CHECK(accepted > 5000);
}
