// Products, convolutions, factorisations and transforms, on static shapes.
#include "support.hpp"

static_assert(is<"f32[?,<=4]">(xs::dot(s<"f32[?,3]">, s<"f32[?,<=4]">)) &&
              is<"f32[]">(xs::dot(s<"f32[3]">, s<"f32[3]">)));
static_assert(is<"f32[2]">(xs::dot(s<"f32[2,3]{0,1}">, s<"f16[3]">)) && refuses(xs::dot, s<"f32[2,2,2]">, s<"f32[2]">));
static_assert(sentence(xs::dot, s<"f32[2,3]">, s<"f32[4,5]">) ==
              "dot: lhs f32[2,3] dimension 1 has size 3, but rhs f32[4,5] dimension 0 has size 4");

constexpr xs::DotDims batched{.lhs_contracting = {2}, .rhs_contracting = {1}, .lhs_batch = {0}, .rhs_batch = {0}};
static_assert(is<"f32[7,2,4]">(xs::dot_general<batched>(s<"f32[7,2,3]">, s<"f32[?,3,4]">)));
static_assert(is<"s32[7,2,4]">(xs::dot_general<batched, xs::ElementType::s32>(s<"s8[7,2,3]">, s<"s8[7,3,4]">)));
static_assert(refuses(xs::dot_general<batched>, s<"f32[7,2,3]">, s<"f32[8,3,4]">));

static_assert(is<"f32[?,<=26,24,8]">(xs::convolution<>(s<"f32[?,<=28,28,3]">, s<"f32[3,5,3,8]">)));
static_assert(refuses(xs::convolution<>, s<"f32[1,28,28,3]">, s<"f32[3,3,4,8]">));
constexpr auto halving = xs::convolution<xs::same_padding({28, 27}, {.sizes = {3, 3}, .strides = {2, 2}}), xs::nchw>;
static_assert(is<"f32[1,8,14,14]">(halving(s<"f32[1,3,28,27]">, s<"f32[8,3,3,3]">)));
static_assert(refuses(halving, s<"f32[1,3,28,27]">, s<"f32[8,3,5,5]">));
constexpr auto depthwise = xs::convolution<xs::Window{}, xs::nhwc, xs::ConvGroups{.feature = 4}>;
static_assert(is<"f32[1,6,6,8]">(depthwise(s<"f32[1,8,8,4]">, s<"f32[3,3,1,8]">)));
static_assert(refuses(depthwise, s<"f32[1,8,8,4]">, s<"f32[3,3,1,6]">));

static_assert(is<"c64[?,3,8]">(xs::fft<xs::FftType::ifft, 3, 8>(s<"c64[?,3,8]">)));
static_assert(is<"c64[<=5]">(xs::fft<xs::FftType::rfft, 8>(s<"f32[<=8]">)));
static_assert(is<"f64[9]">(xs::fft<xs::FftType::irfft, 9>(s<"c128[5]">)));
static_assert(refuses(xs::fft<xs::FftType::fft, 8>, s<"f32[8]">) &&
              refuses(xs::fft<xs::FftType::irfft, 8>, s<"c64[8]">));

static_assert(is<"f32[?,3,3]">(xs::cholesky(s<"f32[?,3,3]">)) && refuses(xs::cholesky, s<"f32[3,4]">));
static_assert(is<"c64[3,3]">(xs::cholesky_upper(s<"c64[3,3]">)) && refuses(xs::cholesky_upper, s<"s32[3,3]">));
static_assert(is<"f32[3,?]">(xs::triangular_solve<>(s<"f32[3,3]">, s<"f32[3,?]">)));
static_assert(refuses(xs::triangular_solve<xs::TriangularSolveOptions{.left_side = false}>, s<"f32[3,3]">,
                      s<"f32[3,5]">));

constexpr xs::BatchNorm by_column{.feature = 1};
constexpr auto batch = s<"f32[?,3]">;
constexpr auto features = s<"f32[3]">;
static_assert(is<"(f32[?,3], f32[3], f32[3])">(xs::batch_norm_training<by_column>(batch, features, features)));
static_assert(refuses(xs::batch_norm_training<by_column>, batch, features, s<"f32[4]">));
static_assert(xs::batch_norm_inference<by_column>(batch, features, features, features, features) == batch);
static_assert(refuses(xs::batch_norm_inference<by_column>, batch, features, features, s<"s32[3]">, features));
static_assert(is<"(f32[?,3], f32[3], f32[3])">(xs::batch_norm_grad<by_column>(batch, features, features, features,
                                                                              batch)));
static_assert(refuses(xs::batch_norm_grad<by_column>, batch, features, features, features, features));

constexpr auto random_bytes = xs::rng_bit_generator<xs::RandomBits{.sizes = {2, 3}, .type = xs::ElementType::u8}>;
static_assert(is<"(u64[2], u8[2,3])">(random_bytes(s<"u64[2]">)) && refuses(random_bytes, s<"u32[4]">));
