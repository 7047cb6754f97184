// What programs may do with the StableHLO, the files of weights, the factorisations and the derivatives of commit
// bd85811, and the files that it wrote. This must go on compiling and running: edit it only by an upgrade step of
// CHANGELOG.md. Given an argument, it writes the files, as it did once with that commit.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>
#include <xshape/extras/mapped_file.hpp>
#include <xshape/extras/npz.hpp>
#include <xshape/extras/safetensors.hpp>
#include <xshape/extras/weights.hpp>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

namespace {

void expect(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "not true: " << claim << '\n';
  std::exit(1);
}

using Square = Tensor<f32, 2, 2>;
using Pair = Tensor<f32, 2>;

const auto weight = Square::from({4, 1, 1, 3});
const auto bias = Tensor<bf16, 2>::from({0.5, -8});
const auto input = Pair::from({6, 7});

constexpr auto network = [](const auto& x, const auto& w, const auto& b) {
  const auto hidden = xs::relu(xs::solve(w, x) + xs::convert<f32>(b));
  return xs::sum(hidden * xs::stop_gradient(hidden)) + xs::det(w) + xs::sum(xs::get<0>(xs::eigh(w)));
};

void write_files() {
  xs::Builder builder("network");
  const auto x = builder.parameter(input.shape(), "x");
  const auto w = builder.parameter(weight.shape(), "params['dense']['w']");
  const auto b = builder.parameter(bias.shape(), "params['dense']['b']");
  const xs::Computation built = builder.build(network(x, w, b)).value();
  std::ofstream("network.mlir") << xs::to_stablehlo(built).value();
  std::ofstream("network.hlo") << xs::to_hlo(built).value();
  const xs::NamedArray arrays[] = {{"dense.w", weight}, {"dense.b", bias}};
  expect(xs::save_npz("weights.npz", arrays).ok() && xs::save_safetensors("weights.safetensors", arrays).ok(), "saved");
}

void stored_files() {
  const std::string text = xs::read_file("network.mlir").value();
  const xs::Computation model = xs::parse_stablehlo(text, "network.mlir").value();
  const xs::MappedFile file = xs::MappedFile::open("weights.safetensors").value();
  const std::string_view bytes = file.bytes();  // NOLINT(bugprone-dangling-handle): the file holds them
  const xs::Result<xs::Vector<xs::NamedArray>> weights = xs::parse_safetensors(file.bytes());
  expect(xs::is_stablehlo(text) && xs::is_safetensors(bytes), "the formats are known");
  for (const auto& [name, array] : weights.value()) {
    const xs::LiteralView& view = array;
    expect(name == "dense.w" ? Square::from(array) == weight : Tensor<bf16, 2>::from(view) == bias, "weights are read");
  }

  const xs::CompileOptions options{.fixed = xs::match_weights(model.program_shape(), *weights, {"x"}).value()};
  const xs::Literal x[] = {xs::Literal(input)};
  expect(xs::all_close(xs::compile(model, options)->run(x), 2.25 + 11 + 7), "the stored StableHLO runs");

  const std::string archive = xs::read_file("weights.npz").value();
  const xs::Vector<xs::NpzMember> members = xs::parse_npz(archive).value();
  const auto [name, npy] = members[1];
  expect(std::string(name) == "dense.b" && members[0].name == "dense.w", "members have their names");
  const xs::Literal all[] = {x[0], *xs::parse_npy(members[0].npy), *xs::parse_npy(npy, xs::ElementType::bf16)};
  const auto slope = xs::evaluate(xs::grad(xs::parse_hlo(xs::read_file("network.hlo").value())).value(), all);
  expect(xs::all_close(slope, Pair::from({4.5, -1.5}) / 11), "the stored HLO keeps its stop_gradient");
}

void factorisations() {
  const auto [p, l, u] = xs::lu(weight);
  const auto [q, r] = xs::qr(weight);
  const auto [left, values, right] = xs::svd(Tensor<f32, dyn, dyn>::from(weight));
  expect(xs::all_close(xs::matmul(p, xs::matmul(l, u)), weight) && xs::all_close(xs::matmul(q, r), weight), "lu, qr");
  expect(xs::all_close(xs::matmul(left * values, right), weight), "svd");
  const Pair fit = xs::lstsq(weight, input);
  const Square inverse = xs::pinv(weight);
  expect(xs::all_close(fit, Pair::from({1, 2})) && xs::all_close(inverse, xs::inverse(weight)), "lstsq, pinv");
}

void derivatives() {
  constexpr auto loss = [](const auto& x, const auto& w) { return xs::sum(xs::dot(w, x) * x); };
  const auto [value, slopes] = xs::value_and_grad<0, 1>(loss)(input, weight);
  expect(value == 375 && xs::get<0>(slopes) == Pair::from({62, 54}), "value_and_grad");
  const Square curvature = xs::jacobian(xs::grad(loss))(input, weight);
  expect(curvature == 2 * weight, "a Hessian");
  const auto [same, change] = xs::jvp(loss, xs::tuple(input, weight), xs::tuple(Pair::from({1, 0}), Square()));
  expect(same == 375 && change == 62, "jvp");
}

}  // namespace

int main(int count, char**) {
  if (count > 1) write_files();
  stored_files();
  factorisations();
  derivatives();
}
