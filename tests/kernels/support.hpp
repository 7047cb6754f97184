// Random strided arrays of any element type, and what the reference evaluator makes of them.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "simd/support.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/reference/elementwise.hpp"
#include "xshape/reference/reduce.hpp"

namespace vector_tests {

using namespace xshape;
using namespace xshape::detail;
using namespace xshape::detail::kernels;
using simd_tests::Flags;
using simd_tests::on_each_set;
using std::int64_t;
using Type = ElementType;
using Everything = Scope<Flags>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

inline constexpr Type all_types[] = {Type::pred, Type::s8,  Type::s16, Type::s32,  Type::s64, Type::u8, Type::u16,
                                     Type::u32,  Type::u64, Type::f16, Type::bf16, Type::f32, Type::f64};

/// SplitMix64.
class Random {
 public:
  explicit Random(int64_t seed) : state_(static_cast<std::uint64_t>(seed) << 32) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  double uniform(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool one_in(int64_t n) { return between(1, n) == 1; }

  template <class T, std::size_t count>
  T among(const T (&choices)[count]) {
    return choices[bits() % count];
  }

  /// Up to rank 4 and `most` elements. Sizes gather around the lengths of registers, strips and blocks.
  Dims sizes(int64_t most) {
    Dims result;
    for (int64_t rank = between(0, 4); result.size() < rank;) {
      const int64_t edge = among<int64_t>({4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 16384}) + between(-1, 1);
      const int64_t size = one_in(60) ? 0 : among({between(1, 4), between(1, 20), between(1, 200), edge, edge});
      result.insert(one_in(3) ? between(0, result.size()) : 0, smaller(size, most));
      most /= larger(1, smaller(size, most));
    }
    return result;
  }

 private:
  std::uint64_t state_;
};

/// Exactly `size` bytes, so that ASan sees any access beyond them. They start as NaNs.
class Bytes {
 public:
  explicit Bytes(int64_t size)
      : data_(static_cast<std::byte*>(operator new(unsigned_size(size), alignment))), size_(size) {
    std::memset(data_, 0xff, unsigned_size(size));
  }
  Bytes(const Bytes& other) : Bytes(other.size_) { std::memcpy(data_, other.data_, unsigned_size(size_)); }
  Bytes& operator=(Bytes other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Bytes() { operator delete(data_, alignment); }

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }
  bool operator==(const Bytes& other) const { return std::memcmp(data_, other.data_, unsigned_size(size_)) == 0; }

 private:
  static constexpr std::align_val_t alignment{64};
  static std::size_t unsigned_size(int64_t size) { return static_cast<std::size_t>(size); }

  std::byte* data_;
  int64_t size_;
};

enum class Order { row_major, broadcast, with_gaps, any };

/// Owns the memory from its lowest element to its highest.
struct Array {
  Type type = Type::f32;
  Dims sizes, strides;
  int64_t origin = 0;
  Bytes memory{0};

  Array() = default;
  Array(Type element_type, const Dims& array_sizes, const Dims& array_strides)
      : type(element_type), sizes(array_sizes), strides(array_strides) {
    if (size() == 0) return;
    int64_t span = 1;
    for (int64_t i = 0; i < sizes.size(); ++i) {
      origin += larger(0, -strides[i]) * (sizes[i] - 1);
      span += std::abs(strides[i]) * (sizes[i] - 1);
    }
    memory = Bytes(span * byte_width(type));
  }
  Array(Type element_type, const Dims& array_sizes)
      : Array(element_type, array_sizes, row_major_strides(array_sizes)) {}

  int64_t size() const { return product(sizes); }
  std::byte* data() const { return memory.data() + origin * byte_width(type); }
  View view() const { return {type, data(), sizes, strides}; }

  // These number the elements of the memory, with those in any gaps.
  int64_t slots() const { return memory.size() / byte_width(type); }
  std::byte* slot(int64_t i) const { return memory.data() + i * byte_width(type); }
  double number(int64_t i) const { return load(type, slot(i)).as_double(); }
  void set(int64_t i, double value) const { store(type, slot(i), Number::of_double(value)); }
};

/// Only `broadcast` and `any` repeat elements.
inline Dims random_strides(Random& random, const Dims& sizes, Order order) {
  const bool repeats = order == Order::broadcast || (order == Order::any && random.one_in(2));
  const bool is_irregular = order >= Order::with_gaps && random.one_in(2);
  Dims major_first = range(0, sizes.size());
  for (int64_t i = 1; order >= Order::with_gaps && i < sizes.size(); ++i)
    if (random.one_in(3)) std::swap(major_first[i], major_first[random.between(0, i)]);
  Dims strides = sizes;
  int64_t span = 1;
  for (int64_t i = sizes.size() - 1; i >= 0; --i) {
    const int64_t stride = is_irregular ? random.among({span, span, span, span + 1, 2 * span, -span}) : span;
    strides[major_first[i]] = repeats && random.one_in(2) ? 0 : stride;
    span += std::abs(strides[major_first[i]]) * larger(0, sizes[major_first[i]] - 1);
  }
  return strides;
}

/// Often the last few, which take the most varied paths.
inline Dims random_dimensions(Random& random, int64_t rank) {
  if (random.one_in(3)) return range(random.between(0, rank), rank);
  Dims dimensions;
  for (int64_t i = 0; i < rank; ++i)
    if (random.one_in(2)) dimensions.insert(random.between(0, dimensions.size()), i);
  return dimensions;
}

enum class Values {
  small,    // integers, whose sums are exact in any order
  units,    // 1 and -1, whose products are exact
  ties,     // few values, zeros of both signs, and rarely one that is not finite
  awkward,  // any bits, and the values at which ops change their behaviour
};

inline void set_awkward(Random& random, Type type, std::byte* element) {
  const int64_t kind = type == Type::pred ? 0 : random.between(0, 4);
  const double power = std::ldexp(random.among({1.0, -1.0}), random.among({7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64}));
  const double special = random.among({0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, infinity, -infinity, nan, -nan, power});
  if (kind == 0) store(type, element, Number::of_signed(random.between(-2, 2)));
  if (kind == 1) store(type, element, Number::of_double(random.uniform(-70, 70)));
  if (kind == 2) write_bits(element, byte_width(type), random.bits());
  if (kind >= 3) store(type, element, Number::of_double(special));
  if (kind == 4) write_bits(element, byte_width(type), read_bits(element, byte_width(type)) - 1 + random.bits() % 3);
  // The C library's functions tell a signalling NaN from a quiet one, and HLO does not.
  if (is_floating(type) && std::isnan(load_float(type, element))) store_float(type, element, random.among({nan, -nan}));
}

inline Array random_array(Random& random, Type type, const Dims& sizes, Order order, Values values) {
  Array array(type, sizes, random_strides(random, sizes, order));
  const int64_t top = random.among<int64_t>({0, 0, 3, 100});
  for (int64_t i = 0; i < array.slots(); ++i) {
    if (values == Values::awkward) {
      set_awkward(random, type, array.slot(i));
    } else if (values == Values::ties && random.one_in(3000)) {
      array.set(i, random.among({infinity, -infinity, nan, -nan}));
    } else if (values == Values::ties) {
      const auto magnitude = static_cast<double>(random.between(0, top));
      array.set(i, random.one_in(top == 0 ? 50 : 2) ? magnitude : -magnitude);
    } else {
      const int64_t value = values == Values::small ? random.between(-4, 4) : random.among({1, -1});
      store(type, array.slot(i), Number::of_signed(value));
    }
  }
  return array;
}

/// Of an elementwise op on operands of the same sizes.
inline Array expected(Opcode opcode, Type type, Span<const View> operands, Direction direction = {}) {
  Array result(type, operands[0].sizes);
  const View results[] = {result.view()};
  AttributeMap attributes;
  const reference::Call call{opcode, attributes.set(Key::direction, direction), operands, results};
  if (opcode == Opcode::convert) {
    for_each_element([&](std::byte* to, const std::byte* from) { store(type, to, load(operands[0].type, from)); },
                     results[0], operands[0]);
    return result;
  }
  auto evaluate = operands.size() == 1 ? reference::unary : reference::binary;
  if (opcode == Opcode::compare) evaluate = reference::compare;
  if (opcode == Opcode::select) evaluate = reference::select;
  if (opcode == Opcode::clamp) evaluate = reference::clamp;
  evaluate(call).value();
  return result;
}

/// Of reduce or, with a window among the attributes, reduce-window.
inline Array expected_fold(Opcode opcode, const AttributeMap& attributes, const Array& operand, const Array& init,
                           const Dims& result_sizes) {
  Array result(operand.type, result_sizes);
  if (result.size() == 0) return result;
  const View operands[] = {operand.view(), init.view()};
  const View results[] = {result.view()};
  reference::Call call{Opcode::reduce, attributes, operands, results, opcode};
  const Bytes scratch(reference::reduce_scratch(call).value);
  call.scratch = scratch.data();
  (attributes.has(Key::window) ? reference::reduce_window(call) : reference::reduce(call)).value();
  return result;
}

inline Values exact_values_for(Opcode fold) {
  if (fold == Opcode::add) return Values::small;
  return fold == Opcode::multiply ? Values::units : Values::ties;
}

/// Bit for bit, or for floats at most `steps` values apart. One NaN is as good as another.
inline void check_same(const Array& actual, const Array& wanted, std::uint64_t steps = 0) {
  REQUIRE(actual.memory.size() == wanted.memory.size());
  if (actual.memory == wanted.memory) return;
  for (int64_t i = 0; i < actual.slots(); ++i) {
    const std::uint64_t got = read_bits(actual.slot(i), byte_width(actual.type));
    const std::uint64_t want = read_bits(wanted.slot(i), byte_width(wanted.type));
    if (got == want) continue;
    const bool is_nan = std::isnan(actual.number(i));
    if (is_floating(actual.type) && is_nan == std::isnan(wanted.number(i)) &&
        (is_nan || (got < want ? want - got : got - want) <= steps))
      continue;
    FAIL("element ", i, " is ", actual.number(i), " (", got, "), not ", wanted.number(i), " (", want, ")");
  }
}

/// Calls `run(first, end)` on random ranges that cover [0, count), last first.
template <class Run>
void in_random_ranges(Random& random, int64_t count, Run run) {
  for (int64_t end = count, first = 0; end > 0; end = first) {
    first = random.one_in(2) ? 0 : random.between(0, end - 1);
    run(first, end);
  }
}

/// In random shares, each with fresh scratch memory.
inline void run_in_shares(Random& random, const Kernel& kernel, Span<const void* const> operands,
                          Span<void* const> results) {
  constexpr int64_t total = 60;
  in_random_ranges(random, total, [&](int64_t first, int64_t end) {
    kernel.run({operands.data(), results.data(), Bytes(kernel.needs.scratch_bytes).data(), {first, end, total}});
  });
}

}  // namespace vector_tests
