// What must hold of each parser whatever the input. libFuzzer and the seeded mutation test both drive these.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "xshape/core/result.hpp"

namespace fuzz {

struct Target {
  /// Gives whether the input was accepted. Throws if a property does not hold.
  bool (*check)(std::string_view input);
  /// Inputs that are accepted.
  std::vector<std::string> (*seeds)();
};

extern const Target shape_text;
extern const Target proto;
extern const Target npy;
extern const Target deflated;
extern const Target safetensors;
extern const Target hlo;
extern const Target stablehlo;

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

template <class T>
bool accepted(const xshape::Result<T>& result) {
  require(result.ok() || !result.error().message().empty(), "a refusal says why");
  return result.ok();
}

}  // namespace fuzz
