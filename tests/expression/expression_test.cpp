#include <doctest/doctest.h>

#include <sstream>
#include <string>
#include <xshape/expression/expression.hpp>
#include <xshape/shape/parse.hpp>
#include <xshape/tensor.hpp>

namespace {

namespace xs = xshape;
using doctest::Contains;
using xs::Builder;
using xs::DynValue;
using xs::Expression;
using xs::Literal;
using xs::Resource;
using xs::ResourceKind;

xs::DynShape shape(const char* text) { return xs::parse_shape(text).value(); }
DynValue number(Builder& builder, int value) { return builder.constant(Literal::scalar(value)); }

/// The s32 scalar that the value resolves to, or "run time".
std::string resolved(const DynValue& value, xs::DynamicSizes sizes = xs::DynamicSizes::bound) {
  const auto constant = Expression(value).resolve_constant(sizes).value();
  return constant ? std::to_string(constant->get<int>()) : "run time";
}

TEST_CASE("each kind has its type, shape and summary") {
  Builder builder;
  const DynValue x = builder.parameter(shape("f32[2]"));
  const struct {
    Expression expression;
    Expression::Kind kind;
    const char* shape;
    const char* summary;
  } all[] = {
      {Expression(2.5), Expression::Kind::constant, "f64[]", "constant f64[]"},
      {Expression(xs::Tensor<xs::s8, 3>()), Expression::Kind::constant, "s8[3]", "constant s8[3]"},
      {Expression(x), Expression::Kind::op, "f32[2]", "op f32[2]"},
      {Expression(Resource(ResourceKind::variable, "w", x)), Expression::Kind::resource, "opaque[]", "variable w"},
      {Expression(xs::TensorList::from_tensor(x)), Expression::Kind::tensor_list, "opaque[]",
       "tensor list (f32[2], s32[])"},
  };
  for (const auto& each : all) {
    CHECK(each.expression.kind() == each.kind);
    CHECK(each.expression.shape().value() == shape(each.shape));
    CHECK(each.expression.element_type() == shape(each.shape).element_type());
    CHECK(each.expression.summary() == each.summary);
    const bool has_one_value = each.expression.element_type() != xs::ElementType::opaque;
    CHECK(each.expression.resolve_constant().ok() == has_one_value);
  }
  CHECK(all[0].expression.resolve_constant()->value_or(Literal()) == Literal::scalar(2.5));
  CHECK(all[3].expression.resource().name() == "w");
  CHECK_THROWS_WITH(all[2].expression.constant(), "the expression is op f32[2], not a constant");

  const Expression invalid;
  CHECK(!invalid.shape().ok());
  CHECK(!invalid.resolve_constant().ok());
  CHECK(invalid.element_type() == xs::ElementType::invalid);
  CHECK((std::ostringstream() << invalid).str() == "invalid");
}

TEST_CASE("constants, ops and lists become ops; anything else is the builder's error") {
  Builder builder("first");
  const DynValue x = builder.parameter(shape("s32[2]"));
  CHECK(Expression(xs::TensorList::from_tensor(x)).as_op(builder).shape().value() == shape("(s32[2], s32[])"));
  const DynValue sum = Expression(x).as_op(builder) + Expression(10).as_op(builder);
  CHECK(*evaluate(*builder.build(sum), {Literal::from<int>({2}, {1, 2})}) == Literal::from<int>({2}, {11, 12}));

  const auto as_op = [](const Expression& expression) { return expression.as_op(Builder("second")).shape().value(); };
  CHECK_THROWS_WITH(as_op(Expression(x)), Contains("belongs to builder first, not to builder second"));
  CHECK_THROWS_WITH(as_op(Expression()), Contains("expression_test.cpp:"));
  CHECK_THROWS_WITH(as_op(Expression(Resource(ResourceKind::variable, "w", x))),
                    Contains("is variable w, and so no op"));
}

TEST_CASE("a value resolves unless it depends on run-time input") {
  Builder builder;
  const DynValue x = builder.parameter(shape("s32[]"));
  const DynValue six = number(builder, 2) * 3;
  const DynValue fed = builder.infeed(shape("s32[]"));
  const DynValue mixed = xs::tuple(x, xs::tuple(six, fed));
  CHECK(resolved(six) == "6");
  CHECK(resolved(mixed.element(1).element(0) + 1) == "7");
  CHECK(resolved(mixed.element(1).element(1)) == "run time");
  CHECK(resolved(x * 0) == "run time");
  CHECK(resolved(xs::all_reduce(six, xs::add)) == "run time");
  CHECK(resolved(builder.custom_call("anything", shape("s32[]"), {six})) == "run time");
  const DynValue state = builder.constant(Literal::from<xs::u64>({2}, {1, 2}));
  CHECK(!xs::resolve_constant(xs::rng_bit_generator<>(state, xs::RandomBits{{2}}))->has_value());

  const auto small = [](const DynValue& n) { return n < 100; };
  CHECK(resolved(xs::while_loop(small, [&](const DynValue& n) { return n * six; }, six)) == "216");
  CHECK(resolved(xs::while_loop(
            small, [&](const DynValue& n) { return n + builder.infeed(shape("s32[]")); }, six)) == "run time");
}

TEST_CASE("resolving evaluates only what the value depends on, and changes nothing") {
  Builder builder;
  const DynValue one = number(builder, 1);
  const DynValue endless =
      xs::while_loop([](const DynValue& n) { return n > 0; }, [](const DynValue& n) { return n; }, one);
  const DynValue huge = builder.iota(shape("f32[1000000000,1000000]"), 0);
  CHECK(resolved(xs::get_dimension_size<1>(huge) + one) == "1000001");
  CHECK(!xs::resolve_constant(endless, {}, {.max_loop_iterations = 5}).ok());
  CHECK(builder.return_shape().value() == shape("s32[]"));
}

TEST_CASE("a size is constant whatever its operand: the bound, or minus one") {
  Builder builder;
  const DynValue x = builder.parameter(shape("f32[3,<=8,?]"));
  const auto minus_one = xs::DynamicSizes::minus_one;
  const auto size = [&](std::int64_t dimension) -> DynValue { return xs::get_dimension_size<>(x, dimension); };
  CHECK(resolved(size(0) * size(1)) == "24");
  CHECK(resolved(size(0) * size(1), minus_one) == "-3");
  CHECK(resolved(size(2)) == "run time");
  CHECK(resolved(size(2), minus_one) == "-1");

  // The broadcast of 2 takes its size from `some`, and that must be the real one.
  const DynValue some = xs::set_dimension_size<0>(builder.iota(shape("s32[8]"), 0), number(builder, 3));
  CHECK(resolved(xs::reduce<0>(some + 2, 0, xs::add), minus_one) == "9");
}

TEST_CASE("resources that changed are written back, in order") {
  Builder builder;
  const DynValue x = builder.parameter(shape("s32[]"));
  const Resource kept(ResourceKind::variable, "kept", builder.parameter(shape("s32[]")));
  Resource total(ResourceKind::variable, "total", builder.parameter(shape("s32[]")));
  Resource squares(ResourceKind::tensor_array, "squares", builder, 3);
  Resource stack(ResourceKind::stack, "stack", builder, 2);
  const Resource unused(ResourceKind::stack, "unused", builder, 2);

  Expression(total).resource().assign(total.value() + kept.value());
  squares.write(x, x * x);
  squares.write(0, total.initial_value());
  stack.push(x);
  stack.push(squares.read(2));
  const DynValue popped = stack.pop();
  CHECK(total.is_changed());
  CHECK(!kept.is_changed());
  CHECK(!unused.shape().ok());

  const DynValue root = xs::with_changed_resources(builder, {popped}, {kept, total, squares, unused, stack});
  const Literal result = *evaluate(*builder.build(root), {Literal::scalar(2), Literal::scalar(10), Literal::scalar(5)});
  CHECK(result == Literal::tuple({Literal::scalar(4), Literal::scalar(15), Literal::from<int>({3}, {5, 0, 4}),
                                  Literal::tuple({Literal::from<int>({2}, {2, 4}), Literal::scalar(1)})}));
}

TEST_CASE("a resource's shape is fixed, and its misuse is named") {
  const auto misuse = [](ResourceKind kind, void (*use)(Builder&, Resource&)) {
    Builder builder;
    Resource resource(kind, "r", builder, 1);
    use(builder, resource);
    builder.status().value();
  };
  const auto retype = [](Builder& b, Resource& r) {
    r.assign(number(b, 1));
    r.assign(b.constant(1.0F));
  };
  const auto assign_in_call = [](Builder& b, Resource& r) {
    const auto body = [&](const DynValue& n) { return r.assign(n), n; };
    xs::call(body, number(b, 1));
  };
  const auto pop_twice = [](Builder& b, Resource& r) {
    r.push(number(b, 1));
    r.pop();
    r.pop();
  };
  using enum ResourceKind;
  CHECK_THROWS_WITH(misuse(variable, retype), Contains("variable r is s32[], and cannot become f32[]"));
  CHECK_THROWS_WITH(misuse(variable, assign_in_call), Contains("is changed in another function"));
  CHECK_THROWS_WITH(misuse(variable, [](Builder&, Resource& r) { r.value(); }),
                    Contains("is read before it has a value"));
  CHECK_THROWS_WITH(misuse(variable, [](Builder&, Resource& r) { r.initial_value(); }),
                    Contains("has no initial value"));
  CHECK_THROWS_WITH(misuse(variable, [](Builder&, Resource& r) { r.pop(); }),
                    Contains("has no pop, which is for a stack"));
  CHECK_THROWS_WITH(misuse(stack, pop_twice), Contains("pop: the list is empty"));
  CHECK_THROWS_WITH(misuse(stack, retype), Contains("s32[] is no tuple of a buffer"));
  CHECK_THROWS_WITH(misuse(tensor_array, retype), Contains("with a first dimension"));
  CHECK_THROWS_WITH(misuse(tensor_array, [](Builder&, Resource& r) { r.read(0); }), Contains("is read before"));
  CHECK_THROWS_WITH(misuse(tensor_array, [](Builder& b, Resource& r) { r.write(1, number(b, 1)); }),
                    Contains("position 1 is outside the capacity of 1"));
}

}  // namespace
