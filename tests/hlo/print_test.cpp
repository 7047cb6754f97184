#include <set>

#include "hlo/support.hpp"
#include "xshape/xshape.hpp"

namespace {

xs::detail::Module module_of(const std::string& text) { return xs::parse_hlo(text).value().module(); }

}  // namespace

TEST_CASE("a module is printed with every shape, and with what only XLA heeds") {
  CHECK(printed(R"(HloModule m, is_scheduled=true, entry_computation_layout={(f32[2,3]{0,1})->f32[3,2]}
main {
  x = f32[2,3] parameter(0), sharding={replicated}
  y = negate(x), metadata={op_name="minus" source_line=3}
  z = f32[3,2] transpose(y), dimensions={1,0}, control-predecessors={x}
})") == R"(HloModule %m, entry_computation_layout={(f32[2,3]{0,1})->f32[3,2]{1,0}}, is_scheduled=true

ENTRY %main {
  %x = f32[2,3]{1,0} parameter(0), sharding={replicated}
  %y = f32[2,3]{1,0} negate(%x), metadata={op_name="minus" source_line=3}
  ROOT %z = f32[3,2]{1,0} transpose(%y), dimensions={1,0}, control-predecessors={x}
}
)");
}

TEST_CASE("every opcode is read back as it was printed") {
  std::set<xs::Opcode> seen;
  for (const xs::Text& text : samples::modules()) {
    CAPTURE(text);
    const xs::detail::Module first = module_of(text);
    const xs::detail::Module second = module_of(xs::detail::hlo::text_of(first).value());  // with atan and its kin
    CHECK(printed(printed(text)) == printed(text));
    CHECK((first.constants == second.constants));
    for (std::int64_t f = 0; f < first.functions.size(); ++f) {
      for (std::int64_t i = 0; i < first.functions[f].instructions.size(); ++i) {
        const xs::detail::Instruction& before = first.functions[f].instructions[i];
        const xs::detail::Instruction& after = second.functions[f].instructions[i];
        CAPTURE(before.name);
        seen.insert(after.opcode);
        CHECK(after.shape == before.shape);
        CHECK(after.operands == before.operands);
        CHECK(after.callees == before.callees);
        CHECK(after.metadata.op_name == before.metadata.op_name);
        for (const auto& entry : before.attributes.entries()) {
          CHECK(after.attributes.list(entry.key) == entry.values);
          CHECK(after.attributes.get<std::string_view>(entry.key) == entry.text.view());
        }
      }
    }
  }
  CHECK(seen.size() == std::size(xs::detail::op_table));
}

TEST_CASE("replica groups are written out, uneven ones too") {
  const auto groups = [](const std::string& written) {
    const std::string text =
        printed(samples::module("x = f32[] parameter(0) y = all-reduce(x), to_apply=sum, replica_groups=" + written));
    const std::size_t start = text.find("{{");
    return text.substr(start, text.find("}}", start) + 2 - start);
  };
  CHECK(groups("[2,3]<=[3,2]T(1,0)") == "{{0,2,4},{1,3,5}}");
  CHECK(groups("mesh['a'=2,'b'=3] {'a'}") == "{{0,3},{1,4},{2,5}}");
  CHECK(groups("mesh['a'=2,'b'=3] {'b','a'}") == "{{0,3,1,4,2,5}}");
  for (const char* wrong : {"mesh['a'=2] {'b'}", "mesh['a'=2] {'a','a'}", "mesh['a'=4] {'a':(1)2}", "[2,2]<=[3]",
                            "mesh['a'=2], device_ids=(0) {'a'}", "mesh['a'=0] {'a'}"})
    CHECK_THROWS_AS(groups(wrong), xs::Error);
  CHECK(groups("{{0},{1,2,3},{4,5}}") == "{{0},{1,2,3},{4,5}}");
}

TEST_CASE("any name or metadata stays text") {
  xs::detail::Module module = module_of("f { a = f32[] parameter(0) b = negate(a) c = add(a, b) d = add(c, b) }");
  const char* const awkward = "x\"} ROOT evil = f32[] constant(1)\n\\";
  auto& instructions = module.functions[0].instructions;
  module.name = module.functions[0].name = instructions[0].metadata.op_name = awkward;
  instructions[0].name = instructions[1].name = "ROOT";
  instructions[2].name = "f32";
  instructions[3].name = awkward;
  const xs::detail::Module again = module_of(xs::to_hlo(xs::Computation(module)).value());
  REQUIRE(again.functions[0].instructions.size() == 4);
  CHECK(again.functions[0].instructions[0].metadata.op_name == awkward);
  CHECK(again.functions[0].instructions[1].name == "ROOT.1");
  CHECK(again.functions[0].instructions[2].name == "f32_");
  CHECK(again.functions[0].instructions[2].operands == xs::Dims{0, 1});
}

TEST_CASE("a traced graph with dyn sizes has no text until they are given") {
  using namespace xs::types;
  const auto shift = [](const auto& x, const auto& b) { return x + b; };
  const xs::Computation traced = xs::trace(shift, Shape<f32, dyn, 3>{}, Shape<f32, 3>{}).value();
  CHECK(xs::to_hlo(traced).error().message().contains("give the sizes with specialize"));
  CHECK(!xs::to_hlo(xs::trace(xs::negate, Shape<f32, dyn>{}).value()));
  CHECK(printed("f { x = f32[?] parameter(0) }").find("%x = f32[?]{0}") != std::string::npos);
  CHECK(xs::to_dot(traced).find("f32[?,3]") != std::string::npos);

  const xs::Computation sized = xs::specialize(traced, {Shape<f32, 5, 3>{}, Shape<f32, 3>{}}).value();
  CHECK(xs::parse_hlo(xs::to_hlo(sized).value()).value().program_shape().result == DynShape(Shape<f32, 5, 3>{}));
}

TEST_CASE("an empty computation has no text") {
  CHECK(xs::to_hlo(xs::Computation()).error().message() == "to_hlo: the computation is empty");
}

TEST_CASE("a drawing has a box with the shape for each instruction, and an arrow for each operand") {
  const auto computation = xs::parse_hlo("f { x = f32[2] parameter(0) y = subtract(x, x) }");
  CHECK(xs::to_dot(computation.value()) == R"(digraph "f" {
  node [shape=box];
  subgraph cluster_0 {
    label="ENTRY f";
    n0_0 [label="x\nparameter 0\nf32[2]\n", style=rounded];
    n0_1 [label="y\nsubtract\nf32[2]\n", peripheries=2];
  }
  n0_0 -> n0_1 [label=0];
  n0_0 -> n0_1 [label=1];
}
)");
}
