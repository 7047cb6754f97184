// The verbs that run a module: run and bench.
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <memory>
#include <utility>
#include <xshape/extras/npz.hpp>
#include <xshape/extras/safetensors.hpp>
#include <xshape/extras/threads.hpp>

#include "command.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

xs::RunOptions run_options(const Request& request) {
  return {.max_loop_iterations = request.max_iterations, .memory_budget = request.memory};
}

xs::CompileOptions compile_options(const Request& request, xs::ThreadPool& pool) {
  return {.threads = request.threads > 1 ? &pool : nullptr,
          .memory_budget = request.memory,
          .borrow_fixed = request.borrow,
          .fast_convolution = request.fast_convolution};
}

xs::Literal compute(const xs::Computation& computation, const Request& request) {
  Arguments given = load_arguments(computation.program_shape(), request);
  if (request.reference) return xs::evaluate(computation, std::move(given).literals(), run_options(request)).value();
  xs::ThreadPool pool(request.threads);
  xs::CompileOptions how = compile_options(request, pool);
  how.borrow_fixed = true;
  std::vector<xs::Literal> arguments;
  std::vector<xs::DynShape> shapes;
  for (std::size_t i = 0; i < given.values.size(); ++i) {
    shapes.push_back(given.is_mapped(i) ? given.mapped[i].shape() : given.values[i].shape());
    given.is_mapped(i) ? void(how.fixed.push_back({std::int64_t(i), given.mapped[i]}))
                       : arguments.push_back(std::move(given.values[i]));
  }
  // With its sizes known, a plan reads the mapped arrays where they lie.
  const xs::Executable executable =
      how.fixed.empty() ? plan(computation, how) : plan(xs::specialize(computation, shapes).value(), how);
  return executable.run(arguments, run_options(request)).value();
}

/// aux.loss for JAX's result['aux']['loss']. It is empty for one that has only a place, as result[1] has.
std::string short_name(const xs::ProgramShape& program, std::int64_t result) {
  std::string_view name = result < program.result_names.size() ? program.result_names[result].view() : "";
  if (name.starts_with("result")) name.remove_prefix(6);
  if (name.find_first_of("'.") == std::string_view::npos) return "";
  std::string path;
  for (const char c : name) {
    const bool is_part = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
    if (is_part || (!path.empty() && path.back() != '.')) path += is_part ? c : '.';
  }
  return path.substr(0, path.find_last_not_of('.') + 1);
}

void save_results(const Request& request, const xs::ProgramShape& program, const xs::Vector<xs::LiteralView>& arrays) {
  const std::string& path = request.save;
  std::vector<xs::NamedArray> named;
  for (std::int64_t i = 0; i < arrays.size(); ++i) {
    const std::string own = request.names ? short_name(program, i) : "";
    named.push_back({own.empty() ? "out" + std::to_string(i) : own, arrays[i]});
  }
  (path.ends_with(".npz") ? xs::save_npz(path, named) : xs::save_safetensors(path, named)).value();
}

/// While it lives, an interrupt waits.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&interrupts, signal);
    pthread_sigmask(SIG_BLOCK, &interrupts, &earlier_mask_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr); }

 private:
  sigset_t earlier_mask_{};
};

/// All the files or none.
void write_results(const fs::path& folder, const xs::Vector<xs::LiteralView>& arrays) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw std::runtime_error("cannot create the folder " + folder.string() + ": " + failure.message());

  std::vector<xs::StagedFile> files;
  for (const xs::LiteralView& array : arrays) {
    const fs::path path = folder / ("out" + std::to_string(files.size()) + ".npy");
    if (fs::is_directory(path)) throw std::runtime_error(path.string() + " is a folder");
    files.push_back(xs::stage_npy(path.string(), array).value());
  }
  for (xs::StagedFile& file : files) file.commit().value();
}

/// Copies of arrays, each at the start of a cache line.
class AlignedArrays {
 public:
  void add(const xs::Literal& value) {
    for (xs::LiteralView array : value.leaves()) {
      const std::int64_t size = xs::byte_size(array.shape());
      if (size > (1 << 20) && size > xs::available_memory())
        throw std::runtime_error("a copy of " + std::string(xs::to_string(array.shape())) +
                                 " exceeds the memory budget");
      std::vector<Line>& lines = storage_.emplace_back(static_cast<std::size_t>(size) / sizeof(Line) + 1);
      auto* const copy = reinterpret_cast<std::byte*>(lines.data());
      std::copy_n(array.data, size, copy);
      array.data = copy;
      views_.push_back(array);
    }
  }

  const std::vector<xs::LiteralView>& views() const { return views_; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  std::vector<std::vector<Line>> storage_;
  std::vector<xs::LiteralView> views_;
};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// For about 0.3 s, and five times at the least.
void sample_repeatedly(auto sample) {
  const Clock::time_point start = Clock::now();
  for (int count = 0; count < 5 || seconds_since(start) < 0.3; ++count) sample();
}

void print_profile(auto profile_once) {
  const xs::Vector<xs::StepTime> steps = profile_once();
  std::vector<std::vector<double>> samples(static_cast<std::size_t>(steps.size()));
  sample_repeatedly([&] {
    auto sample = samples.begin();
    for (const xs::StepTime& step : profile_once()) (sample++)->push_back(step.seconds);
  });
  double total = 0;
  for (const std::vector<double>& each : samples) total += median(each);
  auto sample = samples.begin();
  for (const xs::StepTime& step : steps) {
    const double seconds = median(*sample++);
    std::cout << std::setprecision(5) << std::setw(11) << 1e3 * seconds << " ms " << std::setprecision(1)
              << std::setw(5) << (total > 0 ? 100 * seconds / total : 0) << "%  " << step.name << '\n';
  }
}

}  // namespace

void run(const xs::Computation& computation, const Request& request) {
  const xs::Literal result = compute(computation, request);
  const xs::ProgramShape program = computation.program_shape();
  if (!request.out.empty() || !request.save.empty()) {
    const Uninterrupted until_written;
    if (!request.out.empty()) write_results(request.out, result.leaves());
    if (!request.save.empty()) save_results(request, program, result.leaves());
    return;
  }
  int number = 0;
  for (const xs::LiteralView& array : result.leaves()) {
    const std::string name = short_name(program, number);
    std::cout << "out" << number++ << ": " << xs::to_string(array.shape()) << (name.empty() ? "" : " " + name) << '\n'
              << array << '\n';
  }
}

void bench(const xs::Computation& computation, const Request& request) {
  xs::ThreadPool pool(request.threads);
  const xs::ProgramShape program = computation.program_shape();
  std::vector<xs::Literal> given =
      (request.inputs.empty() ? make_up_arguments(program) : load_arguments(program, request)).literals();
  const auto varies =
      request.varying.empty() ? std::vector<bool>(given.size(), true) : named_parameters(program, request.varying);
  xs::CompileOptions how = compile_options(request, pool);
  std::vector<xs::Literal> arguments;
  for (std::size_t i = 0; i < given.size(); ++i)
    varies[i] ? void(arguments.push_back(std::move(given[i])))
              : void(how.fixed.push_back({std::int64_t(i), std::move(given[i])}));
  const xs::Executable executable = plan(computation, std::exchange(how, {}));

  const xs::RunOptions options = run_options(request);
  AlignedArrays inputs;
  AlignedArrays outputs;
  outputs.add(executable.run(arguments, options).value());
  for (const xs::Literal& argument : std::exchange(arguments, {})) inputs.add(argument);

  std::vector<double> samples;
  sample_repeatedly([&] {
    const Clock::time_point start = Clock::now();
    executable.run(inputs.views(), outputs.views(), options).value();
    samples.push_back(seconds_since(start));
  });
  const double milliseconds = 1e3 * median(samples);
  std::cout << std::fixed << std::setprecision(milliseconds < 0.01 ? 6 : 5) << "median " << milliseconds << " ms\n";
  if (request.profile)
    print_profile([&] { return executable.profile(inputs.views(), outputs.views(), options).value(); });
}

}  // namespace command
