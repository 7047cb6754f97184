#include "xshape/extras/instructions.hpp"

#include <doctest/doctest.h>

#include "xshape/xshape.hpp"

TEST_CASE("a computation's instructions can be read") {
  const xshape::Computation computation = xshape::parse_hlo(R"(
    sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = add(a, b) }
    ENTRY main {
      x = f32[2,3] parameter(0)
      start = f32[] constant(5)
      part = slice(x), slice={[0:2], [1:3]}
      ROOT total = reduce(part, start), dimensions={1}, to_apply=sum
    })")
                                              .value();
  const xshape::FunctionView entry(computation);
  const xshape::InstructionView total = entry[entry.root()], part = entry[total.operands()[0]];
  CHECK(entry[entry.parameters()[0]].name() == "x");
  CHECK(total.opcode() == xshape::Opcode::reduce);
  CHECK(total.attribute<xshape::Dims>("dimensions") == xshape::Dims{1});
  CHECK(entry.callee(total.callees()[0]).name() == "sum");
  CHECK(entry[total.operands()[1]].constant()->get<float>() == 5);
  CHECK(part.attributes<xshape::Slice>().starts == xshape::Dims{0, 1});

  const xshape::Literal x[] = {xshape::Literal::from<float>({2, 3}, {0, 1, 2, 3, 4, 5})};
  CHECK(xshape::evaluate(part.alone().value(), x)->get<float>({1, 0}) == 4);

  CHECK_FALSE(total.alone().ok());
  CHECK_FALSE(total.constant().ok());
  CHECK_THROWS_WITH(total.attribute("window"), "reduce has no attribute window");
  CHECK_THROWS_WITH(entry[entry.size()], "function main has no instruction 4");
  CHECK_THROWS_WITH(entry.callee(2), "the computation has no function 2");
}
