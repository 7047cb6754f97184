// The rules of the reductions that take several steps: spreads, norms and logarithms of sums.
#pragma once

#include <cstdint>

#include "xshape/everyday/folds.hpp"
#include "xshape/ops/control.hpp"

namespace xshape::detail::rules {

/// That of a magnitude.
constexpr ElementType measure_type(ElementType type) { return real_type(mean_type(type)); }

/// Not by `abs`, whose kink would lose the second derivative at 0.
template <class X>
constexpr auto squared_magnitude(const X& x) {
  const auto of_parts = [](const auto& z) {
    return xshape::real(z) * xshape::real(z) + xshape::imag(z) * xshape::imag(z);
  };
  if constexpr (!static_operand<X>) {
    return is_complex(shape_now(x).element_type()) ? of_parts(x) : x * x;
  } else if constexpr (is_complex(form_t<X>::element_type())) {
    return of_parts(x);
  } else {
    return x * x;
  }
}

/// A sum of squares between `least` and `most` has lost nothing to underflow or overflow. Any other comes within them,
/// and so does its derivative, once its terms are multiplied or divided by `scale`.
struct SafeSquares {
  static constexpr SafeSquares of(Shapes sums) {
    if (sums[0].element_type() == ElementType::f64) return {0x1p-800, 0x1p1023, 0x1p688};
    return {0x1p-100, 0x1p127, 0x1p86};
  }

  double least = 0;
  double most = 0;
  double scale = 1;
};

/// `usual(sums)` if they are all safe, and else `careful(sums)`.
template <class Sums>
constexpr auto where_safe(const Sums& sums, const SafeSquares& safe, const auto& usual, const auto& careful) {
  if constexpr (use_of<Sums> == Use::traced) {
    const auto are_safe = Quantifier<false, false>::compose((sums >= safe.least) & (sums <= safe.most));
    return xshape::conditional(
        are_safe, sums, [&](const Sums& same) { return usual(same); }, sums,
        [&](const Sums& same) { return careful(same); });
  } else {
    if (Backend<use_of<Sums>>::are_within(sums, safe.least, safe.most)) return Sums(computed_once(usual(sums)));
    return careful(sums);
  }
}

enum class Measure : std::uint8_t { variance, deviation, norm };

template <Measure measure, bool keeps, std::int64_t... axes>
struct Measured : FusedComposite<1> {
  static constexpr const char* name = []() -> const char* {
    if (measure == Measure::norm) return "norm";
    return measure == Measure::variance ? "var" : "stddev";
  }();

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    XSHAPE_RETURN_IF_ERROR(check_axes(name, {axes...}, x[0]));
    const Dims reduced = reduced_axes({axes...}, x[0]);
    const Sizes left = permute(x[0].dims(), complement(reduced, x[0].rank()));
    return DynShape(measure_type(x[0].element_type()), keeps ? with_unit_axes(left, reduced).dims.sizes : left);
  }

  static constexpr auto compose(const auto& narrow) {
    const auto in_wide_type = [](const auto& x) {
      if constexpr (keeps) {
        return keeping_dims<axes...>(x)(measured(x));
      } else {
        return measured(x);
      }
    };
    return conversion<measure_type>(narrow).after(
        [&] { return conversion<wide_mean_type>(narrow).then(narrow, in_wide_type); });
  }

 private:
  /// What is squared.
  static constexpr decltype(auto) terms_of(const auto& x) {
    if constexpr (measure == Measure::norm) {
      return x;
    } else {
      return x - Mean<true, axes...>::compose(x);
    }
  }

  static constexpr auto squares_of(const auto& terms) {
    if constexpr (measure == Measure::norm) {
      return fold<false, axes...>(squared_magnitude(terms), 0, xshape::add);
    } else {
      return Mean<false, axes...>::compose(squared_magnitude(terms));
    }
  }

  static constexpr auto measured(const auto& x) {
    if constexpr (measure == Measure::variance) {
      return squares_of(terms_of(x));
    } else {
      const auto squares = computed_once(squares_of(terms_of(x)));
      const SafeSquares safe = from_ranks([](Shapes in) { return SafeSquares::of(in); }, squares);
      return where_safe(squares, safe, xshape::sqrt, [&](const auto& unsafe) { return rescaled(x, unsafe, safe); });
    }
  }

  /// The root again, from terms that are scaled by a power of two. At 0 its slope is taken to be 0.
  template <class Squares>
  XSHAPE_NOINLINE static constexpr Squares rescaled(const auto& x, const Squares& unsafe, const SafeSquares& safe) {
    const auto ones = ones_like(unsafe);
    const auto down = xshape::select(unsafe <= safe.most, ones, 1 / safe.scale);
    const auto up = xshape::select(unsafe < safe.least, safe.scale, ones);
    const auto beside_x = [&](const auto& factor) {
      return keeping_dims<axes...>(x)(conversion<same_type>(x)(factor));
    };
    const auto squares = computed_once(squares_of(terms_of(x * beside_x(down)) * beside_x(up)));
    const auto is_zero = xshape::eq(squares, 0);
    return Squares(
        computed_once(xshape::select(is_zero, 0, xshape::sqrt(xshape::select(is_zero, ones, squares))) / (down * up)));
  }
};

template <bool keeps, std::int64_t... axes>
struct LogSumExp : FusedComposite<1> {
  static constexpr const char* name = "logsumexp";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_kind(name, x[0], float_kind));
    return check_axes(name, {axes...}, x[0]);
  }

  /// Shifted by the maximum, unless that is infinite.
  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& x) {
      const auto largest = computed_once(Extremum<true, false, axes...>::compose(x));
      const auto shift = xshape::select(xshape::is_finite(largest), largest, 0);
      const auto keep = keeping_dims<axes...>(x);
      auto result = xshape::log(fold<false, axes...>(xshape::exponential(x - keep(shift)), 0, xshape::add)) + shift;
      if constexpr (keeps) {
        return keep(result);
      } else {
        return result;
      }
    });
  }
};

}  // namespace xshape::detail::rules
