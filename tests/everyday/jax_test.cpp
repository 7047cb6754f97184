// The functions that take functions, and random numbers, against JAX.
#include "agrees.hpp"

TEST_CASE("tree_map agrees with JAX") {
  const auto products = [](const auto& a, const auto& b) {
    const auto both = xs::tree_map(xs::multiply, xs::tuple(a, xs::tuple(b, b)), xs::tuple(a, xs::tuple(b, b + 1)));
    return xs::get_tuple_element<0>(both) - xs::get_tuple_element<1>(xs::get_tuple_element<1>(both));
  };
  agrees_when_open("tree_map", products, sample<2, 3, 4>(), sample<4>());
}

TEST_CASE("tree_map follows tuples that only a value tells") {
  const DynShape tree = xs::parse_shape("(f32[2,3], (s32[4], ()))").value();
  const auto total = [](const auto& x) { return xs::sum(x); };
  CHECK(xs::tree_map(total, tree) == xs::parse_shape("(f32[], (s32[], ()))"));
  const auto traced = xs::trace([&](const auto& all) { return xs::tree_map(total, all); }, tree);
  const xs::Literal zeros(tree);
  CHECK(xs::evaluate(traced.value(), {zeros}).value() == xs::tree_map(total, zeros).value());
  CHECK(xs::tree_map(xs::add, tree, xs::parse_shape("(f32[2,3], s32[4])")).error().message() ==
        "tree_map: the tuples of (f32[2,3], (s32[4], ())) and (f32[2,3], s32[4]) do not nest alike");
}

TEST_CASE("scan agrees with JAX") {
  const auto recurrent = [](const auto& start, const auto& rows) {
    const auto cell = [](const auto& h, const auto& row) { return xs::tuple(xs::tanh(h + row), h * row); };
    return xs::get<1>(xs::scan(cell, start, rows));
  };
  agrees_when_open("scan", recurrent, sample<3>(1), sample<5, 3>());

  const auto filtered = [](const auto& gains, const auto& rows) {
    const auto step = [](const auto& total, const auto& inputs) {
      const auto [gain, row] = inputs;
      return xs::tuple(total * gain + xs::sum(row), xs::tuple(total + 0 * gain, xs::max(row)));
    };
    const auto [last, outputs] = xs::scan(step, 0.5, xs::tuple(gains, rows));
    return last + xs::get<0>(outputs) + xs::get<1>(outputs);
  };
  agrees_when_open("scan of tuples", filtered, sample<4>(), sample<4, 2>(1));
}

TEST_CASE("a scan's function may use values from outside it") {
  const auto function = [](const auto& rows) {
    const auto gain = xs::sum(rows);
    return xs::get<1>(
        xs::scan([&](const auto& h, const auto& row) { return xs::tuple(h * gain + row, h); }, rows[0], rows));
  };
  const auto rows = sample<3, 2>();
  auto compiled = xs::compile(xs::trace(function, Shape<f32, dyn, dyn>{})).value();
  CHECK(xs::all_close(compiled.run({xs::Literal(xs::LiteralView(rows))}).value(), function(rows)));
}

static_assert(xs::det(Tensor<f64, 2, 2>::from({{2, 3}, {4, 1}})) == -10.0);
static_assert(xs::get<0>(xs::scan([](auto sum, auto x) { return xs::tuple(sum + x, x); }, 0, xs::arange<s32, 5>())) ==
              10);

TEST_CASE("a scan's mistakes are errors at run time too") {
  const auto grows = [](const auto& all, const auto& row) { return xs::tuple(xs::concatenate<0>(all, row), row); };
  const DynShape rows(xs::ElementType::f32, {5, 3});
  CHECK(xs::scan(grows, rows[0], rows).error().message() ==
        "scan: each step must give the same shapes, but f32[3] is followed by f32[6]");
  CHECK_THROWS_WITH(xs::scan(grows, Tensor<f32, dyn>(3), Tensor<f32, dyn, 3>(0)),
                    "scan: each step must give the same shapes, but f32[3] is followed by f32[6]");
}

TEST_CASE("random numbers have JAX's bits") {
  const auto key = xs::random::key(42);
  const auto last_digits = [](const auto& words) { return xs::remainder(xs::remainder(words, 1000) + 1000, 1000); };
  const auto folded = [&](const auto& seed) {
    const auto made = xs::random::key(seed[0]);
    return last_digits(xs::convert<s32>(made) + xs::convert<s32>(xs::random::fold_in(made, 9)));
  };
  agrees("key", folded, Tensor<s32, 1>::from({42}));
  agrees("random split", [&](const auto& k) { return last_digits(xs::convert<s32>(xs::random::split<3>(k))); }, key);
  agrees_when_open("uniform", xs::random::uniform<f32, 3, 5>, key);
  agrees(
      "uniform between", [](const auto& k, const auto& low) { return xs::random::uniform<f32, 2, 4>(k, low, 3); }, key,
      sample<4>());
  const auto narrow = [](const auto& k) {
    return xs::convert<f32>(xs::random::uniform<f16, 6>(k)) + xs::convert<f32>(xs::random::uniform<bf16, 6>(k));
  };
  agrees("uniform narrow", narrow, key);
  agrees("normal", xs::random::normal<f32, 4, 8>, key);
  const auto wide = [](const auto& k) {
    const auto scaled = xs::concatenate<0>(xs::random::uniform<f64, 8>(k), xs::random::normal<f64, 8>(k)) * 1e9;
    return xs::convert<f32>(scaled - xs::floor(scaled));
  };
  agrees("random f64", wide, xs::random::key((s64{1} << 40) + 1));
}
