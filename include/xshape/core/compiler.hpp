// All that <xshape/shapes.hpp> asks of a compiler beyond standard C++, each with a standard fallback. Defining
// XSHAPE_STANDARD_CPP selects the fallbacks on any compiler. nvcc gets them too.
#pragma once

#include <cstdint>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(XSHAPE_STANDARD_CPP) && !defined(__NVCC__)

#define XSHAPE_COLD [[gnu::cold]]
#define XSHAPE_NOINLINE [[gnu::noinline]]

namespace xshape::detail {

// Each gives true if the result does not fit, and then stores it wrapped.
constexpr bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  return __builtin_add_overflow(a, b, &sum);
}
constexpr bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& rest) {
  return __builtin_sub_overflow(a, b, &rest);
}
constexpr bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& all) {
  return __builtin_mul_overflow(a, b, &all);
}

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

/// As a default argument, `current()` is the caller's line.
struct SourceLine {
  static constexpr SourceLine current(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  int line;
};

}  // namespace xshape::detail

#else

#include <bit>
#include <source_location>

#define XSHAPE_COLD
#define XSHAPE_NOINLINE

namespace xshape::detail {

constexpr bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) {
  sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  return (sum < a) != (b < 0);
}
constexpr bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& rest) {
  rest = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
  return (rest > a) != (b < 0);
}
constexpr bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& all) {
  all = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  return a == -1 ? b == INT64_MIN : a != 0 && all / a != b;
}

using std::bit_cast;

struct SourceLine {
  static constexpr SourceLine current(std::source_location here = std::source_location::current()) {
    return {here.file_name(), static_cast<int>(here.line())};
  }

  const char* file;
  int line;
};

}  // namespace xshape::detail

#endif

// On a parameter, or after a member function: the result refers to that object. clang then warns if it outlives it.
#if defined(__clang__) && !defined(XSHAPE_STANDARD_CPP)
#define XSHAPE_LIFETIMEBOUND [[clang::lifetimebound]]
#else
#define XSHAPE_LIFETIMEBOUND
#endif

// Before a statement. `flatten` makes g++ inline calls at any depth, but clang only those in the function itself.
// Before version 17, clang crashes on this in a template.
#if defined(__clang__) && __clang_major__ >= 17 && !defined(XSHAPE_STANDARD_CPP)
#define XSHAPE_INLINE_CALLS [[clang::always_inline]]
#else
#define XSHAPE_INLINE_CALLS
#endif

#if defined(__CUDACC__)
#define XSHAPE_HOST_DEVICE __host__ __device__
#else
#define XSHAPE_HOST_DEVICE
#endif

// nvcc would warn of each assignment to such a class.
#if defined(__NVCC__)
#define XSHAPE_NODISCARD
#else
#define XSHAPE_NODISCARD [[nodiscard]]
#endif

// Where a message has nowhere to go, not even the code that words it is linked.
#if defined(__CUDA_ARCH__)
#define XSHAPE_RAISE_OR_TRAP(failure) __trap()
#elif defined(__GNUC__) && !defined(__cpp_exceptions) && !defined(__unix__) && !defined(__APPLE__) && !defined(_WIN32)
#define XSHAPE_RAISE_OR_TRAP(failure) __builtin_trap()
#else
#define XSHAPE_RAISE_OR_TRAP(failure) ::xshape::detail::raise(failure)
#endif

// MSVC ignores the standard attribute.
#if defined(_MSC_VER)
#define XSHAPE_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define XSHAPE_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif
