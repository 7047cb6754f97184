// Names on tensors and in traces.
#include "support.hpp"

TEST_CASE("operands that share a name are compared, and a name never stretches") {
  const Tensor<f32, b, 3> two(2), one(1);
  CHECK(message_of([&] { return two + one; }) == "add: b is 2 in operand 0, but 1 in operand 1");
  CHECK(message_of([&] { return xs::concatenate<0>(two, one); }) ==
        "concatenate: b is 2 in operand 0, but 1 in operand 1");
  CHECK(message_of([&] { return xs::where(two > 0, two, one); }) == "where: b is 2 in operand 0, but 1 in operand 2");
  CHECK(message_of([&] { return one + Tensor<f32, dyn, 3>(4); }) == "add: b is 1 in operand 0, but 4 in the result");
  CHECK(message_of([&] { return xs::outer(Tensor<f32, b + 1>(2), two); }) ==
        "outer: b is 1 in operand 0, but 2 in operand 1");
  CHECK(message_of([&] { Tensor<f32, b, 3>(2) += one; }) == "add: b is 2 in operand 0, but 1 in operand 1");
  CHECK(message_of([&] { Tensor<f32, b, 3>(2).view() = one; }) == "assign: b is 2 in operand 0, but 1 in operand 1");
  CHECK(message_of([&] { return xs::call(xs::concatenate<0>, two, one); }) ==
        "call: b is 2 in operand 0, but 1 in operand 1");
  CHECK(message_of([] { return xs::conv1d(Tensor<f32, 1, t, 1>(1), Tensor<f32, 3, 1, 1>()); }) ==
        "conv1d: t-2 is 0 in the result, but its names make it -1");
  CHECK((two + Tensor<f32, 1, 3>::filled(1) + Tensor<f32, dyn, 3>(2)) == Tensor<f32, b, 3>::filled(1, 2));
}

TEST_CASE("the sizes of one tensor agree with their names") {
  CHECK(message_of([] { return Tensor<f32, n, n>(2, 3); }) ==
        "a tensor f32[n,n] cannot have the sizes {2,3}: n is both 2 and 3");
  f32 buffer[6]{};
  CHECK(message_of([&] { return TensorView<f32, 2 * n>(+buffer, 5); }) ==
        "a tensor f32[2*n] cannot have the sizes {5}: 2*n is 5, which no size n gives");
  CHECK(TensorView<f32, n, n + 1>(+buffer, 2, 3).size() == 6);
}

TEST_CASE("a named tensor converts to and from its twin") {
  Tensor<f32, b, 3> named = Tensor<f32, dyn, 3>::from(sample<2, 3>());
  const f32* elements = named.data();
  const TensorView<const f32, dyn, 3> shown = named;
  const TensorView<f32, dyn, 3> written = named;
  const TensorView<const f32, t, 3> renamed = shown;
  CHECK((renamed.data() == elements && written.data() == elements));
  const Tensor<f32, dyn, 3> copy = named;
  const Tensor<f32, dyn, 3> moved = std::move(named);
  CHECK((moved.data() == elements && moved == copy && copy == sample<2, 3>()));
  static_assert(!std::is_convertible_v<Tensor<f32, b>, Tensor<f32, t>>);
  CHECK(message_of([] { return Tensor<f32, n, n>(Tensor<f32, dyn, dyn>(1, 2)); }) ==
        "a tensor f32[n,n] cannot have the sizes {1,2}: n is both 1 and 2");
}

TEST_CASE("the sizes in an attribute follow from the operand") {
  const auto x = sample<2, 3, 4>();
  const auto split = xs::reshape<2, 3, 2, 2>(x);
  const auto open = Tensor<f32, dyn, dyn, 4>::from(x);
  const auto named = Tensor<f32, b, t, 4>::from(x);
  CHECK(xs::reshape<dyn, dyn, 2, 2>(open) == split);
  CHECK(xs::reshape<dyn, dyn, dyn, 2>(open) == split);
  CHECK(xs::reshape<dyn, dyn, 4>(Tensor<f32, dyn, dyn, 2, 2>::from(split)) == x);
  CHECK(xs::reshape<t, b, dyn>(named) == xs::reshape<3, 2, 4>(x));
  CHECK(xs::reshape<n, 2>(open) == xs::reshape<12, 2>(x));
  CHECK(xs::reshape<dyn, dyn, 2, 2>(Tensor<f32, dyn, dyn, 4>(2, 0)).dims() == xs::Dims{2, 0, 2, 2});
  CHECK(xs::reshape_in_order<xs::ReshapeDims{{1, 0, 2}, {dyn, dyn, 2, 2}}>(open) == xs::transpose<1, 0, 2, 3>(split));
  CHECK(xs::broadcast<t + 1>(named) == xs::broadcast<4>(x));
  CHECK(xs::broadcast_in_dim<xs::BroadcastDims{{dyn, 2, dyn, 4}, {0, 2, 3}}>(open).dims() == xs::Dims{2, 2, 3, 4});
  static_assert(!xs::reshape<dyn, dyn>.accepts<Tensor<f32, dyn, dyn, dyn>> &&
                !xs::broadcast<n>.accepts<Tensor<f32, b>>);

  const xs::Literal argument{xs::LiteralView(x)};
  const auto traced = xs::trace(xs::reshape<dyn, dyn, 2, 2>, open).value();
  CHECK(xs::compile(traced).value().run({argument}).value() == xs::Literal(xs::LiteralView(split)));
}

TEST_CASE("control flow and scan keep names") {
  const auto rows = Tensor<f32, t, b>::from(sample<3, 2>());
  const auto sums = [](const auto& xs) {
    const auto step = [](const auto& carry, const auto& x) { return xs::tuple(carry + x, carry + x); };
    return xs::get<1>(xs::scan(step, xs::zeros_like(xs[0]), xs));
  };
  const Tensor<f32, t, b> eager = sums(rows);
  CHECK(eager == xs::cumsum<0>(rows));
  CHECK(xs::evaluate(xs::trace(sums, rows).value(), {xs::Literal(xs::LiteralView(rows))}).value() ==
        xs::Literal(xs::LiteralView(eager)));
}

TEST_CASE("a trace binds each name once") {
  const auto function = [](const auto& x, const auto& y) { return xs::broadcast<t>(x) + xs::iota<0>(y); };
  const auto traced = xs::trace(function, Shape<f32, b>{}, Shape<f32, t, b>{}).value();
  CHECK(xs::to_string(traced.program_shape()) == "(p0: f32[b], p1: f32[t,b]) -> f32[t,b]");
  CHECK(!xs::to_hlo(traced).ok());
  const auto sized = xs::specialize(traced, {{"t", 3}, {b, 2}}).value();
  CHECK(xs::to_string(sized.program_shape()) == "(p0: f32[2], p1: f32[3,2]) -> f32[3,2]");
  CHECK(xs::parse_hlo(xs::to_hlo(sized).value()).ok());
  CHECK(xs::specialize(traced, {{"t", 3}}).error().message() ==
        "specialize: the sizes given leave none for b in parameter 0, f32[b]");
  CHECK(xs::specialize(traced, {{"t", 3}, {"B", 2}}).error().message() ==
        "specialize: the parameters (f32[b], f32[t,b]) have no size named B");

  const xs::Executable compiled = xs::compile(traced).value();
  CHECK(compiled.specialize({{b, 1}, {t, 4}}).value().program_shape().result == shape("f32[4,1]"));
  const Tensor<f32, 1> x;
  Tensor<f32, 3, 2> y;
  CHECK(compiled.run(xs::inputs(x, y), xs::outputs(y))
            .error()
            .message()
            .ends_with("b is 1 in argument 0, but 2 in argument 1"));
  CHECK(xs::compile(traced, {.fixed = {{0, x}}})
            .value()
            .run(xs::inputs(y), xs::outputs(y))
            .error()
            .message()
            .ends_with("b is 2 in argument 0, but 1 in the result"));
}

TEST_CASE("a computation that is called has names of its own") {
  const auto doubled =
      xs::trace([](const auto& x) { return xs::reshape<2, n>(xs::concatenate<0>(x, x)); }, Shape<f32, n>{});
  xs::Builder builder;
  const auto x = builder.parameter(Shape<f32, b + 1>{});
  CHECK(builder.call(doubled.value(), {x}).shape() == shape("f32[2,b+1]"));
  CHECK(builder.call(doubled.value(), {builder.constant(sample<3>())}).shape() == shape("f32[2,3]"));
  const auto checked = builder.check_shape(builder.parameter(Shape<f32, dyn>{}), Shape<f32, b>{});
  CHECK(xs::specialize(builder.build(checked).value(), {shape("f32[3]"), shape("f32[3]")})
            .error()
            .message()
            .ends_with("b is 2 in argument 0, but 3 in the result"));
}
