// Ops on data, computed at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/tensor/callee.hpp"
#include "xshape/tensor/compute.hpp"
#include "xshape/tensor/control.hpp"
#include "xshape/tensor/inlined.hpp"

namespace xshape::detail {

template <class Fs>
inline constexpr Opcode reducer_of = Opcode::call;
template <class F>
inline constexpr Opcode reducer_of<Functions<F>> = opcode_of<F>;

template <>
struct Backend<Use::tensor> {
  using Dynamic = Result<Literal>;

  template <class T>
  static constexpr Dynamic erase(const T& value) {
    return to_literal(value);
  }

  static constexpr Dynamic element(const Dynamic& tuple, std::int64_t i) { return member_of(tuple, i); }

  template <class Form>
  static constexpr auto dress(Dynamic value) {
    return cast<Form>(detail::move(value));
  }

  template <class C, class... Operands>
  static constexpr auto run(Location, [[maybe_unused]] const typename C::Rule& rule,
                            [[maybe_unused]] const auto& functions, const Operands&... operands) {
    using Form = decltype(C::form());
    if constexpr (can_be_inlined<C, Operands...>()) {
      return [&]() __attribute__((always_inline)) {  // g++ 12 copies a result that is declared in an inner block.
        tensor_t<Form> result{Blank{}};
        run_inlined<C>(result.data(), operands...);
        return result;
      }();
    } else if constexpr (!primitive<typename C::Rule>) {
      return composed<C, Form>(rule, functions, operands...);
    } else if constexpr (is_structural<typename C::Rule>) {
      if constexpr (!C::is_static)
        if (const auto shape = result_shape<C>(rule, functions, operands...); !shape) return dress<Form>(shape.error());
      return run_structural<C, Form>(rule, functions, operands...);
    } else if constexpr (C::Rule::opcode == Opcode::set_dimension_size) {
      return dress<Form>(resized<C, Form>(rule, functions, operands...));
    } else {
      if constexpr (static_array_shape<Form>)
        if (!std::is_constant_evaluated()) return computed<C, Form>(rule, functions, operands...);
      return dress<Form>(computed_as_literal<C>(rule, functions, operands...));
    }
  }

  /// For the sizes that the operands have now.
  template <class C, class... Operands>
  static constexpr Result<DynShape> result_shape([[maybe_unused]] const typename C::Rule& rule,
                                                 [[maybe_unused]] const auto& functions,
                                                 [[maybe_unused]] const Operands&... operands) {
    if constexpr (is_settled<C, Operands...>()) {
      return DynShape(C::form());
    } else {
      return Backend<Use::shape>::infer<C>(rule, functions, typename C::Inputs(operands...));
    }
  }

  /// A primitive, into dense arrays of its result's sizes. They overlap no operand.
  template <class C, class... Fs>
  static constexpr Result<void> compute(Span<const View> results, const typename C::Rule& rule,
                                        const Functions<Fs...>& functions, const auto&... operands) {
    constexpr int count = C::Inputs::count;
    const typename C::Inputs inputs(operands...);
    Literal copies[count];
    View views[count];
    Result<void> status;
    int i = 0;
    static_cast<void>(
        ((status = view_of(operands, inputs.shapes[i].element_type(), copies[i], views[i]), ++i, status.ok()) && ...));
    if (!status.ok() || !reference::has_elements(results)) return status;

    const Work work{inputs.shapes, views, results};
    if (!std::is_constant_evaluated() && results.size() == 1)
      if (run_kernel<typename decltype(element_of<C>())::type, typename ResultElement<decltype(C::form())>::Type,
                     reducer_of<Functions<Fs...>>>(rule, work))
        return {};
    return [&]<std::size_t... f>(std::index_sequence<f...>) {
      return with_callees(rule, work,
                          ScalarFunction<typename C::template Function<f>, Fs>(functions.template get<f>())...);
    }(std::index_sequence_for<Fs...>{});
  }

 private:
  /// Whether the compiler has checked all that there is to check.
  template <class C, class... Operands>
  static constexpr bool is_settled() {
    if constexpr (C::is_static) {
      return (form_t<Operands>::is_static() && ...) && decltype(C::form())::is_static();
    } else {
      return false;
    }
  }

  template <class C>
  static constexpr auto element_of() {
    if constexpr (C::has_static_operands) {
      return std::type_identity<native_t<operand_type<C, 0>>>{};
    } else {
      return std::type_identity<void>{};
    }
  }

  static constexpr Result<void> with_callees(const auto& rule, const Work& work, auto... callees) {
    reference::Callee* const pointers[] = {&callees..., nullptr};
    return run_reference(rule, work, {pointers, sizeof...(callees)});
  }

  template <class C, class Form>
  static tensor_t<Form> computed(const typename C::Rule& rule, const auto& functions, const auto&... operands) {
    tensor_t<Form> result(Blank{}, result_shape<C>(rule, functions, operands...)->sizes());
    const View view = result;
    compute<C>({&view, 1}, rule, functions, operands...).value();
    return result;
  }

  template <class C>
  static constexpr Dynamic computed_as_literal(const typename C::Rule& rule, const auto& functions,
                                               const auto&... operands) {
    const Result<DynShape> shape = result_shape<C>(rule, functions, operands...);
    if (!shape) return shape.error();
    for (const DynShape& array : leaves(*shape))
      if (!is_runnable(array.element_type()) || !array.is_static())
        return refusal("{}: the result {} is a shape that no data can have", {C::Rule::name, *shape});
    Result<Literal> result = Literal::zeros(*shape);
    if (!result) return result;
    const Vector<View> views = result->leaves();
    if (const auto done = compute<C>(views, rule, functions, operands...); !done) return done.error();
    return result;
  }

  /// The operands keep their types, so that the ops that `compose` gives fixed attributes stay fast.
  template <class C, class Form, class... Operands>
  static constexpr tensor_t<Form> composed(const typename C::Rule& rule, const auto& functions,
                                           const Operands&... operands) {
    if constexpr (!is_settled<C, Operands...>())
      if (const auto shape = result_shape<C>(rule, functions, operands...); !shape) return dress<Form>(shape.error());
    const auto adopted = [&]<class Given>(const Given& given, [[maybe_unused]] std::size_t i) -> decltype(auto) {
      if constexpr (use_of<Given> == Use::scalar) {
        const typename C::Inputs inputs(operands...);
        return scalar_literal(given, inputs.shapes[i].element_type());
      } else {
        return (given);
      }
    };
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return cast<Form>(rule.compose(adopted(operands, i)...));
    }(std::index_sequence_for<Operands...>{});
  }

  /// A tensor holds just the elements below its size. Those that a larger size brings back are zero.
  template <class C, class Form>
  static constexpr Dynamic resized(const typename C::Rule& rule, const auto& functions, const auto& operand,
                                   const auto& size) {
    Result<DynShape> shape = result_shape<C>(rule, functions, operand, size);
    if (!shape) return shape.error();
    Dim bound = shape->dim(rule.dimension);
    if constexpr (C::is_static)
      if (Form::dim(rule.dimension).is_bounded()) bound = Form::dim(rule.dimension);
    const std::int64_t count = *scalar_of<std::int64_t>(size);
    if (!bound.admits(count))
      return refusal("set-dimension-size: size {} is outside 0 to {}, the bound of dimension {} of {}",
                     {count, bound.size(), rule.dimension, *shape_of(operand)});
    const Dynamic whole = to_literal(operand);
    View from = whole->view();
    Dims sizes = from.sizes;
    sizes[rule.dimension] = count;
    Literal result(DynShape(from.type, sizes));
    View to = result.view();
    from.sizes[rule.dimension] = to.sizes[rule.dimension] = smaller(count, from.sizes[rule.dimension]);
    copy_elements(from, to);
    return result;
  }
};

}  // namespace xshape::detail
