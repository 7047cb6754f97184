// The xshape command: its entry point, and the verbs that only read and print.
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <iostream>
#include <new>

#include "command.hpp"
#include "source/header.hpp"

namespace command {
namespace {

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes)
    for (const int shift : {4, 0}) hex += "0123456789abcdef"[byte >> shift & 15];
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    unsigned char byte = 0;
    if (i + 1 == hex.size() || std::from_chars(&hex[i], &hex[i] + 2, byte, 16).ptr != &hex[i] + 2)
      throw std::runtime_error("--from-proto takes pairs of hexadecimal digits, as --proto prints them");
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string describe_shape(const Request& request) {
  const xs::DynShape shape =
      (request.from_proto ? xs::shape_from_proto(from_hex(request.subject)) : xs::parse_shape(request.subject)).value();
  if (!request.names && xs::shape_from_proto(xs::to_proto(shape)).value() != shape)
    throw std::runtime_error(std::string(xs::to_string(shape)) + " has a named size, which XLA has not; add --names");
  if (request.proto) return to_hex(xs::to_proto(shape));
  return request.no_layout ? xs::to_string(shape) : xs::to_string_with_layout(shape);
}

bool has_floats(const xs::DynShape& shape) {
  return xs::is_floating(xs::real_type(shape.element_type())) || std::ranges::any_of(shape.elements(), has_floats);
}

/// One flat tuple: the value, then the gradients.
xs::Computation with_gradients(const xs::Computation& computation) {
  const xs::ProgramShape program = computation.program_shape();
  xs::Dims floating;
  for (std::int64_t i = 0; i < program.parameters.size(); ++i)
    if (has_floats(program.parameters[i])) floating.push_back(i);
  if (floating.empty()) throw std::runtime_error("grad: the module has no floating parameter");
  if (floating.size() == 1) return xs::value_and_grad(computation, floating).value();

  xs::Builder builder(computation.name());
  xs::Vector<xs::DynValue> arguments;
  for (std::int64_t i = 0; i < program.parameters.size(); ++i)
    arguments.push_back(builder.parameter(program.parameters[i], program.parameter_names[i], {}));
  const xs::DynValue both = builder.call(xs::value_and_grad(computation, floating).value(), arguments, {});
  std::vector<xs::DynValue> results{both.element(0)};
  for (std::int64_t i = 0; i < floating.size(); ++i) results.push_back(both.element(1).element(i));
  return builder.build(builder.emit(xs::Opcode::tuple, results, {})).value();
}

xs::Computation parse(const std::string& text, const std::string& name) {
  return (xs::is_stablehlo(text) ? xs::parse_stablehlo(text, name) : xs::parse_hlo(text, name)).value();
}

xs::Computation with_sizes(const xs::Computation& computation, const Request& request) {
  std::vector<xs::Axis> sizes;
  sizes.reserve(request.sizes.size());
  for (const auto& [name, size] : request.sizes) sizes.push_back({xs::Dim(name), size});
  if (!sizes.empty()) return xs::specialize(computation, sizes).value();
  if (request.verb != "grad" && (request.verb != "print" || request.dot)) return computation;
  for (const xs::DynShape& parameter : computation.program_shape().parameters)
    for (const xs::Dim& size : parameter.dims())
      if (size.is_named())
        throw std::runtime_error(request.verb + ": " + std::string(xs::to_string(parameter)) +
                                 " has a symbolic size; give each a value with --size NAME=N");
  return computation;
}

void check(const xs::Computation& computation) {
  std::cout << computation.program_shape() << '\n';
  if (const xs::Result<void> runs = xs::check_can_run(computation); !runs)
    std::cerr << "xshape: the module is valid, but run will refuse it: " << runs.error().message() << '\n';
}

std::string printed(const xs::Computation& computation, const Request& request) {
  if (request.dot) return xs::to_dot(computation);
  if (!request.cpp.empty()) return source::header_of(computation, request.cpp);
  return (request.stablehlo ? xs::to_stablehlo(computation) : xs::to_hlo(computation)).value();
}

void serve(const Request& request) {
  if (request.help) {
    std::cout << usage;
    return;
  }
  if (request.verb == "shape") {
    std::cout << describe_shape(request) << '\n';
    return;
  }
  const std::string name = request.subject == "-" ? "<stdin>" : request.subject;
  const xs::Computation computation = with_sizes(parse(read_input(request.subject), name), request);
  if (request.verb == "check") check(computation);
  if (request.verb == "grad") std::cout << xs::to_hlo(with_gradients(computation)).value();
  if (request.verb == "print") std::cout << printed(computation, request);
  if (request.verb == "run") run(computation, request);
  if (request.verb == "bench") bench(computation, request);
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
  try {
    command::serve(command::parse_request({argv + 1, argv + argc}));
    if (std::cout.flush()) return 0;
    std::cerr << "xshape: cannot write to standard output: " << std::strerror(errno) << '\n';
  } catch (const command::UsageError& failure) {
    std::cerr << "xshape: " << failure.what() << "\n\n" << command::usage;
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << "xshape: out of memory\n";
  } catch (const std::exception& failure) {
    std::cerr << "xshape: " << failure.what() << '\n';
  }
  return 1;
}
