// What dot and convolution have in common: the types that they work in, and a run as their layers see it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/kernels/kernel.hpp"

namespace xshape::detail::kernels {

/// Floats of any precision are multiplied in f32, unless one of them is an f64.
constexpr Working product_types(const Signature& op) {
  if (!is_floating(op.operand) || !is_floating(op.result)) return {};
  return {op.operand == ElementType::f64 || op.result == ElementType::f64 ? ElementType::f64 : ElementType::f32};
}

namespace matrix {

using std::byte;
using std::int64_t;

inline constexpr int64_t cache_line = 64;
/// Multiply-adds that outweigh waking a thread.
inline constexpr double work_per_part = 1 << 18;

constexpr int64_t parts_for(double multiply_adds) {
  return multiply_adds > 1024 * work_per_part ? 1024 : 1 + static_cast<int64_t>(multiply_adds / work_per_part);
}

/// Joins finished pieces of the output into runs for the epilogue, short enough to be still in cache.
class Finisher {
 public:
  static constexpr int64_t run_bytes = 16 << 10;

  Finisher() = default;
  Finisher(const Work& work, int64_t element_bytes)
      : epilogue_(work.epilogue), out_(work.result()), element_bytes_(element_bytes) {}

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
  const byte* out_ = nullptr;
  int64_t element_bytes_ = 1;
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

inline Job job_for(const Work& work, Finisher& finisher) {
  return {work.operand(0), work.operand(1), work.result(), work.scratch, static_cast<const byte*>(work.packed),
          work.share,      &finisher};
}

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
