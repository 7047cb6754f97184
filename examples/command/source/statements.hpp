// The statements of one function.
#pragma once

#include "expression.hpp"

namespace command::source {

/// What a function's body can refer to.
struct Surroundings {
  const Graph& graph;
  Constants& constants;
  const Strings& functions;  // the name of each, from where this one stands
  Names names;               // those that are taken
};

/// A generic lambda, as lines that end with a newline but for the last. `start` comes before it on the first line.
std::string lambda_of(const Function& function, Surroundings surroundings, const std::string& start);

}  // namespace command::source
