// Sliding windows, and SAME and VALID padding.
#include "rows.hpp"

static_assert(xs::same_padding({5, 6}, {.sizes = {3, 3}, .strides = {2, 2}}).padding_low == xs::Dims{1, 0});

namespace {

Inferred pooled(const xs::DynShape& operand, const xs::Window& window) {
  static const xs::ProgramShape add = function("f32[], f32[]", "f32[]");
  return infer::reduce_window({operand}, {xs::DynShape(ElementType::f32)}, window, add);
}

}  // namespace

TEST_CASE("a window has as many places as stepping it finds") {
  xs::Dims i = xs::Dims::filled(6, 0);
  do {
    const xs::Window window{{i[1] + 1}, {i[2] + 1}, {3 * i[3] - 4}, {1}, {i[4] + 1}, {i[5] + 1}};
    const xs::WindowDim dim = window[0];
    const std::int64_t end = (i[0] == 0 ? 0 : (i[0] - 1) * dim.base_dilation + 1) + dim.padding_high;
    std::int64_t places = 0;
    for (std::int64_t at = -dim.padding_low; at + (dim.size - 1) * dim.window_dilation < end; at += dim.stride)
      ++places;
    REQUIRE(pooled({ElementType::f32, {i[0]}}, window)->dim(0) == places);
  } while (xs::detail::advance(i, {7, 3, 3, 3, 2, 2}));
}

TEST_CASE("SAME padding is the least that gives a place for each stride") {
  xs::Dims i = xs::Dims::filled(4, 0);
  do {
    const xs::DynShape operand(ElementType::f32, {i[0] + 1});
    const xs::Window window{.sizes = {i[1] + 1}, .strides = {i[2] + 1}, .window_dilation = {i[3] + 1}};
    const std::int64_t places = xs::detail::divide_up(i[0] + 1, i[2] + 1);
    xs::Window same = xs::same_padding(operand.sizes(), window);
    REQUIRE(pooled(operand, same)->dim(0) == places);
    REQUIRE(same.padding_low[0] == (same.padding_low[0] + same.padding_high[0]) / 2);
    REQUIRE(xs::same_lower_padding(operand.sizes(), window).padding_low == same.padding_high);
    REQUIRE(*pooled(operand, xs::valid_padding(same)) == *pooled(operand, window));
    if (same.padding_high[0]-- > 0) REQUIRE(pooled(operand, same)->dim(0) == places - 1);
  } while (xs::detail::advance(i, {8, 4, 4, 2}));
}

TEST_CASE("SAME padding refuses what it cannot work out") {
  CHECK_THROWS_WITH(xs::same_padding({5}, {}), "same_padding: the window over {5} needs its sizes");
  CHECK_THROWS_WITH(xs::same_padding({-1}, {{3}}), "same_padding: the sizes {-1} must be known, and not negative");
  CHECK_THROWS_WITH(xs::same_padding({5}, {{3}, {0}}),
                    "same_padding: window strides {0} over {5} must all be positive");
}

TEST_CASE("a window has a positive entry for each dimension") {
  check([](Shapes x) { return pooled(x[0], {{2, 2}, {2, 2}}); },
        {{"f32[5,4]", "f32[2,2]"},
         {"f32[<=5,?]", "f32[<=2,?]"},
         {"f32[5]",
          "reduce-window: window sizes {2,2} has length 2, but the window slides over 1 dimensions of f32[5]"}});
  CHECK(outcome(pooled(shape("f32[5]"), {{0}})) == "reduce-window: window sizes {0} over f32[5] must all be positive");
  for (const xs::Window& huge : {xs::Window{.padding_high = {INT64_MAX}}, xs::Window{.base_dilation = {INT64_MAX}},
                                 xs::Window{.sizes = {3}, .window_dilation = {INT64_MAX}}})
    CHECK(outcome(pooled(shape("f32[5]"), huge)) ==
          "reduce-window: the window or the padded size overflows 64 bits in dimension 0 of f32[5]");
}

TEST_CASE("select_and_scatter takes a source element for each place of the window") {
  const xs::ProgramShape larger = function("f32[], f32[]", "pred[]");
  const xs::ProgramShape add = function("f32[], f32[]", "f32[]");
  check([&](Shapes x) { return infer::select_and_scatter(x[0], x[1], x[2], {{2}, {2}}, larger, add); },
        {{"f32[6], f32[3], f32[]", "f32[6]"},
         {"f32[6], f32[6], f32[]",
          "select-and-scatter: source f32[6] dimension 0 has size 6, but the windowed operand f32[3] dimension 0 has "
          "size 3"}});
}
