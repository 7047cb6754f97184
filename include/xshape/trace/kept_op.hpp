// Keeps the kernel and the derivative of an op that `define_op` made, with the types of one call.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/tensor/user_kernel.hpp"
#include "xshape/trace/pending_op.hpp"

namespace xshape::detail {

/// C is the call, and Untyped stands for its values if their types tell no shape.
template <class C, class Untyped, class Bodies>
class KeptOp final : public UserOp {
 public:
  /// Calls of an op that has captured nothing share one, so that their traces can be seen to be equal.
  static Shared<UserOp> of(const Bodies& bodies) {
    if constexpr (std::is_empty_v<Bodies>) {
      static const auto* const only = new Shared<UserOp>(new KeptOp(bodies));
      return *only;
    } else {
      return Shared<UserOp>(new KeptOp(bodies));
    }
  }

 private:
  explicit KeptOp(const Bodies& bodies) : bodies_(bodies) {}

  Result<DynShape> infer(Shapes operands) const override { return C::Rule::infer(operands); }

  Result<void> run(Span<const View> operands, Span<const View> results) const override {
    return UserKernel<C>::run(bodies_.kernel, results, operands);
  }

  Id tangent([[maybe_unused]] Recorder& recorder, [[maybe_unused]] const Dims& operands) const override {
    constexpr std::size_t count = C::Inputs::count;
    if constexpr (std::is_same_v<decltype(bodies_.jvp), NoDerivative>) {
      return no_id;
    } else {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return lift(recorder, bodies_.jvp(value<i % count>(recorder, operands[i])...));
      }(std::make_index_sequence<2 * count>{});
    }
  }

  template <std::size_t i>
  static auto value(Recorder& recorder, Id id) {
    if constexpr (C::is_static) {
      return Value<decltype(UserKernel<C>::template operand_form<i>())>::unchecked({recorder, id});
    } else {
      return Untyped(recorder, id);
    }
  }

  Bodies bodies_;
};

}  // namespace xshape::detail
