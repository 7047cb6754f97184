// States what shape a value has, so that the compiler shows the two shapes where they differ.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/ops/operand.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {
namespace detail {

/// Layouts aside. A `dyn` on either side agrees with any size, and a name with a number only where that `is_actual`.
constexpr Result<void> check_expected(const DynShape& wanted, const DynShape& given, bool is_actual) {
  if (!compatible(wanted, given) && !(is_actual && fits(wanted, given)))
    return error("expect: the value is {}, but should be {}", {given, wanted});
  const Result<void> agree = Bindings().learn(wanted, given, Bindings::alone);
  if (!agree) return error("expect: the value is {}, but should be {}: {}", {given, wanted, agree.error()});
  return {};
}

template <class Wanted, class Form>
struct Expecting {
  static constexpr Result<DynShape> get() {
    if constexpr (static_shape<Form>) XSHAPE_RETURN_IF_ERROR(check_expected(Wanted{}, Form{}, false));
    return DynShape();
  }
};

/// What the types leave open. An error that `x` holds stays there.
template <class X>
constexpr void expect_now(const DynShape& wanted, const X& x) {
  const Result<DynShape> shape = shape_of(x);
  if (!shape) return;
  if constexpr (use_of<X> == Use::traced) {
    Backend<use_of<X>>::expect(Backend<use_of<X>>::erase(x), wanted, check_expected(wanted, *shape, true));
  } else {
    check_expected(wanted, *shape, true).value();
  }
}

}  // namespace detail

/// Gives `x`, with no copy. If its shape is not `Wanted`, that is one compiler error; or where only a run can tell, it
/// is thrown, or is the trace's error.
template <static_shape Wanted, operand X>
constexpr X expect(X&& x) {
  using Form = detail::form_t<std::remove_cvref_t<X>>;
  using Check = detail::Expecting<Wanted, Form>;
  if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  if constexpr (!std::is_same_v<Wanted, Form> && !static_shape<X>) detail::expect_now(Wanted{}, x);
  return std::forward<X>(x);
}

}  // namespace xshape
