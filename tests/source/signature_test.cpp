// What a written function takes besides tensors of its own shapes.
#include "../../examples/microcontroller/controller.hpp"
#include "agrees.hpp"
#include "exec/allocations.hpp"
#include "takes_tensors.hpp"

using namespace xs::types;

long allocations_so_far() { return allocations::count; }

namespace {

constexpr auto scaled_row = xs::with_signature<Tuple<Shape<f32, 600, 3>, Shape<s32>, Shape<f32>>, Shape<f32, 1, 3>>(
    [](const auto& rows, const auto& i, const auto& scale) { return xs::dynamic_slice<1, 3>(rows, i, 0) * scale; });

static_assert(takes_tensors(controller::Parameters{}, controller::run));

}  // namespace

TEST_CASE("on shapes it gives the result's") {
  static_assert(controller::run(Shape<f32, 3>{}, Shape<f32, 3, 3>{}, Shape<f32, 2>{}) == controller::Results{});
  CHECK(scaled_row(DynShape(Shape<f32, dyn, 3>{}), 1, 2).value() == Shape<f32, 1, 3>{});
  CHECK(scaled_row(DynShape(Shape<f32, 5, 3>{}), 1, 2).error().message() ==
        "argument 0 is f32[5,3], but the function takes f32[600,3]");
}

TEST_CASE("scalars of C++ take their parameters' types, and a large array is read where it lies") {
  Tensor<f32, dyn, 3> rows(600);
  rows[7] = Tensor<f32, 3>{1, 2, 3};
  Tensor<f32, 1, 3> row;
  CHECK(allocations::during([&] { row = scaled_row(rows, 7L, 0.5); }) == 0);
  CHECK(row == Tensor<f32, 1, 3>::from({0.5, 1, 1.5}));
  CHECK(scaled_row(xs::reshape<>(rows, {600, 3}), 7, 0.5) == row);
}

TEST_CASE("sizes that only a run knows are checked then") {
  CHECK_THROWS_WITH_AS(scaled_row(Tensor<f32, dyn, 3>(599), 0, 1), doctest::Contains("cannot have the sizes {599,3}"),
                       xs::Error);
  CHECK(xs::trace(scaled_row, DynShape(Shape<f32, 600, 3>{}), Shape<s32>{}, Shape<f32>{}).ok());
  CHECK_FALSE(
      xs::trace([](const xs::DynValue& rows) { return scaled_row(rows, 0, 1); }, DynShape(Shape<f32, 5, 3>{})).ok());
}

TEST_CASE("a controller allocates nothing") {
  f32 torque = 0;
  CHECK(allocations::during([&] {
          torque = get<2>(controller::run(Tensor<f32, 3>(), xs::eye<f32, 3>(), Tensor<f32, 2>{0.1F, 1}));
        }) == 0);
  CHECK(torque == doctest::Approx(-3.978).epsilon(1e-3));
}
