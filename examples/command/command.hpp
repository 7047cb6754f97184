// The parts of the xshape command. Each throws when it refuses its input.
#pragma once

#include <string>
#include <vector>
#include <xshape/extras/files.hpp>
#include <xshape/xshape.hpp>

#include "request.hpp"

namespace command {

namespace xs = xshape;

// arguments.cpp

/// The bytes of a file, or of standard input for "-".
std::string read_input(const std::string& path);

/// One for each parameter. An array of a safetensors file stays where it is mapped, and its value is empty.
struct Arguments {
  bool is_mapped(std::size_t i) const { return mapped[i].data != nullptr; }

  /// Copies those that are mapped.
  std::vector<xs::Literal> literals() &&;

  std::vector<xs::Literal> values{};
  std::vector<xs::LiteralView> mapped{};
  xs::Vector<xs::NamedArray> files{};  // which keep those mapped
};

/// From the request's .npy, .npz and safetensors files.
Arguments load_arguments(const xs::ProgramShape& program, const Request& request);

/// Values near 1, the same every time.
Arguments make_up_arguments(const xs::ProgramShape& program);

/// For each parameter, whether the list names it as an archive would. A tuple cannot be fixed, so it counts as named.
std::vector<bool> named_parameters(const xs::ProgramShape& program, const std::string& list);

// run.cpp

void run(const xs::Computation& computation, const Request& request);
void bench(const xs::Computation& computation, const Request& request);

// interpreter.cpp, which has the only call of xs::compile, and so takes most of the time to build

xs::Executable plan(const xs::Computation& computation, const xs::CompileOptions& options);

}  // namespace command
