// All of compile.hpp, and `grad`, `jacobian` and `jvp` of tensors, traced values and computations.
#pragma once

#include "xshape/compile.hpp"
#include "xshape/derivative/on_data.hpp"
