// A transformer block with a key and value cache, written once over the names batch, past and fresh.
#include <cmath>
#include <iostream>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr xs::Dim batch{"batch"}, past{"past"}, fresh{"fresh"};

using Tokens = Shape<f32, batch, fresh, 32>;
using Cache = Shape<f32, batch, 4, past, 8>;  // 4 heads of 8
using Weights = Tuple<Shape<f32, 32, 96>, Shape<f32, 32, 32>, Shape<f32, 32, 64>, Shape<f32, 64, 32>>;

constexpr auto heads = xs::rearrange<"b t (h d) -> b h t d", xs::Axis{"h", 4}>;

/// Gives the new tokens, and both caches with the fresh positions added.
constexpr auto block = [](const auto& x, const auto& keys, const auto& values, const auto& weights) {
  const auto& [project, mix, up, down] = weights;
  const auto [q, k, v] = xs::split<3, -1>(xs::matmul(xs::layer_norm(x), project));
  const auto all_keys = xs::concatenate<2>(keys, heads(k));  // f32[batch,4,fresh+past,8]
  const auto all_values = xs::concatenate<2>(values, heads(v));
  const auto scores = xs::einsum<"bhqd,bhkd->bhqk">(heads(q), all_keys) / std::sqrt(8.0);

  // A token sees the cache, and the fresh tokens up to itself.
  const auto is_seen = xs::iota_like<3>(scores) <= xs::iota_like<2>(scores) + xs::get_dimension_size<2>(keys);
  const auto attended = xs::matmul(xs::softmax(xs::select(is_seen, scores, -1e30)), all_values);
  const auto y = x + xs::matmul(xs::rearrange<"b h t d -> b t (h d)">(attended), mix);
  return xs::tuple(y + xs::matmul(xs::gelu(xs::matmul(xs::layer_norm(y), up)), down), all_keys, all_values);
};

// 1. On static shapes.
using Grown = Shape<f32, batch, 4, past + fresh, 8>;
static_assert(std::is_same_v<decltype(block(Tokens{}, Cache{}, Cache{}, Weights{})), Tuple<Tokens, Grown, Grown>>);

template <class T>
T waves(T tensor, double rate) {
  double angle = 0;
  for (f32& each : tensor) each = static_cast<f32>(std::sin(angle += rate) / 4);
  return tensor;
}

int main() {
  // 2. On run-time shapes.
  const DynShape tokens = xs::parse_shape("f32[batch,fresh,32]").value();
  const DynShape swapped = xs::parse_shape("f32[past,4,batch,8]").value();
  std::cout << xs::to_string(block(tokens, Cache{}, Cache{}, Weights{}).value()) << '\n';
  std::cout << block(tokens, swapped, Cache{}, Weights{}).error() << '\n';

  // 3. On data: five tokens at once, or four and then one more.
  const std::tuple weights(waves(Tensor<f32, 32, 96>(), 0.7), waves(Tensor<f32, 32, 32>(), 1.1),
                           waves(Tensor<f32, 32, 64>(), 1.3), waves(Tensor<f32, 64, 32>(), 1.7));
  using Data = xs::tensor_t<Tokens>;
  const Data text = waves(Data(2, 5), 0.37);
  const xs::tensor_t<Cache> empty(2, 0);
  const auto [at_once, all_keys, all_values] = block(text, empty, empty, weights);
  const auto [start, keys, values] = block(Data::from(text.slice<1>(0, 4)), empty, empty, weights);

  // What was fresh is now past. A tensor changes its names by way of its twin with `dyn`.
  using Unnamed = TensorView<const f32, dyn, 4, dyn, 8>;
  using Past = TensorView<const f32, batch, 4, past, 8>;
  const Data last = Data::from(text.slice<1>(4, 5));
  const auto stepped = xs::get<0>(block(last, Past(Unnamed(keys)), Past(Unnamed(values)), weights));
  std::cout << "a step with the cache agrees: " << xs::all_close(stepped, at_once.slice<1>(4, 5), 1e-4, 1e-5) << '\n';
  try {
    block(Data(3, 1), empty, empty, weights);
  } catch (const xs::Error& error) {
    std::cout << error << '\n';
  }

  // 4. Traced once, and compiled for the sizes of that step.
  const xs::Computation traced = xs::trace(block, Tokens{}, Cache{}, Cache{}, Weights{}).value();
  const auto step = xs::compile(xs::specialize(traced, {{batch, 2}, {past, 4}, {fresh, 1}})).value();
  std::cout << xs::to_string(step.program_shape().result) << '\n';
  Data out(2, 1);
  xs::tensor_t<Grown> new_keys(2, 5);
  xs::tensor_t<Grown> new_values(2, 5);
  step.run(xs::inputs(last, keys, values, weights), xs::outputs(out, new_keys, new_values)).value();
  std::cout << "the compiled step agrees: "
            << (xs::all_close(out, stepped, 1e-4, 1e-5) && xs::all_close(new_keys, all_keys, 1e-4, 1e-5)) << '\n';
}
