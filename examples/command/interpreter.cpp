// The planner and the kernels are instantiated here and nowhere else.
#include "command.hpp"

namespace command {

xs::Executable plan(const xs::Computation& computation, const xs::CompileOptions& options) {
  return xs::compile(computation, options).value();
}

}  // namespace command
