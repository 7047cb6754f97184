// Equality with each option, and hashing.
#include "xshape/shape/equality.hpp"

#include <unordered_set>

#include "support.hpp"

static_assert(xs::compatible(shape("f32[<=2,?]{0,1}"), shape("f32[2,5]")));
static_assert(xs::hash(shape("f32[2,3]")) == xs::hash(shape("f32[2,3]{1,0}")));

TEST_CASE("each option of equality ignores its own differences and no others") {
  const xs::Equality options[] = {
      {.ignore_layout = true},       {.ignore_tiles = true},           {.ignore_element_bits = true},
      {.ignore_memory_space = true}, {.ignore_tail_padding = true},    {.minor_to_major_only = true},
      {.ignore_element_type = true}, {.ignore_float_precision = true}, {.ignore_dynamic_marks = true}};
  // A column for each option: x where it makes the shape equal to f32[2,3].
  const char* const rows[][2] = {
      {"f32[2,3]{0,1}", "x........"},      {"f32[2,3]{1,0:T(2)}", "xx...x..."},
      {"f32[2,3]{1,0:E(8)}", "x.x..x..."}, {"f32[2,3]{1,0:S(1)}", "x..x.x..."},
      {"f32[2,3]{1,0:L(4)}", "x...xx..."}, {"s32[2,3]", "......x.."},
      {"bf16[2,3]", "......xx."},          {"f32[<=2,3]", "........x"},
      {"f32[2,?]", "........x"},           {"f32[2,4]", "........."},
      {"f32[<=3,3]", "........."},         {"f32[2,3,1]", "........."},
      {"(f32[2,3])", "........."},         {"token[]", "........."},
  };
  const xs::DynShape plain = shape("f32[2,3]");
  for (const auto& row : rows) {
    const xs::DynShape other = shape(row[0]);
    CAPTURE(other);
    CHECK(plain != other);
    CHECK(!xs::equal(plain, other));
    for (int i = 0; i < 9; ++i) {
      CAPTURE(i);
      CHECK(xs::equal(plain, other, options[i]) == (row[1][i] == 'x'));
      CHECK(xs::equal(xs::DynShape::tuple({other}), xs::DynShape::tuple({plain}), options[i]) == (row[1][i] == 'x'));
    }
  }
}

TEST_CASE("a shape without a layout equals only another without") {
  const xs::DynShape with = shape("f32[2]");
  CHECK(!xs::equal(with, with.without_layout()));
  CHECK(xs::equal(with.without_layout(), with.without_layout()));
  CHECK(xs::compatible(with, with.without_layout()));
  CHECK(with.without_layout().with_default_layout() == with);
}

TEST_CASE("shapes that differ in any part hash apart, and serve as keys") {
  std::unordered_set<xs::DynShape> shapes;
  std::unordered_set<std::size_t> hashes;
  for (const char* each :
       {"f32[2,3]", "f32[2,3]{1,0}", "f32[3,2]", "s32[2,3]", "f32[<=2,3]", "f32[?,3]", "f32[2,3]{0,1}",
        "f32[2,3]{1,0:T(2)}", "f32[2,3]{1,0:S(2)}", "f32[2,3]{1,0:E(2)}", "(f32[2,3])", "((), ())", "((()))"}) {
    shapes.insert(shape(each));
    hashes.insert(xs::hash(shape(each)));
  }
  CHECK(shapes.size() == 12);
  CHECK(hashes.size() == 12);
}
