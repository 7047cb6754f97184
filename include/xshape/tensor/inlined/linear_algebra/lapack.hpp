// The factorisations of small static matrices: the evaluator's algorithms, on the stack and with their sizes known.
#pragma once

#include <tuple>

#include "xshape/reference/linear_algebra/factor.hpp"
#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

template <class C>
concept calls_lapack = !is_imported(C::Rule::call.routine);

template <class C>
struct LapackBody {
  using Problem = reference::factor::Problem;
  static constexpr bool takes_tensors = true;

  static constexpr Problem problem = [] {
    const typename C::Inputs inputs;
    Vector<View> operands, results;
    for (const DynShape& shape : inputs.shapes) operands.push_back({shape.element_type(), nullptr, shape.sizes()});
    for (const DynShape& shape : leaves(C::form())) results.push_back({shape.element_type(), nullptr, shape.sizes()});
    return Problem(C::Rule::call, operands, results);
  }();

  static constexpr bool suits() {
    return larger(larger(problem.rows, problem.columns), problem.right_sides) <= reference::factor::panel_width;
  }

  template <class... Operands>
  static auto of(const Operands&... operands) {
    if constexpr (static_array_shape<decltype(C::form())>) {
      return get<0>(results_of(Tuple<decltype(C::form())>{}, operands...));
    } else {
      return results_of(C::form(), operands...);
    }
  }

 private:
  template <class... Forms, class... Operands>
  static std::tuple<tensor_t<Forms>...> results_of(Tuple<Forms...>, const Operands&... operands) {
    using T = native_t<operand_type<C, 0>>;
    std::tuple<tensor_t<Forms>...> results{(void(Forms{}), Blank{})...};
    with_members(results, [&](auto&... each) {
      if constexpr (std::is_floating_point_v<T>) {
        [&](const auto&... dense) {
          const void* const from[] = {dense.data()...};
          void* const to[] = {each.data()...};
          factorise<T>(from, to);
        }(in_order<T>(operands)...);
      } else {
        constexpr Index bytes = reference::factor::exact_bytes(problem).value;
        alignas(16) std::byte scratch[bytes];
        reference::factor::factorise_exactly(problem.call, {View(operands)...}, {View(each)...}, scratch);
      }
    });
    return results;
  }

  template <class T>
  [[gnu::flatten]] static void factorise(const void* const* operands, void* const* results) {
    using namespace reference::factor;
    static constexpr PlainLines<T> lines;
    static constexpr Room<PlainLines<T>> room(problem);
    alignas(16) std::byte scratch[room.bytes.value];
    const reference::factor::Workspace<PlainLines<T>> work(lines, problem, room, reinterpret_cast<T*>(scratch));
    for (Index item = 0; item < problem.items; ++item)
      reference::factor::factorise<problem.call.routine>(work, operands, results, item);
  }
};

}  // namespace xshape::detail::inlined
