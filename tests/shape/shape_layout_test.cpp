// ShapeLayout and ComputationLayout.
#include "xshape/shape/shape_layout.hpp"

#include "support.hpp"

static_assert([] {
  xs::ComputationLayout layout({{shape("(f32[2,3], (f32[2,3]))")}, shape("f32[2]")});
  layout.parameters[0].copy_layout_from(shape("(f32[2,3]{1,0:T(2)}, (f32[2,3]))")).value();
  layout.parameters[0].reset_layout({{0, 1}}, {1, 0}).value();
  return xs::to_string(layout) == "((f32[2,3]{1,0:T(2)}, (f32[2,3]{0,1})))->f32[2]{0}";
}());

TEST_CASE("a layout is cleared, defaulted and reset") {
  xs::ShapeLayout layout(shape("f32[2,3]{0,1}"));
  CHECK(*layout.layout() == xs::DynLayout{{0, 1}});
  layout.clear();
  CHECK(!layout.layout_is_set());
  CHECK(message(layout.layout()) == "layout: the layout of f32[2,3] is not set");
  layout.set_to_default_layout();
  CHECK(message(layout.reset_layout({{0}})) ==
        "reset_layout: layout {0} is not a permutation of the 2 dimensions of f32[2,3]");
  CHECK(layout.shape() == shape("f32[2,3]{1,0}"));
}

TEST_CASE("a tuple's layouts are reset one array at a time") {
  xs::ShapeLayout layout(shape("(token[], (f32[2,3]))"));
  layout.clear();
  CHECK(!layout.layout_is_set());
  CHECK(layout.reset_layout({{0, 1}}, {1, 0}).ok());
  CHECK(layout.layout_is_set());
  CHECK(!layout.layout().ok());
  for (const xs::ShapeIndex& path : {xs::ShapeIndex{}, {0}, {1}, {2}}) CHECK(!layout.reset_layout({}, path).ok());
  CHECK(xs::to_string(layout) == "(token[], (f32[2,3]{0,1}))");
}

TEST_CASE("layouts move between compatible shapes, and sizes stay") {
  xs::ShapeLayout layout(shape("(f32[<=2,3], s8[])"));
  CHECK(layout.copy_layout_from(shape("(f32[2,3]{0,1}, s8[]{:S(1)})")).ok());
  CHECK(layout.shape() == shape("(f32[<=2,3]{0,1}, s8[]{:S(1)})"));
  xs::DynShape other = shape("(f32[2,?], s8[])");
  CHECK(layout.assign_layout_to(other).ok());
  CHECK(other == shape("(f32[2,?]{0,1}, s8[]{:S(1)})"));
  other = shape("f32[2,3]");
  CHECK(message(layout.copy_layout_from(other)) ==
        "copy_layout_from: f32[2,3] is not compatible with (f32[<=2,3], s8[])");
  CHECK(!layout.assign_layout_to(other).ok());
  CHECK(other == shape("f32[2,3]"));
}

TEST_CASE("matching ignores dynamic marks, and on request all but the order") {
  const xs::ShapeLayout tiled(shape("(f32[2,3]{1,0:T(2)})"));
  const xs::DynShape plain = shape("(f32[2,3])");
  const xs::DynShape retiled = shape("(f32[2,3]{1,0:T(4)})");
  CHECK(tiled == xs::ShapeLayout(shape("(f32[<=2,3]{1,0:T(2)})")));
  CHECK(tiled != xs::ShapeLayout(plain));
  CHECK(tiled.matches_layout_in(retiled, {.minor_to_major_only = true}));
  CHECK(!tiled.matches_layout_in(shape("(f32[2,3]{0,1})"), {.minor_to_major_only = true}));
  CHECK(tiled.matches_layout_in(plain, {.ignore_fully_empty_tiling = true}));
  CHECK(xs::ShapeLayout(plain).matches_layout_in(retiled, {.ignore_fully_empty_tiling = true}));
  CHECK(!tiled.matches_layout_in(retiled, {.ignore_fully_empty_tiling = true}));
}

TEST_CASE("a computation has a layout for each parameter and for its result") {
  const xs::ProgramShape program{{shape("f32[2,3]{0,1}"), shape("s32[]")}, shape("f32[2]")};
  xs::ComputationLayout layout(program);
  CHECK(layout.program_shape() == program);
  layout.parameters[1].clear();
  CHECK(!layout.layout_is_set());
  layout.set_to_default_layout();
  CHECK(layout.layout_is_set());
  CHECK(layout != xs::ComputationLayout(program));
  CHECK(xs::to_string(layout) == "(f32[2,3]{1,0}, s32[])->f32[2]{0}");
}
