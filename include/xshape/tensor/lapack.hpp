// The calls to LAPACK that JAX's exports hold, as ops.
#pragma once

#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/ops/op.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape::detail {
namespace rules {

template <FixedText routine, FixedText its_options>
struct NamedLapack : Primitive<Opcode::custom_call> {
  static constexpr LapackOptions options{its_options.view()};
  static constexpr Lapack call = lapack_named(routine.view(), options);
  static constexpr int arity = operand_count(call.routine);

  constexpr Result<DynShape> infer(Shapes x) const {
    if (call.routine == Routine::none) return error("lapack: xshape has no routine {}", {Text(routine.view())});
    XSHAPE_RETURN_IF_ERROR(check_mode(call.routine, options));
    return any_routine(call.routine, options, x);
  }

  constexpr void describe(auto& map, Shapes x) const {
    map.set(Key::custom_call_target, lapack_target(call.routine, x[0].element_type()));
    map.set(Key::backend_config, options.spelled_for(call.routine));
  }
};

}  // namespace rules

namespace qualified {

/// `routine` has no letter for the type, as in "getrf". The options, operands and results are those of JAX's custom
/// call.
template <FixedText routine, FixedText options = "">
inline constexpr Op<rules::NamedLapack<routine, options>> lapack{};

}  // namespace qualified
}  // namespace xshape::detail
