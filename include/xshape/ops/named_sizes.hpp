// An op whose attributes have named sizes, as the slice `block<0, T>` has. It runs once they are numbers.
//
// On data those come from the operands. In a trace they may be any parameter's, so they travel as the sizes of one more
// operand, the *measure*, which has no elements.
//
// `Plain` says what the op is. Its `infer(sizes, operands)` takes names or numbers, and `apply(numbers, operands...)`
// calls another op.
#pragma once

#include <cstdint>

#include "xshape/ops/op.hpp"

namespace xshape::detail::rules {

using Given = Vector<GivenSize>;

constexpr Dims numbers_of(const Given& sizes) {
  Dims numbers;
  for (const GivenSize& size : sizes) numbers.push_back(size.number());
  return numbers;
}

/// (measure, operands...). After a 0, the measure has a size for each of `given`.
template <class Plain, GivenSize... given>
struct OnceSized : Composite<variadic> {
  static constexpr const char* name = Plain::name;

  static constexpr Given sizes_in(const DynShape& measure) {
    Given sizes{given...};
    for (std::int64_t i = 0; i < sizes.size(); ++i)
      if (sizes[i].dim.is_named()) sizes[i] = measure.dims()[i + 1];
    return sizes;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return Plain::infer(sizes_in(x[0]), x.subspan(1)); }

  static constexpr auto compose(const auto& measure, const auto&... x) {
    return Plain::apply(numbers_of(sizes_in(*shape_of(measure))), x...);
  }
};

template <class Plain, GivenSize... given>
struct WithNamedSizes : Plain {
  static constexpr bool needs_sizes = false;
  Given sizes{given...};

  constexpr Result<DynShape> infer(Shapes x) const {
    for (const GivenSize& size : sizes)
      if (!size.dim.is_static() && !size.dim.is_named())
        return error("{}: {} is neither a number nor a named size", {Plain::name, size.dim});
    return Plain::infer(sizes, x);
  }

  /// From the tuple of the operands, as their types declare it and as it is.
  constexpr Result<void> take_names(const DynShape& declared, const DynShape& actual) {
    const Bindings names = bindings_of(declared, actual);
    for (GivenSize& size : sizes) {
      const Dim value = names.value_of(size.dim);
      if (size.dim.is_named() && value == dyn)
        return error("{}: the size {} does not follow from those of the tensors {}", {Plain::name, size.dim, declared});
      size.dim = value;
    }
    return {};
  }

  template <class X>
  constexpr auto compose(const X& x, const auto&... others) const {
    if constexpr (use_of<X> == Use::traced) {
      const X measure = Backend<use_of<X>>::empty_beside(x, {(given.dim.is_named() ? given.dim : Dim(1))...});
      return Op<OnceSized<Plain, given...>>{}(measure, x, others...);
    } else {
      return Plain::apply(numbers_of(sizes), x, others...);
    }
  }
};

}  // namespace xshape::detail::rules
