// Everything but the headers in extras/.
#pragma once

// First, as in shapes.hpp.
// clang-format off
#include "xshape/shapes.hpp"
#include "xshape/tensor.hpp"
#include "xshape/graph/value.hpp"
// clang-format on

#include "xshape/derivative/on_data.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/expression/expression.hpp"
#include "xshape/hlo/graphviz.hpp"
#include "xshape/hlo/parse.hpp"
#include "xshape/hlo/print.hpp"
#include "xshape/stablehlo/parse.hpp"
#include "xshape/stablehlo/print.hpp"
#include "xshape/trace/builder.hpp"
#include "xshape/transform/specialize.hpp"

#ifdef XSHAPE_IMPLEMENTATION
#include "xshape/implementation.hpp"
#endif
