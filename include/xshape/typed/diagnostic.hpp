// Turns a rule's sentence into one compiler error.
//
// A function that refuses its arguments says, in its own body so that the compiler lists no other frame,
//
//     return Refuse{}.operator shape_error<sentence<Source>>*();
//
// Refuse has no such member, and the compiler says so, quoting the type and with it the sentence. The name of a
// conversion function is the one place where clang prints a long string whole, and g++ would print an alias of that
// type in place of it.
#pragma once

#include <cstddef>

#include "xshape/core/result.hpp"

namespace xshape {

template <std::size_t size>
struct Say {
  char text[size];
};

template <Say sentence>
struct shape_error;

namespace detail {

struct Refuse {};

template <class Source>
constexpr auto sentence_of() {
  constexpr std::size_t size = [] {
    const auto result = Source::get();
    return result.error().message().size();
  }();
  const auto result = Source::get();
  Say<size + 1> said{};
  // With the closing 0, or clang prints a sentence of 64 or 128 letters as numbers.
  for (std::size_t i = 0; i <= size; ++i) said.text[i] = result.error().message()[i];
  return said;
}

/// Source::get() is a constexpr function that gives a Result holding an error.
template <class Source>
inline constexpr auto sentence = sentence_of<Source>();

}  // namespace detail
}  // namespace xshape
