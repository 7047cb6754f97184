// Reads a named size, and divides one. Each needs the other, since a quotient is kept as its text.
//
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = name | number | "(" sum ")"
//   name    = (letter | "_") {letter | digit | "_"}
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/shape/scanner.hpp"
#include "xshape/shape/write_formula.hpp"

namespace xshape::detail {

constexpr bool is_one_name(std::string_view text) {
  Scanner in(text);
  return is_letter(in.peek_raw()) && in.word().size() == text.size();
}

constexpr Formula rounded_down(const Formula& dividend, std::int64_t divisor);

/// What `/` means in a size. A divisor that has a name must divide exactly.
constexpr Formula quotient_of(const Formula& dividend, const Formula& divisor) {
  if (divisor.is_number() && divisor.constant() > 0) return rounded_down(dividend, divisor.constant());
  return dividend / divisor;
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
      if (divides) result = quotient_of(result, next);
      if (!divides) result = result * next;
      if (divides && were_known && !result.is_known()) fail("a divisor must be a positive number, or divide exactly");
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

/// A factor such as `((H+1)/2)`, taken apart.
struct Quotient {
  constexpr explicit Quotient(std::string_view factor) {
    std::size_t slash = factor.size() - 1;
    while (factor[slash] != '/') --slash;
    Scanner above(factor.substr(1, slash - 1));
    dividend = FormulaReader{above}.sum();
    Scanner(factor.substr(slash + 1)).integer(divisor);
  }

  Formula dividend;
  std::int64_t divisor = 1;
};

/// Since x/2 + (x+1)/2 is x, a half can be written in two ways. This takes the one with fewer terms, or else x/2.
XSHAPE_COLD constexpr Formula with_plainest_halves(const Formula& formula) {
  if (formula.terms().size() < 2) return formula;
  for (const Term& term : formula.terms()) {
    if (!term.is_one_quotient()) continue;
    const Quotient half(term.name_at(0));
    if (half.divisor != 2) continue;
    const Formula other_way = half.dividend - rounded_down(half.dividend + 1, 2);
    const Formula rewritten = formula - Formula(term) + other_way * term.coefficient;
    const std::int64_t saved = formula.terms().size() - rewritten.terms().size();
    if (rewritten.is_known() && saved + half.dividend.constant() > 0) return with_plainest_halves(rewritten);
  }
  return formula;
}

/// What divides exactly stands outside, and a quotient of a quotient is one. So (H-1)/2 is (H+1)/2-1, and H/2/2 is H/4.
/// `divisor` is positive.
XSHAPE_COLD constexpr Formula rounded_down(const Formula& dividend, std::int64_t divisor) {
  if (!dividend.is_known() || divisor == 1) return dividend;
  const Formula plain = with_plainest_halves(dividend);
  const Formula rest = plain.remainders(divisor);
  Formula whole = (plain - rest) / divisor;
  if (rest.is_number()) return whole;
  if (!whole.is_zero()) return whole + rounded_down(rest, divisor);

  if (const std::int64_t common = rest.common_divisor(divisor); common > 1)
    return rounded_down(rounded_down(rest, common), divisor / common);
  for (const Term& term : rest.terms()) {
    if (!term.is_one_quotient() || term.coefficient != 1) continue;
    const Quotient inner(term.name_at(0));
    const Checked both = Checked(inner.divisor) * divisor;
    if (both.overflowed) return Formula::unknown();
    return rounded_down(inner.dividend + (rest - Formula(term)) * inner.divisor, both.value);
  }
  return Formula::named(format(rest.terms().size() == 1 ? "({}/{})" : "(({})/{})", rest, divisor));
}

}  // namespace xshape::detail
