// Temporaries, swaps and moves. These tests also run under AddressSanitizer.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "samples.hpp"

// NOLINTBEGIN(bugprone-use-after-move)
namespace lifetime_test {

using Row = Tensor<s32, 3>;

static_assert((xs::eye<s32, 3>() + 1)[1] == Row::from({1, 2, 1}));

Tensor<s32, dyn, 3> counted() { return Tensor<s32, dyn, 3>::from({1, 2, 3, 4, 5, 6}); }

template <class T, xs::Dim... sizes>
std::int64_t rank_of(TensorView<T, sizes...>) {
  return sizeof...(sizes);
}

s32 first_of(TensorView<const s32, 3> row) { return row(0); }

TEST_CASE("a part of a temporary keeps its elements") {
  const auto row = counted()[1];
  const auto column = counted().take<1>(2);
  const auto block = counted().slice<0>(0, 2).slice<1, 0, 3, 2>();
  const auto turned = counted().view().transposed<1, 0>();
  const auto whole = xs::view(counted());
  const auto listed = xs::view(std::vector<s32>{7, 8, 9});
  const auto small = (xs::eye<s32, 3>() * 5)[2];
  const auto reusing = counted() * 100;
  CHECK(row == Row::from({4, 5, 6}));
  CHECK(column == Tensor<s32, 2>::from({3, 6}));
  CHECK(block == Tensor<s32, 2, 2>::from({1, 3, 4, 6}));
  CHECK(turned == Tensor<s32, 3, 2>::from({1, 4, 2, 5, 3, 6}));
  CHECK(whole * 100 == reusing);
  CHECK(listed == Row::from({7, 8, 9}));
  CHECK(small == Row::from({0, 0, 5}));
  s32 total = 0;
  for (const s32 each : counted()[0]) total += each;
  CHECK(total == 6);
}

TEST_CASE("a part of a temporary is still a view, and so is a copy of it") {
  CHECK(rank_of(counted()[0]) == 1);
  CHECK(first_of(counted()[1]) == 4);
  CHECK(counted()[1].stride(0) == 1);
  auto matrix = counted().view();
  matrix[0] = 9;
  matrix += 1;
  std::vector<decltype(counted()[0])> rows;
  for (const int i : {0, 1, 0}) rows.push_back(counted()[i]);
  rows[2].view() = rows[1];
  rows[1].view() = matrix[0];
  CHECK(rows[0] == Row::from({1, 2, 3}));
  CHECK(rows[1] == Row::filled(10));
  CHECK(rows[2] == Row::from({4, 5, 6}));

  auto x = counted();
  CHECK(std::move(x)[0] + std::move(x)[1] == Row::from({5, 7, 9}));
  CHECK(x[1].data() == &x(1, 0));
}

TEST_CASE("what a temporary Literal, shape or Result gives can be kept") {
  const auto literal = [] { return xs::Literal(counted().view()); };
  const auto view = literal().view();
  const auto leaves = literal().leaves();
  const auto bytes = literal().bytes();
  const DynShape& shape = literal().shape();
  const xs::Text& message = xs::parse_shape("f32[").error().message();
  CHECK(decltype(counted())::from(view) == counted());
  CHECK(decltype(counted())::from(leaves[0]) == counted());
  CHECK(bytes[4] == std::byte{2});
  CHECK(shape == counted().shape());
  CHECK(message == xs::parse_shape("f32[").error().message());

  std::int64_t count = 0;
  for (const xs::Literal& each : xs::Literal::tuple({literal(), literal()}).elements()) count += each.size();
  for (const DynShape& each : DynShape::tuple({shape}).elements()) count += each.rank();
  for (const xs::Dim& size : counted().shape().dims()) count += size.size();
  CHECK(count == 12 + 2 + 5);
}

TEST_CASE("inputs keep their temporaries, and so does a copy of them") {
  const auto named = counted();
  std::optional given = xs::inputs(counted() + 1, named, 0.5F, Row::filled(3), named[1]);
  const auto copy = *given;
  given.reset();
  const xs::Span<const xs::LiteralView> views = copy;
  CHECK(decltype(counted())::from(views[0]) == named + 1);
  CHECK(views[1].data == xs::LiteralView(named).data);
  CHECK(Tensor<f32>::from(views[2]) == 0.5F);
  CHECK(Row::from(views[3]) == Row::filled(3));
  CHECK(Row::from(views[4]) == named[1]);
}

TEST_CASE("swapping views exchanges their elements, however it is spelt") {
  auto x = counted();
  const auto swapped = Tensor<s32, 2, 3>::from({4, 5, 6, 1, 2, 3});
  auto first = x[0];
  auto second = x[1];
  using std::swap;
  swap(first, second);
  CHECK(x == swapped);
  std::swap(first, second);
  CHECK(x == counted());
  swap(x[0], x[1]);
  CHECK(x == swapped);
  std::vector rows{x[0], x[1]};
  std::reverse(rows.begin(), rows.end());  // NOLINT(modernize-use-ranges): that asks for a movable type
  CHECK(x == counted());
  CHECK(message_of([&] { swap(x.slice<0>(0, 1), x.slice<0>(0, 2)); }) ==
        "swap: the views s32[1,3] and s32[2,3] differ in size");
  CHECK(x == counted());
}

template <class View>
constexpr bool cannot_be_moved_about =
    std::is_copy_constructible_v<View> && !std::is_copy_assignable_v<View> && !std::is_move_assignable_v<View> &&
    !std::is_copy_assignable_v<std::pair<int, View>> && !std::is_move_assignable_v<std::optional<View>>;

static_assert(cannot_be_moved_about<TensorView<s32, 3>> && cannot_be_moved_about<TensorView<const s32, dyn, 3>>);
static_assert(cannot_be_moved_about<decltype(counted()[0])>);
static_assert(cannot_be_moved_about<decltype(xs::view_as<xs::shape_t<"s32[3,5]{1,0:T(2,2)}">>(std::declval<s32*>()))>);

TEST_CASE("a view is assigned to wherever that cannot be a container's doing") {
  auto x = counted();
  auto y = counted() * 10;
  auto named = x[0];
  const auto constant = x[1];
  x[0] = y[1];
  constant = y[0];
  CHECK(x == Tensor<s32, 2, 3>::from({40, 50, 60, 10, 20, 30}));
  named.view() = constant;
  named = named + 1;
  CHECK(x[0] == Row::from({11, 21, 31}));
  named = std::as_const(y)[1];
  x.slice<0, 1, 2>() = y.slice<0, 1, 2>();
  CHECK(x == Tensor<s32, 2, 3>::from({40, 50, 60, 40, 50, 60}));
}

TEST_CASE_TEMPLATE("an assignment of the same sizes keeps each kind of view valid", Grid, Tensor<f64, 4, 4>,
                   Tensor<f64, 40, 40>, Tensor<f64, dyn, dyn>) {
  const auto follows = [](const auto& view_of, const auto& first_in) {
    Grid state, other;
    if constexpr (!Grid::shape_type::is_static()) state = other = Grid(3, 5);
    const auto view = view_of(state);
    state = state + 1;
    std::tie(state, other) = std::tuple(state * 2, other);
    other = state + 1;
    state = other;
    state = (state * 2).view();
    return first_in(view) == 6;
  };
  const auto typed = [](const auto& view) { return *view.data(); };
  const auto erased = [](const xs::LiteralView& view) { return *reinterpret_cast<const f64*>(view.data); };
  CHECK(follows([](Grid& x) { return x[1]; }, typed));
  CHECK(follows([](const Grid& x) { return x.template block<1, 2>(); }, typed));
  CHECK(follows([](Grid& x) { return xs::view_as<Shape<f64, 2>>(x); }, typed));
  CHECK(follows([](Grid& x) { return xs::LiteralView(x); }, erased));
  CHECK(follows([](Grid& x) { return xs::inputs(x).data()[0]; }, erased));
}

TEST_CASE("a tensor that nobody has a view of takes a result's memory") {
  auto state = xs::einsum<"ij->ij">(counted() + 1);
  state += xs::sum(xs::dot(state, xs::transpose<>(state)));
  CHECK(xs::all_close(state, xs::einsum<"ij->ij">(state)));
  auto next = state * 2;
  const s32* const memory = next.data();
  state = std::move(next);
  CHECK(state.data() == memory);
}

TEST_CASE("tensors that take turns keep their views") {
  auto before = counted(), now = counted();
  const auto old_row = before[0], row = now[0];
  for (int step = 0; step < 3; ++step) {
    before = std::move(now);
    CHECK(now.empty());
    now = before * 2;
  }
  CHECK(old_row == Row::from({4, 8, 12}));
  CHECK(row == Row::from({8, 16, 24}));
}

TEST_CASE("an assignment of the same shape keeps the views of a Literal valid") {
  xs::Literal pair = xs::Literal::tuple({xs::Literal::scalar(1), xs::Literal::scalar(2)});
  const xs::LiteralView second = pair.leaves()[1];
  pair = xs::Literal::tuple({xs::Literal::scalar(3), xs::Literal::scalar(4)});
  CHECK(xs::Literal(second).get<s32>() == 4);
}

TEST_CASE("a tensor that was moved from is empty") {
  auto source = counted();
  auto target = counted();
  target = std::move(source);
  CHECK(target == counted());
  CHECK(source.dims() == xs::Dims{0, 3});
  CHECK((source + 1).empty());

  using Large = Tensor<f32, 100, 100>;
  Large large;
  const Large other = std::move(large);
  const std::string sentence = "a tensor f32[100,100] was moved from, and has no elements";
  CHECK(large.empty());
  CHECK(large.begin() == large.end());
  CHECK(other != large);
  CHECK(Large(large).empty());
  CHECK(message_of([&] { return large(0, 0); }) == sentence);
  CHECK(message_of([&] { return large[0]; }) == sentence);
  CHECK(message_of([&] { return large + other; }) == sentence);
  CHECK(message_of([&] { return xs::slice<xs::Slice{{0, 0}, {1, 1}}>(large); }) == sentence);
  CHECK(message_of([&] { return xs::to_string(large); }) == sentence);
  large = other;
  CHECK(large == other);
}

TEST_CASE("a Literal that was moved from is the empty tuple") {
  xs::Literal source = xs::Literal::scalar(3);
  xs::Literal target = std::move(source);
  CHECK(source == xs::Literal());
  source = xs::Literal::tuple({target});
  source = std::move(source.elements()[0]);
  CHECK(source == target);
  target = std::move(source);
  CHECK(message_of([&] { return source.get<s32>(); }) == "a literal () has no s32 elements");
}

}  // namespace lifetime_test
// NOLINTEND(bugprone-use-after-move)
