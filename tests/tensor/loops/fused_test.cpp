// `fuse` gives what its function gives.
#include <thread>
#include <tuple>

#include "exec/allocations.hpp"
#include "tensor/loops/support.hpp"

namespace loop_tests {
namespace fused {

using Line = Tensor<f32, dyn>;
using Grid = Tensor<f32, dyn, dyn>;

constexpr auto step = xs::fuse([](const auto& u, const auto& v, const auto& dt) { return u + dt * xs::tanh(v); });
static_assert(step(Shape<f32, dyn, 3>{}, Shape<f32, 3>{}, 0.1F) == Shape<f32, dyn, 3>{});
static_assert(xs::fuse([](const auto& x) { return xs::mean<0>(x * x) + 1; })(Tensor<s32, 40, 30>::filled(3))(7) == 10);

template <int times>
auto doubled(const auto& x) {
  if constexpr (times == 0) {
    return x;
  } else {
    const auto y = doubled<times - 1>(x);
    return xs::maximum(y, -y) - 0.125;
  }
}

/// On a thread of its own, which has no freed blocks to take.
long allocations_in(const std::function<void()>& work) {
  long count = 0;
  std::thread([&] { count = allocations::during(work); }).join();
  return count;
}

TEST_CASE("stencils, on odd sizes and on any view") {
  const auto edges = xs::fuse([](const auto& x) {
    const auto across = x.template block<1, -1, 2, xs::to_end>() - x.template block<1, -1, 0, -2>();
    const auto down = x.template block<2, xs::to_end, 1, -1>() - x.template block<0, -2, 1, -1>();
    return xs::convert<u8>(100 * xs::sqrt(across * across + down * down) > 150) + xs::convert<u8>(x[0][1] > 0);
  });
  const auto image = drawn<Grid>(Values::with_edges, 30, 90);
  for (const auto& [rows, columns] : {std::pair<s64, s64>{2, 2}, {3, 3}, {9, 10}, {30, 43}}) {
    check(edges, image.slice<0>(0, rows).slice<1>(0, columns));
    check(edges, image.slice<0>(0, rows).slice<1>(0, 2 * columns, 2).transposed());
  }
}

TEST_CASE("reductions within a function, along short and long axes") {
  const auto nearest = xs::fuse([](const auto& points, const auto& centres) {
    const auto apart = xs::expand_dims<1>(points) - centres;
    return xs::sqrt(xs::min<1>(xs::sum<2>(apart * apart))) + xs::mean(points);
  });
  const auto centred =
      xs::fuse([](const auto& x) { return xs::tuple(x - xs::mean<0>(x), xs::mean<1>(x * x), xs::norm(x - 1)); });
  for (const int count : {1, 13, 700}) {
    check(nearest, tame<Tensor<f32, dyn, 3>>(count), tame<Tensor<f32, dyn, 3>>(11));
    check(centred, tame<Grid>(count, 19));
  }
}

TEST_CASE("a value that is used twice at each of 30 steps") {
  check(xs::fuse([](const auto& x) { return doubled<30>(x); }), tame<Line>(77));
}

TEST_CASE("any other op, a captured tensor, and a function that assigns") {
  const auto w = tame<Grid>(12, 12);
  check(xs::fuse([](const auto& x, const auto& m) { return xs::cumsum<1>(xs::matmul(x + 1, m)) * x; }),
        tame<Grid>(5, 12), w);
  check(xs::fuse([&](const auto& x) {
          auto local = w + 1;
          const auto sum = x + local;
          local = w;
          return sum * local;
        }),
        w);
  check(xs::fuse([](const auto& x) {
          auto y = x * 2;
          for (int i = 0; i < 3; ++i) y = y * y - x;
          return y;
        }),
        w);
}

TEST_CASE("a term has the members of a tensor") {
  const auto function = [](const auto& x) {
    const float largest = xs::max(x);
    return (x + 1).template slice<0>(1, -1).transposed() / largest + x(xs::argmax(x[0]), 1);
  };
  const auto x = tame<Grid>(12, 12);
  CHECK(xs::all_close(xs::fuse(function)(x), function(x)));
}

TEST_CASE("loops within a function") {
  check(xs::fuse([](const auto& x) {
          const auto smooth = [&](const auto& level, const auto& row) { return xs::tuple(level * x[1] + row, level); };
          return xs::scan(smooth, x[0] * 2, x + 1);
        }),
        tame<Grid>(5, 12));
  check(xs::fuse([](const auto& x) {
          return xs::while_loop([](const auto& y) { return xs::sum(y) < 100; },
                                [&](const auto& y) { return y + x * x; }, x * x);
        }),
        tame<Line>(12));
}

TEST_CASE("several targets are written in one pass, over what is read") {
  const auto update = [](const auto& w, const auto& m) { return xs::tuple(w - m, m * w); };
  Line w = tame<Line>(50), m = tame<Line>(50);
  const auto expected = update(w, m);
  CHECK(allocations_in([&] { xs::compute_into(std::tie(w, m), xs::fuse(update), w, m); }) == 0);
  CHECK((w == get<0>(expected) && m == get<1>(expected)));

  const auto apart = [](const auto& a, const auto& b) { return xs::tuple(a + 1, b + a[0], xs::reverse<0>(a)); };
  Line a = tame<Line>(9), b = tame<Line>(20), c(9);
  const auto separately = apart(a, b);
  xs::compute_into(std::tie(a, b, c), xs::fuse(apart), a, b);
  CHECK((a == get<0>(separately) && b == get<1>(separately) && c == get<2>(separately)));
}

TEST_CASE("a call into a target allocates nothing") {
  Grid u = tame<Grid>(700, 30), v = u;
  Line rows(700);
  CHECK(allocations_in([&] {
          xs::compute_into(u, step, u, v, 0.1F);
          xs::compute_into(rows, xs::fuse([](const auto& x) { return xs::sqrt(xs::mean<1>(x * x)); }), u);
          u.take<1>(0) += rows;
        }) == 0);
}

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define WITH_ADDRESS_SANITIZER
#endif
#endif

TEST_CASE("a thread reuses the blocks that it has freed") {
  const auto x = tame<Line>(100'000);
  const long made = allocations_in([&] {
    for (int i = 0; i < 10; ++i) CHECK((x + x)(0) == 2 * x(0));
  });
#if defined(__SANITIZE_ADDRESS__) || defined(WITH_ADDRESS_SANITIZER)
  CHECK(made == 10);
#else
  CHECK(made == 1);
#endif
}

}  // namespace fused
}  // namespace loop_tests
