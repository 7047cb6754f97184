// For every op and type, a call on tensors runs the kernel that a plan runs, though it compiles only what it can reach.
#include <doctest/doctest.h>

#include <complex>
#include <string>

#include "exec/support.hpp"
#include "xshape/xshape.hpp"

namespace table_tests {
namespace {

namespace xs = xshape;
using namespace xs::detail;
using namespace xs::types;
using xs::Opcode;

std::string name_of(const kernels::Choice& choice) { return choice ? choice.name : "no kernel"; }

/// The plan of one op has a kernel if `eager` names one, and then gives the bits of `result`.
void check_plan(const std::string& eager, const xs::Computation& traced, const xs::Vector<xs::Literal>& arguments,
                const xs::Literal& result) {
  const xs::Executable program = xs::compile(traced).value();
  const xs::Literal planned(result.shape());
  bool has_kernel = true;
  const auto steps = program.profile(support::views_of(arguments), planned.leaves());
  for (const xs::StepTime& step : steps.value())
    if (step.name.view().find("convert") == xs::Text::npos)  // which either may need on the way
      has_kernel = has_kernel && step.name.view().find("no kernel") == xs::Text::npos;
  const bool selects_words = !steps->empty() && steps.value()[0].name.contains("select s64");  // as for complex numbers
  CHECK(has_kernel == (eager != "no kernel" || selects_words));
  CHECK(planned == result);
}

template <class S>
xs::tensor_t<S> tensor_of(const xs::Literal& literal) {
  xs::tensor_t<S> tensor{Blank{}};
  copy_elements(literal.view(), tensor);
  return tensor;
}

template <class Op, class Arguments, class... Shapes>
inline constexpr bool asks_the_table = false;
template <class Op, class... Function, class... Shapes>
  requires(Op::template accepts<Shapes..., Function...>)
inline constexpr bool asks_the_table<Op, Nest<Function...>, Shapes...> =
    !direct_call<typename Op::template Call<xs::tensor_t<Shapes>..., Function...>::Base, xs::tensor_t<Shapes>...>;

/// Applies `op` to arrays of these shapes, and to `function` if there is one, unless that is refused or is a typed
/// loop.
template <class... Shapes, class Op, class... Function>
void check(const Op& op, const Function&... function) {
  if constexpr (asks_the_table<Op, Nest<Function...>, Shapes...>) {
    using C = typename Op::template Call<xs::tensor_t<Shapes>..., Function...>::Base;
    constexpr Opcode reducer = reducer_of<Functions<Function...>>;
    const Outline<C> outline;
    reference::Call call = outline.call();
    call.reducer = reducer;
    constexpr auto comparison = comparator_of<Functions<Function...>>;
    call.comparison = comparison;
    INFO(std::string(xs::name_of(call.opcode)), " of ", std::string(xs::name_of(call.operands.back().type)));
    const std::string eager =
        name_of(kernels::table<kernels::Scope<simd::BuildFlags, reach_of<C>(reducer, comparison)>>.choose(call));
    CHECK(eager == name_of(kernels::table<kernels::Scope<simd::BuildFlags>>.choose(call)));

    const auto apply = [&](const auto&... x) { return op(x..., function...); };
    const xs::Computation traced = xs::trace(apply, static_cast<xs::DynShape>(Shapes{})...).value();
    const xs::Vector<xs::Literal> arguments = support::arguments_for(traced.program_shape(), 1, 0.3);
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      check_plan(eager, traced, arguments,
                 xs::Literal(xs::LiteralView(op(tensor_of<Shapes>(arguments[i])..., function...))));
    }(std::index_sequence_for<Shapes...>{});
  }
}

template <class T>
using Matrix = Shape<T, 27, 40>;

TEST_CASE_TEMPLATE("tensors and plans choose alike for each kind of op", T, pred, s8, u16, s32, u64, xs::f8e5m2, bf16,
                   f32, f64, c64) {
  check<Matrix<T>, Shape<T, 1, 40>>(xs::multiply);
  check<Matrix<T>, Shape<T>>(xs::reduce<1>, xs::maximum);
  check<Matrix<T>, Shape<T>>(xs::reduce_window<xs::Window{{2, 3}}>, xs::add);
  check<Matrix<T>, Shape<T, 40, 33>>(xs::dot);
}

TEST_CASE_TEMPLATE("and for the other ops that have a kernel", T, u8, f16) {
  check<Matrix<T>>(xs::negate);
  check<Matrix<T>>(xs::tanh);
  check<Matrix<T>>(xs::convert<f64>);
  check<Matrix<T>>(xs::transpose<1, 0>);
  check<Matrix<T>, Matrix<T>>(xs::ge);
  check<Matrix<pred>, Matrix<T>, Matrix<T>>(xs::select);
  check<Matrix<T>, Matrix<T>>(xs::concatenate<1>);
  check<Matrix<T>, Shape<T>>(xs::pad<xs::Padding{{1, -2}, {0, 3}, {1, 0}}>);
  check<Matrix<T>, Shape<T, 2, 9>, Shape<s32, 2>>(xs::dynamic_update_slice);
  check<Shape<T, 2, 15, 15, 3>, Shape<T, 3, 3, 3, 4>>(xs::convolution<>);
}

TEST_CASE("and for ops that index, order and transform") {
  constexpr xs::GatherDims rows{.offset_dims = {1},
                                .collapsed_slice_dims = {0},
                                .start_index_map = {0},
                                .index_vector_dim = 1,
                                .slice_sizes = {1, 40}};
  constexpr xs::ScatterDims back{.update_window_dims = {1},
                                 .inserted_window_dims = {0},
                                 .scatter_dims_to_operand_dims = {0},
                                 .index_vector_dim = 1};
  check<Matrix<f16>, Shape<s32, 50>>(xs::gather<rows>);
  check<Matrix<f32>, Shape<s32, 27>, Matrix<f32>>(xs::scatter<back>, xs::add);
  check<Matrix<f32>, Shape<f32, 26, 38>, Shape<f32>>(xs::select_and_scatter<xs::Window{{2, 3}}>, xs::ge, xs::add);
  check<Matrix<bf16>>(xs::sort<1>, xs::gt);
  check<Matrix<f32>>(xs::fft<xs::FftType::rfft, 40>);
  check<Shape<f32, 40, 40>, Shape<f32, 40, 3>>(xs::triangular_solve<xs::TriangularSolveOptions{.unit_diagonal = true}>);
}

TEST_CASE("and for operands of two types") {
  check<Shape<f32, 27>, Matrix<bf16>>(xs::dot);
  check<Matrix<bf16>, Matrix<f32>>(xs::subtract);
  check<Matrix<f16>, Shape<f64, 40>>(xs::dot);
  check<Matrix<s8>, Shape<s8, 9, 40>>(xs::dot_general<xs::DotDims{{1}, {1}}, xs::ElementType::s32>);
}

/// Within the reach of the op on any type, as for a Literal.
template <kernels::Signature op>
void check_on_every_type() {
  kernels::Types::all().for_each([](xs::ElementType type) {
    if (!is_one_of(type, info(op.opcode).operand_kinds) || !reference::check_defined(op.opcode, type)) return;
    INFO(std::string(xs::name_of(op.opcode)), " of ", std::string(xs::name_of(type)));
    xs::Builder builder;
    xs::Vector<xs::DynValue> operands;
    for (int i = 0; i < info(op.opcode).arity; ++i)
      operands.push_back(
          builder.parameter(xs::DynShape(i == 0 && op.opcode == Opcode::select ? xs::ElementType::pred : type, {300})));
    AttributeMap attributes;
    if (op.opcode == Opcode::compare) attributes.set(Key::direction, op.direction);
    const auto traced = builder.build(builder.emit(op.opcode, operands, attributes));
    if (!traced) return;  // the rule refuses the type
    const xs::Vector<xs::Literal> arguments = support::arguments_for(traced->program_shape(), 1, 0.3);
    const xs::Vector<View> views = support::views_of(arguments);
    const xs::Literal result(traced->program_shape().result);
    const View results[] = {result.view()};
    const reference::Call call{op.opcode, attributes, views, results};
    const bool has_kernel = kernels::run_at_once<kernels::Reach::of(op)>(call);
    if (!has_kernel) reference::evaluate(call).value();
    check_plan(has_kernel ? "map" : "no kernel", *traced, arguments, result);
  });
}

TEST_CASE("and for every elementwise op on every type") {
  []<std::size_t... i>(std::index_sequence<i...>) {
    const auto check_one = []<Opcode opcode>() {
      if constexpr (is_elementwise(opcode) && opcode != Opcode::convert && opcode != Opcode::reduce_precision)
        check_on_every_type<kernels::Signature{opcode}>();
    };
    (check_one.template operator()<op_table[i].opcode>(), ...);
  }(std::make_index_sequence<std::size(op_table)>{});
  check_on_every_type<kernels::Signature{.opcode = Opcode::compare, .direction = xs::Direction::le}>();
}

}  // namespace
}  // namespace table_tests
