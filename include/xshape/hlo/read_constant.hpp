// Reads the value of a constant: nested braces of numbers, in logical order whatever the layout.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/text/elements.hpp"

namespace xshape::detail::hlo {

class ConstantReader {
 public:
  constexpr explicit ConstantReader(Cursor& in) : in_(in) {}

  /// Whether a part of the value was printed as {...}.
  constexpr bool elided() const { return elided_; }

  constexpr bool read(const DynShape& shape, Literal& result) {
    if (accept_ellipsis()) return true;
    if (shape.is_tuple()) return tuple(shape, result);
    if (!shape.is_array()) return in_.fail("a constant cannot have the shape {}", {shape});
    if (!shape.is_static()) return in_.fail("a constant needs known sizes, but its shape is {}", {shape});
    // Each element takes a character or more, so the text bounds what is allocated.
    if (element_count(shape) > static_cast<std::int64_t>(in_.text().size() - in_.position()))
      return in_.fail("the text ends before the {} elements of {}; is the file truncated?",
                      {element_count(shape), shape});
    const ElementType type = shape.element_type();
    result = Literal(shape);
    NumberReader numbers(in_, real_type(type), result.bytes().data());
    const auto element = [&] { return read_parts(in_, type, [&] { return numbers.next(); }); };
    return read_rows(in_, shape, {'{', '}', Commas::optional}, element);
  }

 private:
  constexpr bool accept_ellipsis() {
    Scanner ahead = in_;
    if (!ahead.accept('{') || !ahead.accept("...") || !ahead.accept('}')) return false;
    in_.seek(ahead.position());
    return elided_ = true;
  }

  constexpr bool tuple(const DynShape& shape, Literal& result) {
    if (!in_.expect('(')) return false;
    Vector<Literal> elements;
    for (const DynShape& element : shape.elements())
      if ((!elements.empty() && !in_.expect(',')) || !read(element, elements.push_back({}))) return false;
    result = Literal::tuple(detail::move(elements));
    return in_.expect(')');
  }

  Cursor& in_;
  bool elided_ = false;
};

}  // namespace xshape::detail::hlo
