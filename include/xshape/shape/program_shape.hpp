// The signature of a computation.
#pragma once

#include "xshape/core/text.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/shape/dyn_shape.hpp"

namespace xshape {

struct ProgramShape {
  Vector<DynShape> parameters{};
  DynShape result{};
  Vector<Text> parameter_names{};  // may be shorter than `parameters`
  Vector<Text> result_names{};     // of the result's arrays, depth first; empty if they have none

  friend constexpr bool operator==(const ProgramShape&, const ProgramShape&) = default;
};

}  // namespace xshape
