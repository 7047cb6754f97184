// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "xshape.hpp"
