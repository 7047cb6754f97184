// `xshape print --cpp`: a module as a header of C++, whose body is xshape's own ops.
#pragma once

#include <string>
#include <xshape/xshape.hpp>

namespace command::source {

/// Whether the header can have this namespace, such as `model` or `robot::arm`.
bool is_namespace_name(const std::string& name);

/// Throws if the module cannot be written.
std::string header_of(const xshape::Computation& computation, const std::string& name);

}  // namespace command::source
