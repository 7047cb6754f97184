// Everything but the headers in extras/.
#pragma once

// First, as in shape_core.hpp.
// clang-format off
#include "xshape/shapes.hpp"
#include "xshape/tensor.hpp"
#include "xshape/graph/value.hpp"
// clang-format on

#include "xshape/derivatives.hpp"
#include "xshape/expression/expression.hpp"
#include "xshape/hlo.hpp"
#include "xshape/stablehlo.hpp"

#ifdef XSHAPE_IMPLEMENTATION
#include "xshape/implementation.hpp"
#endif
