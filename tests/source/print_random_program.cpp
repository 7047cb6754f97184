// Prints the program of plan/random_program.hpp that has the given seed.
#include <cstdio>

#include "plan/random_program.hpp"

int main(int, char** arguments) {
  std::puts(random_program::Writer(static_cast<unsigned>(std::stoul(arguments[1]))).module().c_str());
}
