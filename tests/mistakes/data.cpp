#include <xshape/xshape.hpp>
// Second, or g++ would not use the precompiled header.
#include <array>

namespace xs = xshape;
using namespace xshape::types;

// clang-format off
void on_tensors(Tensor<f32, 2, 3>& x, const Tensor<f32, 3>& row) {
#if MISTAKE == 1  // error: subtract: lhs f32[2,3] dimension 1 has size 3, but rhs f32[2] dimension 0 has size 2
  x - x.take<1>(0);
#else
  x - x.take<0>(0);
#endif

#if MISTAKE == 2  // error: add: the result f32[2,3] cannot be stored in lhs f32[3]
  x[0] += x;
#else
  x[0] += row;
#endif

#if MISTAKE == 3  // error: assign: source f32[3] dimension 0 has size 3, but target f32[2] dimension 0 has size 2
  x.take<1>(0) = row;
#else
  x.take<0>(0) = row;
#endif
}

void on_traced_values(const xs::Value<Shape<f32, 2, 3>>& x) {
#if MISTAKE == 4  // error: multiply: lhs f32[2,3] dimension 0 has size 2, but rhs f32[3,2] dimension 0 has size 3
  x * xs::transpose<1, 0>(x);
#else
  x * xs::transpose<0, 1>(x);
#endif
}
void on_storing(Tensor<f32, 2, 3>& x, Tensor<f32, 2, 3>& other, const Tensor<f32, 3>& row, std::array<f32, 3>& three) {
#if MISTAKE == 5  // error: a tensor f32[2,3] cannot hold f32[2,4]
  x = xs::dot(x, Tensor<f32, 3, 4>());
#else
  x = xs::dot(x, Tensor<f32, 3, 3>());
#endif

#if MISTAKE == 6  // error: a tensor f32[2,3] cannot hold f64[2,3]; use xs::convert
  x = Tensor<f64, 2, 3>();
#else
  x = Tensor<f32, dyn, 3>(2);
#endif

#if MISTAKE == 7  // error: a tensor f32[2,3] cannot hold f32[]; use fill or filled
  x = 0;
#else
  x.fill(0);
#endif

#if MISTAKE == 8  // error: a tensor f32[<=2] cannot hold f32[3]
  Tensor<f32, bounded(2)>::from(row);
#else
  Tensor<f32, bounded(3)>::from(row);
#endif

#if MISTAKE == 9  // error: a tensor f32[2,3] holds data, not a shape or a traced value
  x = Shape<f32, 2, 3>{};
#else
  x = xs::Literal(Shape<f32, 2, 3>{});
#endif

#if MISTAKE == 10  // error: f32[2,2] has 4 elements, but 3 were given
  Tensor<f32, 2, 2>::from({1, 2, 3});
#else
  Tensor<f32, 2, 2>::from({1, 2, 3, 4});
#endif

#if MISTAKE == 11  // error: f32[?,2] cannot have the 3 elements that were given
  Tensor<f32, dyn, 2>::from(three);
#else
  Tensor<f32, dyn, 3>::from(three);
#endif

#if MISTAKE == 12  // error: f32[4] has 4 elements, but 3 were given
  TensorView<f32, 4>{three}.data();
#else
  TensorView<f32, 3>{three}.data();
#endif

#if MISTAKE == 13  // error: a view f32[2,3] needs 2 strides, but was given 1
  TensorView<f32, 2, 3>::strided(x.data(), {1});
#else
  TensorView<f32, 2, 3>::strided(x.data(), {1, 2});
#endif

#if MISTAKE == 14  // error: a view f32[3,2] cannot hold f32[2,3]
  TensorView<f32, 3, 2>::from(x);
#else
  TensorView<f32, 2, dyn>::from(x);
#endif

#if MISTAKE == 15  // error: assign: source f32[2,2] dimension 1 has size 2, but target f32[2,3] dimension 1 has size 3
  xs::compute_into(x, xs::dot, x, Tensor<f32, 3, 2>());
#else
  xs::compute_into(x, xs::dot, x, Tensor<f32, 3, 3>());
#endif

#if MISTAKE == 16  // error in 2 functions: a tensor f32[2,3] cannot hold f32[1,3]
  std::tie(x, other) = std::tuple(xs::reshape<1, 3>(row), x);
#else
  std::tie(x, other) = std::tuple(x + row, x);
#endif

#if MISTAKE == 17  // error: a tensor f32[3,2] cannot hold f32[2,3] | clang: Dim{2, {}}, Dim{3, {}}>' to 'const Tensor<[...], Dim{3, {}}, Dim{2, {}}>
  [[maybe_unused]] const Tensor<f32, 3, 2> copy = x;
#else
  [[maybe_unused]] const Tensor<f32, 2, 3> copy = x;
#endif

#if MISTAKE == 18  // error: a tensor f32[2,3] cannot hold f32[3,2]
  Tensor<f32, 2, 3>::from({{1, 2}, {3, 4}, {5, 6}});
#elif MISTAKE == 19  // error: the braces do not nest as the sizes of f32[2,3] do
  Tensor<f32, 2, 3>::from({{1, 2, 3}, {4, 5}});
#else
  Tensor<f32, 2, 3>::from({{1, 2, 3}, {4, 5, 6}});
#endif
}

void on_equality(Tensor<f32, 3>& a, const Tensor<f32, 3>& b, const xs::Value<Shape<f32, 3>>& traced) {
#if MISTAKE == 20  // error: select: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  xs::select(a == b, a, b);
#elif MISTAKE == 21  // error: where: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  xs::where(a != b, a, b);
#elif MISTAKE == 22  // error: multiply: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  a *= (a == b);
#elif MISTAKE == 23  // error: and: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  (a < b) & (a != b);
#elif MISTAKE == 24  // error: == and != compare two whole tensors; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  xs::select(a == 0, a, b);
#elif MISTAKE == 25  // error: == and != compare two whole tensors; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  xs::select(traced != b, traced, b);
#elif MISTAKE == 26  // error: == and != compare two whole tensors; write xs::eq(a, b) or xs::ne(a, b) to compare each element
  xs::select(traced == traced, traced, b);
#else
  a *= bool(a == b);
  xs::select(xs::ne(traced, b), traced, b);
#endif
}

void on_run_time_sizes(Tensor<f32, dyn, dyn>& x, Tensor<f32, 3>& v, const Tensor<u32, 2>& key, int n) {
#if MISTAKE == 27  // error: block: the bounds in f32[?,?] must be template arguments; for those that a run gives, write x.slice<0>(i, i + h).slice<1>(j, j + w)
  x.block(0, 0, n, n);
#elif MISTAKE == 28  // error: reshape: takes 1 operand, but was given 3; sizes that a run gives go in braces, as reshape<>(x, {h, w})
  xs::reshape<dyn, dyn>(x, n, n);
#elif MISTAKE == 29  // error: random::normal: takes only a key; for sizes that a run gives, write random::normal_like<T>(key, Tensor<T, dyn>(n))
  xs::random::normal<f32, dyn>(key, n);
#elif MISTAKE == 30  // error: !: operand f32[?,?] must have pred elements; write xs::eq(x, 0)
  !x;
#elif MISTAKE == 31  // error: f32[3] has 3 elements, but 2 were given
  v = {1, 2};
#elif MISTAKE == 32  // error: compute_into: the function gives (f32[3], f32[3], f32[3]), but the targets are (f32[3], f32[?,?])
  xs::compute_into(std::tie(v, x), xs::fuse([](const auto& a) { return xs::tuple(a, a, a); }), v);
#elif MISTAKE == 33  // error in 2 functions: add: lhs f32[?,2] has rank 2, but rhs f32[3] has rank 1; broadcast one, or give broadcast dimensions
  const auto y = xs::fuse([](const auto& a, const auto& b) { return xs::add(a, b); })(Tensor<f32, dyn, 2>(n), v);
#else
  x = xs::reshape<>(xs::random::normal_like<f32>(key, x.slice<0>(0, n)), {n, n});
  v = {1, 2, 3};
#endif
}

using Layer = xs::TypedExecutable<Shape<f32, "batch", 2>, Shape<f32, "batch", 3>, Shape<f32, 3, 2>>;

void on_typed_executables(const Layer& fast, const Tensor<f32, 5, 3>& x, Tensor<f32, 3, 2>& w) {
#if MISTAKE == 34  // error: run: argument 0 is f32[3,2], but must be f32[batch,3]
  fast(w, x);
#elif MISTAKE == 35  // error: run: the function takes (f32[batch,3], f32[3,2]), but 1 arguments were given
  fast(x);
#elif MISTAKE == 36  // error: run: argument 1 must be a tensor or a view f32[3,2]
  fast(x, Shape<f32, 3, 2>{});
#elif MISTAKE == 37  // error: assign: source f32[5,2] dimension 0 has size 5, but target f32[3,2] dimension 0 has size 3
  xs::compute_into(w, fast, x, w);
#elif MISTAKE == 38  // error: as: signature f32[b,3] has no result
  fast.executable().as<"f32[b,3]">();
#elif MISTAKE == 39  // error: compile: the types must tell the shapes of the parameters and of the result; otherwise, write xs::compile(xs::trace(function, shapes...))
  xs::compile(xs::tanh, DynShape());
#else
  fast(x, w);
#endif
}

constexpr auto negated = xs::with_signature<Tuple<Shape<f32, 3>, Shape<s32>>, Shape<f32, 3>>([](const auto& x, const auto&) { return -x; });

void on_written_source(const Tensor<f32, 3>& x, [[maybe_unused]] const xs::Value<Shape<pred>>& traced) {
#if MISTAKE == 40  // error: argument 0 is f32[2], but the function takes f32[3]
  negated(Tensor<f32, 2>(), 1);
#elif MISTAKE == 41  // error: argument 1 is f64[], but the function takes s32[]
  negated(x, 0.5);
#elif MISTAKE == 42  // error: the function takes 2 arguments, but was given 1
  negated(x);
#elif MISTAKE == 43  // error: item: a shape or a traced value has no element to steer a loop or a branch of C++; use while_loop or conditional, or parse the module that this source was written from
  xs::item(traced);
#elif MISTAKE == 44  // error: lapack: xshape has no routine sgetrf
  xs::lapack<"sgetrf">(xs::eye<f32, 2>());
#else
  negated(x, xs::item(xs::argmax(x)));
#endif
}
// clang-format on
