cmake_minimum_required(VERSION 3.12)
project(consumer CXX)

find_package(xshape 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE xshape::xshape)

add_executable(separate EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(separate PRIVATE xshape::separate)
