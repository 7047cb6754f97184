// The size of one dimension: known, at most a bound, named, or unknown until run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "xshape/core/error.hpp"
#include "xshape/core/small_vector.hpp"
#include "xshape/shape/read_formula.hpp"

namespace xshape {
namespace detail {

// These are not constexpr, so a compiler refuses the size and names the function.
[[noreturn]] inline void a_size_cannot_be_negative(const Formula& size) {
  raise(Error(format("size {} is negative", size)));
}
[[noreturn]] inline void a_named_size_is_a_formula_in_names_of_at_most_55_characters(std::string_view text,
                                                                                     const char* why) {
  raise(Error(format("size {}: {}", text.substr(0, 60), why)));
}

}  // namespace detail

struct Dim {
 private:
  // First, since clang instantiates no template in constant evaluation that was used before its body was read.
#if defined(__clang__)
  /// clang shows the array as a string only if it was initialised with just its letters and one 0.
  template <class... Letters>
  constexpr Dim(std::nullptr_t, Letters... letters) : code(-1), spelling{letters...} {}
  template <class... Letters>
  static constexpr Dim spelled(std::string_view text, Letters... letters) {
    if constexpr (sizeof...(letters) < max_formula_length)
      if (sizeof...(letters) < text.size()) return spelled(text, letters..., text[sizeof...(letters)]);
    return {nullptr, letters..., '\0'};
  }
#else
  static constexpr Dim spelled(std::string_view text) {
    Dim result;
    result.code = -1;
    for (std::size_t i = 0; i < text.size(); ++i) result.spelling[i] = text[i];
    return result;
  }
#endif

 public:
  constexpr Dim() = default;

  template <class Integer>
    requires(std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>)
  constexpr Dim(Integer size) : code(static_cast<std::int64_t>(size)) {
    if (code < 0) detail::a_size_cannot_be_negative(code);
  }

  /// A name, or a formula in names such as "2*past+1". Throws if the text is neither.
  constexpr Dim(const char* text) : Dim(std::string_view(text)) {}
  constexpr explicit Dim(std::string_view text) {
    if (detail::is_one_name(text) && text.size() <= max_formula_length) {
      *this = spelled(text);
      return;
    }
    detail::Scanner in(text);
    detail::FormulaReader reader{in};
    read(reader);
    if (!in.at_end()) reader.fail("expected + - * or /");
    if (reader.failure != nullptr)
      detail::a_named_size_is_a_formula_in_names_of_at_most_55_characters(text, reader.failure);
  }

  constexpr bool is_static() const { return code >= 0; }
  constexpr bool is_bounded() const { return code < -1; }
  /// True of a named size too.
  constexpr bool is_unbounded() const { return code == -1; }
  constexpr bool is_named() const { return code == -1 && spelling[0] != '\0'; }

  /// The size, or the bound of a bounded one; -1 for `dyn` and for a named one.
  constexpr std::int64_t size() const {
    if (code >= -1) return code;
    return code == INT64_MIN ? INT64_MAX : -2 - code;
  }

  /// The name or the formula in its one spelling; empty for any other size.
  constexpr std::string_view name() const { return spelling; }

  /// Whether an array whose dimension has this actual size fits.
  constexpr bool admits(std::int64_t actual) const {
    return actual >= 0 && (is_static() ? actual == code : is_unbounded() || actual <= size());
  }

  friend constexpr bool operator==(const Dim& lhs, const Dim& rhs) {
    if (lhs.code != -1 || rhs.code != -1) return lhs.code == rhs.code;
    std::size_t i = 0;
    while (lhs.spelling[i] != '\0' && lhs.spelling[i] == rhs.spelling[i]) ++i;
    return lhs.spelling[i] == rhs.spelling[i];
  }
  template <class Integer>
    requires std::is_integral_v<Integer>
  friend constexpr bool operator==(const Dim& lhs, Integer rhs) {
    return lhs.code >= 0 && lhs.code == static_cast<std::int64_t>(rhs);
  }

  /// Division rounds down. With `dyn` these give `dyn`. So does a bounded operand, an inexact division by a name, or a
  /// result too long to hold; but no Shape or Tensor takes such a result, so that it cannot pass for a checked size.
  friend constexpr Dim operator+(const Dim& a, const Dim& b) { return written(a.formula() + b.formula(), a, b); }
  friend constexpr Dim operator-(const Dim& a, const Dim& b) { return written(a.formula() - b.formula(), a, b); }
  friend constexpr Dim operator*(const Dim& a, const Dim& b) { return written(a.formula() * b.formula(), a, b); }
  friend constexpr Dim operator/(const Dim& a, const Dim& b) {
    return written(detail::quotient_of(a.formula(), b.formula()), a, b);
  }

  // The rest is for the library's own use. The data is public only so that a Dim can be a template argument.

  static constexpr bool leaves_slots_unset = true;

#if defined(__NVCC__)
  /// nvcc hands a template argument to the host's compiler as the list of its members.
  constexpr Dim(std::int64_t its_code, const char (&letters)[max_formula_length + 1]) : code(its_code) {
    for (std::size_t i = 0; letters[i] != '\0'; ++i) spelling[i] = letters[i];
  }
#endif

  constexpr detail::Formula formula() const {
    if (is_static()) return code;
    if (!is_named()) return detail::Formula::unknown();
    detail::Scanner in(name());
    return detail::FormulaReader{in}.sum();
  }

  /// `dyn` if no Dim can hold it.
  static constexpr Dim of(const detail::Formula& formula) {
    if (formula.is_number() && !formula.is_negative()) return formula.constant();
    const detail::Formula plain = detail::with_plainest_halves(formula);
    if (!plain.is_known() || plain.is_negative()) return spelled("");
    if (plain.is_number()) return plain.constant();
    const Text text = detail::spelling_of(plain);
    return spelled(text.size() <= max_formula_length ? text.view() : "");
  }

  /// Becomes the formula that comes next, unless the reader fails.
  constexpr void read(detail::FormulaReader& reader) {
    const detail::Formula formula = reader.sum();
    if (formula.is_negative()) reader.fail("a size cannot be negative");
    *this = of(formula);
    if (!is_static() && !is_named()) reader.fail("a named size has at most 55 characters, and 32 terms");
  }

  /// Whether it is a `dyn` that an operator gave in place of a formula.
  constexpr bool has_decayed() const { return code == -1 && spelling[0] == '\0' && spelling[1] != '\0'; }

  std::int64_t code = 0;                    // n for a known size, -1 for `?` and for a name, -2 - n for `<=n`
  char spelling[max_formula_length + 1]{};  // as text, so that compilers and debuggers show it

 private:
  static constexpr Dim written(const detail::Formula& formula, const Dim& a, const Dim& b) {
    if (formula.is_negative()) detail::a_size_cannot_be_negative(formula);
    const auto is_plain_dyn = [](const Dim& dim) { return dim.code == -1 && !dim.is_named() && !dim.has_decayed(); };
    Dim result = of(formula);
    if (is_plain_dyn(result) && !is_plain_dyn(a) && !is_plain_dyn(b)) result.spelling[1] = '!';
    return result;
  }
};

/// A size that is unknown until run time: `?`.
inline constexpr Dim dyn = [] {
  Dim unknown;
  unknown.code = -1;
  return unknown;
}();

/// A run-time size of at most `bound`: `<=bound`. There is one code too few, so 2^63 - 2 loosens to 2^63 - 1.
constexpr Dim bounded(std::int64_t bound) {
  Dim result = bound;
  result.code = bound == INT64_MAX ? INT64_MIN : -2 - bound;
  return result;
}

/// A name with the size that it is to have.
struct Axis {
  Dim name;
  Dim size;
};

/// The sizes of a shape.
using Sizes = SmallVector<Dim>;

namespace detail {

/// Whether one is `dyn` or named.
XSHAPE_NOINLINE constexpr bool has_unbounded(const Sizes& sizes) {
  for (const Dim& size : sizes)
    if (size.is_unbounded()) return true;
  return false;
}

constexpr Writer& operator<<(Writer& out, const Dim& dim) {
  if (dim.is_unbounded()) return out << (dim.is_named() ? dim.spelling : "?");
  return out << (dim.is_bounded() ? "<=" : "") << dim.size();
}

}  // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Dim dim) {
  return out << detail::format("{}", dim);
}

}  // namespace xshape
