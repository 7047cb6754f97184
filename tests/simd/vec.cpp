// What moves lanes about. Arithmetic on lanes is tested through the kernels, in tests/kernels.
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support.hpp"

namespace simd_tests {
namespace {

namespace simd = xshape::detail::simd;

template <class T>
int lanes_in_use() {
  return simd::dispatch<Flags>([]<class Isa>(Isa) { return simd::Vec<Isa, T>::lanes; });
}

/// 1, 2, 3, ... in exactly as much memory as they need, so that ASan sees any access beyond them.
template <class T>
std::vector<T> counting(int count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

/// Stores twice each of the first `count` elements, and returns their sum.
template <class T, int length>
struct DoubleAndSum {
  template <class Isa>
  [[gnu::always_inline]] static T run(const T* from, T* to, int count) {
    using V = simd::Vec<Isa, T>;
    const simd::Strip<V, length> strip(count);
    V registers[length];
    for (int i = 0; i < length; ++i) registers[i] = strip.load(from, i) * T{2};
    strip.store(registers, to);
    strip.pad(registers, V::zero());
    return simd::sum(simd::fold_registers<simd::Plus>(registers));
  }
};

template <class T, int length>
void check_strip(int count) {
  CAPTURE(count);
  std::vector<T> wanted(100, T{7});
  std::vector<T> stored = wanted;
  const std::vector<T> from = counting<T>(count);
  for (std::size_t i = 0; i < from.size(); ++i) wanted[i] = 2 * from[i];
  const T sum = dispatched<DoubleAndSum<T, length>>()(from.data(), stored.data(), count);
  CHECK(sum == static_cast<T>(count * (count + 1)));
  CHECK((stored == wanted));
}

TEST_CASE_TEMPLATE("a strip of any span reads, writes and counts each of its elements and no other", T, float, double,
                   std::int32_t) {
  on_each_set([] {
    const int lanes = lanes_in_use<T>();
    for (int count = 0; count <= lanes; ++count) check_strip<T, 1>(count);
    for (int count = lanes; count <= 4 * lanes; ++count) check_strip<T, 4>(count);
  });
}

template <class T>
struct Transpose {
  template <class Isa>
  [[gnu::always_inline]] static void run(T* square) {
    using V = simd::Vec<Isa, T>;
    V rows[V::lanes];
    for (std::ptrdiff_t i = 0; i < V::lanes; ++i) rows[i] = V::load(square + i * V::lanes);
    simd::transpose(rows);
    for (std::ptrdiff_t i = 0; i < V::lanes; ++i) rows[i].store(square + i * V::lanes);
  }
};

TEST_CASE_TEMPLATE("transposing a square of registers swaps rows and lanes", T, float, double) {
  on_each_set([] {
    const int lanes = lanes_in_use<T>();
    std::vector<T> square = counting<T>(lanes * lanes);
    dispatched<Transpose<T>>()(square.data());
    std::vector<T> wanted = square;
    for (int i = 0; i < lanes * lanes; ++i) wanted.data()[i % lanes * lanes + i / lanes] = static_cast<T>(i + 1);
    CHECK((square == wanted));
  });
}

}  // namespace
}  // namespace simd_tests
