// Static and run-time shapes, layouts and tuples, XLA's rules, the op objects that apply them, and `match`.
#pragma once

#if __cplusplus < 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG < 202002L)
#error "xshape needs C++20: compile with -std=c++20"
#endif

// A compiler lists the includes that led to an error, so the files that report mistakes come first, each before those
// that need it.
// clang-format off
#include "xshape/typed/bridge.hpp"
#include "xshape/ops/op.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/ops/match.hpp"
#include "xshape/ops/expect.hpp"
#include "xshape/ops/define.hpp"
// clang-format on

#include "xshape/infer/without_copy.hpp"
#include "xshape/ops/algebra.hpp"
#include "xshape/ops/arrange.hpp"
#include "xshape/ops/collective.hpp"
#include "xshape/ops/control.hpp"
#include "xshape/ops/elementwise.hpp"
#include "xshape/ops/indexing.hpp"
#include "xshape/ops/reduce.hpp"
#include "xshape/shape/elements.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/parse.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/shape/proto.hpp"
#include "xshape/shape/shape_layout.hpp"
#include "xshape/shape/storage.hpp"
#include "xshape/shape/subshape.hpp"
#include "xshape/typed/convert.hpp"
#include "xshape/typed/mapping.hpp"
#include "xshape/typed/offset.hpp"

/// The names that are safe and handy to bring in with `using namespace`. Ops are left out: some are C functions too.
namespace xshape::types {

// clang-format off
using xshape::pred, xshape::s8, xshape::s16, xshape::s32, xshape::s64, xshape::u8, xshape::u16, xshape::u32, xshape::u64;
using xshape::f16, xshape::bf16, xshape::f32, xshape::f64, xshape::c64, xshape::c128, xshape::f8e5m2, xshape::f8e4m3fn;
using xshape::s4, xshape::u4;
using xshape::bounded, xshape::dyn, xshape::DynShape, xshape::Layout, xshape::Result, xshape::Shape, xshape::Tuple;
// clang-format on

}  // namespace xshape::types
