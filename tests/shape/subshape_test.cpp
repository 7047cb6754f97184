// Paths into tuples, and deleting a dimension.
#include "xshape/shape/subshape.hpp"

#include "support.hpp"

static_assert(*xs::subshape(shape("(s8[], (f32[2]))"), {1, 0}) == shape("f32[2]"));
static_assert(*xs::delete_dimension(shape("f32[2,3]"), 0) == shape("f32[3]"));

TEST_CASE("a path reads and replaces one part of a nested tuple") {
  const xs::DynShape nested = shape("(s8[], (f32[2], ()), token[])");
  CHECK(*xs::subshape(nested, {}) == nested);
  CHECK(*xs::subshape(nested, {1, 1}) == shape("()"));
  CHECK(*xs::with_subshape(nested, {1, 0}, shape("(u8[1])")) == shape("(s8[], ((u8[1]), ()), token[])"));
  CHECK(xs::leaf_count(nested) == 3);
  CHECK(message(xs::subshape(nested, {0, 0})) ==
        "subshape: path {0,0} is not in (s8[], (f32[2], ()), token[]), since s8[] has no element 0");
  CHECK(!xs::subshape(nested, {-1}).ok());
  CHECK(!xs::with_subshape(nested, {3}, nested).ok());
}

TEST_CASE("the traversal visits each tuple before its elements") {
  const xs::DynShape nested = shape("(s8[], (f32[2], ()))");
  std::string paths;
  xs::for_each_subshape(nested, [&](const xs::DynShape& part, const xs::ShapeIndex& path) {
    CHECK(*xs::subshape(nested, path) == part);
    paths += xs::detail::format("{}", path).view();
  });
  CHECK(paths == "{}{0}{1}{1,0}{1,1}");
}

TEST_CASE("the layout follows a deleted dimension") {
  const xs::DynShape cube = shape("f32[2,<=3,4]{0,2,1:S(1)}");
  CHECK(text(*xs::delete_dimension(cube, 0)) == "f32[<=3,4]{1,0:S(1)}");
  CHECK(text(*xs::delete_dimension(cube, 1)) == "f32[2,4]{0,1:S(1)}");
  CHECK(text(*xs::delete_dimension(cube, 2)) == "f32[2,<=3]{0,1:S(1)}");
  CHECK(!xs::delete_dimension(cube.without_layout(), 2)->has_layout());
  CHECK(message(xs::delete_dimension(cube, 3)) ==
        "delete_dimension: f32[2,<=3,4] has rank 3, so it has no dimension 3");
  CHECK(message(xs::delete_dimension(shape("()"), 0)) == "delete_dimension: () is not an array");
}
