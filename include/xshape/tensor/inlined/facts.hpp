// What the compiler knows of a call on static tensors.
//
// Each family of ops has a body: a struct with `suits()`, and with `run(out, operands...)`, which takes pointers to
// elements in row-major order. `out` overlaps no operand, and no array is empty. A body that has several results, or
// that reads a view where it lies, sets `takes_tensors`, and has `of(operands...)` in place of `run`.
#pragma once

#include <cstddef>
#include <type_traits>

#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/inlined/loop.hpp"
#include "xshape/tensor/outline.hpp"
#include "xshape/tensor/reducer.hpp"

namespace xshape::detail::inlined {

/// The elements of an array, or 0 if no body takes it.
template <class Form>
inline constexpr Index count_of = 0;
template <class T, Dim... sizes>
  requires(sizeof...(sizes) <= Dims::inline_capacity && (sizes.is_static() && ...))
inline constexpr Index count_of<Shape<T, sizes...>> = (Index{1} * ... * sizes.size());

template <class C>
struct Facts;

template <class Maker, class Applieds, class... Operands>
struct Facts<Call<Maker, Applieds, Operands...>> {
  using C = Call<Maker, Applieds, Operands...>;
  using T = typename decltype(C::form())::value_type;
  template <std::size_t i>
  using Form = form_t<nth_t<i, Operands...>>;

  static constexpr Opcode opcode = opcode_in<C>;
  static constexpr Index count = count_of<decltype(C::form())>;
  static constexpr Index counts[sizeof...(Operands)] = {count_of<form_t<Operands>>...};

  static constexpr bool fits_ruler() {
    return count <= longest_operand && ((count_of<form_t<Operands>> <= longest_operand) && ...);
  }

  /// Whether the operands from `first` up to `end` have the element type `type`.
  static constexpr bool are_of(ElementType type, std::size_t first = 0, std::size_t end = sizeof...(Operands)) {
    for (std::size_t i = first; i < end; ++i)
      if (operand_types<C>.of[i] != type) return false;
    return true;
  }
};

template <class T>
struct Borrowed {
  constexpr const T* data() const { return elements; }
  const T* elements;
};

/// Something whose `data()` has the operand's elements, of type T, in row-major order.
template <class T, class Given>
[[gnu::always_inline]] constexpr auto in_order(const Given& given) {
  if constexpr (use_of<Given> == Use::scalar) {
    return copy_as<Tensor<T>>(given);
  } else if constexpr (is_tensor<Given>) {
    return Borrowed<T>{given.elements()};
  } else {
    return []<class U, Dim... sizes>(const TensorView<U, sizes...>& view)
               __attribute__((always_inline)) { return InOrder<T, sizes...>(view); }(given);
  }
}

/// The call, on views that lie on the ruler.
template <class C>
struct Sketch : Outline<C> {
  constexpr Sketch() {
    for (View& view : this->views) view = on_ruler(view.sizes);
  }

  constexpr const View& result() const { return this->views[Outline<C>::count]; }
};

}  // namespace xshape::detail::inlined
