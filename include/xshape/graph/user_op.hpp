// What a trace keeps of an op that `define_op` made.
#pragma once

#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/literal/handle.hpp"
#include "xshape/literal/view.hpp"

namespace xshape::detail {

class Recorder;

class UserOp : public Counted {
 public:
  virtual Result<DynShape> infer(Span<const DynShape> operands) const = 0;

  /// On dense views.
  virtual Result<void> run(Span<const View> operands, Span<const View> results) const = 0;

  /// Records the tangent of the result from the operands, and then their tangents. -1 if the op has no derivative.
  virtual std::int64_t tangent(Recorder& recorder, const Dims& operands) const = 0;
};

}  // namespace xshape::detail
