cmake_minimum_required(VERSION 3.12)
project(app CXX)

find_package(xshape REQUIRED)
find_program(XSHAPE xshape)
add_custom_command(OUTPUT controller.hpp DEPENDS controller.mlir
  COMMAND ${XSHAPE} print ${CMAKE_CURRENT_SOURCE_DIR}/controller.mlir --cpp controller > controller.hpp)
add_executable(app main.cpp controller.hpp)
target_include_directories(app PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(app PRIVATE xshape::xshape)
