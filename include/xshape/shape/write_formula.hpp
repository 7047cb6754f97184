// The one spelling of a formula.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/format.hpp"
#include "xshape/shape/formula.hpp"
#include "xshape/shape/limits.hpp"

namespace xshape::detail {

/// Without its sign.
constexpr void write_term(Writer& out, const Term& term) {
  const std::int64_t count = term.coefficient < 0 ? -term.coefficient : term.coefficient;
  if (count == 1 && term.is_one_quotient()) {
    out << view_of(term.letters + 1, term.length - 3);  // It needs no parentheses.
    return;
  }
  const bool shows_count = count != 1 || term.degree == 0;
  if (shows_count) out << count;
  for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1)
    out << (shows_count || i != 0 ? "*" : "") << term.name_at(i);
}

/// Multiplied out, with the terms that are taken away last: 2*a*b+c-1.
constexpr Writer& operator<<(Writer& out, const Formula& formula) {
  const char* plus = "";
  for (const Term& term : formula.terms()) {
    if (term.coefficient < 0) continue;
    write_term(out << plus, term);
    plus = "+";
  }
  for (const Term& term : formula.terms())
    if (term.coefficient < 0) write_term(out << '-', term);
  return formula.terms().empty() ? out << '0' : out;
}

/// formula = factor * times + rest, for the first factor that most of its terms have.
struct Factoring {
  constexpr explicit Factoring(const Formula& formula) {
    for (const Term& term : formula.terms()) {
      for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1) {
        Formula others;
        for (Term each : formula.terms())
          if (each.divide(term.name_at(i))) others = others + Formula(each);
        if (others.terms().size() <= times.terms().size()) continue;
        factor = Formula::named(term.name_at(i));
        times = others;
      }
    }
    rest = formula - factor * times;
  }

  Formula factor;
  Formula times;
  Formula rest;
};

/// With common factors taken out: a*(b+c), (a+1)*(b-2). Text has no sign in front, so the formula is not negative.
XSHAPE_COLD constexpr Text factored(const Formula& formula, bool is_operand = false) {
  const auto [factor, times, rest] = Factoring(formula);
  const std::int64_t sign = times.is_negative() ? -1 : 1;
  const Formula more = rest / times;
  Text text;
  if (times.terms().size() < 2) {
    text = format("{}", formula);
    if (formula.terms().size() == 1 && !formula.terms()[0].is_one_quotient()) return text;
  } else if (more.is_known()) {
    return format("{}*{}", factored((factor + more) * sign, true), factored(times * sign, true));
  } else if (sign < 0) {
    text = format("{}-{}", factored(rest), factored(0 - factor * times));
  } else if (rest.is_negative()) {
    text = format("{}-{}", factored(factor * times), factored(0 - rest, true));
  } else {
    text = format("{}+{}", factored(factor * times), factored(rest));
  }
  if (is_operand) return format("({})", text);
  return text;
}

/// Multiplied out, unless that is too long for a size.
constexpr Text spelling_of(const Formula& formula) {
  Text text = format("{}", formula);
  if (text.size() > max_formula_length) return factored(formula);
  return text;
}

}  // namespace xshape::detail
