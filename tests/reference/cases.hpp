// Tests written as HLO: a few instructions on constants, and the value that they must give.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>
#include <string>
#include <xshape/exec/walk.hpp>
#include <xshape/hlo/parse.hpp>
#include <xshape/literal/print.hpp>

namespace cases {

namespace xs = xshape;

/// A computation `name` of the scalars x and y.
inline std::string binary_function(const std::string& name, const std::string& type, const std::string& body) {
  return name + " {\n x = " + type + "[] parameter(0)\n y = " + type + "[] parameter(1)\n" + body + "\n}\n";
}

/// `body` is the entry computation's instructions. The last is its result.
inline xs::Computation parse(const std::string& body, const std::string& functions = "") {
  return xs::parse_hlo("HloModule test\n" + functions + "ENTRY main {\n" + body + "\n}\n").value();
}

/// From a shape and its values, as in `f32[2] {1, 2}` or `(s32[], s32[]) (1, 2)`.
inline std::string constant(const std::string& name, const std::string& text) {
  const std::size_t end = text[0] == '(' ? text.find(") ") + 1 : text.find(' ');
  return name + " = " + text.substr(0, end) + " constant(" + text.substr(end + 1) + ")\n";
}

inline xs::Literal literal(const std::string& text) {
  return parse(constant("value", text)).module().constants[0].literal();
}

/// Any NaN matches any other. With no tolerance, the sign of a zero counts.
inline bool is_close(double got, double wanted, double tolerance) {
  if (std::isnan(wanted)) return std::isnan(got);
  if (tolerance == 0 || std::isinf(wanted)) return got == wanted && std::signbit(got) == std::signbit(wanted);
  return std::abs(got - wanted) <= tolerance * (wanted == 0 ? 1 : std::abs(wanted));
}

inline bool matches(const xs::Literal& got, const xs::Literal& wanted, double tolerance = 0) {
  bool same = got.shape() == wanted.shape();
  for (std::int64_t i = 0; same && i < got.leaves().size(); ++i) {
    const xs::LiteralView view = got.leaves()[i];
    const auto compare = [&](const std::byte* first, const std::byte* second) {
      const auto a = xs::detail::load(view.type, first);
      const auto b = xs::detail::load(view.type, second);
      same =
          same && a.integer == b.integer && is_close(a.real, b.real, tolerance) && is_close(a.imag, b.imag, tolerance);
    };
    xs::detail::for_each_element(compare, view, wanted.leaves()[i]);
  }
  return same;
}

inline void check_result(const xs::Result<xs::Literal>& got, const std::string& wanted, double tolerance = 0) {
  REQUIRE_MESSAGE(got.ok(), got.error().message());
  CHECK_MESSAGE(matches(*got, literal(wanted), tolerance), "got ",
                xs::detail::format("{} {}", got->shape(), to_string(*got)), ", wanted ", wanted);
}

inline void check_refusal(const xs::Result<xs::Literal>& got, const std::string& words) {
  CHECK_MESSAGE(got.error().message().contains(words), "wanted an error with `", words, "`, got `",
                got.error().message(), "`");
}

/// `op` is one instruction without its shape, which is that of `wanted`. Its operands are a, b, c and so on.
struct Case {
  std::string op;
  std::initializer_list<const char*> operands;
  std::string wanted;
  double tolerance = 0;
};

inline xs::Result<xs::Literal> run(const Case& each, const std::string& functions = "") {
  std::string body;
  char name = 'a';
  for (const char* operand : each.operands) body += constant({name++}, operand);
  const std::string result = constant("result", each.wanted);
  return xs::evaluate(parse(body + result.substr(0, result.find("constant(")) + each.op, functions), {});
}

inline void check(std::initializer_list<Case> all, const std::string& functions = "") {
  for (const Case& each : all) {
    INFO(each.op, " of ", std::string(each.operands.size() == 0 ? "nothing" : *each.operands.begin()));
    check_result(run(each, functions), each.wanted, each.tolerance);
  }
}

}  // namespace cases
