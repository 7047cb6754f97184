cmake_minimum_required(VERSION 3.14)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(xshape GIT_REPOSITORY "${XSHAPE_URL}" GIT_TAG "${XSHAPE_COMMIT}")
FetchContent_MakeAvailable(xshape)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE xshape::xshape)

add_executable(separate EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(separate PRIVATE xshape::separate)
