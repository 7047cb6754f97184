// The evaluator by itself: on views that no walk makes, and in constant evaluation.
#include <doctest/doctest.h>

#include <xshape/literal/literal.hpp>
#include <xshape/reference/evaluate.hpp>

namespace {

namespace reference = xshape::detail::reference;
using xshape::Literal;
using xshape::LiteralView;
using xshape::Opcode;
using xshape::detail::AttributeMap;
using xshape::detail::Key;

template <Opcode opcode>
constexpr bool gives(const Literal& wanted, const Literal& lhs, const Literal& rhs = {},
                     const AttributeMap& attributes = {}, reference::Callee* callee = nullptr) {
  xshape::Vector<LiteralView> views = lhs.leaves();
  views.append(rhs.leaves());
  const Literal result(wanted.shape());
  const xshape::Vector<LiteralView> results = result.leaves();
  reference::Call call{opcode, attributes, views, results, Opcode::call, {&callee, 1}};
  xshape::Vector<std::byte> scratch;
  constexpr reference::Evaluator evaluator = reference::evaluator_of(opcode);
  scratch.resize(evaluator.scratch_bytes(call));
  call.scratch = scratch.data();
  return evaluator(call).ok() && result == wanted;
}

constexpr Literal row(std::initializer_list<double> values) {
  return Literal::from<double>({static_cast<std::int64_t>(values.size())}, values);
}

struct Descending final : reference::Callee {
  constexpr xshape::Result<void> call(xshape::Span<const LiteralView> x,
                                      xshape::Span<const LiteralView> results) override {
    xshape::detail::write_element(results[0].data, reference::value_at(x[0]).real > reference::value_at(x[1]).real);
    return {};
  }
};

constexpr bool sorts() {
  Descending order;
  return gives<Opcode::sort>(row({3, 2, 1}), row({2, 3, 1}), {}, AttributeMap().set(Key::dimensions, 0), &order);
}

static_assert(gives<Opcode::sqrt>(row({1.4142135623730951, 3, 1e150, 0x1p-537}), row({2, 9, 1e300, 0x1p-1074})));
static_assert(gives<Opcode::remainder>(row({-1.5, 4}), row({-7.5, 1e22}), row({2, 14})));
static_assert(gives<Opcode::divide>(row({0.5, -reference::infinity}), row({1, -1}), row({2, 0})));
static_assert(gives<Opcode::floor>(row({-2, 1}), row({-1.5, 1.5})));
static_assert(gives<Opcode::dot>(Literal::scalar(11.0), row({1, 2}), row({3, 4}),
                                 AttributeMap().set(xshape::DotDims{{0}, {0}})));
static_assert(gives<Opcode::cholesky>(Literal::from<float>({1, 1}, {3}), Literal::from<float>({1, 1}, {9})));
static_assert(sorts());

TEST_CASE("operands and results may have any strides") {
  const Literal source = Literal::from<int>({2, 3}, {1, 2, 3, 4, 5, 6});
  const LiteralView transposed = xshape::detail::picked(source.view(), {1, 0});
  const auto into_columns = [](Opcode opcode, xshape::Span<const LiteralView> operands, const xshape::Dims& sizes) {
    const Literal result(xshape::DynShape(xshape::ElementType::s32, {sizes[1], sizes[0]}));
    REQUIRE(reference::evaluate({opcode, {}, operands, {xshape::detail::picked(result.view(), {1, 0})}}).ok());
    return result.values<int>();
  };
  CHECK(into_columns(Opcode::reshape, {transposed}, {2, 3}) == xshape::Vector<int>{1, 5, 4, 3, 2, 6});
  CHECK(into_columns(Opcode::subtract, {transposed, Literal::scalar(1).view()}, {3, 2}) ==
        xshape::Vector<int>{0, 1, 2, 3, 4, 5});
}

TEST_CASE("an op that needs a graph is an error") {
  const Literal one = Literal::scalar(1);
  const auto done = reference::evaluate({Opcode::while_loop, {}, {one.view()}, {one.view()}});
  CHECK(done.error().message() == "while: the op runs only in a computation");
}

}  // namespace
