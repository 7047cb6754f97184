// Tensors and views, and the ops computed on them at once.
#pragma once

#include "xshape/shapes.hpp"
#include "xshape/tensor/arguments.hpp"
#include "xshape/tensor/assign.hpp"
#include "xshape/tensor/compare.hpp"
#include "xshape/tensor/print.hpp"

namespace xshape::types {

using xshape::Tensor, xshape::TensorView;

}  // namespace xshape::types
