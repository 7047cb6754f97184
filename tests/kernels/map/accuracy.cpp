// The errors that docs/accuracy.md states. XSHAPE_ACCURACY_SAMPLES sets the number of arguments, and prints the worst.
#include <cstdio>
#include <cstdlib>

#include "kernels/support.hpp"
#include "xshape/kernels/map/map.hpp"

namespace vector_tests {
namespace {

struct Function {
  Opcode opcode;
  double (*for_f32)(double);
  long double (*for_f64)(long double);
  double most_ulps;
  double reach;  // most arguments are nearer to 0 than this
};

template <class Exact>
constexpr Function function(Opcode opcode, double most_ulps, double reach, Exact exact) {
  return {opcode, exact, exact, most_ulps, reach};
}

constexpr Function functions[] = {
    function(Opcode::sqrt, 0.501, 4, [](auto x) { return std::sqrt(x); }),
    function(Opcode::rsqrt, 1.5, 4, [](auto x) { return 1 / std::sqrt(x); }),
    function(Opcode::exponential, 1.5, 750, [](auto x) { return std::exp(x); }),
    function(Opcode::exponential_minus_one, 2.5, 750, [](auto x) { return std::expm1(x); }),
    function(Opcode::log, 1, 4, [](auto x) { return std::log(x); }),
    function(Opcode::log_plus_one, 2, 4, [](auto x) { return std::log1p(x); }),
    function(Opcode::tanh, 4, 20, [](auto x) { return std::tanh(x); }),
    function(Opcode::logistic, 3, 750, [](auto x) { return 1 / (1 + std::exp(-x)); }),
    function(Opcode::erf, 2, 6, [](auto x) { return std::erf(x); }),
    function(Opcode::sine, 3, 2e6, [](auto x) { return std::sin(x); }),
    function(Opcode::cosine, 3, 2e6, [](auto x) { return std::cos(x); }),
    function(Opcode::tan, 5, 2e6, [](auto x) { return std::tan(x); }),
    function(Opcode::atan, 4, 20, [](auto x) { return std::atan(x); }),
    function(Opcode::asin, 4, 1, [](auto x) { return std::asin(x); }),
    function(Opcode::acos, 4, 1, [](auto x) { return std::acos(x); }),
    function(Opcode::sinh, 6, 750, [](auto x) { return std::sinh(x); }),
    function(Opcode::cosh, 5, 750, [](auto x) { return std::cosh(x); }),
    function(Opcode::asinh, 4, 20, [](auto x) { return std::asinh(x); }),
    function(Opcode::acosh, 4, 20, [](auto x) { return std::acosh(x); }),
    function(Opcode::atanh, 4, 1, [](auto x) { return std::atanh(x); }),
};

/// In units of the last place of the exact value as a T. Where that is 0, infinite or NaN, nothing else will do.
template <class T, class Wide>
double ulps_between(T actual, Wide exact) {
  using Limits = std::numeric_limits<T>;
  const auto nearest = static_cast<T>(exact);
  if (std::isnan(exact) || std::isnan(actual)) return std::isnan(exact) == std::isnan(actual) ? 0 : infinity;
  if (std::signbit(actual) != std::signbit(nearest)) return infinity;
  if (exact == 0 || std::isinf(nearest)) return actual == nearest ? 0 : infinity;
  const int exponent = static_cast<int>(larger(std::ilogb(exact), Limits::min_exponent - 1));
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent));
}

/// Special values and any bits; each power of two alike; and the neighbours of the zeros of sine and cosine.
void set_argument(Random& random, const Function& function, const Array& arguments, int64_t i) {
  if (i % 4 == 0) return set_awkward(random, arguments.type, arguments.slot(i));
  const double x = std::ldexp(random.uniform(-function.reach, function.reach),
                              -static_cast<int>(random.bits() % (i % 4 == 1 ? 32 : 8)));
  constexpr double half_pi = 1.5707963267948966;
  arguments.set(i, i % 16 == 1 ? std::round(x / half_pi) * half_pi : x);
}

template <class T, class Wide>
void check_accuracy(const Function& function, Wide (*exact)(Wide)) {
  const char* asked = std::getenv("XSHAPE_ACCURACY_SAMPLES");
  constexpr int64_t batch = 8192;
  const Array arguments(element_type_of<T>, {batch});
  const T* x = reinterpret_cast<const T*>(arguments.data());
  Vector<Wide> wanted = Vector<Wide>::filled(batch, 0);
  Vector<T> actual = Vector<T>::filled(batch, 0);
  Program program;
  program.output(program.apply(function.opcode, program.input(arguments.type, {1})), {1});
  Random random(1);
  struct Worst {
    double ulps = 0;
    T argument = 0;
  } worst[5];

  for (int64_t done = 0; done < (asked != nullptr ? std::atoll(asked) : 4 * batch); done += batch) {
    for (int64_t i = 0; i < batch; ++i) {
      set_argument(random, function, arguments, i);
      wanted[i] = exact(x[i]);
    }
    on_each_set([&] {
      const MapKernel kernel(toolbox<MapKernel, Everything>(), program, {batch});
      const void* const operand = x;
      void* const result = actual.data();
      kernel.run({&operand, &result, Bytes(kernel.needs.scratch_bytes).data()});
      Worst& so_far = worst[static_cast<int>(instruction_set<Flags>())];
      for (int64_t i = 0; i < batch; ++i) {
        const double ulps = ulps_between(actual[i], wanted[i]);
        if (ulps > so_far.ulps) so_far = {ulps, x[i]};
      }
    });
  }
  on_each_set([&] {
    const auto [ulps, argument] = worst[static_cast<int>(instruction_set<Flags>())];
    char line[100];
    std::snprintf(line, sizeof line, "%-22s %s %-8s %.2f ULP at %a", info(function.opcode).name,
                  info(arguments.type).name, name_of(instruction_set<Flags>()), ulps, static_cast<double>(argument));
    if (asked != nullptr) std::puts(line);
    const bool is_within_bound = ulps <= function.most_ulps;
    CHECK_MESSAGE(is_within_bound, doctest::String(line));
  });
}

TEST_CASE("accuracy: each vectorised function is within its stated error, special values included") {
  for (const Function& function : functions) {
    check_accuracy<f32>(function, function.for_f32);
    if (std::numeric_limits<long double>::digits >= 64) check_accuracy<f64>(function, function.for_f64);
  }
}

}  // namespace
}  // namespace vector_tests
