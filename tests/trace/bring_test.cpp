// What one op brings is all that the whole table would use for it. The other suites hold each graph that they trace
// against what it brought, since a plan or a walk that lacks anything throws.
#include <doctest/doctest.h>

#include <random>

#include "xshape/kernels/table.hpp"
#include "xshape/xshape.hpp"

namespace bring_test {

namespace xs = xshape;
using namespace xshape::types;
using namespace xs::detail::kernels;
using xs::ElementType;
using xs::Opcode;
using xs::detail::bringing::Needed;

/// With each of its values that any kernel tells apart.
Signature drawn_within(const Reach& reach, std::mt19937& random) {
  const auto any_of = [&]<class Member>(const auto& set, Member) {
    xs::Vector<Member> members;
    set.for_each([&](Member each) { members.push_back(each); });
    return members[static_cast<std::int64_t>(random() % static_cast<std::size_t>(members.size()))];
  };
  using enum Opcode;
  Signature op{any_of(reach.opcodes, call), any_of(reach.operands, ElementType{}),
               any_of(reach.results, ElementType{})};
  op.direction = static_cast<xs::Direction>(random() % 6);
  op.order = static_cast<Order>(random() % 4);
  op.reducer = any_of(reach.reducers & (FoldOpcodes::set | OpcodeSet::of({call, copy, subtract})), call);
  op.gives_tuple = random() % 4 == 0;
  op.multiplies_less = op.opcode == convolution && random() % 2 == 0;
  if (op.opcode == dot) op.larger = any_of(reach.operands, ElementType{});
  if (op.opcode == custom_call) op.routine = xs::detail::Routine::gesdd;
  return op;
}

void check_kernels_within(const Reach& reach) {
  static std::mt19937 random(5);
  xs::Vector<Signature> sample;
  while (sample.size() < 300)
    if (const Signature op = drawn_within(reach, random); reach.covers(op)) sample.push_back(op);
  for_each_kernel([&]<class K>() {
    const Types compiled = reach.types_for<K>();
    for (const Signature& op : sample) {
      const Working working = K::opcodes.contains(op.opcode) ? K::working(op) : Working{};
      if (working && !compiled.contains(working.operand)) FAIL(std::string(K::name), " is missing for ", op.operand);
    }
  });
}

TEST_CASE("every op on every type brings each kernel that may be chosen for it") {
  int reaches = 0;
  Types::all().for_each([&](ElementType type) {
    check_kernels_within(Needed(Opcode::copy, Types::of(type), {}).basics);
    check_kernels_within(Needed(Opcode::dot, Types::of(type) | Types::of(ElementType::f32), {}).products);
    for (const xs::detail::OpInfo& op : xs::detail::op_table) {
      if (xs::detail::is_elementwise(op.opcode)) continue;  // They have no details, and the next test has them.
      INFO(std::string(op.name));
      for (const OpcodeSet reducers : {OpcodeSet::all(), OpcodeSet::of({Opcode::minimum})}) {
        const Needed needed(op.opcode, Types::of(type), reducers);
        for (const Reach& reach : {needed.others, needed.products}) {
          if (!reach.opcodes.empty()) check_kernels_within(reach);
          reaches += reach.opcodes.empty() ? 0 : 1;
        }
      }
    }
  });
  CHECK(reaches > 500);
}

void check_tools_for(const Signature& op) {
  const Working working = MapKernel::working(op);
  if (!working || (op.operand != op.result && working.operand == working.result)) return;
  const Needed needed(op.opcode, Types::of(op.operand) | Types::of(op.result), {});
  const Tools basic = all_tools<>.within(needed.basics);
  Tools brought = all_tools<>.within(needed.others);
  for (std::size_t i = 0; i < basic.count; ++i) brought.add(basic.primitives[i]);

  Tools used;
  MapKernel::add_tools(used, op);
  const std::size_t count = brought.count;
  for (std::size_t i = 0; i < used.count; ++i) brought.add(used.primitives[i]);
  INFO(op.opcode, " from ", op.operand, " to ", op.result);
  CHECK((brought.count == count && (used.chains.bits & ~basic.chains.bits) == 0 && (used.widths & ~basic.widths) == 0));
}

TEST_CASE("and each primitive of its elementwise programs") {
  MapKernel::opcodes.for_each([](Opcode opcode) {
    Types::all().for_each([&](ElementType from) {
      Types::all().for_each([&](ElementType to) { check_tools_for({opcode, from, to}); });
      if (opcode != Opcode::compare) return;
      for (int direction = 0; direction < 6; ++direction)
        for (const xs::Ordering ordering : {xs::Ordering::natural, xs::Ordering::total})
          check_tools_for({opcode, from, ElementType::pred, static_cast<xs::Direction>(direction), ordering});
    });
  });
}

TEST_CASE("types that only the steps of a composite, a scalar or a comparator have") {
  const auto plans = [](const auto& function, const auto&... x) { return xs::compile(xs::trace(function, x...)).ok(); };
  constexpr Shape<f32, 40> x;
  CHECK(plans([](const auto& key) { return xs::random::uniform<f16, 40>(key); }, Shape<u32, 2>{}));
  CHECK(plans([](const auto& a) { return xs::convert<u4>(xs::convert<s32>(xs::transpose<>(a)) + 1); },
              Shape<u4, 9, 9>{}));
  CHECK(plans([](const auto& a) { return xs::take<0>(a, u8{3}) + xs::where(0.5, a, 1); }, x));
  CHECK(plans([](const auto& a) { return xs::tuple(xs::var(a), xs::norm(a), xs::cumsum<0>(a)); }, Shape<u8, 40>{}));
  const auto by_magnitude = [](const auto& a, const auto& b) { return xs::convert<u16>(a) < xs::convert<u16>(b); };
  CHECK(plans([&](const auto& a) { return xs::sort<0>(a, by_magnitude); }, x));
}

TEST_CASE_TEMPLATE("a dot of weights that are converted from any type", T, pred, s4, s8, u8, s32, f16, f8e5m2, f64) {
  const auto project = [](const auto& x, const auto& w) { return xs::dot(x, xs::convert<f32>(w)); };
  CHECK(xs::compile(xs::trace(project, Shape<f32, 1, 64>{}, Shape<T, 64, 64>{})).ok());
}

TEST_CASE("code that is missing is an error") {
  xs::detail::Module module = xs::trace(xs::tanh, Shape<f32, 100>{}).value().module();
  module.brought = xs::trace(xs::tanh, Shape<f64, 100>{}).value().module().brought;
  CHECK_THROWS_WITH(static_cast<void>(xs::compile(xs::Computation(module))), doctest::Contains("for tanh from f32"));
  module.brought = xs::trace(xs::exp, Shape<f32, 100>{}).value().module().brought;
  CHECK_THROWS_WITH(static_cast<void>(xs::evaluate(xs::Computation(module), {xs::Literal(Shape<f32, 100>{})})),
                    doctest::Contains("no code was brought for tanh"));
}

}  // namespace bring_test
