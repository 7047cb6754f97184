// Reads a named size.
//
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = name | number | "(" sum ")"
//   name    = (letter | "_") {letter | digit | "_"}
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/shape/formula.hpp"
#include "xshape/shape/limits.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape::detail {

constexpr bool is_one_name(std::string_view text) {
  Scanner in(text);
  return is_letter(in.peek_raw()) && in.word().size() == text.size();
}

/// The first fault stays in `failure`, and the scanner stays at it.
struct FormulaReader {
  Scanner& in;
  const char* failure = nullptr;
  bool has_names = false;

  constexpr Formula sum(std::int64_t depth = 0) {
    Formula result = product(depth);
    while (failure == nullptr && (in.peek() == '+' || in.peek() == '-')) {
      const std::int64_t sign = in.peek() == '+' ? 1 : -1;
      in.advance();
      result = result + product(depth) * sign;
    }
    return result;
  }

  constexpr Formula product(std::int64_t depth) {
    Formula result = factor(depth);
    while (failure == nullptr && (in.peek() == '*' || in.peek() == '/')) {
      const bool divides = in.peek() == '/';
      in.advance();
      const Formula next = factor(depth);
      const bool were_known = result.is_known() && next.is_known();
      if (divides) result = result / next;
      if (!divides) result = result * next;
      if (divides && were_known && !result.is_known()) fail("a division in a size must be exact");
    }
    return result;
  }

  constexpr Formula factor(std::int64_t depth) {
    if (in.accept('(')) {
      if (depth == max_formula_depth) return fail("the parentheses of a size nest too deep");
      Formula inner = sum(depth + 1);
      if (failure == nullptr && !in.accept(')')) fail("expected ) in the size");
      return inner;
    }
    if (is_letter(in.peek())) {
      has_names = true;
      return Formula::named(in.word());
    }
    std::int64_t number = 0;
    if (!is_digit(in.peek())) return fail("expected a name, a number or ( in the size");
    if (!in.integer(number)) return fail("this number does not fit in 64 bits");
    return number;
  }

  constexpr Formula fail(const char* why) {
    if (failure == nullptr) failure = why;
    return Formula::unknown();
  }
};

}  // namespace xshape::detail
