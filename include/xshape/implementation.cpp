// The one file that the meson dependency xshape-separate and the CMake target xshape::separate compile.
#define XSHAPE_IMPLEMENTATION
#include "xshape/xshape.hpp"
