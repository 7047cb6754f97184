// The rules of products, convolutions and the other linear algebra.
#include "rows.hpp"

TEST_CASE("dot takes vectors and matrices") {
  check([](Shapes x) { return infer::dot(x[0], x[1]); },
        {{"f32[2,3], f32[3,4]", "f32[2,4]"},
         {"f32[2,3], f32[3]", "f32[2]"},
         {"f32[3], f32[3,<=4]", "f32[<=4]"},
         {"s8[3], s32[3]", "s32[]"},
         {"f32[2,3], f32[4,5]", "dot: lhs f32[2,3] dimension 1 has size 3, but rhs f32[4,5] dimension 0 has size 4"},
         {"f32[3], s32[3]", "dot: lhs f32[3] and rhs s32[3] have different element types; convert one of them"},
         {"f32[3], f32[3,1,1]", "dot: rhs f32[3,1,1] has rank 3, but must be a vector or a matrix; use dot_general"}});
}

TEST_CASE("dot_general gives the batch dimensions, then the free ones") {
  check([](Shapes x) { return infer::dot_general(x[0], x[1], {{0}, {2}, {2}, {1}}); },
        {{"f32[3,2,7], f32[5,7,3,6]", "f32[7,2,5,6]"},
         {"f32[3,2,7], f32[5,8,3]",
          "dot: lhs f32[3,2,7] dimension 2 has size 7, but rhs f32[5,8,3] dimension 1 has size 8"},
         {"f32[3,2,7], f32[5,7]", "dot: rhs_contracting {2} names dimension 2, but f32[5,7] has rank 2"}});
  check([](Shapes x) { return infer::dot_general(x[0], x[1], {{0}, {0}}, ElementType::s32); },
        {{"s8[3], u8[3]", "s32[]"},
         {"s64[3], s64[3]", "dot: result type s32 cannot hold the products of lhs s64[3] and rhs s64[3]"}});
  for (const xs::DotDims& bad : {xs::DotDims{{0}, {}}, xs::DotDims{{0, 0}, {0, 1}}, xs::DotDims{{0}, {0}, {0}, {1}},
                                 xs::DotDims{{}, {}, {-1}, {0}}, xs::DotDims{{}, {}, {0}, {}}})
    CHECK(!infer::dot_general(shape("f32[2,2]"), shape("f32[2,2]"), bad).ok());
}

TEST_CASE("a convolution has an element for each place of its window") {
  check([](Shapes x) { return infer::convolution(x[0], x[1]); },
        {{"f32[8,28,28,3], f32[5,3,3,16]", "f32[8,24,26,16]"},
         {"f32[?,<=28,2,3], f32[5,3,3,16]", "f32[?,<=24,0,16]"},
         {"f32[8,28,28,3], f32[5,3,4,16]",
          "convolution: input f32[8,28,28,3] has 3 features in dimension 3, but kernel f32[5,3,4,16] takes 4 in "
          "dimension 2"},
         {"f32[8,28,28,3], f32[0,3,3,16]",
          "convolution: kernel f32[0,3,3,16] dimension 0 has size 0, but the window needs at least 1"},
         {"f32[8,28,28,3], f32[5,3,3,<=16]",
          "convolution: the output features of kernel f32[5,3,3,<=16] cannot have a bounded size"},
         {"f32[8,28,3], f32[5,3,16]",
          "convolution: input f32[8,28,3] has rank 3, so 0, 3 and spatial {1,2} do not name each of its dimensions "
          "once"}});
  const xs::Window window{{3, 2}, {2, 1}, {1, -1}, {0, 2}, {1, 2}, {2, 1}, {0, 1}};
  check([&](Shapes x) { return infer::convolution(x[0], x[1], window, xs::nchw); },
        {{"f32[1,3,10,4], f32[6,3,3,2]", "f32[1,6,4,7]"},
         {"f32[1,3,10,4], f32[6,3,3,3]",
          "convolution: kernel f32[6,3,3,3] dimension 3 has size 3, but the window has size 2"}});
}

TEST_CASE("a convolution's groups divide its features or its batch") {
  const auto grouped = [](xs::ConvGroups groups) {
    return [groups](Shapes x) { return infer::convolution(x[0], x[1], {}, {0, 1, {}, 0, 1, {}, 0, 1, {}}, groups); };
  };
  check(
      grouped({.feature = 2}),
      {{"f32[5,6], f32[3,4]", "f32[5,4]"},
       {"f32[5,7], f32[3,4]",
        "convolution: input f32[5,7] has 7 features in dimension 1, which do not divide into 2 feature groups"},
       {"f32[5,6], f32[3,5]",
        "convolution: kernel f32[3,5] has 5 output features in dimension 1, which do not divide into 2 feature groups"},
       {"f32[5,6], f32[6,4]",
        "convolution: input f32[5,6] has 3 features in each of 2 groups, but kernel f32[6,4] takes 6 in dimension 0"}});
  check(grouped({.batch = 2}),
        {{"f32[6,3], f32[3,4]", "f32[3,4]"},
         {"f32[5,3], f32[3,4]",
          "convolution: input f32[5,3] has 5 batch elements in dimension 0, which do not divide into 2 batch groups"}});
  for (const xs::ConvGroups bad : {xs::ConvGroups{0, 1}, xs::ConvGroups{1, -1}, xs::ConvGroups{2, 2}})
    CHECK(!grouped(bad)(shapes("f32[4,4], f32[2,4]")).ok());
}

TEST_CASE("a real transform keeps half of the spectrum") {
  check([](Shapes x) { return infer::fft(x[0], xs::FftType::rfft, {3, 8}); },
        {{"f64[2,3,8]", "c128[2,3,5]"},
         {"f32[?,?]", "c64[?,5]"},
         {"f32[3,9]", "fft: operand f32[3,9] dimension 1 has size 9, but lengths {3,8} call for 8"},
         {"f16[3,8]", "fft: operand f16[3,8] of a real transform must have f32 or f64 elements"},
         {"f32[8]", "fft: lengths {3,8} must have 1 to 3 entries, and no more than the rank of f32[8]"}});
  check([](Shapes x) { return infer::fft(x[0], xs::FftType::irfft, {9}); },
        {{"c64[5]", "f32[9]"}, {"c64[<=5]", "f32[<=9]"}, {"f32[5]", "fft: operand f32[5] must have complex elements"}});
}

TEST_CASE("factorisations take batches of square matrices") {
  check([](Shapes x) { return infer::cholesky(x[0]); },
        {{"c64[7,3,3]", "c64[7,3,3]"},
         {"f32[3,4]", "cholesky: matrix f32[3,4] must be square, but is 3 by 4"},
         {"f32[3]", "cholesky: matrix f32[3] has rank 1, but needs at least 2"}});
  check([](Shapes x) { return infer::triangular_solve(x[0], x[1]); },
        {{"f32[7,3,3], f32[7,3,5]", "f32[7,3,5]"},
         {"f32[3,3], f32[5,3]",
          "triangular-solve: matrix f32[3,3] dimension 0 has size 3, but rhs f32[5,3] dimension 0 has size 5"}});
  check([](Shapes x) { return infer::triangular_solve(x[0], x[1], {.left_side = false}); },
        {{"f32[3,3], f32[5,3]", "f32[5,3]"}});
}

TEST_CASE("batch normalisation takes a vector entry for each feature") {
  check([](Shapes x) { return infer::batch_norm_training(x[0], x[1], x[2], 1); },
        {{"f16[8,3], f32[3], f32[3]", "(f16[8,3], f16[3], f16[3])"},
         {"f32[8,3], f32[3], f32[8]",
          "batch-norm-training: offset f32[8] dimension 0 has size 8, but operand f32[8,3] dimension 1 has size 3"}});
  check([](Shapes x) { return infer::batch_norm_inference(x[0], x[1], x[2], x[3], x[4], 0); },
        {{"f32[3,8], f32[3], f32[3], f32[3], f32[3]", "f32[3,8]"},
         {"f32[3,8], f32[3], f32[3], f32[], f32[3]",
          "batch-norm-inference: mean f32[] has rank 0, but must be a vector"}});
  check([](Shapes x) { return infer::batch_norm_grad(x[0], x[1], x[2], x[3], x[4], 0); },
        {{"f32[3,8], f32[3], f32[3], f32[3], f32[3,8]", "(f32[3,8], f32[3], f32[3])"},
         {"f32[3,8], f32[3], f32[3], f32[3], f32[3]",
          "batch-norm-grad: operand f32[3,8] has rank 2, but gradient f32[3] has rank 1"}});
}

TEST_CASE("random bits come with the next state") {
  check([](Shapes x) { return infer::rng_bit_generator(x[0], x[1], xs::RngAlgorithm::three_fry); },
        {{"u64[2], u32[5]", "(u64[2], u32[5])"},
         {"u64[3], u32[5]", "rng-bit-generator: state u64[3] must be u64[2]"},
         {"u64[2], pred[5]", "rng-bit-generator: result pred[5] must have integer or floating-point elements"}});
  CHECK(infer::rng_bit_generator(shape("u64[3]"), shape("u8[]"), xs::RngAlgorithm::philox).ok());
}
