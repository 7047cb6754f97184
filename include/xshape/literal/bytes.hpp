// Elements as bytes, read and written at any alignment and in constant evaluation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/shape/native_types.hpp"

namespace xshape::detail {

template <class T>
struct BytesOf {
  std::byte bytes[sizeof(T)];
};

/// The two ranges must not overlap.
constexpr void copy_bytes(const std::byte* from, std::byte* to, std::int64_t count) {
  if (__builtin_is_constant_evaluated()) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[i];
  } else if (count > 0) {
    __builtin_memcpy(to, from, static_cast<std::size_t>(count));
  }
}

constexpr void zero_bytes(std::byte* to, std::int64_t count) {
  if (__builtin_is_constant_evaluated()) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = std::byte{0};
  } else if (count > 0) {
    __builtin_memset(to, 0, static_cast<std::size_t>(count));
  }
}

/// Any byte but 0 is a true pred.
template <class T>
constexpr T read_element(const std::byte* at) {
  if constexpr (std::is_same_v<T, bool>) {
    return *at != std::byte{0};
  } else if constexpr (is_complex(element_type_of<T>)) {
    using Part = typename T::value_type;
    return T(read_element<Part>(at), read_element<Part>(at + sizeof(Part)));
  } else {
    BytesOf<T> image{};
    copy_bytes(at, image.bytes, sizeof(T));
    return __builtin_bit_cast(T, image);
  }
}

template <class T>
constexpr void write_element(std::byte* at, T value) {
  if constexpr (is_complex(element_type_of<T>)) {
    write_element(at, value.real());
    write_element(at + sizeof(T) / 2, value.imag());
  } else {
    const auto image = __builtin_bit_cast(BytesOf<T>, value);
    copy_bytes(image.bytes, at, sizeof(T));
  }
}

/// An element of 1, 2, 4 or 8 bytes, as an unsigned integer.
constexpr std::uint64_t read_bits(const std::byte* at, int width) {
  switch (width) {
    case 1: return read_element<u8>(at);
    case 2: return read_element<u16>(at);
    case 4: return read_element<u32>(at);
    default: return read_element<u64>(at);
  }
}

constexpr void write_bits(std::byte* at, int width, std::uint64_t bits) {
  switch (width) {
    case 1: return write_element(at, static_cast<u8>(bits));
    case 2: return write_element(at, static_cast<u16>(bits));
    case 4: return write_element(at, static_cast<u32>(bits));
    default: return write_element(at, bits);
  }
}

/// copy_bytes, without a library call for the common widths.
constexpr void copy_element(const std::byte* from, std::byte* to, int width) {
  switch (width) {
    case 1: return copy_bytes(from, to, 1);
    case 2: return copy_bytes(from, to, 2);
    case 4: return copy_bytes(from, to, 4);
    case 8: return copy_bytes(from, to, 8);
    default: return copy_bytes(from, to, width);
  }
}

}  // namespace xshape::detail
