// Tests that compile a computation include this, so that the planner and the kernels are compiled once for all of them.
#pragma once

#include "xshape/exec/executable.hpp"

extern template xshape::Result<xshape::Executable> xshape::detail::make_executable<xshape::detail::simd::BuildFlags>(
    const xshape::Computation&, const xshape::CompileOptions&);
