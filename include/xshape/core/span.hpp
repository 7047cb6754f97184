// A run of elements that somebody else owns. Sizes are signed throughout the library, as XLA's are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace xshape {

template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, std::int64_t size) : data_(data), size_(size) {}

  template <class U, std::size_t size>
    requires std::is_convertible_v<U (*)[], T (*)[]>
  constexpr Span(U (&array)[size]) : Span(array, static_cast<std::int64_t>(size)) {}

  template <class Range>
    requires std::is_convertible_v<std::remove_pointer_t<decltype(std::declval<Range&>().data())> (*)[], T (*)[]>
  constexpr Span(Range&& range) : Span(range.data(), static_cast<std::int64_t>(range.size())) {}

  /// For arguments only: a braced list lives until the end of the call.
  constexpr Span(const std::initializer_list<std::remove_const_t<T>>& list)
    requires std::is_const_v<T>
      : Span(list.begin(), static_cast<std::int64_t>(list.size())) {}

  constexpr T* data() const { return data_; }
  constexpr std::int64_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr T& operator[](std::int64_t i) const { return data_[i]; }
  constexpr T& back() const { return data_[size_ - 1]; }

  constexpr Span first(std::int64_t count) const { return {data_, count}; }
  constexpr Span subspan(std::int64_t start) const { return {data_ + start, size_ - start}; }
  constexpr Span subspan(std::int64_t start, std::int64_t count) const { return {data_ + start, count}; }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace xshape
