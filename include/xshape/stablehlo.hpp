// All of compile.hpp, and StableHLO text, read and written.
#pragma once

#include "xshape/compile.hpp"
#include "xshape/stablehlo/parse.hpp"
#include "xshape/stablehlo/print.hpp"
