// All of tensor.hpp, and `trace`, `Builder`, `compile` and `evaluate`. It has no text and no derivatives.
#pragma once

// First, as in shape_core.hpp.
// clang-format off
#include "xshape/shapes.hpp"
#include "xshape/tensor.hpp"
#include "xshape/graph/value.hpp"
// clang-format on

#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/trace/builder.hpp"
#include "xshape/trace/compile.hpp"
#include "xshape/transform/specialize.hpp"
