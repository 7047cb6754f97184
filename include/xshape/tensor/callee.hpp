// A user's function of scalars, as the reference evaluator calls it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/infer/opcode.hpp"
#include "xshape/ops/function.hpp"
#include "xshape/reference/call.hpp"
#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/reducer.hpp"

namespace xshape::detail {

namespace rules {
struct ComesFirst;
}

/// The comparison that F is, if it is one.
template <class F>
inline constexpr reference::Comparison comparison_of{};
template <op_object F>
  requires(F::Rule::opcode == Opcode::compare)
inline constexpr reference::Comparison comparison_of<F>{
    F::Rule::ordering == Ordering::total ? reference::Order::total : reference::Order::plain, F::Rule::direction};
template <>
inline constexpr reference::Comparison comparison_of<rules::ComesFirst>{reference::Order::nans_last, Direction::lt};

template <class Form>
constexpr tensor_t<Form> scalar_at(const View& view) {
  if constexpr (static_shape<Form>) {
    tensor_t<Form> result{Blank{}};
    *result.data() = read_element<typename Form::value_type>(view.data);
    return result;
  } else {
    return Literal(view);
  }
}

/// Writes each scalar of `value` to the next of the views.
template <class T>
constexpr Result<void> write_scalars(const T& value, const View*& next) {
  if constexpr (tensor_like<T>) {
    write_element(next++->data, *value.data());
  } else if constexpr (has_members<T>) {
    Result<void> status;
    with_members(value,
                 [&](const auto&... each) { static_cast<void>(((status = write_scalars(each, next)).ok() && ...)); });
    return status;
  } else {
    const Result<Literal> literal = to_literal(value);
    if (!literal) return literal.error();
    for (const View& leaf : literal->leaves()) copy_elements(leaf, *next++);
  }
  return {};
}

/// `Signature` is an Applied.
template <class Signature, class F>
class ScalarFunction final : public reference::Callee {
 public:
  constexpr explicit ScalarFunction(const F& function) : function_(function) {}

  constexpr Result<void> call(Span<const View> arguments, Span<const View> results) override {
    const auto argument = [&]<class Form>(Form, int j) { return scalar_at<Form>(arguments[j]); };
    const View* next = results.data();
    return write_scalars(invoke(Signature{}, function_, argument), next);
  }

 private:
  const F& function_;
};

}  // namespace xshape::detail
