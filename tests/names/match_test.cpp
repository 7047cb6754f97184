// Signatures, on tensors and on an array type that xshape does not know.
#include "support.hpp"

template <class S>
struct Foreign {
  xs::Dims sizes;
};

template <class S>
struct xs::ArrayTraits<Foreign<S>> {
  using shape_type = S;
  static constexpr std::int64_t size(const Foreign<S>& array, std::int64_t i) { return array.sizes[i]; }
};

static_assert(xs::shaped<Tensor<f32, b, t, 64>, "f32[x,y,64]"> &&
              xs::shaped<const Foreign<Shape<f32, 2, 2>>&, "f32[n,n]">);
static_assert(xs::shaped<TensorView<const f32, dyn, 4>, "f32[3,2*n]"> && xs::shaped<Shape<s32, 5>, "s32[<=8]">);
static_assert(!xs::shaped<Tensor<f32, b, t>, "f32[n,n]"> && !xs::shaped<Tensor<f32, b>, "f32[64]">);
static_assert(!xs::shaped<Tensor<f32, 3>, "f32[2*n]"> && !xs::shaped<Tensor<f64, 3>, "f32[n]">);
static_assert(!xs::shaped<Tensor<f32, 3>, "f32[n,m]"> && !xs::shaped<std::string, "f32[n]">);
static_assert(xs::match<"f32[n+1], f32[m*n] -> f32[m]">(Shape<f32, 4>{}, Shape<f32, 6>{})["m"] == 2);

TEST_CASE("match gives the sizes, and the result's type") {
  const auto m = xs::match<"f32[b,t,d], f32[d,e] -> f32[b*t,e]">(Tensor<f32, n, b, dyn>(2, 5, 4),
                                                                 Foreign<Shape<f32, 4, dyn>>{{4, 3}});
  static_assert(std::is_same_v<decltype(m)::shape_type, Shape<f32, n * b, dyn>>);
  CHECK(m["b*t"] == 10);
  CHECK(m[t] == 5);
  CHECK(m["d + 2*e"] == 10);
  CHECK(m.shape() == shape("f32[10,3]"));
  CHECK(message_of([&] { return m["q"]; }) == "match: the arguments give no number for q");
  CHECK(xs::match<"f32[n], f32[m] -> f32[n+m]">(shape("f32[t]"), shape("f32[2]")).shape() == shape("f32[t+2]"));
}

TEST_CASE("match refuses sizes when it runs") {
  using Open = Foreign<Shape<f32, dyn, dyn>>;
  CHECK(message_of([] { xs::match<"f32[a,b], f32[b,c]">(Open{{2, 3}}, Open{{4, 5}}); }) ==
        "match: b is 3 in argument 0, but 4 in argument 1");
  CHECK(message_of([] { xs::match<"f32[n,n]">(Open{{2, 3}}); }) == "match: n is both 2 and 3 in argument 0");
  CHECK(message_of([] { xs::match<"f32[n,64]">(Open{{2, 3}}); }) ==
        "match: argument 0 is f32[2,3], but must be f32[n,64]");
  CHECK(message_of([] { xs::match<"f32[2*n,?]">(Open{{5, 3}}); }) ==
        "match: 2*n is 5 in argument 0, which no size n gives");
  CHECK(message_of([] { xs::match<"f32[a*b,a], f32[b,?]">(Open{{6, 2}}, Open{{4, 1}}); }) ==
        "match: b is 3 in argument 0, but 4 in argument 1");
  CHECK(message_of([] { xs::match<"f32[x], f32[y]">(Tensor<f32, n>(2), Tensor<f32, n>(3)); }) ==
        "match: n is 2 in argument 0, but 3 in argument 1");
  CHECK(message_of([] { xs::match<"f32[n]">(Foreign<Shape<f32, 4>>{{5}}); }) ==
        "match: argument 0 is f32[5], but its type is f32[4]");
}

TEST_CASE("a signature may leave an element type and some axes open") {
  const auto project = [](const auto& x, const auto& w) { return xs::match<"T[...,d], T[d,e] -> T[...,e]">(x, w); };
  const auto typed = project(Tensor<f64, b, 3, 4>(2), Tensor<f64, 4, 5>());
  static_assert(decltype(typed)::shape_type{} == Shape<f64, b, 3, 5>{});
  CHECK(typed.shape() == shape("f64[2,3,5]"));
  CHECK(project(shape("s8[4]"), shape("s8[4,1]")).shape() == shape("s8[1]"));
  CHECK(message_of([&] { project(shape("f32[]"), shape("f32[4,1]")); }) ==
        "match: argument 0 is f32[], but must be T[...,d]");
  CHECK(message_of([&] { project(shape("f32[4]"), shape("f64[4,1]")); }) ==
        "match: T is f32 in argument 0, but f64 in argument 1");
  CHECK(message_of([] { xs::match<"f32[n,...], s32[...]">(shape("f32[1,2]"), shape("s32[3]")); }) ==
        "match: ... is {2} in argument 0, but {3} in argument 1");
  static_assert(decltype(xs::match<"f32[t,h*d] -> f32[t,3*h*d]">(Shape<f32, 5, n>{}))::shape_type{} ==
                Shape<f32, 5, 3 * n>{});
}

TEST_CASE("a signature that cannot be read says where") {
  const auto why = [](const char* text) { return std::string(xs::detail::parse_signature(text).error().message()); };
  CHECK(why("f32[n] f32[n]") == "match: signature f32[n] f32[n], column 8: expected a comma, -> or the end");
  CHECK(why("f32[n] -> f32[n], f32[]") == "match: signature f32[n] -> f32[n], f32[], column 17: expected the end");
  CHECK(why("f32[a,b]{0,1}").ends_with("an argument cannot have a layout"));
  CHECK(why("T[n] -> U[n]").ends_with("the result has a type variable or ... that no argument has"));
  CHECK(why("f32[...,...]").ends_with("but found ."));
  CHECK(why("f32[n],").ends_with("but the text ends"));
}
