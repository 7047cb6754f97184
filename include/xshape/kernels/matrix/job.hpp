// What dot and convolution have in common for their callers: a plan is made once from sizes and strides, says what it
// needs, and is run on pointers, whole or in parts.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/core/span.hpp"

namespace xshape::detail::kernels {

/// Strides are in elements. An input's may be anything; an output's are those of a dense array, in any order.
struct MatrixOperand {
  Span<const std::int64_t> sizes;
  Span<const std::int64_t> strides;
};

/// Is handed each output element once, soon after its last write, as part of a run `out[first, first + count)`.
struct Epilogue {
  void (*call)(void* context, std::int64_t first, std::int64_t count) = nullptr;
  void* context = nullptr;
};

struct MatrixNeeds {
  bool supported = true;
  std::int64_t scratch_bytes = 0;  // for each call that runs at the same time
  std::int64_t max_parts = 1;      // more are correct, but do not pay
  std::int64_t packed_bytes = 0;   // 0 if there is nothing to gain from packing an operand ahead of the runs
  int packed_operand = 1;          // 0 for lhs, 1 for rhs
  std::int64_t epilogue_run = 0;   // how many elements an epilogue can expect at a time
};

/// `out` overlaps no operand. `scratch` and `packed` are aligned to 64 bytes. No bit of the result depends on `parts`.
struct MatrixCall {
  const void* lhs = nullptr;
  const void* rhs = nullptr;
  void* out = nullptr;
  void* scratch = nullptr;
  const void* packed = nullptr;  // optional, and in addition to the operand it was made from
  Epilogue epilogue{};
  std::int64_t part = 0;
  std::int64_t parts = 1;
};

namespace matrix {

using std::byte;
using std::int64_t;

inline constexpr int64_t cache_line = 64;
/// Multiply-adds that outweigh waking a thread.
inline constexpr double work_per_part = 1 << 18;

constexpr int64_t parts_for(double multiply_adds) {
  return multiply_adds > 1024 * work_per_part ? 1024 : 1 + static_cast<int64_t>(multiply_adds / work_per_part);
}

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return end - begin; }
  /// For going through the range in pieces, of which only the last may be shorter. The one after that is empty.
  constexpr Range first(int64_t count) const { return {begin, begin + smaller(count, size())}; }
  constexpr Range after(Range piece) const { return Range{piece.end, end}.first(piece.size()); }
};

/// The fraction from `begin / total` to `end / total` of some work.
struct Share {
  int64_t begin = 0;
  int64_t end = 1;
  int64_t total = 1;

  constexpr Range of(int64_t count) const {
    if (total == 1) return {begin * count, end * count};
    const int64_t each = count / total;
    const int64_t rest = count % total;
    return {each * begin + rest * begin / total, each * end + rest * end / total};
  }
};

/// Joins finished pieces of the output into runs for the epilogue, short enough to be still in cache.
class Finisher {
 public:
  static constexpr int64_t run_bytes = 16 << 10;

  Finisher(const MatrixCall& call, int64_t element_bytes)
      : epilogue_(call.epilogue), out_(static_cast<const byte*>(call.out)), element_bytes_(element_bytes) {}

  bool is_wanted() const { return epilogue_.call != nullptr; }

  void add(const byte* piece, int64_t bytes) {
    if (piece - out_ != run_.end || run_.size() >= run_bytes) {
      flush();
      run_.begin = piece - out_;
    }
    run_.end = piece - out_ + bytes;
  }

  void flush() {
    if (run_.size() > 0) epilogue_.call(epilogue_.context, run_.begin / element_bytes_, run_.size() / element_bytes_);
    run_.begin = run_.end;
  }

 private:
  Epilogue epilogue_;
  const byte* out_;
  int64_t element_bytes_;
  Range run_;
};

/// A call as the layers below see it. They count in bytes, so that one copy of them serves every element type.
struct Job {
  const byte* a;
  const byte* b;
  byte* out;
  byte* scratch;
  const byte* packed;
  Share share;
  Finisher* finisher;
};

inline Job job_for(const MatrixCall& call, Finisher& finisher) {
  return {static_cast<const byte*>(call.lhs),
          static_cast<const byte*>(call.rhs),
          static_cast<byte*>(call.out),
          static_cast<byte*>(call.scratch),
          static_cast<const byte*>(call.packed),
          {call.part, call.part + 1, call.parts},
          &finisher};
}

inline int64_t address_of(const byte* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

/// For elements of 4 or 8 bytes.
inline void copy_elements(const byte* from, int64_t from_step, byte* to, int64_t to_step, int64_t count,
                          int64_t element) {
  if (element == 4) {
    for (int64_t i = 0; i < count; ++i) __builtin_memcpy(to + i * to_step, from + i * from_step, 4);
  } else {
    for (int64_t i = 0; i < count; ++i) __builtin_memcpy(to + i * to_step, from + i * from_step, 8);
  }
}

/// For a multiple of 8 bytes. A negative zero does not count.
inline bool is_zero(const byte* from, int64_t bytes) {
  for (int64_t i = 0; i < bytes; i += 8) {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, from + i, 8);
    if (bits != 0) return false;
  }
  return true;
}

/// Of f32 or f64 elements. It looks at their bits, so that -ffast-math cannot assume the answer.
inline bool is_finite(const byte* from, int64_t count, int64_t element) {
  const auto all_finite = [&]<class Bits>(Bits exponent) {
    for (int64_t i = 0; i < count; ++i) {
      Bits bits = 0;
      __builtin_memcpy(&bits, from + i * element, sizeof bits);
      if ((bits & exponent) == exponent) return false;
    }
    return true;
  };
  return element == 4 ? all_finite(std::uint32_t{0xff} << 23) : all_finite(std::uint64_t{0x7ff} << 52);
}

template <class T>
[[gnu::always_inline]] inline const T* at(const byte* base, int64_t offset) {
  return reinterpret_cast<const T*>(base + offset);
}

template <class T>
[[gnu::always_inline]] inline T* at(byte* base, int64_t offset) {
  return reinterpret_cast<T*>(base + offset);
}

}  // namespace matrix
}  // namespace xshape::detail::kernels
