// What programs written against release 0.1.0 may do, and the files that it wrote. This must go on compiling and
// running: edit it only by an upgrade step of CHANGELOG.md. Given an argument, it writes the files, as it did once with
// that release.
#include <array>
#include <complex>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>
#include <xshape/extras/npy.hpp>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

namespace {

void require(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "not true: " << claim << '\n';
  std::exit(1);
}

using Matrix = Tensor<f32, 2, 3>;

static_assert(!std::is_convertible_v<Matrix, Tensor<f32, 3, 2>> && std::is_trivially_copyable_v<Matrix>);
static_assert(std::is_convertible_v<decltype(Matrix() == Matrix()), bool>);  // NOLINT(*-size-empty)
static_assert(std::is_same_v<decltype(std::declval<Matrix&>()[0]), TensorView<f32, 3>>);
static_assert(std::is_nothrow_move_constructible_v<Tensor<f32, 99, 99>> && std::is_aggregate_v<xs::FixedParameter>);
static_assert(static_cast<int>(xs::Opcode::while_loop) == 106);

int kind(const Matrix&) { return 1; }
int kind(const Tensor<f32, 3, 2>&) { return 2; }
int kind(const xs::LiteralView&) { return 3; }

template <class T, xs::Dim... sizes>
T first(TensorView<T, sizes...> elements) {
  return *elements.data();
}

f32 last(TensorView<f32, 3> row) { return row(2); }

void tensors() {
  auto x = Matrix::from({1, 2, 3, 4, 5, 6});
  require(kind(x) == 1 && kind(xs::transpose<1, 0>(x)) == 2 && kind(Tensor<f32, 6>()) == 3, "overloads are chosen");
  require(std::variant<Tensor<f32, 3, 2>, Matrix>(x).index() == 1, "a variant takes its own type");
  require(first((x + x)[1]) == 8 && last((x + x)[0]) == 6, "a row of a temporary is a view");
  require((x + x).view().transposed<1, 0>()(2, 1) == 12 && (x + x).slice<1>(1, 3).strides().size() == 2,
          "and has parts");
  require(xs::select(bool(x == x), 1, 2) == 1, "a bool selects");

  const std::initializer_list<f32> listed{1, 2};
  const double wide[] = {1, 2};
  using Pair = Tensor<f32, 2>;
  require(Pair::from(listed) == Pair::from(wide) && Pair::from(std::array{1, 2}) == Pair::from({1, 2}), "ranges serve");
  require(Tensor<c64, dyn>::from({{1, 2}, {3, 4}}).size() == 2 && Tensor<bf16, 1>::from({0.5})(0) == 0.5F, "braces do");
  require(Tensor<s32, dyn, dyn>::from({}, 0, 4).dim(1) == 4, "and no values");
  Tensor<s32> scalar;
  scalar = 3;
  x = Tensor<f32, dyn, bounded(3)>(2, 3);
  x[0] = x[1];
  std::vector<f32> memory(4);
  xs::view(std::span(memory))[1] = static_cast<f32>(scalar);
  require(memory[1] == 3, "a span is viewed");
}

constexpr auto model = [](const auto& x, const auto& w) {
  const auto y = xs::relu(xs::dot(x, w) - 20);
  return xs::tuple(xs::sum<1>(y), xs::argmax<0>(y), xs::sort<0>(-y, xs::lt));
};

void graphs_and_files(bool writes) {
  const auto x = Matrix::from({1, 2, 3, 4, 5, 6});
  auto w = Tensor<f32, 3, 2>::from({1, 2, 3, 4, 5, 6});
  const DynShape shape = xs::parse_shape("(f32[2,<=3]{0,1:T(2,2)}, (s4[?], token[]))").value();
  const auto halves = Tensor<bf16, 2>::from({0.5, -3});
  if (writes) {
    std::ofstream("model.hlo") << xs::to_hlo(xs::trace(model, x, w).value()).value();
    std::ofstream("shape.pb") << std::string(xs::to_proto(shape));
    require(xs::save_npy("x.npy", x).ok() && xs::save_npy("halves.npy", halves).ok(), "arrays are saved");
  }
  require(xs::shape_from_proto(xs::read_file("shape.pb").value()) == shape, "a proto is read");
  require(Tensor<bf16, 2>::from(xs::load_npy("halves.npy", xs::ElementType::bf16)) == halves, "halves are read");

  xs::CompileOptions options{.fixed = {{.number = 1, .value = w}}};
  options.fixed[0] = {1, {xs::ElementType::f32, reinterpret_cast<std::byte*>(w.data()), {3, 2}, {2, 1}}};
  const auto& [number, value] = options.fixed[0];
  require(number == 1 && xs::Literal(value).size() == 6, "a fixed parameter has a view");
  const auto result =
      xs::compile(xs::parse_hlo(xs::read_file("model.hlo").value()), options)->run({*xs::load_npy("x.npy")});
  require(xs::to_string(*result) == "([10. 73.], [1 1], [[-29. -44.]\n [ -2.  -8.]])", "the stored model runs");
}

}  // namespace

int main(int count, char**) {
  tensors();
  graphs_and_files(count > 1);
}
