// ShapeProto and ProgramShapeProto. The bytes of the valid ones are those that jaxlib 0.10.2 writes.
#include "xshape/shape/proto.hpp"

#include <random>

#include "support.hpp"

static_assert(*xs::shape_from_proto(xs::to_proto(shape("(f32[<=2,?]{0,1:T(2)})"))) == shape("(f32[<=2,?]{0,1:T(2)})"));
static_assert([] {
  xs::ProgramShape program;
  program.parameters.push_back(shape("s8[2]{0:T(2)}"));
  program.parameter_names.push_back("x");
  return *xs::program_shape_from_proto(xs::to_proto(program)) == program;
}());

namespace {

std::string bytes(const std::string& hex) {
  std::string result;
  for (std::size_t i = 0; i < hex.size(); i += 2) result += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return result;
}

const char* const written_by_xla[][2] = {
    {"f32[]", "100b2a03800101"},
    {"s32[2,300]{0,1}", "10041a0302ac022a070a02000180010132020000"},
    {"bf16[<=8,?]", "10101a0b08808080808080808080012a070a02010080010132020101"},
    {"u8[5]{0:T(*,4)(2)L(4)E(8)S(1)}",
     "10061a01052a1e0a0100320d0a0b808080808080808080010432030a010238084001800104320100"},
    {"(token[], (), pred[1])", "100d220210112202100d221010011a01012a060a0100800101320100"},
};

}  // namespace

TEST_CASE("a shape's proto is XLA's, byte for byte") {
  for (const auto& row : written_by_xla) {
    CHECK(xs::to_proto(shape(row[0])) == bytes(row[1]));
    CHECK(*xs::shape_from_proto(bytes(row[1])) == shape(row[0]));
  }
}

TEST_CASE("a program shape's proto is XLA's, byte for byte") {
  const xs::ProgramShape program{{shape("f32[2]"), shape("s32[]")}, shape("s32[]"), {"x", "y"}};
  const std::string proto =
      bytes("0a10100b1a01022a060a01008001013201000a0710042a03800101120710042a038001011a01781a0179");
  CHECK(xs::to_proto(program) == proto);
  CHECK(*xs::program_shape_from_proto(proto) == program);
  CHECK(message(xs::program_shape_from_proto("")) == "ProgramShapeProto: 0 is not the number of an element type");
  CHECK(message(xs::program_shape_from_proto(proto + bytes("1a00"))) == "ProgramShapeProto: 2 parameters have 3 names");
}

TEST_CASE("other encodings of a shape are read") {
  const char* const rows[][2] = {
      {"100b18021803", "f32[2,3]"},                                // not packed, with no layout and no marks
      {"100b1a01022a050a01002001", "f32[2]{0}"},                   // an old writer's dense format, and no tail padding
      {"1a0202032a0208002a0408014001100b", "f32[2,3]{0,1:S(1)}"},  // out of order, with the layout in two parts
      {"100b1a01022a090a01004a01006a0101", "f32[2]{0}"},           // levels that are all dense
      {"100b78017a0161790102030405060708"
       "7d010203047b78017b7c7c",
       "f32[]"},  // unknown fields of each wire type
  };
  for (const auto& row : rows) CHECK(text(*xs::shape_from_proto(bytes(row[0]))) == row[1]);
}

TEST_CASE("malformed protos are refused with the cause") {
  const char* const rows[][2] = {
      {"", "0 is not the number of an element type"},
      {"1022", "34 is not the number of an element type"},
      {"108b02", "267 is not the number of an element type"},
      {"10", "the bytes end inside a field"},
      {"100b1a0502", "the bytes end inside a field"},
      {"100b1affffffffffffffffff01", "the bytes end inside a field"},
      {"10ffffffffffffffffff02", "a number has more than 64 bits"},
      {"100b00", "0 is not the tag of a field"},
      {"100b16", "22 is not the tag of a field"},
      {"100b7c", "field 15 ends a group that has not started"},
      {"100b7b74", "field 14 ends the group that field 15 started"},
      {"12010b", "field 2 has wire type 2, but must have 0"},
      {"100b1a020203320101", "2 dimensions have 1 dynamic marks, but need none or one each"},
      {"100b1880808080808080808001", "size -9223372036854775808 is negative"},
      {"100b2202100b", "f32 shapes have no tuple elements"},
      {"100d1802", "tuple shapes have no dimensions"},
      {"100b18022a00", "layout {} is not a permutation of the 1 dimensions of f32[2]"},
      {"100b2a022002", "layout field 4 describes a sparse, physical or split layout, and xshape has only dense ones"},
      {"100b2a024801", "layout field 9 describes a sparse, physical or split layout, and xshape has only dense ones"},
      {"100b2a038a0100",
       "layout field 17 describes a sparse, physical or split layout, and xshape has only dense ones"},
  };
  for (const auto& row : rows)
    CHECK(message(xs::shape_from_proto(bytes(row[0]))) == std::string("ShapeProto: ") + row[1]);
}

TEST_CASE("nesting in a proto is limited") {
  xs::DynShape nested = shape("f32[]");
  for (int depth = 0; depth < xs::max_tuple_depth; ++depth) nested = xs::DynShape::tuple({nested});
  CHECK(xs::shape_from_proto(xs::to_proto(nested)).ok());
  CHECK(message(xs::shape_from_proto(xs::to_proto(xs::DynShape::tuple({nested})))) ==
        "ShapeProto: tuples are nested more than 64 deep");
  CHECK(message(xs::shape_from_proto(repeated("\x7b", 100000))) == "ShapeProto: groups are nested more than 64 deep");
}

TEST_CASE("a damaged proto is refused, or gives a valid shape that is written and read again") {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string proto = bytes(written_by_xla[round % 5][1]);
    for (int i = 0; i <= round % 3; ++i)
      proto[random() % proto.size()] = static_cast<char>(random() >> (i == 0 ? 27 : 24));
    const xs::Result<xs::DynShape> read = xs::shape_from_proto(proto);
    if (!read.ok()) continue;
    ++accepted;
    REQUIRE(xs::validate(*read).ok());
    REQUIRE(*xs::shape_from_proto(xs::to_proto(*read)) == *read);
  }
  CHECK(accepted > 100);
}
