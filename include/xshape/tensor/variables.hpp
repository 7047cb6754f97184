// What C++'s own loops and branches need, in a function that takes tensors, derivatives and traced values alike.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/ops/control.hpp"
#include "xshape/tensor/cast.hpp"

namespace xshape {
namespace detail {

template <class X>
struct HasItem {
  static constexpr Result<DynShape> get() {
    if constexpr (use_of<X> == Use::traced || use_of<X> == Use::shape) {
      return error(
          "item: a shape or a traced value has no element to steer a loop or a branch of C++; "
          "use while_loop or conditional, or parse the module that this source was written from");
    } else if constexpr (static_operand<X>) {
      DynShape shape = form_t<X>{};
      if (!shape.is_scalar()) return error("item: operand {} must be a scalar", {shape});
      return shape;
    } else {
      return error("item: the operand's type must tell its shape; read a Literal with get<T>()");
    }
  }
};

struct DataVariables {
  template <operand X>
  constexpr auto operator()(X&& x) const {
    return cast<form_t<std::remove_cvref_t<X>>>(std::forward<X>(x));
  }
};

/// A tuple's members are all of one kind.
template <class Peer>
struct VariablesLike {
  template <operand X>
  constexpr auto operator()(const X& x) const {
    return xshape::get_tuple_element<0>(xshape::tuple(x, peer));
  }

  Peer peer;
};

namespace qualified {

/// A C++ scalar as a tensor of rank 0, so that operators on it follow the ops' rules. Any other operand stays as it is.
template <operand X>
constexpr auto scalar(const X& x) {
  if constexpr (element<X>) {
    return cast<form_t<X>>(x);
  } else {
    return x;
  }
}

/// The element of an array of rank 0, also while a Jacobian is taken.
template <operand X>
constexpr auto item(const X& x) {
  if constexpr (element<X>) {
    return x;
  } else if constexpr (!summary<HasItem<X>>.ok) {
    return Refuse{}.operator shape_error<sentence<HasItem<X>>>*();
  } else if constexpr (use_of<X> == Use::dual) {
    return *x.value.data();
  } else {
    return *x.data();
  }
}

/// A function that gives a copy of its operand, in a type that can be assigned any value of that shape which is
/// computed from `peers`: a Tensor if they are all data, and otherwise a value of their kind.
constexpr DataVariables variables_among() { return {}; }

template <operand First, operand... Rest>
constexpr auto variables_among([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (strongest(use_of<First>, use_of<Rest>...) <= Use::tensor) {
    return DataVariables{};
  } else if constexpr (strongest(use_of<First>, use_of<Rest>...) == use_of<First>) {
    return VariablesLike<First>{first};
  } else {
    return variables_among(rest...);
  }
}

}  // namespace qualified
}  // namespace detail
}  // namespace xshape
