// Where a tensor keeps its elements: inside itself if they are few and counted at compile time, and else on the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include "xshape/shape/message.hpp"

namespace xshape::detail {

/// A 32x32 matrix of f64.
inline constexpr std::int64_t inline_bytes = 8192;

/// Neither kind of storage sets its elements.
template <class T, std::int64_t count>
class InlineStorage {
 public:
  constexpr explicit InlineStorage(std::int64_t /*count*/) {
    if constexpr (count == 0) elements_[0] = T();
  }

  constexpr T* data() { return elements_; }
  constexpr const T* data() const { return elements_; }

 private:
  alignas(count * sizeof(T) >= 16 ? 16 : alignof(T)) T elements_[count == 0 ? 1 : count];
};

template <class T>
class HeapStorage {
 public:
  constexpr explicit HeapStorage(std::int64_t count) : count_(count) {
    if (count != 0) data_ = std::is_constant_evaluated() ? new T[static_cast<std::size_t>(count)] : allocate(count);
  }
  constexpr HeapStorage(const HeapStorage& other) : HeapStorage(other.count_) { copy(other); }
  constexpr HeapStorage(HeapStorage&& other) noexcept { swap(other); }
  constexpr HeapStorage& operator=(const HeapStorage& other) {
    if (this == &other) return *this;
    if (count_ != other.count_) HeapStorage(other.count_).swap(*this);
    copy(other);
    return *this;
  }
  /// Exchanges the two.
  constexpr HeapStorage& operator=(HeapStorage&& other) noexcept {
    swap(other);
    return *this;
  }
  constexpr ~HeapStorage() {
    if (count_ != 0) std::is_constant_evaluated() ? delete[] data_ : ::operator delete(data_, cache_line);
  }

  constexpr T* data() { return data_; }
  constexpr const T* data() const { return data_; }

 private:
  static constexpr std::align_val_t cache_line{64};

  static T* allocate(std::int64_t count) {
    const std::int64_t bytes = count * std::int64_t{sizeof(T)};
    void* memory = ::operator new(static_cast<std::size_t>(bytes), cache_line, std::nothrow);
    if (memory == nullptr) raise(refusal("the system refused {} bytes of memory for a tensor", {bytes}));
    return static_cast<T*>(memory);
  }

  constexpr void copy(const HeapStorage& other) {
    if (std::is_constant_evaluated()) {
      for (std::int64_t i = 0; i < count_; ++i) data_[i] = other.data_[i];
    } else if (count_ != 0) {
      __builtin_memcpy(static_cast<void*>(data_), other.data_, static_cast<std::size_t>(count_) * sizeof(T));
    }
  }

  constexpr void swap(HeapStorage& other) noexcept {
    T* const data = data_;
    const std::int64_t count = count_;
    data_ = other.data_;
    count_ = other.count_;
    other.data_ = data;
    other.count_ = count;
  }

  T* data_ = nullptr;
  std::int64_t count_ = 0;
};

template <class T, Dim... sizes>
inline constexpr bool is_stored_inline =
    (sizes.is_static() && ...) && (std::int64_t{sizeof(T)} * ... * sizes.size()) <= inline_bytes;

template <class T, Dim... sizes>
using storage_t = std::conditional_t<is_stored_inline<T, sizes...>,
                                     InlineStorage<T, (std::int64_t{1} * ... * sizes.size())>, HeapStorage<T>>;

}  // namespace xshape::detail
