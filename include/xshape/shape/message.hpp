// The wording of errors. `error` is no template, so hundreds of messages cost little to compile.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "xshape/core/compiler.hpp"
#include "xshape/core/error.hpp"
#include "xshape/shape/dyn_shape.hpp"

namespace xshape::detail {

/// What converts to a type that Quoted keeps as it is.
template <class T>
concept plain_to_quote = std::is_same_v<T, int> || std::is_convertible_v<const T&, const char*>;

/// One value in a message. It borrows what it is made from.
class Quoted {
 public:
  constexpr Quoted(std::int64_t number) : kind_(Kind::number), number_(number) {}
  constexpr Quoted(const Dim& dim) : kind_(Kind::dim), dim_(&dim) {}
  constexpr Quoted(const Formula& formula) : kind_(Kind::formula), formula_(&formula) {}
  constexpr Quoted(const char* words) : kind_(Kind::words), words_(words) {}
  constexpr Quoted(ElementType type) : Quoted(info(type).name) {}
  constexpr Quoted(const Text& text) : kind_(Kind::text), text_(&text) {}
  constexpr Quoted(const Dims& list) : kind_(Kind::list), list_(&list) {}
  constexpr Quoted(const DynShape& shape) : kind_(Kind::shape), shape_(&shape) {}
  constexpr Quoted(const Error& cause) : Quoted(cause.message()) {}

  /// Any other value is written into `room`, which lasts until the end of the call.
  template <class T>
    requires(!plain_to_quote<T>)
  XSHAPE_COLD XSHAPE_NOINLINE constexpr Quoted(const T& value, Text&& room = {}) : Quoted(room = format("{}", value)) {}

  constexpr Writer& write(Writer& out) const {
    switch (kind_) {
      case Kind::number: return out << number_;
      case Kind::dim: return out << *dim_;
      case Kind::formula: return out << *formula_;
      case Kind::words: return out << words_;
      case Kind::text: return out << *text_;
      case Kind::list: return out << *list_;
      case Kind::shape: return out << *shape_;
    }
    return out;
  }

 private:
  enum class Kind : std::uint8_t { number, dim, formula, words, text, list, shape };

  Kind kind_;
  union {
    std::int64_t number_;
    const Dim* dim_;
    const Formula* formula_;
    const char* words_;
    const Text* text_;
    const Dims* list_;
    const DynShape* shape_;
  };
};

/// `pattern` with each {} replaced by the next value.
XSHAPE_COLD XSHAPE_NOINLINE constexpr Error error(const char* pattern, std::initializer_list<Quoted> values = {}) {
  Writer out;
  std::string_view rest = pattern;
  for (const Quoted& value : values) value.write(write_until_field(out, rest));
  out << rest;
  return Error(detail::move(out.text));
}

}  // namespace xshape::detail
