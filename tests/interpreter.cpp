// The one copy of the planner and the kernels that the tests link.
#include "interpreter.hpp"

template xshape::Result<xshape::Executable> xshape::detail::make_executable<xshape::detail::simd::BuildFlags>(
    const xshape::Computation&, const xshape::CompileOptions&);
