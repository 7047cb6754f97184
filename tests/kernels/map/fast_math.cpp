// Built with -ffast-math, which may cost a few units in the last place, but must not break a kernel on ordinary values.
#include <cmath>
#include <cstdint>
#include <limits>

#include "simd/support.hpp"
#include "xshape/kernels/at_once.hpp"
#include "xshape/literal/narrow_float.hpp"

namespace {

using namespace xshape;
using namespace xshape::detail::kernels;
using simd_tests::Flags;
using simd_tests::on_each_set;

static_assert(Flags::relaxes_math);

constexpr std::int64_t count = 4001;

template <class T>
LiteralView view_of(const T* values, const Dims& sizes = {count}) {
  return LiteralView::row_major(element_type_of<T>, reinterpret_cast<std::byte*>(const_cast<T*>(values)), sizes);
}

template <Signature op, class From, class To>
void run(xshape::Span<const LiteralView> operands, xshape::Span<const LiteralView> results) {
  constexpr Reach reach = Reach::of(op, Types::of(element_type_of<From>), Types::of(element_type_of<To>));
  REQUIRE(run_at_once<reach, Flags>(
      {op.opcode, detail::AttributeMap().set(detail::Key::dimensions, Dims{0}), operands, results, op.reducer}));
}

template <class T>
struct Spaced {
  Spaced(double low, double high) {
    for (int i = 0; i < count; ++i) values[i] = static_cast<T>(low + (high - low) * i / (count - 1));
  }

  T values[count];
};

template <Opcode opcode, class T>
void check_function(double (*exact)(double), double low, double high) {
  INFO(doctest::String(detail::info(opcode).name));
  const Spaced<T> x(low, high);
  on_each_set([&] {
    T y[count]{};
    run<Signature{opcode}, T, T>({view_of(x.values)}, {view_of(y)});
    int wrong = 0;
    for (int i = 0; i < count; ++i) {
      const double wanted = exact(x.values[i]);
      wrong += std::abs(y[i] - wanted) <= 4 * std::numeric_limits<T>::epsilon() * std::abs(wanted) ? 0 : 1;
    }
    CHECK(wrong == 0);
  });
}

TEST_CASE_TEMPLATE("functions stay accurate", T, f32, f64) {
  check_function<Opcode::exponential, T>(std::exp, -80, 80);
  check_function<Opcode::exponential_minus_one, T>(std::expm1, -2, 2);
  check_function<Opcode::log_plus_one, T>(std::log1p, -0.9, 3);
  check_function<Opcode::tanh, T>(std::tanh, -12, 12);
  check_function<Opcode::erf, T>(std::erf, -5, 5);
  check_function<Opcode::sine, T>(std::sin, -1000, 1000);
  check_function<Opcode::floor, T>(std::floor, -500, 500);
  check_function<Opcode::round_nearest_afz, T>(std::round, -500, 500);
}

TEST_CASE("extremes are found, though the search starts from an infinity") {
  const Spaced<f32> x(-9, -1);
  on_each_set([&] {
    f32 largest = 0;
    const f32 start = -100;
    run<Signature{.opcode = Opcode::reduce, .reducer = Opcode::maximum}, f32, f32>(
        {view_of(x.values), view_of(&start, {})}, {view_of(&largest, {})});
    CHECK(largest == x.values[count - 1]);
    s64 position = 0;
    run<Signature{.opcode = Opcode::reduce, .reducer = Opcode::maximum, .gives_tuple = true}, f32, f32>(
        {view_of(x.values)}, {view_of(&largest, {}), view_of(&position, {})});
    CHECK(position == count - 1);
  });
}

TEST_CASE("whole numbers pass through f16 unchanged") {
  const Spaced<f32> x(-2000, 2000);
  on_each_set([&] {
    f16 halves[count];
    f32 y[count]{};
    run<Signature{Opcode::convert}, f32, f16>({view_of(x.values)}, {view_of(halves)});
    run<Signature{Opcode::convert}, f16, f32>({view_of(halves)}, {view_of(y)});
    int wrong = 0;
    for (int i = 0; i < count; ++i) wrong += y[i] == std::round(x.values[i]) ? 0 : 1;
    CHECK(wrong == 0);
  });
}

}  // namespace
