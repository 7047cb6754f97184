#include "xshape/transform/specialize.hpp"

#include <string>

#include "samples.hpp"
#include "xshape/xshape.hpp"

TEST_CASE("a dyn size is checked when it is known, and to_hlo waits for it") {
  const int line = __LINE__ + 1;
  const auto function = [](const auto& x, const auto& y) { return xs::tanh(x + y) * 2; };
  const xs::Computation traced = xs::trace(function, Shape<f32, dyn>{}, Shape<f32, dyn>{}).value();
  CHECK(std::string(xs::to_hlo(traced).error().message()).find("specialize") != std::string::npos);
  const xs::Computation sized = xs::specialize(traced, {Shape<f32, 1>{}, Shape<f32, 3>{}}).value();
  CHECK(xs::parse_hlo(xs::to_hlo(sized).value())->program_shape().result == Shape<f32, 3>{});
  CHECK(xs::specialize(traced, {Shape<f32, 2>{}, Shape<f32, 3>{}}).error().message() ==
        std::string(__FILE__) + ':' + std::to_string(line) +
            ": add: lhs f32[2] dimension 0 has size 2, but rhs f32[3] dimension 0 has size 3");
  CHECK_FALSE(xs::specialize(traced, {Shape<f32, 2>{}}).ok());
  CHECK_FALSE(xs::specialize(traced, {Shape<f32, 2>{}, Shape<f32, dyn>{}}).ok());
  const std::string unfounded = xs::trace(xs::broadcast<dyn>, Shape<f32>{}).error().message();
  CHECK(unfounded.find("do not follow from an operand") != std::string::npos);
}

TEST_CASE("one Executable serves every size, through loops and branches") {
  const auto function = [](const auto& x) {
    const auto shrink = [&](const auto& v) { return v / 2 + xs::mean(x) * 0; };
    const auto small = xs::while_loop([](const auto& v) { return xs::max(xs::abs(v)) > 0.1; }, shrink, x);
    return xs::conditional(xs::sum(x) > 0, small, xs::negate, small,
                           [&](const auto& v) { return v + xs::iota_like<0, f32>(x); });
  };
  const xs::Executable compiled = xs::compile(xs::trace(function, Shape<f32, dyn, 2>{})).value();
  for (const int rows : {1, 2, 7}) {
    const auto x = filled_with_samples(Tensor<f32, dyn, 2>(rows), rows);
    CHECK(compiled.result_shape({x.shape()}) == x.shape());
    Tensor<f32, dyn, 2> out(rows);
    compiled.run(xs::inputs(x), xs::outputs(out)).value();
    CHECK(xs::all_close(out, function(x)));
  }
}
