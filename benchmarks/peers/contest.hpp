// What the comparisons with other libraries share: data, a check of every rival's answer, and the table's rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "../timing.hpp"
#include "xshape/simd/instruction_set.hpp"

namespace benchmarks {

/// Random values in [-1, 1], aligned to a cache line, as every one of these libraries likes.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::int64_t size)
      : size_(size), data_(static_cast<T*>(std::aligned_alloc(64, (std::size_t(size) * sizeof(T) / 64 + 1) * 64))) {
    static std::minstd_rand engine;
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::generate(begin(), end(), [&] { return static_cast<T>(uniform(engine)); });
  }

  T* begin() const { return data_.get(); }
  T* end() const { return begin() + size_; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::int64_t size_;
  std::unique_ptr<T, Free> data_;
};

/// The program's arguments: the seconds for each row, a text that a row's name must hold, and `avx2` to stop there.
struct Options {
  double seconds = 0.5;
  std::string filter;

  Options(int count, char** arguments) {
    if (count > 1) seconds = std::strtod(arguments[1], nullptr);
    if (count > 2) filter = arguments[2];
    if (count > 3 && arguments[3] == std::string("avx2")) xshape::cap_instruction_set(xshape::InstructionSet::avx2);
  }
  bool wants(const std::string& name) const { return name.find(filter) != std::string::npos; }
};

/// A library, with each way it has of doing the work; its best counts. The first of a row is xshape.
using Entrant = std::vector<Rival>;

inline void print_heading(const char* title, const std::vector<const char*>& libraries) {
  std::printf("\n%-36s", title);
  for (const char* library : libraries) std::printf("%10s", library);
  std::printf("%10s\n", "ratio");
}

/// Ends the program unless all rivals write the same values to `out`, give or take rounding.
template <class T>
void check_agreement(const std::string& name, const std::vector<Rival>& rivals, const Buffer<T>& out) {
  std::vector<T> first;
  for (const Rival& rival : rivals) {
    std::fill(out.begin(), out.end(), static_cast<T>(NAN));
    rival(1);
    if (first.empty()) first.assign(out.begin(), out.end());
    if (!std::equal(first.begin(), first.end(), out.begin(), [](T a, T b) { return std::abs(a - b) < 0.01; })) {
      std::fprintf(stderr, "%s: the libraries' results differ\n", name.c_str());
      std::exit(1);
    }
  }
}

/// Prints GFLOP/s for each library, and xshape's speed over that of the best of the others.
template <class T>
void print_contest(const std::string& name, double multiply_adds, const std::vector<Entrant>& entrants,
                   const Buffer<T>& out, const Options& options) {
  std::vector<Rival> rivals;
  for (const Entrant& entrant : entrants) rivals.insert(rivals.end(), entrant.begin(), entrant.end());
  check_agreement(name, rivals, out);
  const std::vector<double> seconds = best_seconds(rivals, options.seconds);

  std::printf("%-36s", name.c_str());
  auto next = seconds.begin();
  for (const Entrant& entrant : entrants) {
    const auto end = next + std::ssize(entrant);
    if (entrant.empty()) std::printf("%10s", "-");
    if (!entrant.empty()) std::printf("%10.1f", 2e-9 * multiply_adds / *std::min_element(next, end));
    next = end;
  }
  std::printf("%10.2f\n", *std::min_element(seconds.begin() + 1, seconds.end()) / seconds[0]);
  std::fflush(stdout);
}

}  // namespace benchmarks
