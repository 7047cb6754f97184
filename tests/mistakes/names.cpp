// Slips in the transformer block of examples/kv_cache.cpp, and in patterns and signatures.
#include <xshape/tensor.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr xs::Dim batch{"batch"}, past{"past"}, fresh{"fresh"};

// clang-format off
#if MISTAKE == 1  // error in 1 function: concatenate: f32[past,4,batch,8] dimension 0 is past, but f32[batch,4,fresh,8] dimension 0 is batch
using Keys = Shape<f32, past, 4, batch, 8>;
#else
using Keys = Shape<f32, batch, 4, past, 8>;
#endif

#if MISTAKE == 2  // error in 1 function: add: f32[batch,4,fresh,fresh+past] dimension 3 is fresh+past, but f32[fresh,past] dimension 1 is past
using Mask = Shape<f32, fresh, past>;
#elif MISTAKE == 3  // error in 1 function: add: f32[batch,4,fresh,fresh+past] dimension 2 is fresh, but f32[fresh+past,fresh] dimension 0 is fresh+past
using Mask = Shape<f32, past + fresh, fresh>;
#else
using Mask = Shape<f32, fresh, past + fresh>;
#endif

constexpr auto heads = xs::rearrange<"b t (h d) -> b h t d", xs::Axis{"h", 4}>;

constexpr auto block = [](const auto& x, const auto& keys, const auto& values, const auto& mask, const auto& w) {
#if MISTAKE == 4  // error in 1 function: rearrange: axis 2 of f32[batch,fresh,32] has size 32, which does not divide by 5
  const auto q = xs::rearrange<"b t (h d) -> b h t d", xs::Axis{"h", 5}>(xs::matmul(x, w));
#elif MISTAKE == 5  // error in 1 function: reshape: operand f32[batch,fresh,32] has 32*batch*fresh elements, but result f32[batch,4,past,8] has 32*batch*past
  const auto q = xs::reshape<batch, 4, past, 8>(xs::matmul(x, w));
#else
  const auto q = heads(xs::matmul(x, w));
#endif

#if MISTAKE == 6  // error in 1 function: concatenate: f32[batch,4,past,8] dimension 2 is past, but f32[batch,4,fresh,8] dimension 2 is fresh
  const auto all_keys = xs::concatenate<1>(keys, q);
#else
  const auto all_keys = xs::concatenate<2>(keys, q);
#endif

#if MISTAKE == 7  // error in 1 function: matmul: f32[batch,4,fresh,8] dimension 3 is 8, but f32[batch,4,fresh+past,8] dimension 2 is fresh+past
  const auto scores = xs::matmul(q, all_keys);
#elif MISTAKE == 8  // error in 1 function: einsum: t has size fresh in operand 0, f32[batch,4,fresh,8], but size fresh+past in operand 1, f32[batch,4,fresh+past,8]
  const auto scores = xs::einsum<"bhtd,bhtd->bht">(q, all_keys);
#else
  const auto scores = xs::einsum<"bhqd,bhkd->bhqk">(q, all_keys);
#endif

#if MISTAKE == 9  // error in 1 function: matmul: f32[batch,4,fresh,fresh+past] dimension 3 is fresh+past, but f32[batch,4,past,8] dimension 2 is past
  const auto attended = xs::matmul(xs::softmax(scores + mask), values);
#else
  const auto attended = xs::matmul(xs::softmax(scores + mask), xs::concatenate<2>(values, q));
#endif

#if MISTAKE == 10  // error in 1 function: add: f32[batch,fresh,32] dimension 0 is batch, but f32[fresh,batch,32] dimension 0 is fresh
  return x + xs::rearrange<"b h t d -> t b (h d)">(attended);
#else
  return x + xs::rearrange<"b h t d -> b t (h d)">(attended);
#endif
};

auto output = block(Shape<f32, batch, fresh, 32>{}, Keys{}, Shape<f32, batch, 4, past, 8>{}, Mask{}, Shape<f32, 32, 32>{});

void on_data(Tensor<f32, batch, past, 8>& cache, const Tensor<f32, batch, fresh, 8>& next, float* buffer) {
#if MISTAKE == 11  // error: a tensor f32[batch,past,8] cannot hold f32[batch,fresh+past,8]
  cache = xs::concatenate<1>(cache, next);
#else
  cache = Tensor<f32, dyn, dyn, 8>(xs::concatenate<1>(cache, next));
#endif

#if MISTAKE == 12  // error: reshape: the sizes of f32[batch,past,8] do not follow from those of a tensor f32[batch*past,8]
  xs::reshape<batch, past, 8>(xs::flatten<0, 1>(cache));
#else
  xs::reshape<batch * past, 2, 4>(xs::flatten<0, 1>(cache));
#endif

#if MISTAKE == 13  // error: match: t is past in argument 0, but fresh in argument 1
  xs::match<"f32[b,t,d], f32[b,t,d]">(cache, next);
#else
  xs::match<"f32[b,t,d], f32[b,u,d]">(cache, next);
#endif

#if MISTAKE == 14  // error: mean: e is on the right alone; xs::repeat adds an axis
  xs::mean<"b t d -> b e">(cache);
#else
  xs::mean<"b t d -> b d">(cache);
#endif

#if MISTAKE == 15  // error: a size is a formula that is inexact or too long to hold; write xs::dyn if that is meant
  [[maybe_unused]] const Shape<f32, past / batch> half;
#else
  [[maybe_unused]] const Shape<f32, past / 2> half;
#endif

#if MISTAKE == 16  // error: view_as: a buffer of f32 cannot show f64[2,3]{0,1}
  xs::view_as<xs::shape_t<"f64[2,3]{0,1}">>(buffer);
#else
  xs::view_as<xs::shape_t<"f32[2,3]{0,1}">>(buffer);
#endif

#if MISTAKE == 17  // error: block: the size past does not follow from those of the tensors (f32[batch,fresh,8])
  xs::block<0, 1, 0, past>(next);
#else
  xs::block<0, 1, 0, past>(next, cache);
#endif

#if MISTAKE == 18  // error: expect: the value is f32[batch,past,8], but should be f32[batch,fresh,8]
  xs::expect<Shape<f32, batch, fresh, 8>>(cache);
#else
  xs::expect<Shape<f32, batch, fresh, 8>>(next);
#endif

  const std::tuple pair(cache, next);
#if MISTAKE == 19  // error: get: a tuple of 2 has no member 2; they are counted from 0
  [[maybe_unused]] const auto& third = xs::get<2>(pair);
#else
  [[maybe_unused]] const auto& second = xs::get<1>(pair);
#endif
}
// clang-format on
