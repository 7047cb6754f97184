// Random strided arrays, and the checks that every plan of a dot or a convolution must pass.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <random>
#include <vector>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/matrix/job.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/simd/instruction_set.hpp"

namespace matrix_tests {

using std::int64_t;
using xshape::Dims;
namespace detail = xshape::detail;
namespace kernels = xshape::detail::kernels;
using Everything = kernels::Scope<detail::simd::BuildFlags>;

/// Draws the same numbers with every standard library.
class Random {
 public:
  explicit Random(int seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(int64_t n) { return between(1, n) == 1; }
  int64_t among(const Dims& choices) { return choices[between(0, choices.size() - 1)]; }

  Dims permutation(int64_t rank) {
    Dims order = detail::range(0, rank);
    for (int64_t i = 1; i < rank; ++i) std::swap(order[i], order[between(0, i)]);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

enum class Order { row_major, permuted, irregular };

/// Owns exactly the memory from its lowest element to its highest, so that ASan sees any access beyond them.
template <class T>
struct Array {
  Dims sizes, strides;
  std::vector<T> memory;
  int64_t origin = 0;

  /// An irregular array may have gaps, and reversed or repeated dimensions.
  Array(const Dims& array_sizes, Order order, Random& random) : sizes(array_sizes), strides(array_sizes) {
    const Dims major_first =
        order == Order::row_major ? detail::range(0, sizes.size()) : random.permutation(sizes.size());
    int64_t span = 1;
    for (int64_t i = sizes.size() - 1; i >= 0; --i) {
      const int64_t dim = major_first[i];
      strides[dim] = order == Order::irregular ? random.among({span, span, span + 1, 2 * span, -span, 0}) : span;
      if (strides[dim] < 0) origin -= strides[dim] * (sizes[dim] - 1);
      span += std::abs(strides[dim]) * std::max<int64_t>(sizes[dim] - 1, 0);
    }
    if (detail::product(sizes) == 0) span = origin = 0;
    memory.resize(static_cast<std::size_t>(span));
    // Sums of products of small integers are exact in any order.
    for (T& value : memory) value = static_cast<T>(random.between(-4, 4));
  }

  T* data() { return memory.data() + origin; }
  detail::View view() {
    const auto type = sizeof(T) == 4 ? xshape::ElementType::f32 : xshape::ElementType::f64;
    return {type, reinterpret_cast<std::byte*>(data()), sizes, strides};
  }
};

/// Exactly as large as asked for, and full of NaNs.
class Workspace {
 public:
  explicit Workspace(int64_t bytes) : data_(::operator new(static_cast<std::size_t>(bytes), alignment)) {
    std::memset(data_, 0xff, static_cast<std::size_t>(bytes));
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { ::operator delete(data_, alignment); }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  static constexpr std::align_val_t alignment{64};
  void* data_;
};

template <class Check>
void for_each_instruction_set(Check check) {
  using enum xshape::InstructionSet;
  for (const xshape::InstructionSet set : {portable, sse2, avx2, avx512, neon}) {
    if (!xshape::is_available(set)) continue;
    INFO("instruction set ", doctest::String(xshape::name_of(set)));
    xshape::cap_instruction_set(set);
    check();
  }
  xshape::uncap_instruction_set();
}

template <class T>
bool same_values(const std::vector<T>& a, const std::vector<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](T x, T y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

template <class T>
struct Problem {
  Array<T> lhs, rhs, out;

  template <xshape::Opcode opcode>
  std::vector<T> reference_result(const detail::AttributeMap& attributes) {
    const detail::View operands[] = {lhs.view(), rhs.view()};
    const detail::View results[] = {out.view()};
    detail::reference::Call call{opcode, attributes, operands, results};
    constexpr detail::reference::Evaluator evaluator = detail::reference::evaluator_of(opcode);
    const Workspace scratch(evaluator.scratch_bytes(call));
    call.scratch = scratch.data();
    REQUIRE(evaluator(call).ok());
    return out.memory;
  }

  template <class Kernel>
  detail::Handle<Kernel> prepared(xshape::Opcode opcode, const detail::AttributeMap& attributes) {
    return detail::Handle<Kernel>(
        new Kernel(Everything{}, {opcode, attributes, {lhs.view(), rhs.view()}, {out.view()}}));
  }

  /// The parts run last to first, each with fresh scratch memory.
  std::vector<T> result(const kernels::Kernel& plan, int64_t parts, const void* packed = nullptr,
                        kernels::Epilogue epilogue = {}) {
    std::fill(out.memory.begin(), out.memory.end(), std::numeric_limits<T>::quiet_NaN());
    for (int64_t part = parts - 1; part >= 0; --part) {
      const Workspace scratch(plan.needs.scratch_bytes);
      const void* const operands[] = {lhs.data(), rhs.data()};
      void* const results[] = {out.data()};
      plan.run({operands, results, scratch.data(), {part, part + 1, parts}, packed, epilogue});
    }
    return out.memory;
  }

  /// An epilogue that came early, twice or never would leave some other value.
  static void triple_and_add_one(void* data, int64_t first, int64_t count) {
    for (T& value : xshape::Span<T>(static_cast<T*>(data) + first, count)) value = 3 * value + 1;
  }

  /// On each instruction set: the result is `expected`; an epilogue sees each finished element once; and with values
  /// that round, neither the number of parts nor packing ahead changes a bit.
  template <class MakePlan>
  void check(const std::vector<T>& expected, MakePlan make_plan, Random& random) {
    std::vector<T> finished = expected;
    triple_and_add_one(finished.data(), 0, std::ssize(finished));
    Problem rounding = *this;
    for (T& value : rounding.lhs.memory) value /= 7;
    const int64_t parts = random.among({2, 3, 7});

    for_each_instruction_set([&] {
      const auto made = make_plan();
      const kernels::Kernel& plan = *made;
      REQUIRE(plan.needs.supported);
      CHECK(same_values(result(plan, 1), expected));
      CHECK(same_values(result(plan, parts, nullptr, {triple_and_add_one, out.data()}), finished));

      const std::vector<T> whole = rounding.result(plan, 1);
      const Workspace packed(plan.needs.packed_bytes);
      plan.pack(plan.needs.packed_operand == 0 ? rounding.lhs.data() : rounding.rhs.data(), packed.data());
      CHECK(same_values(rounding.result(plan, parts, packed.data()), whole));
    });
  }
};

}  // namespace matrix_tests
