// The parts of the xshape command. Each throws when it refuses its input.
#pragma once

#include <string>
#include <vector>
#include <xshape/xshape.hpp>

#include "request.hpp"

namespace command {

namespace xs = xshape;

// arguments.cpp

/// The bytes of a file, or of standard input for "-".
std::string read_input(const std::string& path);

/// One value for each parameter, from .npy and .npz files.
std::vector<xs::Literal> load_arguments(const xs::ProgramShape& program, const std::vector<std::string>& paths);

/// Values near 1, the same every time.
std::vector<xs::Literal> make_up_arguments(const xs::ProgramShape& program);

/// For each parameter, whether the list names it as an archive would. A tuple cannot be fixed, so it counts as named.
std::vector<bool> named_parameters(const xs::ProgramShape& program, const std::string& list);

// run.cpp

void run(const xs::Computation& computation, const Request& request);
void bench(const xs::Computation& computation, const Request& request);

// interpreter.cpp, which has the only call of xs::compile, and so takes most of the time to build

xs::Executable plan(const xs::Computation& computation, const xs::CompileOptions& options);

}  // namespace command
