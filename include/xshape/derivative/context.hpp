// What all the sweeps of one derivative share.
#pragma once

#include <cstdint>

#include "xshape/derivative/dependence.hpp"

namespace xshape {

/// With every call inlined. Each takes about 2 kB.
inline constexpr std::int64_t max_differentiated_instructions = 1'000'000;

namespace detail::derivative {

/// They read the functions of the module that they record into.
class Context {
 public:
  explicit Context(Recorder& its_recorder) : recorder(its_recorder) {}

  /// Whether to go on.
  bool count_instruction() {
    if (++instructions_ > max_differentiated_instructions)
      recorder.fail(
          error("the function has more than {} instructions once its calls are inlined, too many to differentiate",
                {max_differentiated_instructions}));
    return recorder.ok();
  }

  Recorder& recorder;
  ArrayFlow flow{recorder.module};
  Dependence dependence{flow};

 private:
  std::int64_t instructions_ = 0;
};

}  // namespace detail::derivative
}  // namespace xshape
