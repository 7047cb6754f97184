// Ops on shapes: the rule runs, and nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "xshape/infer/rules.hpp"
#include "xshape/ops/call.hpp"

namespace xshape::detail {

template <>
struct Backend<Use::shape> {
  using Dynamic = Result<DynShape>;

  template <class T>
  static constexpr Dynamic erase(const T& value) {
    return shape_of(value);
  }

  static constexpr Dynamic element(const Dynamic& tuple, std::int64_t i) {
    if (!tuple.ok()) return tuple;
    return infer::get_tuple_element(*tuple, i);
  }

  static constexpr Dynamic tuple_of(std::int64_t count, const auto& make) {
    Vector<DynShape> shapes;
    for (std::int64_t i = 0; i < count; ++i) {
      Dynamic member = make(i);
      if (!member.ok()) return member;
      shapes.push_back(*member);
    }
    return infer::tuple(shapes);
  }

  template <class Form>
  static constexpr auto dress([[maybe_unused]] Dynamic value) {
    if constexpr (static_shape<Form>) {
      return Form{};
    } else {
      return unshaped_t<Dynamic, Form>{detail::move(value)};
    }
  }

  /// What the call's function `f` returns.
  template <class C, std::size_t f>
  static constexpr Dynamic function_result(const typename C::Inputs& inputs, [[maybe_unused]] const auto& functions) {
    using Function = typename C::template Function<f>;
    if constexpr (Function::is_static && C::use == Use::tensor && !C::Rule::calls_on_scalars) {
      Dynamic result = Function::result();
      if (!result.ok()) return result;
      return without_names(*result);  // The operands have numbers in their place.
    } else if constexpr (Function::is_static) {
      return Function::result();
    } else {
      const auto argument = [&]<class Form>(Form, int j) {
        return dress<Form>(parameter_shape<typename C::Rule>(inputs.shapes, f, j));
      };
      return shape_of(invoke(Function{}, functions.template get<f>(), argument));
    }
  }

  /// The result's shape for the sizes that the operands have now. The other uses check with this too.
  template <class C>
  static constexpr Dynamic infer(const typename C::Rule& rule, const auto& functions,
                                 const typename C::Inputs& inputs) {
    if (!inputs.status.ok()) return inputs.status.error();
    if constexpr (C::function_count == 0) {
      return infer_with<C::Inputs::count>(rule, inputs.shapes, {});
    } else {
      return [&]<std::size_t... f>(std::index_sequence<f...>) {
        const Dynamic results[] = {function_result<C, f>(inputs, functions)...};
        return C::infer(rule, inputs.shapes, results);
      }(std::make_index_sequence<C::function_count>{});
    }
  }

  template <class C>
  static constexpr auto run(Location, [[maybe_unused]] const typename C::Rule& rule,
                            [[maybe_unused]] const auto& functions, [[maybe_unused]] const auto&... operands) {
    if constexpr (C::is_static) {
      return as_users_write(C::form());
    } else {
      return dress<decltype(C::form())>(infer<C>(rule, functions, typename C::Inputs(operands...)));
    }
  }
};

}  // namespace xshape::detail
