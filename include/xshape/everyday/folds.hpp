// The rules of sums, means, extremes and their positions.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/arrange.hpp"
#include "xshape/everyday/make.hpp"

namespace xshape::detail::rules {

/// All, if none is named.
constexpr Dims reduced_axes(const Dims& axes, const DynShape& x) {
  if (axes.empty()) return range(0, x.rank());
  return from_start(axes, x.rank());
}

constexpr Result<void> check_one_axis(const char* op, const Dims& axes, const DynShape& x) {
  if (axes.size() > 1) return error("{}: takes one axis of {}, or none, but was given {}", {op, x, axes});
  return {};
}

/// An empty array has no extreme, and complex numbers have no order.
constexpr Result<void> check_has_extreme(const char* op, const Dims& axes, const DynShape& x) {
  XSHAPE_RETURN_IF_ERROR(check_kind(op, x, Kinds(logical_kinds | float_kind)));
  XSHAPE_RETURN_IF_ERROR(check_axes(op, axes, x));
  for (const std::int64_t axis : reduced_axes(axes, x))
    if (x.dims()[axis].size() == 0) return error("{}: axis {} of {} has no elements to choose from", {op, axis, x});
  return {};
}

/// The step from a reduction of `x` to its rank again.
template <std::int64_t... axes>
constexpr auto keeping_dims(const auto& x) {
  return ranked_step([](Shapes in) { return ExpandDims{{}, reduced_axes({axes...}, in[0])}; }, x);
}

/// How many elements each result of a reduction takes, not counting open sizes of what is no data.
template <std::int64_t... axes, class X>
constexpr std::int64_t reduced_count(const X& x) {
  if constexpr (use_of<X> == Use::tensor && static_operand<X>) {
    if constexpr (sizeof...(axes) == 0) return x.size();
    return (1 * ... * x.dim(from_start(axes, x.rank())));
  } else {
    constexpr auto known_count = [](Shapes in) {
      std::int64_t count = 1;
      for (const std::int64_t axis : reduced_axes({axes...}, in[0]))
        if (in[0].dims()[axis].is_static()) count *= in[0].dims()[axis].size();
      return count;
    };
    return Derivation(known_count, x).get();
  }
}

template <bool keeps, std::int64_t... axes>
constexpr auto fold(const auto& x, const auto& initial, const auto& op) {
  const auto reduce = ranked_step([](Shapes in) { return Reduce{{}, reduced_axes({axes...}, in[0])}; }, x);
  if constexpr (keeps) {
    return keeping_dims<axes...>(x)(reduce(x, initial, op));
  } else {
    return reduce(x, initial, op);
  }
}

/// As in JAX, pred and the narrow integers are added up in 32 bits.
constexpr ElementType sum_type(ElementType type) {
  if (!is_one_of(type, logical_kinds) || bit_width(type) >= 32) return type;
  return is_one_of(type, unsigned_kind) ? ElementType::u32 : ElementType::s32;
}

template <bool is_product, bool keeps, std::int64_t... axes>
struct Total : FusedComposite<1> {
  static constexpr const char* name = is_product ? "prod" : "sum";
  template <std::int64_t... others>
  using Over = Total<is_product, keeps, others...>;

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axes...}, x[0]); }

  static constexpr auto compose(const auto& x) {
    using Join = Op<Binary<is_product ? Opcode::multiply : Opcode::add>>;
    return conversion<sum_type>(x).then(
        x, [](const auto& wide) { return fold<keeps, axes...>(wide, is_product ? 1 : 0, Join{}); });
  }
};

/// As in JAX.
constexpr ElementType mean_type(ElementType type) {
  if (is_one_of(type, inexact_kinds)) return type;
  return bit_width(type) == 64 ? ElementType::f64 : ElementType::f32;
}

/// What a mean is computed in. An f32 holds only 24 bits of an integer.
constexpr ElementType wide_mean_type(ElementType type) {
  return is_integer(type) && bit_width(type) > 24 ? ElementType::f64 : wide_type(mean_type(type));
}

template <bool keeps, std::int64_t... axes>
struct Mean : FusedComposite<1> {
  static constexpr const char* name = "mean";
  template <std::int64_t... others>
  using Over = Mean<keeps, others...>;

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axes...}, x[0]); }

  template <class X>
  static constexpr auto compose(const X& x) {
    auto sum = conversion<wide_mean_type>(x).then(
        x, [](const auto& wide) { return fold<keeps, axes...>(wide, 0, xshape::add); });
    if constexpr (!is_data(use_of<X>)) {
      const DynShape shape = shape_now(x);
      for (const std::int64_t axis : reduced_axes({axes...}, shape))
        if (!shape.dims()[axis].is_static())
          sum = sum / conversion<same_type>(sum)(xshape::get_dimension_size<>(x, axis));
    }
    return conversion<mean_type>(x).if_needed(sum / reduced_count<axes...>(x));
  }
};

template <bool is_max, bool keeps, std::int64_t... axes>
struct Extremum : FusedComposite<1> {
  static constexpr const char* name = is_max ? "max" : "min";
  template <std::int64_t... others>
  using Over = Extremum<is_max, keeps, others...>;
  static constexpr bool checks_actual_sizes = true;

  constexpr Result<void> check(Shapes x) const { return check_has_extreme(name, {axes...}, x[0]); }

  static constexpr auto compose(const auto& x) {
    return fold<keeps, axes...>(x, Extreme{!is_max}, Op<Binary<is_max ? Opcode::maximum : Opcode::minimum>>{});
  }
};

template <bool is_max, bool keeps, std::int64_t... axes>
struct ArgExtremum : FusedComposite<1> {
  static constexpr const char* name = is_max ? "argmax" : "argmin";
  static constexpr bool checks_actual_sizes = true;

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_one_axis(name, {axes...}, x[0]));
    XSHAPE_RETURN_IF_ERROR(check_has_extreme(name, {axes...}, x[0]));
    const DynShape searched = x[0].with_dims(permute(x[0].dims(), reduced_axes({axes...}, x[0])));
    if (searched.is_static() && product(searched.sizes()) - 1 > INT32_MAX)
      return error("{}: the positions in {} do not fit in s32; search it in parts", {name, x[0]});
    return {};
  }

  /// The first position that holds the extreme. With a NaN there, that is the first NaN.
  static constexpr auto compose(const auto& x) {
    if constexpr (sizeof...(axes) != 0) {
      const auto holds = xshape::eq(x, Extremum<is_max, true, axes...>::compose(x)) | xshape::ne(x, x);
      return Extremum<false, keeps, axes...>::compose(
          xshape::select(holds, IotaLike<(axes + ...)>::compose(x), INT32_MAX));
    } else {
      auto position =
          Flatten<>::reshape(x).then(x, [](const auto& flat) { return ArgExtremum<is_max, false, 0>::compose(flat); });
      if constexpr (keeps) {
        return keeping_dims<>(x)(position);
      } else {
        return position;
      }
    }
  }
};

constexpr ElementType truth_type(ElementType) { return ElementType::pred; }

template <bool is_any, bool keeps, std::int64_t... axes>
struct Quantifier : FusedComposite<1> {
  static constexpr const char* name = is_any ? "any" : "all";
  template <std::int64_t... others>
  using Over = Quantifier<is_any, keeps, others...>;

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axes...}, x[0]); }

  static constexpr auto compose(const auto& x) {
    using Join = Op<Binary<is_any ? Opcode::bit_or : Opcode::bit_and>>;
    return conversion<truth_type>(x).then(
        x, [](const auto& truths) { return fold<keeps, axes...>(truths, !is_any, Join{}); });
  }
};

/// Windows that each hold all up to their own position.
constexpr ReduceWindow running(const DynShape& x, std::int64_t axis) {
  Window window{.sizes = Dims::filled(x.rank(), 1), .padding_low = Dims::filled(x.rank(), 0)};
  window.sizes[axis] = larger(x.sizes()[axis], 1);
  window.padding_low[axis] = window.sizes[axis] - 1;
  return {{}, window};
}

template <std::int64_t... axes>
struct CumulativeSum : Composite<1> {
  static constexpr const char* name = "cumsum";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_one_axis(name, {axes...}, x[0]));
    return check_axes(name, {axes...}, x[0]);
  }

  static constexpr auto compose(const auto& x) {
    if constexpr (sizeof...(axes) == 0) {
      return Flatten<>::reshape(x).then(x, [](const auto& flat) { return CumulativeSum<0>::compose(flat); });
    } else {
      const auto sums = step([](Shapes in) { return running(in[0], from_start((axes + ...), in[0].rank())); }, x);
      return conversion<sum_type>(x).then(x, [&](const auto& wide) { return sums(wide, 0, xshape::add); });
    }
  }
};

}  // namespace xshape::detail::rules
