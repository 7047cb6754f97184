// One function in its four uses. It needs no test library, so any compiler and any flags can build it.
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <type_traits>
#include <xshape/extras/npz.hpp>
#include <xshape/extras/threads.hpp>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

namespace {

constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };
using X = Shape<f32, 33, 70>;
using W = Shape<f32, 70, 19>;
using B = Shape<f32, 19>;

static_assert(layer(X{}, W{}, B{}) == Shape<f32, 33, 19>{});
static_assert(!xs::dot.accepts<X, B>);
static_assert(std::is_same_v<xs::shape_t<"(f32[2,?], s32[<=8])">, Tuple<Shape<f32, 2, dyn>, Shape<s32, bounded(8)>>>);

void require(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "not true: " << claim << '\n';
  std::exit(1);
}

/// Each of the 70 terms of dot(x, w)(i, j) is i / 70 * j / 700.
template <class Output>
bool is_layer_result(const Output& y) {
  for (int i = 0; i < 33; ++i)
    for (int j = 0; j < 19; ++j)
      if (!(std::abs(y(i, j) - std::tanh(i * j / 700.0 - 0.5)) < 1e-5)) return false;
  return true;
}

}  // namespace

int main() {
  const Result<DynShape> accepted = layer(xs::parse_shape("f32[5,70]"), W{}, B{});
  require(accepted.ok() && xs::to_string(accepted.value()) == "f32[5,19]", "a run-time shape is inferred");
  require(!layer(xs::parse_shape("f32[5,71]"), W{}, B{}).ok(), "a run-time mistake is an error");

  Tensor<f32, dyn, 70> x(33);
  Tensor<f32, 70, 19> w;
  Tensor<f32, 19> b;
  for (int k = 0; k < 70; ++k) {
    for (int i = 0; i < 33; ++i) x(i, k) = static_cast<f32>(i) / 70;
    for (int j = 0; j < 19; ++j) w(k, j) = static_cast<f32>(j) / 700;
  }
  for (int j = 0; j < 19; ++j) b(j) = -0.5F;
  require(is_layer_result(layer(x, w, b)), "tensors give the right values");
  require(is_layer_result(xs::fuse(layer)(x, w, b)), "a fused function gives the right values");

  const std::string text = xs::to_hlo(xs::trace(layer, X{}, W{}, B{}).value()).value();
  xs::ThreadPool pool(2);
  xs::Executable executable = xs::compile(xs::parse_hlo(text).value(), {.threads = &pool}).value();
  Tensor<f32, 33, 19> out;
  require(executable.run(xs::inputs(x, w, b), xs::outputs(out)).ok(), "the traced, written and read function runs");
  require(is_layer_result(out), "the plan gives the right values");
  require(xs::to_string(Tensor<f32, 2>::from({1, 2.5})) == "[1.  2.5]", "a tensor prints");

  const auto cube = [](const auto& v) { return v * v * v; };
  require(xs::jacobian(cube)(2.0)() == 12, "a small derivative is taken");

  const std::string file = (std::filesystem::temp_directory_path() / "xshape_four_uses_").string() +
                           std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  require(xs::save_npy(file, w).ok() && xs::save_npy(file, out).ok(), "a file is saved, and saved over");
  require(Tensor<f32, 33, 19>::from(xs::load_npy(file)) == out && std::filesystem::remove(file), "a file is loaded");
}
