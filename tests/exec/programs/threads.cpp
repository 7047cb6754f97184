// The tests that start threads. They are a program of their own, so that it is cheap to build with ThreadSanitizer.
#include "xshape/extras/threads.hpp"

#include <doctest/doctest.h>
#include <cfenv>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "exec/support.hpp"

namespace {

using namespace support;

template <class Work>
void on_threads(int count, Work work) {
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
  for (std::thread& thread : threads) thread.join();
}

/// Whether each of `count` tasks runs once.
bool runs_each_once(xs::ParallelFor& pool, int count) {
  std::vector<int> runs(static_cast<std::size_t>(count));
  const auto tally = [&](int i) { ++runs[static_cast<std::size_t>(i)]; };
  pool.for_each(count, {[](const void* context, int i) { (*static_cast<decltype(&tally)>(context))(i); }, &tally});
  return runs == std::vector<int>(runs.size(), 1);
}

/// A user's own pool, which runs the tasks last first.
struct Backwards final : xs::ParallelFor {
  int thread_count() const override { return 7; }
  void for_each(int count, Task task) override {
    tasks += count;
    while (count > 0) task(--count);
  }

  int tasks = 0;
};

/// Two threads take a band each; more share each band.
const std::string two_large_bands = reducers + R"(
  ENTRY main {
    x = f32[2,400,9] parameter(0)
    zero = f32[] constant(0)
    products = f32[2,400,400] dot(x, x), lhs_batch_dims={0}, lhs_contracting_dims={2},
                                         rhs_batch_dims={0}, rhs_contracting_dims={2}
    ROOT rows = f32[2,400] reduce(products, zero), dimensions={2}, to_apply=sum
  })";

}  // namespace

TEST_CASE("a pool runs each task once, whether its workers are awake or asleep") {
  for (const int threads : {0, 1, 2, 5}) {
    xs::ThreadPool pool(threads);
    CHECK(pool.thread_count() == (threads == 0 ? 1 : threads));
    for (int round = 0; round < 100; ++round) {
      if (round % 25 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      REQUIRE(runs_each_once(pool, round % 9));
    }
  }
}

TEST_CASE("a pool may be called from several threads at once") {
  xs::ThreadPool pool(3);
  std::atomic<int> failures{0};
  on_threads(3, [&](int) {
    for (int round = 0; round < 100; ++round) failures += runs_each_once(pool, 6) ? 0 : 1;
  });
  CHECK(failures == 0);
}

TEST_CASE("a result has the same bits for any number of threads") {
  for (const std::string& program : {network, attention, long_sums, two_large_bands}) {
    const xs::Computation computation = parsed(program);
    const auto arguments = arguments_for(computation.program_shape(), 1, 0.0371);
    const xs::Literal want = xs::compile(computation)->run(arguments).value();
    for (const int threads : {2, 3, 4}) {
      xs::ThreadPool pool(threads);
      CHECK(xs::compile(computation, {.threads = &pool})->run(arguments).value() == want);
    }
    Backwards own;
    CHECK(xs::compile(computation, {.threads = &own})->run(arguments).value() == want);
    CHECK(own.tasks > 0);
  }
}

TEST_CASE("workers round as the caller does, in any pool") {
  struct Elsewhere final : xs::ParallelFor {
    int thread_count() const override { return 2; }
    void for_each(int count, Task task) override {
      on_threads(count, [&](int i) {
        std::fesetround(FE_TONEAREST);
        task(i);
      });
    }
  } own;
  xs::ThreadPool pool(3);
  const xs::Computation computation = parsed(long_sums);
  const auto arguments = arguments_for(computation.program_shape(), 1, 0.0371);
  const xs::Literal nearest = xs::compile(computation)->run(arguments).value();
  std::fesetround(FE_UPWARD);
  const xs::Literal want = xs::compile(computation)->run(arguments).value();
  CHECK(want != nearest);
  CHECK(xs::compile(computation, {.threads = &own})->run(arguments).value() == want);
  std::atomic<int> others{0};
  pool.for_each(30, {[](const void* count, int) {
                       *static_cast<std::atomic<int>*>(const_cast<void*>(count)) += std::fegetround() != FE_UPWARD;
                       std::this_thread::sleep_for(std::chrono::milliseconds(1));
                     },
                     &others});
  CHECK(others == 0);
  std::fesetround(FE_TONEAREST);
}

TEST_CASE("several threads may run one Executable, which may have a pool") {
  xs::ThreadPool pool(2);
  const xs::Executable executable = compiled(network, {.threads = &pool});
  std::atomic<int> failures{0};
  on_threads(3, [&](int thread) {
    const auto arguments = arguments_for(executable.program_shape(), static_cast<unsigned>(thread), 0.0371);
    const xs::Literal want = xs::Executable(executable).run(arguments).value();
    for (int round = 0; round < 3; ++round) failures += executable.run(arguments).value() == want ? 0 : 1;
  });
  CHECK(failures == 0);
}

TEST_CASE("several threads may run one Executable at different sizes") {
  const xs::Executable executable = compiled(R"(
    ENTRY main {
      x = f32[?] parameter(0)
      ones = f32[?] exponential(x)
      ROOT count = f32[] dot(ones, ones), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    })");
  std::atomic<int> failures{0};
  on_threads(4, [&](int thread) {
    for (int round = 0; round < 60; ++round) {
      const std::int64_t size = round * (thread + 1) % 23;
      const xs::Literal zeros(xs::DynShape(xs::ElementType::f32, xs::Dims{size}));
      failures += executable.run({zeros})->get<float>() == static_cast<float>(size) ? 0 : 1;
    }
  });
  CHECK(failures == 0);
}
