// Reads XLA's text form of a shape.
//
//   shape  = "(" [shape {"," shape}] ")" | type "[" [size {"," size}] "]" [layout]
//   size   = number | "<=" number | "?" | formula
//   layout = "{" [number {"," number}] [":" fields] "}"
//   fields = ["T" tile {tile}] ["L(" number ")"] ["E(" number ")"] ["S(" number ")"]
//   tile   = "(" (number | "*") {"," (number | "*")} ")"
//
// XLA has no formulas; read_formula.hpp has their grammar. In a signature, a type may be one capital letter, and one
// size may be `...`.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/shape/scanner.hpp"
#include "xshape/shape/validate.hpp"

namespace xshape {
namespace detail {

/// What an array of a signature leaves open, besides its names. Its shape has f32 for the one, and lacks the other.
struct Variables {
  char type = '\0';
  std::int64_t ellipsis = -1;  // its place among the sizes

  constexpr bool any() const { return type != '\0' || ellipsis >= 0; }
};

/// A method that gives false has set `failure`, and has left the scanner at the fault.
struct ShapeReader {
  Scanner& in;
  Error failure{};
  Vector<Variables>* variables = nullptr;  // of each array so far, in a signature

  constexpr bool shape(DynShape& result, std::int64_t depth) {
    return in.accept('(') ? tuple(result, depth) : array(result);
  }

  constexpr bool tuple(DynShape& result, std::int64_t depth) {
    if (depth >= max_tuple_depth) return fail(nested_too_deep());
    if (in.accept(')')) return true;
    Vector<DynShape> elements;
    do {
      if (!shape(elements.push_back({}), depth + 1)) return false;
    } while (in.accept(','));
    result = DynShape::tuple_of(detail::move(elements));
    return expect(')', "a comma or ) after a tuple element");
  }

  constexpr bool array(DynShape& result) {
    const std::string_view name = in.word();
    const bool is_variable = variables != nullptr && name.size() == 1 && name[0] >= 'A' && name[0] <= 'Z';
    const ElementType type = is_variable ? ElementType::f32 : element_type_named(name);
    if (variables != nullptr) variables->push_back({is_variable ? name[0] : '\0'});
    if (name.empty()) return expected("a shape such as f32[2,3]");
    if (type == ElementType::invalid || type == ElementType::tuple) {
      in.seek(in.position() - name.size());
      return fail(error("{} is not an element type such as f32, s32 or pred", {Text(name.substr(0, 40))}));
    }
    Sizes dims;
    if (!expect('[', "[ after the element type") || !sizes(dims)) return false;
    result = DynShape(type, dims);
    if (!layout_follows()) return true;
    DynLayout order;
    if (!layout(order)) return false;
    result = result.with_layout(order);
    return true;
  }

  constexpr bool sizes(Sizes& dims) {
    if (in.accept(']')) return true;
    do {
      if (variables != nullptr && variables->back().ellipsis < 0 && in.accept("...")) {
        variables->back().ellipsis = dims.size();
        continue;
      }
      if (formula_follows()) {
        if (!formula(dims)) return false;
        continue;
      }
      const bool is_unbounded = in.accept('?');
      const bool is_bounded = !is_unbounded && in.accept("<=");
      std::int64_t size = 0;
      if (!is_unbounded && !number(size, is_bounded ? "a bound" : "a size such as 3, <=3 or ?")) return false;
      const auto sized = [&] { return is_bounded ? bounded(size) : Dim(size); };
      dims.push_back(is_unbounded ? dyn : sized());
    } while (in.accept(','));
    return expect(']', "a comma or ] after a size");
  }

  constexpr bool formula_follows() const {
    Scanner ahead = in;
    if (!is_digit(ahead.peek())) return is_letter(ahead.peek_raw()) || ahead.peek_raw() == '(';
    ahead.run_of(Characters::digits);
    const char next = ahead.peek();
    return next == '*' || next == '+' || next == '-' || (next == '/' && ahead.peek_raw(1) != '*');
  }

  constexpr bool formula(Sizes& dims) {
    FormulaReader reader{in};
    dims.push_back({});
    dims.back().read(reader);
    if (!reader.has_names) reader.fail("a size without a name must be a plain number");
    return reader.failure == nullptr || fail(error(reader.failure));
  }

  /// In a module, a brace after a shape may open a computation's body instead.
  constexpr bool layout_follows() const {
    Scanner ahead = in;
    return ahead.accept('{') && (is_digit(ahead.peek()) || ahead.peek() == ':' || ahead.peek() == '-');
  }

  constexpr bool layout(DynLayout& result) {
    in.accept('{');
    if (in.peek() != ':') {
      do {
        result.minor_to_major.push_back(0);
        if (!number(result.minor_to_major.back(), "a dimension number")) return false;
      } while (in.accept(','));
    }
    if (!in.accept(':')) return expect('}', "a comma, a colon or } after a dimension number");
    if (in.accept('T')) {
      do {
        if (!tile(result.tiles.push_back({}))) return false;
      } while (in.peek() == '(');
    }
    std::int64_t prefix_bytes = 0;  // where a device keeps the actual sizes, which xshape keeps apart
    return field('L', result.tail_padding) && field('E', result.element_bits) && field('S', result.memory_space) &&
           field('M', prefix_bytes) &&
           expect('}', "} to end the layout, whose fields are T, L, E, S and M in that order");
  }

  constexpr bool tile(Dims& result) {
    if (!expect('(', "( to open a tile")) return false;
    do {
      result.push_back(combine);
      if (!in.accept('*') && !number(result.back(), "a tile size or *")) return false;
    } while (in.accept(','));
    return expect(')', "a comma or ) after a tile size");
  }

  constexpr bool field(char letter, std::int64_t& value) {
    if (!in.accept(letter)) return true;
    return expect('(', "( after a layout field") && number(value, "a number") && expect(')', ") after the number");
  }

  constexpr bool number(std::int64_t& value, const char* what) {
    if (in.peek() == '-') return fail(error("expected {}, which cannot be negative", {what}));
    if (!is_digit(in.peek_raw())) return expected(what);
    return in.integer(value) || fail(error("this number does not fit in 64 bits"));
  }

  constexpr bool expect(char wanted, const char* what) { return in.accept(wanted) || expected(what); }

  constexpr bool expected(const char* what) {
    if (in.at_end()) return fail(error("expected {}, but the text ends", {what}));
    if (in.peek_raw() == '/' && in.peek_raw(1) == '*') return fail(error("this comment is never closed"));
    const char found[] = {in.peek_raw(), '\0'};
    return fail(error("expected {}, but found {}", {what, found[0] > ' ' && found[0] <= '~' ? found : "a stray byte"}));
  }

  constexpr bool fail(Error why) {
    failure = detail::move(why);
    return false;
  }
};

/// Reads one valid shape. An error has no position in it: the scanner is left at the fault.
constexpr Result<DynShape> read_shape(Scanner& in, Vector<Variables>* variables = nullptr) {
  in.skip_blanks();
  const std::size_t start = in.position();
  ShapeReader reader{in, {}, variables};
  DynShape shape;
  if (!reader.shape(shape, 0)) return reader.failure;
  const Result<void> valid = validate(shape);
  if (!valid) {
    in.seek(start);
    return valid.error();
  }
  return shape;
}

}  // namespace detail

/// An array with no layout in the text is row-major. Blanks and comments may stand between any two tokens.
constexpr Result<DynShape> parse_shape(std::string_view text) {
  detail::Scanner in(text);
  Result<DynShape> shape = detail::read_shape(in);
  if (shape.ok() && in.at_end()) return shape;
  detail::ShapeReader rest{in, shape.error()};
  if (shape.ok()) rest.expected("the end of the shape");

  Text excerpt;
  for (const char c : text.substr(0, 60)) excerpt += c >= ' ' && c <= '~' ? c : ' ';
  const auto column = static_cast<std::int64_t>(in.position()) + 1;
  return detail::error("shape {}{}, column {}: {}",
                       {excerpt, text.size() > 60 ? "..." : "", column, rest.failure.message()});
}

}  // namespace xshape
