// A list of plain values that allocates only past eight of them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/core/compiler.hpp"

namespace xshape {
namespace detail {

/// Room for eight values.
template <class T>
struct Slots {
  constexpr explicit Slots(bool /*may be unset*/ = false) {}
#if defined(__NVCC__)
  constexpr Slots(const T (&values)[8]) {
    for (int i = 0; i < 8; ++i) of[i] = values[i];
  }
#endif

  T of[8]{};
};

#if !defined(__NVCC__)
/// A large T that asks for it is set only in constant evaluation. At run time that would take longer than a shape rule.
template <class T>
  requires T::leaves_slots_unset
struct Slots<T> {
  constexpr Slots() : of{} {}
  explicit Slots(bool /*may be unset*/) {}

  union {
    T of[8];
  };
};
#endif

}  // namespace detail

/// The members are public only so that a list can be a template argument.
template <class T>
struct SmallVector {
  using value_type = T;
  static constexpr std::int64_t inline_capacity = 8;

  constexpr SmallVector() = default;
  constexpr SmallVector(std::initializer_list<T> values) { append(values); }

#if defined(__NVCC__)
  /// nvcc hands a template argument to the host's compiler as the list of its members.
  constexpr SmallVector(const detail::Slots<T>& values, std::int64_t size, std::int64_t, const T*)
      : local(values), count(size) {}
#endif

  /// From any other list whose values convert: a std::vector, a std::array, a Span.
  template <class Range>
    requires std::is_convertible_v<decltype(*std::declval<const Range&>().begin()), T> &&
             (!std::is_floating_point_v<std::remove_cvref_t<decltype(*std::declval<const Range&>().begin())>>)
  constexpr SmallVector(const Range& values) {
    append(values);
  }

  static constexpr SmallVector filled(std::int64_t count, T value) {
    SmallVector result;
    result.resize(count, value);
    return result;
  }

  constexpr SmallVector(const SmallVector& other) { copy(other); }
  constexpr SmallVector(SmallVector&& other) noexcept { other.heap_capacity == 0 ? copy(other) : take(other); }
  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy(other);
    return *this;
  }
  constexpr SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) other.heap_capacity == 0 ? copy(other) : take(other);
    return *this;
  }
  constexpr ~SmallVector() {
    if (heap_capacity != 0) delete[] heap;
  }

  constexpr std::int64_t size() const { return count; }
  constexpr bool empty() const { return count == 0; }
  constexpr T* data() { return heap_capacity != 0 ? heap : local.of; }
  constexpr const T* data() const { return heap_capacity != 0 ? heap : local.of; }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + count; }
  constexpr const T* end() const { return data() + count; }
  constexpr T& operator[](std::int64_t i) { return heap_capacity != 0 ? heap[i] : local.of[i]; }
  constexpr const T& operator[](std::int64_t i) const { return heap_capacity != 0 ? heap[i] : local.of[i]; }
  constexpr T& back() { return (*this)[count - 1]; }
  constexpr const T& back() const { return (*this)[count - 1]; }

  /// The position of the first `value`, or -1.
  XSHAPE_NOINLINE constexpr std::int64_t index_of(const T& value) const {
    for (std::int64_t i = 0; i < count; ++i)
      if ((*this)[i] == value) return i;
    return -1;
  }
  constexpr bool contains(const T& value) const { return index_of(value) >= 0; }

  constexpr void push_back(T value) {
    if (count >= inline_capacity) reserve(count + 1);
    (heap_capacity != 0 ? heap : local.of)[count++] = value;
  }
  constexpr void pop_back() { --count; }
  constexpr void clear() { count = 0; }

  template <class Range>
  XSHAPE_NOINLINE constexpr void append(const Range& values) {
    for (const auto& value : values) push_back(static_cast<T>(value));
  }
  XSHAPE_NOINLINE constexpr void resize(std::int64_t size, T value = T{}) {
    reserve(size);
    while (count < size) (*this)[count++] = value;
    count = size;
  }
  XSHAPE_NOINLINE constexpr void insert(std::int64_t position, T value) {
    push_back(value);
    for (std::int64_t i = count - 1; i > position; --i) (*this)[i] = (*this)[i - 1];
    (*this)[position] = value;
  }
  constexpr void erase(std::int64_t position) {
    for (std::int64_t i = position + 1; i < count; ++i) (*this)[i - 1] = (*this)[i];
    --count;
  }

  constexpr void reserve(std::int64_t size) {
    if (size > inline_capacity && size > heap_capacity) grow(size);
  }

  XSHAPE_NOINLINE friend constexpr bool operator==(const SmallVector& lhs, const SmallVector& rhs) {
    if (lhs.count != rhs.count) return false;
    const T *left = lhs.data(), *right = rhs.data();
    std::int64_t i = 0;
    while (i < lhs.count && left[i] == right[i]) ++i;
    return i == lhs.count;
  }

  detail::Slots<T> local = std::is_constant_evaluated() ? detail::Slots<T>() : detail::Slots<T>(true);
  std::int64_t count = 0;
  std::int64_t heap_capacity = 0;  // 0 while the values are in `local`
  T* heap = nullptr;

 private:
  // These are out of line, since lists are everywhere and their code would be most of a build.
  XSHAPE_COLD XSHAPE_NOINLINE constexpr void grow(std::int64_t size) {
    const auto room = static_cast<std::uint64_t>(size > 2 * count ? size : 2 * count);
    // Compilers quote the next line when a longer list is used as a template argument.
    T* larger = new T[room]{};  // a list in a static attribute holds at most 8 entries; pass a longer one at run time
    for (std::int64_t i = 0; i < count; ++i) larger[i] = (*this)[i];
    if (heap_capacity != 0) delete[] heap;
    heap = larger;
    heap_capacity = static_cast<std::int64_t>(room);
  }

  XSHAPE_NOINLINE constexpr void copy(const SmallVector& other) {
    if (other.count > inline_capacity) reserve(other.count);
    count = other.count;
    T* const to = heap_capacity != 0 ? heap : local.of;
    const T* const from = other.heap_capacity != 0 ? other.heap : other.local.of;
    for (std::int64_t i = 0; i < other.count; ++i) to[i] = from[i];
  }
  XSHAPE_NOINLINE constexpr void take(SmallVector& other) {
    if (heap_capacity != 0) delete[] heap;
    heap = other.heap;
    heap_capacity = other.heap_capacity;
    count = other.count;
    other.heap = nullptr;
    other.heap_capacity = other.count = 0;
  }
};

/// Dimension numbers, indices, strides and known sizes.
using Dims = SmallVector<std::int64_t>;

}  // namespace xshape
