// Sums, means, extremes and their positions, over named axes or over all.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/ops/everyday/arrange.hpp"
#include "xshape/ops/everyday/make.hpp"

namespace xshape {
namespace detail {

template <bool keeps>
struct KeepDims {};

namespace rules {

struct OverAxes : Composite<1> {
  Dims axes{};  // all, if empty
  bool keeps_dims{};

  constexpr Dims reduced(const DynShape& x) const {
    if (axes.empty()) return range(0, x.rank());
    return from_start(axes, x.rank());
  }

  template <class X>
  constexpr dynamic_t<X> fold(const X& x, const auto& initial, const auto& op) const {
    const Dims dimensions = reduced(shape_now(x));
    dynamic_t<X> result = xshape::reduce<>(x, initial, op, dimensions);
    if (!keeps_dims) return result;
    return with_unit_axes(result, dimensions);
  }

  constexpr Result<void> check_over(const char* op, const DynShape& x, Kinds kinds) const {
    if (auto suits = check_kind(op, x, kinds); !suits) return suits;
    return check_axes(op, axes, x);
  }

  /// An empty array has no extreme, and complex numbers have no order.
  constexpr Result<void> check_has_extreme(const char* op, const DynShape& x) const {
    if (auto checked = check_over(op, x, Kinds(logical_kinds | float_kind)); !checked) return checked;
    for (const std::int64_t axis : reduced(x))
      if (x.dims()[axis].size() == 0) return refusal("{}: axis {} of {} has no elements to choose from", {op, axis, x});
    return {};
  }
};

/// As in JAX, pred and the narrow integers are added up in 32 bits.
constexpr ElementType sum_type(ElementType type) {
  if (!is_one_of(type, logical_kinds) || bit_width(type) >= 32) return type;
  return is_one_of(type, unsigned_kind) ? ElementType::u32 : ElementType::s32;
}

template <class Rule>
constexpr Rule over(const Dims& axes, bool keeps_dims) {
  return {OverAxes{{}, axes, keeps_dims}};
}

/// The Maker of a reduction whose axes are template arguments.
template <class ItsRule, bool keeps_dims, std::int64_t... axes>
struct FixedAxes {
  using Rule = ItsRule;
  static constexpr bool is_fixed = true;
  static constexpr Rule rule() { return over<Rule>({axes...}, keeps_dims); }
};

struct Sum : OverAxes {
  static constexpr const char* name = "sum";

  constexpr Result<void> check(Shapes x) const { return check_axes(name, axes, x[0]); }
  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    const ElementType type = shape_now(x).element_type();
    if (sum_type(type) == type) return fold(x, 0, xshape::add);
    return fold(as_type(x, sum_type(type)), 0, xshape::add);
  }
};

struct Mean : OverAxes {
  static constexpr const char* name = "mean";

  constexpr Result<void> check(Shapes x) const { return check_axes(name, axes, x[0]); }
  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    const DynShape shape = shape_now(x);
    const bool is_inexact = is_one_of(shape.element_type(), inexact_kinds);
    // A narrow float could hold neither the sum nor the count.
    const bool is_wide = is_inexact && bit_width(shape.element_type()) >= 32;
    const ElementType type = is_wide ? shape.element_type() : ElementType::f32;
    dynamic_t<X> result = is_wide ? fold(x, 0, xshape::add) : fold(as_type(x, type), 0, xshape::add);
    std::int64_t count = 1;
    for (const std::int64_t axis : reduced(shape)) {
      if (shape.dims()[axis].is_static()) {
        count *= shape.dims()[axis].size();
      } else if constexpr (use_of<X> != Use::tensor) {
        result = result / as_type(xshape::get_dimension_size<>(x, axis), type);
      }
    }
    return as_type(result / count, is_inexact ? shape.element_type() : type);
  }
};

template <bool is_max>
struct Extremum : OverAxes {
  static constexpr const char* name = is_max ? "max" : "min";
  static constexpr bool checks_actual_sizes = true;

  constexpr Result<void> check(Shapes x) const { return check_has_extreme(name, x[0]); }
  constexpr auto compose(const auto& x) const {
    return fold(x, Extreme{!is_max}, Op<Binary<is_max ? Opcode::maximum : Opcode::minimum>>{});
  }
};

template <bool is_max>
struct ArgExtremum : OverAxes {
  static constexpr const char* name = is_max ? "argmax" : "argmin";
  static constexpr bool checks_actual_sizes = true;

  constexpr Result<void> check(Shapes x) const {
    if (axes.size() > 1) return refusal("{}: takes one axis of {}, or none, but was given {}", {name, x[0], axes});
    if (auto checked = check_has_extreme(name, x[0]); !checked) return checked;
    const DynShape searched = x[0].with_dims(permute(x[0].dims(), reduced(x[0])));
    if (searched.is_static() && product(searched.sizes()) - 1 > INT32_MAX)
      return refusal("{}: the positions in {} do not fit in s32; search it in parts", {name, x[0]});
    return {};
  }

  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    if (!axes.empty()) return along(x, axes[0], keeps_dims);
    return with_unit_axes(along(Flatten{}.compose(x), 0, false), range(0, keeps_dims ? shape_now(x).rank() : 0));
  }

  /// The first position that holds the extreme. With a NaN there, that is the first NaN.
  template <class X>
  static constexpr dynamic_t<X> along(const X& x, std::int64_t axis, bool keeps) {
    const auto holds = xshape::eq(x, over<Extremum<is_max>>({axis}, true).compose(x)) | xshape::ne(x, x);
    return over<Extremum<false>>({axis}, keeps).compose(xshape::select(holds, indices_like(x, axis), INT32_MAX));
  }
};

template <bool is_any>
struct Quantifier : OverAxes {
  static constexpr const char* name = is_any ? "any" : "all";

  constexpr Result<void> check(Shapes x) const { return check_axes(name, axes, x[0]); }
  constexpr auto compose(const auto& x) const {
    return fold(as_type(x, ElementType::pred), !is_any, Op<Binary<is_any ? Opcode::bit_or : Opcode::bit_and>>{});
  }
};

struct CumulativeSum : Composite<1> {
  static constexpr const char* name = "cumsum";
  Dims axes{};

  constexpr Result<void> check(Shapes x) const {
    if (axes.size() > 1) return refusal("{}: takes one axis of {}, or none, but was given {}", {name, x[0], axes});
    return check_axes(name, axes, x[0]);
  }

  /// After the step with shift s, each element holds the sum of the last 2s.
  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    dynamic_t<X> sums = as_type(x, sum_type(shape_now(x).element_type()));
    if (axes.empty()) sums = Flatten{}.compose(sums);
    const DynShape shape = shape_now(sums);
    const std::int64_t axis = axes.empty() ? 0 : from_start(axes[0], shape.rank());
    for (std::int64_t shift = 1; axis < shape.rank() && shift < shape.dims()[axis].size(); shift *= 2) {
      Padding shifted{Dims::filled(shape.rank(), 0), Dims::filled(shape.rank(), 0)};
      shifted.low[axis] = shift;
      shifted.high[axis] = -shift;
      sums = sums + xshape::pad<>(sums, 0, shifted);
    }
    return sums;
  }
};

}  // namespace rules
}  // namespace detail

/// As a reduction's last argument: the reduced axes stay, with size 1, so that the result stretches against the
/// operand.
inline constexpr detail::KeepDims<true> keep_dims{};

// Each reduces over the axes that it is given, or over all. A negative axis counts from the end. The parentheses
// keep windows.h's macros from taking `min` and `max`.
#define XSHAPE_REDUCTION(function, Rule)                                                           \
  template <std::int64_t... axes, class X, bool keeps = false>                                     \
  constexpr auto(function)(const X& x, detail::KeepDims<keeps> = {},                               \
                           detail::Location where = detail::Location::current()) {                 \
    using Call = detail::call_t<detail::rules::FixedAxes<detail::rules::Rule, keeps, axes...>, X>; \
    if constexpr (Call::refused) {                                                                 \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();                     \
    } else {                                                                                       \
      return Call::run(where, x);                                                                  \
    }                                                                                              \
  }

XSHAPE_REDUCTION(sum, Sum)
XSHAPE_REDUCTION(mean, Mean)
XSHAPE_REDUCTION(max, Extremum<true>)
XSHAPE_REDUCTION(min, Extremum<false>)
XSHAPE_REDUCTION(argmax, ArgExtremum<true>)
XSHAPE_REDUCTION(argmin, ArgExtremum<false>)
XSHAPE_REDUCTION(any, Quantifier<true>)
XSHAPE_REDUCTION(all, Quantifier<false>)
#undef XSHAPE_REDUCTION

// clang-format off
/// The running sums along one axis; with none, along the flattened array.
template <std::int64_t... axis, class X>
constexpr auto cumsum(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::CumulativeSum, detail::List<axis...>{}>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}
// clang-format on

}  // namespace xshape
