// Each thread keeps a few blocks that it has freed, for the next results of the same size. The system's allocator would
// give a large one back, and the next would take a page fault for every page.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

// AddressSanitizer must see every block end, and MinGW frees a thread's variables before it runs their destructors.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(memory_sanitizer)
#define XSHAPE_KEEP_NO_BLOCKS
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || !(defined(__unix__) || defined(__APPLE__))
#define XSHAPE_KEEP_NO_BLOCKS
#endif

namespace xshape::detail {

/// A cache line, and the widest vector.
inline constexpr std::int64_t alignment = 64;

/// Null if the system refuses.
inline void* new_block(std::size_t bytes) { return ::operator new(bytes, std::align_val_t{alignment}, std::nothrow); }
inline void delete_block(void* block) { ::operator delete(block, std::align_val_t{alignment}); }

#ifdef XSHAPE_KEEP_NO_BLOCKS

inline void* take_block(std::size_t bytes) { return new_block(bytes); }
inline void give_back_block(void* block, std::size_t) { delete_block(block); }

#else

/// It has no destructor, so that it can be used until the thread's very end.
class FreedBlocks {
 public:
  static constexpr int most_blocks = 16;
  static constexpr std::size_t most_bytes = std::size_t{128} << 20;

  void* take(std::size_t bytes) {
    if (count_ == 0 || kept_[count_ - 1].bytes != bytes) return take_older(bytes);
    room_ += bytes;
    return kept_[--count_].block;
  }

  void give_back(void* block, std::size_t bytes) {
    if ((count_ == most_blocks || bytes > room_) && !make_room(bytes)) return delete_block(block);
    kept_[count_++] = {block, bytes};
    room_ -= bytes;
  }

 private:
  struct Kept {
    void* block = nullptr;
    std::size_t bytes = 0;
  };

  enum class State : std::uint8_t { unused, open, closed };

  [[gnu::noinline]] void* take_older(std::size_t bytes) {
    for (int i = count_ - 1; i >= 0; --i)
      if (kept_[i].bytes == bytes) return remove(i);
    if (void* const block = new_block(bytes)) return block;
    clear();
    return new_block(bytes);
  }

  [[gnu::noinline]] bool make_room(std::size_t bytes) {
    if (state_ == State::unused) open();
    if (state_ == State::closed || bytes > most_bytes / 2) return false;
    while (count_ == most_blocks || bytes > room_) delete_block(remove(0));
    return true;
  }

  void open() {
    struct Closer {
      ~Closer() {
        blocks->clear();
        blocks->state_ = State::closed;
        blocks->room_ = 0;
      }
      FreedBlocks* blocks;
    };
    thread_local const Closer closer{this};
    state_ = State::open;
    room_ = most_bytes;
  }

  void* remove(int i) {
    const Kept removed = kept_[i];
    for (--count_; i < count_; ++i) kept_[i] = kept_[i + 1];
    room_ += removed.bytes;
    return removed.block;
  }

  void clear() {
    while (count_ > 0) delete_block(remove(count_ - 1));
  }

  Kept kept_[most_blocks];  // the oldest first
  int count_ = 0;
  std::size_t room_ = 0;  // in bytes; none unless it is open
  State state_ = State::unused;
};

inline thread_local constinit FreedBlocks freed_blocks;

[[gnu::noinline]] inline void* take_block(std::size_t bytes) { return freed_blocks.take(bytes); }
[[gnu::noinline]] inline void give_back_block(void* block, std::size_t bytes) { freed_blocks.give_back(block, bytes); }

#endif
#undef XSHAPE_KEEP_NO_BLOCKS

}  // namespace xshape::detail
