# For FetchContent and add_subdirectory. The project itself is built with meson.
cmake_minimum_required(VERSION 3.12...3.31)
project(xshape LANGUAGES CXX)

add_library(xshape INTERFACE)
add_library(xshape::xshape ALIAS xshape)
target_include_directories(xshape INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
target_compile_features(xshape INTERFACE cxx_std_20)

# The parser, the planner and the kernels, compiled once.
add_library(xshape_separate STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_SOURCE_DIR}/include/xshape/implementation.cpp")
add_library(xshape::separate ALIAS xshape_separate)
target_link_libraries(xshape_separate PUBLIC xshape::xshape)
target_compile_definitions(xshape_separate PUBLIC XSHAPE_SEPARATE)
target_compile_options(xshape_separate PRIVATE -O2)
set_target_properties(xshape_separate PROPERTIES POSITION_INDEPENDENT_CODE ON)
