// Where a tensor keeps its elements: inside itself if they are few and counted at compile time, and else on the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/literal/heap_storage.hpp"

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

  constexpr void note_view() const {}

  constexpr T* data() { return elements_; }
  constexpr const T* data() const { return elements_; }

 private:
  alignas(count * sizeof(T) >= 16 ? 16 : alignof(T)) T elements_[count == 0 ? 1 : count];
};

template <class T, Dim... sizes>
inline constexpr bool is_stored_inline =
    (sizes.is_static() && ...) && (std::int64_t{sizeof(T)} * ... * sizes.size()) <= inline_bytes;

template <class T, Dim... sizes>
using storage_t = std::conditional_t<is_stored_inline<T, sizes...>,
                                     InlineStorage<T, (std::int64_t{1} * ... * sizes.size())>, HeapStorage<T>>;

}  // namespace xshape::detail
