# For FetchContent and add_subdirectory. The project itself is built with meson.
cmake_minimum_required(VERSION 3.12...3.31)
project(xshape LANGUAGES CXX)

add_library(xshape INTERFACE)
add_library(xshape::xshape ALIAS xshape)
target_include_directories(xshape INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
target_compile_features(xshape INTERFACE cxx_std_20)
