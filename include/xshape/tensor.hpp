// Tensors and views, and the ops computed on them at once.
#pragma once

// First, as in shape_core.hpp.
// clang-format off
#include "xshape/shapes.hpp"
#include "xshape/tensor/view.hpp"
// clang-format on

#include "xshape/tensor/arguments.hpp"
#include "xshape/tensor/compare.hpp"
#include "xshape/tensor/compute_into.hpp"
#include "xshape/tensor/laid_out.hpp"
#include "xshape/tensor/lapack.hpp"
#include "xshape/tensor/make.hpp"
#include "xshape/tensor/print.hpp"
#include "xshape/tensor/temporaries.hpp"
#include "xshape/tensor/variables.hpp"
#include "xshape/tensor/with_signature.hpp"

namespace xshape::types {

using xshape::Tensor, xshape::TensorView;

}  // namespace xshape::types
