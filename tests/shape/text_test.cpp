// Reading, printing and validating shapes.
#include <sstream>

#include "support.hpp"

static_assert(xs::to_string_with_layout(shape("(f32[2,<=3,?]{0,1,2:T(2,*,4)E(32)}, token[])")) ==
              "(f32[2,<=3,?]{0,1,2:T(2,*,4)E(32)}, token[])");
static_assert(!xs::parse_shape("f32[2").ok());

TEST_CASE("canonical text reads back as itself") {
  for (const char* canonical :
       {"f32[]", "pred[0]{0}", "s4[2,3]{0,1}", "bf16[<=8,?,1]{2,1,0}", "token[]", "opaque[]", "()", "((), (s32[]))",
        "f32[]{:T(128)}", "u8[5,7]{1,0:T(8,128)(*,2)L(4)E(8)S(1)}", "pred[9223372036854775807]{0}",
        "pred[<=9223372036854775807]{0}", "(u1[], u2[], u4[], u8[], u16[], /*index=5*/u32[])"})
    CHECK(text(shape(canonical)) == canonical);
}

TEST_CASE("other spellings are made canonical") {
  CHECK(text(shape("f32[2,3]")) == "f32[2,3]{1,0}");
  CHECK(text(shape(" ( f32 [ 2 , <= 3 ] /* a */ , s8[]) // b")) == "(f32[2,<=3]{1,0}, s8[])");
  CHECK(text(shape("f32[2]{0:L(1)E(0)S(0)}")) == "f32[2]{0}");
}

TEST_CASE("to_string leaves layouts out, and << prints them") {
  const xs::DynShape value = shape("(f32[2,3]{0,1}, s32[?])");
  std::ostringstream out;
  out << value << ' ' << value.without_layout() << ' ' << value.elements()[0].layout() << ' ' << xs::bounded(3);
  CHECK(xs::to_string(value) == "(f32[2,3], s32[?])");
  CHECK(out.str() == "(f32[2,3]{0,1}, s32[?]{0}) (f32[2,3], s32[?]) {0,1} <=3");
}

TEST_CASE("every element type has a name that finds it") {
  int count = 0;
  for (int i = 0; i < 256; ++i) {
    const auto type = static_cast<xs::ElementType>(i);
    if (xs::name_of(type) == "invalid") continue;
    CHECK(xs::element_type_named(xs::name_of(type)) == type);
    ++count;
  }
  CHECK(count == 35);
  CHECK(xs::element_type_named("f3") == xs::ElementType::invalid);
  CHECK(xs::element_type_named("") == xs::ElementType::invalid);
}

TEST_CASE("bad text is refused with its column and cause") {
  const char* const rows[][2] = {
      {"", "column 1: expected a shape such as f32[2,3], but the text ends"},
      {"float[2]", "column 1: float is not an element type such as f32, s32 or pred"},
      {"f32[2 3]", "column 7: expected a comma or ] after a size, but found 3"},
      {"f32[-1]", "column 5: expected a size such as 3, <=3 or ?, which cannot be negative"},
      {"f32[<=?]", "column 7: expected a bound, but found ?"},
      {"f32[9223372036854775808]", "column 5: this number does not fit in 64 bits"},
      {"f32[2]]", "column 7: expected the end of the shape, but found ]"},
      {"(f32[],)", "column 8: expected a shape such as f32[2,3], but found )"},
      {"/* f32[]", "column 1: this comment is never closed"},
      {"token[1]", "column 1: token shapes have no dimensions"},
      {"f32[2,3]{0,0}", "column 1: layout {0,0} is not a permutation of the 2 dimensions of f32[2,3]"},
      {"f32[2]{0:T(0)}", "column 1: tile size 0 of f32[2] is not positive"},
      {"f32[2]{0:T(*)}", "column 1: a tile of f32[2] ends in *, which has nothing to merge into"},
      {"f32[2]{0:L(0)}", "column 1: tail padding 0 of f32[2] is not positive"},
      {"f32[2]{0:S(1)E(4)}",
       "column 14: expected } to end the layout, whose fields are T, L, E, S and M in that order, but found E"},
      {"f32[0,2305843009213693952]",
       "column 1: f32[0,2305843009213693952] is too large: its size in bytes overflows 64 bits"},
  };
  for (const auto& [bad, why] : rows) CHECK(message(xs::parse_shape(bad)) == "shape " + std::string(bad) + ", " + why);
}

TEST_CASE("rank, depth and tuple elements are accepted up to their limits") {
  const auto of_rank = [](long rank) { return xs::parse_shape("f32[" + repeated("1,", rank - 1) + "1]"); };
  const auto of_depth = [](long depth) {
    return xs::parse_shape(repeated("(", depth) + "f32[]" + repeated(")", depth));
  };
  const auto of_length = [](long length) { return xs::parse_shape("(" + repeated("(),", length - 1) + "())"); };
  CHECK(of_rank(xs::max_rank).ok());
  CHECK(message(of_rank(xs::max_rank + 1)).ends_with("rank 65 is above the limit of 64"));
  CHECK(of_depth(xs::max_tuple_depth).ok());
  CHECK(message(of_depth(xs::max_tuple_depth + 1)).ends_with("tuples are nested more than 64 deep"));
  CHECK(!of_depth(100000).ok());
  CHECK(of_length(xs::max_tuple_elements).ok());
  CHECK(message(of_length(xs::max_tuple_elements + 1)).ends_with("a tuple has more than 65536 elements in all"));
}

TEST_CASE("a shape made by hand is checked by validate") {
  const xs::DynShape matrix(xs::ElementType::f32, {2, 3});
  CHECK(xs::validate(matrix.with_layout({{0, 1}})).ok());
  CHECK(!xs::validate(matrix.with_layout({{0}})).ok());
  CHECK(!xs::validate(matrix.with_layout({.minor_to_major = {0, 1}, .element_bits = -1})).ok());
  CHECK(!xs::validate(xs::DynShape(xs::ElementType::invalid)).ok());
  CHECK(!xs::validate(xs::DynShape::tuple({matrix, matrix.with_element_type(xs::ElementType::token)})).ok());
  CHECK_THROWS_WITH(xs::DynShape(xs::ElementType::f32, {-1}), "size -1 is negative");
  CHECK_THROWS_WITH(matrix.dim(2), "a shape of rank 2 has no dimension 2");
}

TEST_CASE("counts take a bound as the size, and are -1 where a size is unknown") {
  CHECK(xs::element_count(shape("f32[]")) == 1);
  CHECK(xs::element_count(shape("(f32[2,<=3], token[], s4[5])")) == 11);
  CHECK(xs::byte_size(shape("(f32[2,<=3], token[], s4[5])")) == 29);
  CHECK(xs::element_count(shape("f32[0,?]")) == 0);
  CHECK(xs::element_count(shape("(f32[2], f32[?])")) == -1);
  CHECK(xs::byte_size(shape("(pred[9223372036854775807], pred[1])")) == -1);
  CHECK(shape("(f32[2], (s8[3]))").is_static());
  CHECK(!shape("(f32[2], (s8[<=3]))").is_static());
}

TEST_CASE("a program shape prints its names, and no layouts") {
  const xs::ProgramShape program{
      {shape("f32[2,3]{0,1}"), shape("s32[]")}, shape("(u8[], u8[], u8[], u8[], u8[], u8[1])"), {"x"}};
  CHECK(xs::to_string(program) == "(x: f32[2,3], (unknown): s32[]) -> (u8[], u8[], u8[], u8[], u8[], u8[1])");
  CHECK(xs::to_string(xs::ProgramShape{}) == "() -> ()");
}
