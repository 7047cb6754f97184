#include "hlo/support.hpp"

namespace {

const std::string clean = R"(HloModule scale, entry_computation_layout={(f32[2], f32[])->f32[2]}
ENTRY main {
  x = f32[2] parameter(0), metadata={op_name="größe 😀"}
  a = f32[] parameter(1)
  wide = f32[2] broadcast(a), dimensions={}
  ROOT y = f32[2] multiply(x, wide)
}
)";

std::string replaced(std::string text, const std::string& old, const std::string& replacement) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += replacement.size())
    text.replace(at, old.size(), replacement);
  return text;
}

std::string utf16(const std::string& text, bool big_endian) {
  const std::size_t name = text.find("größe 😀");
  const std::string rest = text.substr(name + std::string_view("größe 😀").size());
  std::u16string units = u"\ufeff";
  units.append(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(name)).append(u"größe 😀");
  units.append(rest.begin(), rest.end());
  std::string bytes;
  for (const char16_t unit : units)
    for (const bool high : {big_endian, !big_endian}) bytes += static_cast<char>(high ? unit >> 8 : unit & 0xff);
  return bytes;
}

std::string calls_of_depth(std::int64_t depth) {
  std::string text = "f1 { x = f32[] parameter(0) }\n";
  for (std::int64_t i = 2; i <= depth; ++i)
    text += xs::detail::format("f{} { x = f32[] parameter(0) y = call(x), to_apply=f{} }\n", i, i - 1);
  return text;
}

}  // namespace

TEST_CASE("a module reads the same however it was saved") {
  const std::string windows = replaced(clean, "\n", "\r\n");
  const std::string variants[] = {
      windows,
      "\xef\xbb\xbf" + clean,
      utf16(windows, false),
      utf16(clean, true),
      replaced(replaced(clean, ", ", ",\t"), "  ", "\t"),
      "// exported today\n\n" + replaced(replaced(clean, "\n", " // größe\n"), ", ", ", /* next */ "),
      clean.substr(0, clean.size() - 1),
      replaced(clean, "\n", " "),
  };
  for (const std::string& text : variants) CHECK(printed(text) == printed(clean));
}

TEST_CASE("sigils, signatures, operand shapes, debug tables and result shapes are optional") {
  CHECK(printed(R"(HloModule scale
FileNames
1 "model.py"
FileLocations
1 {file_name_id=1 line=5}
%main (x: f32[2], a: f32[]) -> f32[2]{0} {
  %x = f32[2]{0} parameter(0), metadata={op_name="größe 😀" stack_frame_id=1}
  %a = f32[] parameter(1)
  %wide = f32[2]{0} broadcast(f32[] %a)
  %y = multiply(f32[2]{0} %x, %wide)
})") == printed(clean));
}

TEST_CASE("parameters are listed by number, wherever they stand, and the root need not be last") {
  const auto computation = xs::parse_hlo("f { b = s8[] parameter(1) ROOT a = u8[3] parameter(0) c = negate(b) }");
  CHECK(xs::to_string(computation.value().program_shape()) == "(a: u8[3], b: s8[]) -> u8[3]");
}

TEST_CASE("what is often mistaken for HLO text is named, with the remedy") {
  const std::pair<std::string, const char*> cases[] = {
      {"", "m.hlo:1:1: the text is empty"},
      {" \r\n// nothing\n", "the text is empty"},
      {"module @jit_f attributes {mhlo.num_replicas = 1 : i32} {\n", "StableHLO (MLIR), not HLO text; read it with"},
      {"#loc1 = loc(\"x\")\nmodule @jit_f {", "StableHLO"},
      {"ML\xefR\x0dStableHLO_v1", "MLIR bytecode"},
      {"\n\5jit_f\x12\6main.1\x1a\xb0\1", "perhaps a serialized HloModuleProto"},
      {"name: \"jit_f\"\nentry_computation_name: \"main\"", "HloModuleProto in text form"},
      {"\x93NUMPY\1", "this is a NumPy file"},
      {"'HloModule f\\n'", "not its repr"},
      {utf16(clean, false).substr(2), "UTF-16 without a byte-order mark"},
  };
  for (const auto& [text, cause] : cases) CHECK(error(text) == doctest::Contains(cause));
}

TEST_CASE("a slip is reported at its line and column, with what was probably meant") {
  const char* const cases[][3] = {
      {"multiply", "mutliply", "m.hlo:6:19: mutliply is not an opcode that xshape supports; did you mean multiply?"},
      {"multiply", "mul", "did you mean mulhi or multiply?"},
      {"x, wide", "x, wid", "m.hlo:6:31: operand wid is not defined above in main; did you mean wide?"},
      {"dimensions", "dimension", "broadcast has no attribute dimension that xshape knows; did you mean dimensions?"},
      {"dimensions={}", "dimensions={}, dimensions={}", "the attribute dimensions is given twice"},
      {"x, wide", "x, a", "m.hlo:6:19: multiply"},
      {"x, wide", "f32[3] x, wide", "operand x is written as f32[3], but its shape is f32[2]"},
      {"x, wide", "x, negate(x)", "give this instruction a line of its own"},
      {"multiply(x, wide)", "call(x), to_apply=main", "no computation main is defined above"},
      {"multiply(x, wide)", "transpose(x)", "transpose needs the attribute dimensions"},
      {"multiply(x, wide)", "compare(x, x), direction=LESS", "expected one of EQ NE LT LE GT GE, but found 'LESS'"},
      {"ROOT y", "ROOT x", "x is defined twice in main"},
      {"  wide =", "  ROOT wide =", "computation main has a ROOT already"},
      {"parameter(1)", "parameter(2)", "must run from 0 to 1 without gaps"},
      {"parameter(1)", "parameter(0)", "parameters x and a of main both have number 0"},
      {"->f32[2]", "->f32[3]", "entry_computation_layout gives the result the shape f32[3]"},
      {"ENTRY main", "ENTRY main (x: f32[2]) -> f32[2]", "the signature lists 1 parameters, but main has 2"},
      {"x, wide", "x,\xc2\xa0wide", "not printable ASCII"},
      {"  ROOT", "/* ROOT", "this comment is never closed"},
  };
  for (const auto& [old, slip, cause] : cases) CHECK(error(replaced(clean, old, slip)) == doctest::Contains(cause));
  CHECK(error(clean + clean) == "m.hlo:8:1: a second module starts here; a file holds one");
}

TEST_CASE("a module that is cut anywhere is refused") {
  for (std::size_t size = 1; size + 1 < clean.size(); ++size) {
    CAPTURE(size);
    CHECK(error(clean.substr(0, size)) == doctest::Contains("is the file truncated?"));
  }
}

TEST_CASE("a module that is cut between computations is refused") {
  const std::string header = "HloModule m, entry_computation_layout={(f32[3])->f32[]}";
  CHECK(error(header + samples::reducers) == doctest::Contains("is the file truncated?"));
}

TEST_CASE("calls nest as deep as the limit and no deeper") {
  CHECK(xs::parse_hlo(calls_of_depth(xs::max_call_depth)).ok());
  CHECK(error(calls_of_depth(xs::max_call_depth + 1)) == doctest::Contains("nests calls more than 128 deep"));
}

TEST_CASE("short lines cannot make tuples without bound") {
  std::string text = "main { t0 = f32[] parameter(0)\n";
  for (int i = 1; i <= 14; ++i) text += xs::detail::format("t{} = tuple(t{}, t{})\n", i, i - 1, i - 1);
  text += "wide = tuple(t14";
  for (int i = 0; i < 10'000; ++i) text += ", t14";
  CHECK(error(text + ") }") == doctest::Contains("too large for a module of this length"));
}
