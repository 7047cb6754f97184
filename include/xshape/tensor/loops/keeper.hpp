// Memory that lasts until a fused call ends, so that terms need own none.
#pragma once

#include <cstddef>
#include <utility>

#include "xshape/literal/heap_storage.hpp"
#include "xshape/literal/view.hpp"

namespace xshape::detail::loops {

/// The first `local_bytes` lie within it.
template <Index local_bytes>
class Keeper {
 public:
  constexpr Keeper() {}  // NOLINT(*-use-equals-default): that would set the bytes to zero
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  [[gnu::always_inline]] constexpr ~Keeper() {
    if (last_ != nullptr) release(last_);
  }

  /// Not initialised.
  template <class T>
  [[gnu::always_inline]] constexpr T* room(Index count) {
    if (__builtin_is_constant_evaluated() || count > (local_bytes - used_) / Index{sizeof(T)}) return on_heap<T>(count);
    T* const first = reinterpret_cast<T*>(local_ + used_);
    used_ += aligned(count * Index{sizeof(T)});
    return first;
  }

  template <class T>
  [[gnu::noinline]] constexpr T& keep(T&& temporary) {
    auto* const kept = new Kept<T>(detail::move(temporary), last_);
    last_ = kept;
    return kept->value;
  }

 private:
  struct Link {
    constexpr explicit Link(Link* before) : previous(before) {}
    constexpr virtual ~Link() {}  // NOLINT(*-use-equals-default): g++ 12 could not evaluate that
    Link* previous;
  };

  template <class T>
  struct Kept final : Link {
    constexpr Kept(T&& given, Link* before) : Link(before), value(detail::move(given)) {}
    constexpr ~Kept() override {}  // NOLINT(*-use-equals-default)
    T value;
  };

  template <class T>
  [[gnu::noinline]] constexpr T* on_heap(Index count) {
    return keep(HeapStorage<T>(count)).data();
  }

  [[gnu::noinline]] static constexpr void release(Link* last) {
    while (last != nullptr) delete std::exchange(last, last->previous);
  }

  alignas(alignment) std::byte local_[local_bytes];
  Index used_ = 0;
  Link* last_ = nullptr;
};

}  // namespace xshape::detail::loops
