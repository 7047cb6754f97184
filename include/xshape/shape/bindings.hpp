// The values that names take in one call, learnt from the sizes that its arguments have.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/shape/message.hpp"

namespace xshape::detail {

/// Whether it has a named size, at any depth.
XSHAPE_NOINLINE constexpr bool has_names(const DynShape& shape) {
  for (const Dim& size : shape.dims())
    if (size.is_named()) return true;
  for (const DynShape& element : shape.elements())
    if (has_names(element)) return true;
  return false;
}

/// A value is a number, or while the compiler checks a signature, a formula in the arguments' own names.
class Bindings {
 public:
  /// The places that are no argument's: the result, and a shape that stands alone.
  static constexpr std::int64_t in_result = -1;
  static constexpr std::int64_t alone = -2;

  /// Errors call the arguments by `role`.
  constexpr explicit Bindings(const char* role = "operand") : role_(role) {}

  /// Argument number `place` was declared with the first shape, and has the second.
  constexpr Result<void> learn(const DynShape& declared, const DynShape& actual, std::int64_t place) {
    for (std::int64_t i = 0; i < declared.rank() && i < actual.rank(); ++i)
      if (declared.dims()[i].is_named()) XSHAPE_RETURN_IF_ERROR(learn(declared.dims()[i], actual.dims()[i], place));
    for (std::int64_t i = 0; i < declared.elements().size() && i < actual.elements().size(); ++i)
      XSHAPE_RETURN_IF_ERROR(learn(declared.elements()[i], actual.elements()[i], place));
    return {};
  }

  /// `dyn` and a bounded value tell nothing.
  constexpr Result<void> learn(const Dim& size, const Dim& value, std::int64_t place) {
    if (!value.is_static() && !value.is_named()) return {};
    if (const std::int64_t i = sizes_.index_of(size); i >= 0) {
      if (values_[i] == value) return {};
      if (place == places_[i]) return error("{} is both {} and {}{}", {size, values_[i], value, where(place)});
      return error("{} is {}{}, but {}{}", {size, values_[i], where(places_[i]), value, where(place)});
    }
    sizes_.push_back(size);
    values_.push_back(value);
    places_.push_back(place);
    for (std::int64_t i = 0; i < sizes_.size(); ++i)
      if (!is_one_name(sizes_[i].name())) XSHAPE_RETURN_IF_ERROR(solve(i));
    return {};
  }

  /// `dyn` for a named size that does not follow from what was learnt. Any other size stays as it is.
  constexpr Dim value_of(const Dim& size) const {
    if (!size.is_named()) return size;
    if (const std::int64_t i = sizes_.index_of(size); i >= 0) return values_[i];
    const Line line = line_of(size.formula(), sizes_.size());
    return line.unknown == dyn ? Dim::of(line.offset) : dyn;
  }

  constexpr Sizes value_of(Sizes sizes) const {
    for (Dim& size : sizes) size = value_of(size);
    return sizes;
  }

  constexpr DynShape value_of(const DynShape& shape) const {
    if (!has_names(shape)) return shape;
    if (!shape.has_layout() && shape.is_array()) return shape.with_dims(value_of(shape.dims())).without_layout();
    if (shape.is_array()) return shape.with_dims(value_of(shape.dims())).with_layout(shape.layout());
    Vector<DynShape> elements;
    for (const DynShape& element : shape.elements()) elements.push_back(value_of(element));
    return DynShape::tuple_of(detail::move(elements));
  }

 private:
  /// slope * unknown + offset. With more than one factor that has no value, or its square, the offset is not known.
  struct Line {
    Dim unknown = dyn;
    Formula slope{};
    Formula offset{};
  };

  constexpr Text where(std::int64_t place) const {
    if (place < 0) return place == alone ? "" : " in the result";
    return error(" in {} {}", {role_, place}).message();
  }

  /// What a formula that was learnt tells: from 2*h*d+1 = 129, that h*d is 64.
  struct Equation {
    Formula left;
    Formula value;
  };

  constexpr Equation equation(std::int64_t i) const {
    const Formula size = sizes_[i].formula();
    const std::int64_t times = size.common_divisor();
    return {(size - size.constant()) / times, (values_[i].formula() - size.constant()) / times};
  }

  /// It uses the value of each name, and of the first `count` sizes even where their names have none.
  XSHAPE_COLD constexpr Line line_of(Formula formula, std::int64_t count) const {
    // A value may have names too, which are not these. So until the end, the factor ~i stands for that of equation i.
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_one_name(sizes_[i].name())) continue;
      const Equation known = equation(i);
      const Formula zero = known.left - Formula::named(format("~{}", i));
      if (known.value.is_known() && zero.is_known()) formula = formula.given(zero);
    }
    if (!formula.is_known()) return {dyn, 0, formula};

    Line line;
    for (const Term& term : formula.terms()) {
      Formula product = term.coefficient;
      Formula* sum = &line.offset;
      for (std::size_t i = 0; i < term.length; i = term.end_of(i) + 1) {
        const std::string_view factor = term.name_at(i);
        const Formula value = value_of_factor(factor, count);
        if (value.is_known()) {
          product = product * value;
        } else if (sum == &line.offset && (line.unknown == dyn || line.unknown == Dim(factor))) {
          line.unknown = Dim(factor);
          sum = &line.slope;
        } else {
          return {dyn, 0, Formula::unknown()};
        }
      }
      *sum = *sum + product;
    }
    return line;
  }

  constexpr Formula value_of_factor(std::string_view factor, std::int64_t count) const {
    if (factor[0] == '(') return value_of_quotient(Quotient(factor), count);
    if (std::int64_t i = 0; factor[0] == '~' && Scanner(factor.substr(1)).integer(i)) return equation(i).value;
    for (std::int64_t i = 0; i < sizes_.size(); ++i)
      if (sizes_[i].name() == factor) return values_[i].formula();
    return Formula::unknown();
  }

  /// From its dividend, or as H/4 follows from H/2.
  constexpr Formula value_of_quotient(const Quotient& sought, std::int64_t count) const {
    const Line line = line_of(sought.dividend, count);
    if (line.unknown == dyn && line.offset.is_known()) return rounded_down(line.offset, sought.divisor);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [left, value] = equation(i);
      if (left.terms().size() != 1 || !left.terms()[0].is_one_quotient()) continue;
      const Quotient known(left.terms()[0].name_at(0));
      const Formula more = (sought.dividend - known.dividend) / known.divisor;
      if (more.is_number() && sought.divisor % known.divisor == 0)
        return rounded_down(value * left.terms()[0].coefficient + more, sought.divisor / known.divisor);
    }
    return Formula::unknown();
  }

  /// Checks formula i if its names have values, or gives one to the only factor that has none.
  XSHAPE_COLD constexpr Result<void> solve(std::int64_t i) {
    const Line line = line_of(sizes_[i].formula(), i);
    const Formula rest = values_[i].formula() - line.offset;
    if (!rest.is_known() || (line.slope.is_zero() && rest.is_zero())) return {};
    if (line.slope.is_zero())
      return error("{} is {}{}, but its names make it {}", {sizes_[i], values_[i], where(places_[i]), line.offset});
    const Dim solution = Dim::of(rest / line.slope);
    const bool is_fraction = line.slope.is_number() && rest.is_never_multiple_of(line.slope.constant());
    if (is_fraction || (solution == dyn && rest.is_number() && line.slope.is_number()))
      return error("{} is {}{}, which no size {} gives", {sizes_[i], values_[i], where(places_[i]), line.unknown});
    return learn(line.unknown, solution, places_[i]);
  }

  const char* role_;
  Sizes sizes_;  // names and formulas
  Sizes values_;
  Dims places_;
};

/// What one array tells of its own names.
constexpr Bindings bindings_of(const DynShape& declared, const DynShape& actual) {
  Bindings names;
  static_cast<void>(names.learn(declared, actual, 0));
  return names;
}

/// With `dyn` for each named size.
constexpr DynShape without_names(const DynShape& shape) { return Bindings().value_of(shape); }

/// Whether the name stands in one of its sizes.
constexpr bool mentions(const DynShape& shape, std::string_view name) {
  for (const Dim& size : shape.dims()) {
    for (Scanner in(size.name()); !in.at_end(); in.advance())
      if (in.word() == name) return true;
  }
  for (const DynShape& element : shape.elements())
    if (mentions(element, name)) return true;
  return false;
}

}  // namespace xshape::detail
