// `==` on whole arrays.
#include <concepts>
#include <sstream>
#include <vector>

#include "samples.hpp"

namespace compare_test {

using Row = Tensor<f32, 3>;
constexpr Row a = Row::from({1, 2, 3});
constexpr Row b = Row::from({1, 0, 3});

static_assert(a == 1 * a && a != b && !(a == b));
static_assert(std::regular<Row> && std::regular<Tensor<f32, dyn>> && std::regular<xs::Literal>);
static_assert(std::equality_comparable<TensorView<const f32, dyn>>);

template <class Condition>
constexpr bool selects = xs::select.accepts<Condition, Row, Row>;

static_assert(!selects<decltype(a == b)> && !selects<decltype(a.view() != b)> && !selects<decltype(!(a == b))>);
static_assert(!selects<decltype((a == b) | (a != b))> && !selects<decltype(xs::Literal() == xs::Literal())>);
static_assert(selects<decltype(xs::eq(a, b))> && selects<bool> && selects<decltype(xs::sum(a) == xs::sum(b))>);

struct Pair {
  bool operator==(const Pair&) const = default;
  Row first, second;
};

TEST_CASE("the equality of tensors serves as a bool") {
  CHECK(Pair{a, b} != Pair{a, a});
  CHECK(std::vector{a, b} == std::vector{a, b});
  CHECK((a == b) == false);
  CHECK(1 + (a != b) == 2);
  CHECK(xs::sum(a) == 6);

  auto holds = a != b;
  holds &= a == b;
  CHECK_FALSE(holds);
  holds = true;
  std::ostringstream out;
  out << holds << std::boolalpha << (a == b);
  CHECK(out.str() == "1false");
}

TEST_CASE("a loop may go on until two tensors are equal") {
  const auto is_moving = [](const auto& x) { return x != xs::floor(x / 2); };
  CHECK(xs::while_loop(is_moving, [](const auto& x) { return xs::floor(x / 2); }, a) == Row());
}

}  // namespace compare_test
