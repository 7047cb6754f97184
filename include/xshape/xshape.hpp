// Everything but the headers in extras/.
#pragma once

#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/expression/expression.hpp"
#include "xshape/graph/builder.hpp"
#include "xshape/hlo/graphviz.hpp"
#include "xshape/hlo/parse.hpp"
#include "xshape/hlo/print.hpp"
#include "xshape/tensor.hpp"
