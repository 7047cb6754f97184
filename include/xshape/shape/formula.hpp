// The arithmetic of named sizes: polynomials with integer coefficients. A factor is a name, or a quotient that was
// rounded down, which counts as a name that is spelled `(H/2)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/core/small_vector.hpp"

namespace xshape::detail {

/// A coefficient times some factors.
struct Term {
  static constexpr bool leaves_slots_unset = true;

  /// Where the name that starts at `start` ends.
  constexpr std::size_t end_of(std::size_t start) const {
    while (letters[start] != ' ') ++start;
    return start;
  }
  constexpr std::string_view name_at(std::size_t start) const { return {letters + start, end_of(start) - start}; }

  constexpr bool is_one_quotient() const { return degree == 1 && letters[0] == '('; }

  /// False if there is no room.
  constexpr bool multiply(std::string_view name) {
    const std::size_t width = name.size() + 1;
    if (length + width > sizeof letters) return false;
    std::size_t place = 0;
    while (place < length && name_at(place) < name) place = end_of(place) + 1;
    for (std::size_t i = length; i > place; --i) letters[i - 1 + width] = letters[i - 1];
    for (std::size_t i = 0; i < width; ++i) letters[place + i] = i < name.size() ? name[i] : ' ';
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
  char letters[96]{};  // the factors in alphabetical order, each followed by a blank
};

/// What cannot be held is unknown, and so is all that follows from it.
class Formula {
 public:
  constexpr Formula(std::int64_t number = 0) { add({number}); }
  constexpr explicit Formula(const Term& term) { add(term); }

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

  /// The greatest that divides `number`, and each coefficient but the constant.
  constexpr std::int64_t common_divisor(std::int64_t number = 0) const {
    for (const Term& term : terms_)
      if (term.degree != 0) number = greatest_common_divisor(number, term.coefficient);
    return number;
  }
  /// As 2*n+1 never is of 2. `divisor` is not 0.
  constexpr bool is_never_multiple_of(std::int64_t divisor) const {
    return is_known_ && constant() % common_divisor(divisor) != 0;
  }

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

  /// Unknown unless it is exact. This is long division, which takes the first term away until none is left.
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

  /// With what is left of each coefficient, from 0 to `divisor` - 1.
  constexpr Formula remainders(std::int64_t divisor) const {
    Formula rest;
    for (Term term : terms_) {
      term.coefficient %= divisor;
      if (term.coefficient < 0) term.coefficient += divisor;
      rest.add(term);
    }
    return rest;
  }

  /// The same value, given that `zero` is 0, with no multiple of its first term left. `zero` has a name.
  constexpr Formula given(const Formula& zero) const {
    Formula rest = *this;
    for (std::int64_t i = 0; rest.is_known_ && i < rest.terms_.size(); ++i) {
      const Formula times = Formula(rest.terms_[i]) / Formula(zero.terms_[0]);
      if (times.is_known_) {
        rest = rest - times * zero;
        --i;
      }
    }
    return rest;
  }

 private:
  static constexpr std::int64_t most_terms = 32;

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
