// Error, and what happens to one where there is no Result to return it in.
#pragma once

#include <exception>
#include <iosfwd>
#include <string_view>

#if !defined(__cpp_exceptions)
#include <cstdio>
#include <cstdlib>
#endif

#include "xshape/core/compiler.hpp"
#include "xshape/core/format.hpp"
#include "xshape/core/text.hpp"

namespace xshape {

/// One sentence that names the cause. When thrown, it can be caught as a std::exception too.
class Error {
 public:
  constexpr Error() = default;
  constexpr explicit Error(Text message) : message_(detail::move(message)) {}

  constexpr const Text& message() const& XSHAPE_LIFETIMEBOUND { return message_; }
  constexpr Text message() && { return message_; }
  constexpr const char* what() const noexcept XSHAPE_LIFETIMEBOUND { return message_.c_str(); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Error& error) {
    return out << error.message_;
  }

 private:
  Text message_;
};

using ErrorHandler = void (*)(const Error&);

namespace detail {

constexpr Writer& operator<<(Writer& out, const Error& failure) { return out << failure.message(); }

/// Error cannot derive from std::exception itself, which would keep it out of constant evaluation.
struct Exception final : Error, std::exception {
  explicit Exception(const Error& failure) : Error(failure) {}
  const char* what() const noexcept override { return Error::what(); }
};

inline ErrorHandler error_handler = nullptr;

#if defined(__cpp_exceptions)
[[noreturn]] XSHAPE_NOINLINE inline void raise(const Error& failure) { throw Exception(failure); }
#else
inline namespace without_exceptions {  // a name of its own, so that files built both ways link
[[noreturn]] XSHAPE_NOINLINE inline void raise(const Error& failure) {
  if (error_handler != nullptr) error_handler(failure);
  std::fprintf(stderr, "xshape: %s\n", failure.what());
  std::abort();
}
}  // namespace without_exceptions
#endif

}  // namespace detail

/// With -fno-exceptions, `handler` is called in place of a throw. If it returns, the error is printed and the program
/// ends.
inline void set_error_handler(ErrorHandler handler) { detail::error_handler = handler; }

}  // namespace xshape
