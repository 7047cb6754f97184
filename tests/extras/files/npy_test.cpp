#include "xshape/extras/npy.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>

#include "extras/files/files.hpp"

namespace {

using xshape::ElementType;
using xshape::Literal;

const Literal matrix = Literal::from<float>({2, 3}, {1, 2, 3, 4, 5, 6});
const std::string matrix_data = files::bytes_of<float>({1, 2, 3, 4, 5, 6});

std::string refusal_of(const std::string& bytes, ElementType type = ElementType::invalid) {
  return xshape::parse_npy(bytes, type).error().message();
}

}  // namespace

TEST_CASE("npy versions 1 to 3 hold the same array") {
  for (const char version : {'\1', '\2', '\3'})
    CHECK(xshape::parse_npy(files::npy("<f4", "(2, 3)", matrix_data, false, version)).value() == matrix);
}

TEST_CASE("an npy header may be spelled as any Python would") {
  for (const char* header : {R"({"shape": (2,3), "fortran_order": False, "descr": "=f4"})",
                             "{'descr':'f4','fortran_order':False,'shape':(2L, 3L,),}    "})
    CHECK(xshape::parse_npy(files::npy_with_header(header, matrix_data)).value() == matrix);
}

TEST_CASE("an array in Fortran order is read in logical order") {
  const std::string columns = files::bytes_of<float>({1, 4, 2, 5, 3, 6});
  CHECK(xshape::parse_npy(files::npy("<f4", "(2, 3)", columns, true)).value() == matrix);
  CHECK(xshape::parse_npy(files::npy("|u1", "(2, 2, 2)", "\1\5\3\7\2\6\4\10", true)).value() ==
        Literal::from<std::uint8_t>({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST_CASE("big-endian elements are swapped, each part of a complex number on its own") {
  CHECK(xshape::parse_npy(files::npy(">i2", "(2,)", "\1\2\xff\xfe")).value() ==
        Literal::from<std::int16_t>({2}, {258, -2}));
  CHECK(xshape::parse_npy(files::npy(">c8", "()", "abcdefgh")).value() ==
        xshape::parse_npy(files::npy("<c8", "()", "dcbahgfe")).value());
}

TEST_CASE("scalars and empty arrays are arrays too") {
  CHECK(xshape::parse_npy(files::npy("<f8", "()", files::bytes_of<double>({2.5}))).value() == Literal::scalar(2.5));
  CHECK(xshape::parse_npy(files::npy("<i4", "(3, 0)", "", true)).value() == Literal::from<std::int32_t>({3, 0}, {}));
}

TEST_CASE("any byte but 0 is a true pred") {
  CHECK(xshape::parse_npy(files::npy("|b1", "(3,)", {"\0\1\xff", 3})).value() ==
        Literal::from<bool>({3}, {false, true, true}));
}

TEST_CASE("raw bytes take the type that the caller names") {
  const std::string two = files::npy("<V2", "(1,)", {"\0\x40", 2});
  CHECK(float{xshape::parse_npy(two, ElementType::bf16).value().get<xshape::bf16>({0})} == 2);
  CHECK(xshape::parse_npy(two)->shape().element_type() == ElementType::bf16);
  CHECK(refusal_of(files::npy("|V2", "(1,)", "ab")) ==
        "the dtype |V2 is raw bytes; name the element type that they hold, such as bf16");
  const std::string byte = files::npy("|V1", "()", "\x44");
  CHECK(float{xshape::parse_npy(byte, ElementType::f8e5m2).value().get<xshape::f8e5m2>()} == 4);
  CHECK(float{xshape::parse_npy(byte, ElementType::f8e4m3fn).value().get<xshape::f8e4m3fn>()} == 3);
}

TEST_CASE("what is nearly an npy file is refused with the cause") {
  const std::string good = files::npy("<f4", "(2, 3)", matrix_data);
  const std::pair<std::string, const char*> cases[] = {
      {"", "the file is empty"},
      {"1,2,3\n", "save the array with np.save"},
      {files::npz({{"x", good}}), "an .npz archive"},
      {good.substr(0, 30), "truncated in its header"},
      {good.substr(0, good.size() - 1), "is truncated: f32[2,3] takes 24 bytes, but it holds 23"},
      {good + good, "more than one array"},
      {files::npy("<f4", "()", "abcd", false, 4), "version 4.0"},
      {files::npy("<f4", "(-1,)", ""), "header is damaged"},
      {files::npy("<f4", "(4294967296, 4294967296)", ""), "overflows"},
      {files::npy("<f4", "(1000000000000,)", ""), "is truncated"},
      {files::npy("|O", "(1,)", ""), "Python objects"},
      {files::npy("<U3", "(1,)", ""), "not a type of number"},
      {files::npy_with_header("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", ""), "structured"},
  };
  for (const auto& [bytes, cause] : cases)
    CHECK(doctest::String(refusal_of(bytes).c_str()) == doctest::Contains(cause));
  for (std::size_t size = 0; size < good.size(); ++size) CHECK(!xshape::parse_npy(good.substr(0, size)));
  CHECK(refusal_of(files::npy("<f8", "(3,)", matrix_data), ElementType::f32) ==
        "the data is float64, but f32 is wanted; convert it with .astype(\"float32\")");
}

TEST_CASE("a written file is what np.save writes, in C order whatever the view's strides") {
  const std::string fields = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
  const std::string want = files::npy_with_header(fields + std::string(117 - fields.size(), ' '), matrix_data);
  CHECK(xshape::to_npy(matrix.view()).value() == want);

  const Literal columns = Literal::from<float>({3, 2}, {1, 4, 2, 5, 3, 6});
  const xshape::LiteralView turned = {ElementType::f32, columns.view().data, {2, 3}, {1, 2}};
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("xshape-npy-" + std::to_string(getpid()));
  fs::create_directories(folder / "taken");
  for (const xshape::LiteralView& view : {matrix.view(), turned}) {
    xshape::save_npy(folder / "größe.npy", view).value();
    CHECK(xshape::read_file(folder / "größe.npy").value() == want);
    CHECK(xshape::load_npy(folder / "größe.npy").value() == matrix);
  }
  CHECK(xshape::save_npy(folder / "taken", turned).error().message().contains("Is a directory"));
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 2);
  CHECK(xshape::load_npy(folder / "absent.npy").error().message().contains("absent.npy: No such file"));
  fs::remove_all(folder);
}
