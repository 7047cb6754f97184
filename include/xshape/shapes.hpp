// All of shape_core.hpp, and the everyday functions. It holds no data and is light to compile.
#pragma once

#if __cplusplus < 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG < 202002L)
#error "xshape needs C++20: compile with -std=c++20"
#endif

// In the order that shape_core.hpp explains.
// clang-format off
#include "xshape/typed/bridge.hpp"
#include "xshape/ops/op.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/everyday/arrange.hpp"
#include "xshape/everyday/make.hpp"
#include "xshape/everyday/reductions.hpp"
#include "xshape/everyday/activations.hpp"
#include "xshape/everyday/einsum.hpp"
#include "xshape/everyday/images.hpp"
#include "xshape/everyday/linear.hpp"
#include "xshape/everyday/linear_algebra/solve.hpp"
#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/choosing.hpp"
#include "xshape/everyday/linear_algebra/matrices.hpp"
#include "xshape/everyday/linear_algebra/factor.hpp"
#include "xshape/everyday/random.hpp"
#include "xshape/everyday/trees.hpp"
#include "xshape/everyday/scan.hpp"
#include "xshape/everyday/rearrange.hpp"
#include "xshape/ops/match.hpp"
#include "xshape/ops/expect.hpp"
#include "xshape/ops/define.hpp"
#include "xshape/everyday/derivative.hpp"
// clang-format on

#include "xshape/shape_core.hpp"
