// What the command line asks for.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace command {

/// Ends the command with status 2. Any other exception is a refusal, with status 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Request {
  std::string verb;
  std::string subject;  // a shape's text or a module's path
  std::vector<std::string> inputs;
  std::vector<std::pair<std::string, std::int64_t>> sizes;  // by name

  bool help = false;
  bool names = false;
  bool no_layout = false;
  bool proto = false;
  bool from_proto = false;
  bool dot = false;
  bool stablehlo = false;
  bool reference = false;
  bool profile = false;
  bool fast_convolution = false;
  bool borrow = false;
  bool allow_unused = false;
  std::string cpp;  // the namespace of the header to print
  std::string out;
  std::string save;
  std::string varying;  // names, with commas between
  int threads = 1;
  std::int64_t max_iterations = INT64_MAX;
  std::int64_t memory = 0;  // bytes; 0 for what the machine can give
};

extern const char* const usage;

/// `words` are those after the program's name.
Request parse_request(std::span<char* const> words);

}  // namespace command
