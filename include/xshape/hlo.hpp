// All of compile.hpp, and HLO text, read, written and drawn.
#pragma once

#include "xshape/compile.hpp"
#include "xshape/hlo/graphviz.hpp"
#include "xshape/hlo/parse.hpp"
#include "xshape/hlo/print.hpp"
