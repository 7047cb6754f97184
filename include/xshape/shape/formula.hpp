// The arithmetic of named sizes: polynomials in names, with integer coefficients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/core/format.hpp"
#include "xshape/core/small_vector.hpp"

namespace xshape::detail {

/// A coefficient times some names.
struct Term {
  static constexpr bool leaves_slots_unset = true;

  /// Where the name that starts at `start` ends.
  constexpr std::size_t end_of(std::size_t start) const {
    while (letters[start] != '*') ++start;
    return start;
  }
  constexpr std::string_view name_at(std::size_t start) const { return {letters + start, end_of(start) - start}; }

  /// False if there is no room.
  constexpr bool multiply(std::string_view name) {
    const std::size_t width = name.size() + 1;
    if (length + width > sizeof letters) return false;
    std::size_t place = 0;
    while (place < length && name_at(place) < name) place = end_of(place) + 1;
    for (std::size_t i = length; i > place; --i) letters[i - 1 + width] = letters[i - 1];
    for (std::size_t i = 0; i < width; ++i) letters[place + i] = i < name.size() ? name[i] : '*';
    length += width;
    ++degree;
    return true;
  }

  /// False if the name is not among its own.
  constexpr bool divide(std::string_view name) {
    std::size_t place = 0;
    while (place < length && name_at(place) != name) place = end_of(place) + 1;
    if (place == length) return false;
    for (length -= name.size() + 1; place < length; ++place) letters[place] = letters[place + name.size() + 1];
    --degree;
    return true;
  }

  /// Negative if this term is written before the other: by falling degree, and then alphabetically.
  constexpr int compare(const Term& other) const {
    if (degree != other.degree) return other.degree - degree;
    return std::string_view(letters, length).compare({other.letters, other.length});
  }

  std::int64_t coefficient = 0;
  int degree = 0;
  std::size_t length = 0;
  char letters[96]{};  // the names in alphabetical order, each followed by *
};

/// What cannot be held, an inexact quotient included, is unknown, and so is all that follows from it.
class Formula {
 public:
  constexpr Formula(std::int64_t number = 0) { add({number}); }

  static constexpr Formula unknown() {
    Formula result;
    result.is_known_ = false;
    return result;
  }

  static constexpr Formula named(std::string_view name) {
    Term term{1};
    return term.multiply(name) ? Formula(term) : unknown();
  }

  constexpr bool is_known() const { return is_known_; }
  constexpr bool is_number() const { return is_known_ && (terms_.empty() || terms_[0].degree == 0); }
  constexpr bool is_zero() const { return is_known_ && terms_.empty(); }
  /// Its value when every name is 0.
  constexpr std::int64_t constant() const {
    return terms_.empty() || terms_.back().degree != 0 ? 0 : terms_.back().coefficient;
  }
  /// Whether no values of the names make it positive, and some make it negative.
  constexpr bool is_negative() const {
    for (const Term& term : terms_)
      if (term.coefficient > 0) return false;
    return is_known_ && !terms_.empty();
  }
  constexpr const SmallVector<Term>& terms() const { return terms_; }

  friend constexpr Formula operator+(Formula lhs, const Formula& rhs) {
    lhs.add_product({1}, rhs);
    return lhs;
  }
  friend constexpr Formula operator-(Formula lhs, const Formula& rhs) {
    lhs.add_product({-1}, rhs);
    return lhs;
  }
  friend constexpr Formula operator*(const Formula& lhs, const Formula& rhs) {
    Formula product;
    product.is_known_ = lhs.is_known_ && rhs.is_known_;
    for (const Term& term : lhs.terms_) product.add_product(term, rhs);
    return product;
  }

  /// Long division, which takes the first term away until none is left.
  friend constexpr Formula operator/(Formula rest, const Formula& divisor) {
    if (!divisor.is_known_ || divisor.terms_.empty()) return unknown();
    const Term& lead = divisor.terms_[0];
    Formula quotient;
    while (rest.is_known_ && quotient.is_known_ && !rest.terms_.empty()) {
      Term term = rest.terms_[0];
      bool divides = term.coefficient % lead.coefficient == 0;
      for (std::size_t i = 0; divides && i < lead.length; i = lead.end_of(i) + 1)
        divides = term.divide(lead.name_at(i));
      if (!divides) return unknown();
      term.coefficient /= lead.coefficient;
      quotient.add(term);
      term.coefficient = -term.coefficient;
      rest.add_product(term, divisor);
    }
    quotient.is_known_ = quotient.is_known_ && rest.is_known_;
    return quotient;
  }

  /// The quotient rounded down, which is a formula if all but the constant divides. `divisor` is positive.
  constexpr Formula floor_divided(std::int64_t divisor) const {
    const std::int64_t remainder = constant() % divisor;
    return (*this - (remainder < 0 ? remainder + divisor : remainder)) / divisor;
  }

  /// The same value, given that `zero` is 0, with no multiple of its first term left. `zero` has a name.
  constexpr Formula given(Formula zero) const {
    if (const Formula monic = zero / zero.terms_[0].coefficient; monic.is_known_) zero = monic;
    Formula rest = *this;
    for (std::int64_t i = 0; rest.is_known_ && i < rest.terms_.size(); ++i)
      if (const Formula times = Formula(rest.terms_[i]) / Formula(zero.terms_[0]); times.is_known_) {
        rest = rest - times * zero;
        --i;
      }
    return rest;
  }

  /// The one spelling, with the terms that are taken away last: 2*a*b+c-1.
  friend constexpr Writer& operator<<(Writer& out, const Formula& formula) {
    const char* plus = "";
    for (const bool adds : {true, false}) {
      for (const Term& term : formula.terms_) {
        if ((term.coefficient > 0) != adds) continue;
        const std::int64_t count = adds ? term.coefficient : -term.coefficient;
        out << (adds ? plus : "-");
        if (count != 1 || term.degree == 0) out << count << (term.degree == 0 ? "" : "*");
        if (term.degree != 0) out << std::string_view(term.letters, term.length - 1);
        plus = "+";
      }
    }
    return formula.terms_.empty() ? out << '0' : out;
  }

 private:
  static constexpr std::int64_t most_terms = 32;

  constexpr explicit Formula(const Term& term) { add(term); }

  constexpr void add(const Term& term) {
    if (term.coefficient == 0 || !is_known_) return;
    std::int64_t place = 0;
    while (place < terms_.size() && terms_[place].compare(term) < 0) ++place;
    const bool is_new = place == terms_.size() || terms_[place].compare(term) != 0;
    const Checked sum = Checked(is_new ? 0 : terms_[place].coefficient) + term.coefficient;
    if (is_new) terms_.insert(place, term);
    terms_[place].coefficient = sum.value;
    is_known_ = !sum.overflowed && sum.value != INT64_MIN && terms_.size() <= most_terms;
    if (sum.value == 0) terms_.erase(place);
  }

  constexpr void add_product(const Term& factor, const Formula& other) {
    is_known_ = is_known_ && other.is_known_;
    for (Term term : other.terms_) {
      if (multiply_overflows(term.coefficient, factor.coefficient, term.coefficient)) is_known_ = false;
      for (std::size_t i = 0; i < factor.length; i = factor.end_of(i) + 1)
        if (!term.multiply(factor.name_at(i))) is_known_ = false;
      add(term);
    }
  }

  SmallVector<Term> terms_;  // in the order of Term::compare, and none is 0
  bool is_known_ = true;
};

}  // namespace xshape::detail
