// The law of names, for every rule: putting numbers for them before or after inference gives the same shape, unless
// inference said `dyn`; and what numbers make wrong, a run refuses.
#include <random>
#include <vector>

#include "support.hpp"

namespace law {

using xs::detail::Bindings;

/// `operands` has the letters p, q, r and s for sizes, which a trial replaces.
struct Case {
  const char* operands;
  const char* call;
  Result<DynShape> (*on_shapes)(const DynShape* x);
  xs::DynValue (*on_values)(const xs::DynValue* x);
};

// `x` is the operands. The second form is for ops that run only on several replicas, or not on data of any size.
#define RUNS(operands, ...)                                                                    \
  Case {                                                                                       \
    operands, #__VA_ARGS__, [](const DynShape* x) -> Result<DynShape> { return __VA_ARGS__; }, \
        [](const xs::DynValue* x) -> xs::DynValue { return __VA_ARGS__; }                      \
  }
#define INFERS(operands, ...)                                                                          \
  Case {                                                                                               \
    operands, #__VA_ARGS__, [](const DynShape* x) -> Result<DynShape> { return __VA_ARGS__; }, nullptr \
  }

constexpr auto same = [](const auto& value) { return value; };
constexpr auto never = [](const auto& value) { return xs::sum(value) > 1; };
constexpr xs::GatherDims rows{{1}, {0}, {0}, 1, {1, 2}};
constexpr xs::ScatterDims into_rows{{1}, {0}, {0}, 1};
constexpr xs::Window spaced{{2, 3}, {1, 2}, {1, 0}, {-1, 2}, {2, 1}, {1, 2}};
constexpr xs::Window transposed{.strides = {1, 2}, .padding_low = {1, 0}, .base_dilation = {2, 2}};

const Case cases[] = {
    RUNS("f32[p,q]", xs::negate(x[0])),
    RUNS("f32[p,q], f32[p,q]", xs::add(x[0], x[1])),
    RUNS("f32[p,q], f32[q]", x[0] < x[1]),
    RUNS("pred[p,q], f32[p,q], f32[p,q]", xs::select(x[0], x[1], x[2])),
    RUNS("f32[p], f32[p], f32[p]", xs::clamp(x[0], x[1], x[2])),
    RUNS("f32[p,q]", xs::convert<s32>(xs::reduce_precision<5, 10>(x[0]))),
    RUNS("u16[p,2]", xs::bitcast_convert<u8>(xs::bitcast_convert<f32>(x[0]))),
    RUNS("f32[p,q]", xs::broadcast<2>(xs::transpose<1, 0>(xs::reverse<0>(xs::copy(x[0]))))),
    RUNS("f32[p,q]", xs::iota<1>(x[0])),
    RUNS("f32[p,q]", xs::reshape<dyn, 2>(x[0])),
    RUNS("f32[p,q]", xs::reshape<6>(x[0])),
    RUNS("f32[p,q]", xs::reshape_in_order<xs::ReshapeDims{{1, 0}, {dyn}}>(x[0])),
    RUNS("f32[p,q]", xs::slice<xs::Slice{{0, 1}, {2, 3}}>(x[0])),
    RUNS("f32[p,q]", xs::pad<xs::Padding{{1, -2}, {2, 0}, {0, 0}}>(x[0], 0)),
    RUNS("f32[p,q]", xs::pad<xs::Padding{{0, 1}, {0, 1}, {2, 1}}>(x[0], 0)),
    RUNS("f32[p,q], f32[p,r], f32[p,s]", xs::concatenate<1>(x[0], x[1], x[2])),
    RUNS("f32[p,q], s32[]", xs::dynamic_slice<1, 2>(x[0], x[1], x[1])),
    RUNS("f32[p,q], f32[r,q], s32[]", xs::dynamic_update_slice(x[0], x[1], x[2], x[2])),
    RUNS("f32[p,q], s32[r,1]", xs::gather<rows>(x[0], x[1])),
    RUNS("f32[p,q], s32[r,1], f32[r,q]", xs::scatter<into_rows>(x[0], x[1], x[2], xs::add)),
    RUNS("f32[p,q]", xs::get_dimension_size<1>(x[0])),
    RUNS("f32[p,q,r]", xs::reduce<1>(x[0], 0, xs::add)),
    RUNS("f32[p,q]", xs::reduce_window<spaced>(x[0], 0, xs::add)),
    RUNS("f32[2*p], f32[p]", xs::select_and_scatter<xs::Window{{2}, {2}}>(x[0], x[1], 0, xs::ge, xs::add)),
    RUNS("f32[p,q], f32[p,q]", xs::map(x[0], x[1], xs::add)),
    RUNS("f32[p,q]", xs::sort<1>(x[0], xs::lt)),
    RUNS("f32[p,q]", xs::topk<2>(x[0])),
    RUNS("f32[p,q], f32[q,r]", xs::dot(x[0], x[1])),
    RUNS("f32[s,p,q], f32[s,q,r]", xs::dot_general<xs::DotDims{{2}, {1}, {0}, {0}}>(x[0], x[1])),
    RUNS("f32[2,p,q,r], f32[3,2,r,2]", xs::convolution<transposed>(x[0], x[1])),
    RUNS("f32[s,p,3,2*r], f32[q,2,r,2]", xs::convolution<xs::Window{}, xs::nhwc, xs::ConvGroups{2}>(x[0], x[1])),
    RUNS("f32[2*s,p,1,1], f32[1,1,1,2]", xs::convolution<xs::Window{}, xs::nhwc, xs::ConvGroups{1, 2}>(x[0], x[1])),
    RUNS("f32[p,4]", xs::fft<xs::FftType::rfft, 4>(x[0])),
    RUNS("f32[q,p,p]", xs::cholesky(x[0])),
    RUNS("f32[p,p], f32[p,q]", xs::triangular_solve<>(x[0], x[1])),
    RUNS("f32[p,q], f32[q]", xs::batch_norm_training<xs::BatchNorm{.feature = 1}>(x[0], x[1], x[1])),
    RUNS("f32[p,q], f32[q]", xs::batch_norm_inference<xs::BatchNorm{.feature = 1}>(x[0], x[1], x[1], x[1], x[1])),
    RUNS("f32[p,q], f32[q], f32[p,q]", xs::batch_norm_grad<xs::BatchNorm{.feature = 1}>(x[0], x[1], x[1], x[1], x[2])),
    RUNS("u64[2]", xs::rng_bit_generator<xs::RandomBits{{2}}>(x[0])),
    RUNS("f32[p], f32[q]", xs::get_tuple_element<1>(xs::tuple(x[0], x[1]))),
    RUNS("f32[p], f32[p]", xs::call(xs::add, x[0], x[1])),
    RUNS("f32[p], f32[p]", xs::while_loop(
                               never, [&](const auto& state) { return xs::clamp(state, x[1], state); }, x[0])),
    RUNS("pred[], f32[p], f32[p]", xs::conditional(x[0], x[1], same, x[2], same)),
    RUNS("pred[], f32[p], f32[p]", xs::tuple_select(x[0], x[1], x[2])),
    INFERS("f32[p,q], s32[]", xs::set_dimension_size<0>(x[0], x[1])),
    INFERS("f32[p,q], s32[q,p]", xs::infer::bitcast(x[0], x[1])),
    INFERS("f32[p,q], f32[p,r,q]", xs::infer::broadcast_in_dim(x[0], x[1].dims(), {0, 2})),
    INFERS("f32[p,q], f32[q,p]", xs::infer::reshape(x[0], x[1].dims())),
    INFERS("f32[p,q]", xs::collective_permute<0, 1>(xs::all_reduce(x[0], xs::add))),
    INFERS("f32[p,q]", xs::all_gather<xs::Shards{0, 3}>(x[0])),
    INFERS("f32[p,q]", xs::reduce_scatter<xs::Shards{1, 2}>(x[0], xs::add)),
    INFERS("f32[p,q]", xs::all_to_all<xs::AllToAll{0, 1, 2}>(x[0])),
    INFERS("f32[p], f32[p]", xs::all_to_all_tuple(x[0], x[1])),

    // Everyday functions whose steps depend on sizes.
    RUNS("f32[p,q,r]", xs::flatten<1>(x[0])),
    RUNS("f32[p,q]", xs::squeeze<0>(xs::expand_dims<2>(x[0]))),
    RUNS("f32[p,q]", xs::split<2, 1>(x[0])),
    RUNS("f32[p], f32[p]", xs::stack(x[0], x[1])),
    RUNS("f32[p,q]", xs::cumsum<1>(x[0]) + xs::mean<0>(x[0], xs::keep_dims)),
    RUNS("f32[p,q]", xs::argmax<1>(x[0])),
    RUNS("f32[s,p,q], f32[s,q,r]", xs::matmul(x[0], x[1])),
    RUNS("f32[p,q], f32[r,q]", xs::einsum<"ij,kj->ki">(x[0], x[1])),
    RUNS("f32[1,p,q,1], f32[r,3,1,2]", xs::conv2d<2, xs::same>(x[0], x[1])),
    RUNS("f32[1,p,q,1]", xs::max_pool2d<3, 2>(x[0])),
    RUNS("f32[1,p,q,1]", xs::average_pool2d<3, 2, xs::same>(x[0])),
    RUNS("f32[p,q], s32[r]", xs::take<0>(x[0], x[1])),
    RUNS("f32[p,q], s32[p,r]", xs::take_along_axis<1>(x[0], x[1])),
    RUNS("f32[p,q]", xs::block<1, xs::to_end, -2, 3>(x[0])),
    RUNS("f32[p,q]", xs::block<b / 2, xs::to_end, 1, t>(x[0])),
    RUNS("f32[p,q], s32[]", xs::dynamic_slice<b / 2, 1>(x[0], x[1], x[1])),
    RUNS("f32[p,q]", xs::roll<1, 0>(x[0])),
    RUNS("f32[p,q]", xs::diag(xs::diagonal(x[0]))),
    RUNS("f32[p], f32[q]", xs::outer(x[0], x[1])),
    RUNS("f32[q], f32[p,q]", xs::broadcast_like(x[0], x[1])),
    RUNS("f32[p,q,r]", xs::rearrange<"a (b c) d -> c (d a) b", xs::Axis{"c", 2}>(x[0])),
    RUNS("f32[p,q]", xs::repeat<"a b -> (b 3) a">(x[0])),
};

#undef RUNS
#undef INFERS

/// The operands of a case twice: with names, numbers and `?`, and with numbers alone.
struct Trial {
  Trial(const Case& rule, std::mt19937& random) {
    for (const char* attribute : {"<spaced>", "<transposed>", "{2, 1}}>"})
      dilates |= xs::Text(rule.call).contains(attribute);
    reshapes = xs::Text(rule.call).contains("infer::reshape");
    const auto pick = [&](unsigned count) { return static_cast<std::int64_t>(random() % count); };
    values.learn(b, pick(7), 0).value();
    values.learn(t, pick(4), 0).value();
    const xs::Dim pool[] = {b,     t,     b,           t,           2 * b,       2 * t + 1, b * t, b + t,
                            t + 2, b / 2, (t + 1) / 2, 2 * (b / 3), (b + t) / 2, 1,         2,     3};
    Bindings roles;
    for (const char* role : {"p", "q", "r", "s"}) roles.learn(role, pool[pick(std::size(pool))], 0).value();
    const DynShape all = roles.value_of(shape("(" + std::string(rule.operands) + ")"));
    for (const DynShape& operand : all.elements()) {
      xs::Sizes open = operand.dims();
      xs::Sizes known;
      for (xs::Dim& size : open) {
        if (pick(12) == 0) size = pool[pick(std::size(pool))];
        known.push_back(values.value_of(size));
        if (pick(8) != 0) continue;
        size = dyn;
        if (pick(3) == 0) known.back() = pick(4);
      }
      named.push_back(operand.with_dims(open));
      numbered.push_back(operand.with_dims(known));
    }
  }

  Result<xs::Literal> run(const Case& rule) const {
    xs::Builder builder;
    std::vector<xs::DynValue> parameters;
    std::vector<xs::Literal> arguments;
    parameters.reserve(static_cast<std::size_t>(named.size()));
    arguments.reserve(static_cast<std::size_t>(numbered.size()));
    for (const DynShape& each : named) parameters.push_back(builder.parameter(each));
    for (const DynShape& each : numbered) arguments.emplace_back(each);
    builder.parameter(DynShape(xs::ElementType::f32, {b, t}));  // A quotient does not tell the value of its name.
    arguments.emplace_back(values.value_of(DynShape(xs::ElementType::f32, {b, t})));
    const auto computation = builder.build(rule.on_values(parameters.data()));
    if (!computation) return computation.error();
    return xs::evaluate(*computation, arguments);
  }

  /// Only a run puts numbers for the names in an op's attributes.
  Result<DynShape> by_numbers(const Case& rule) const {
    return xs::Text(rule.call).contains("<b / 2") ? xs::shape_of(run(rule)) : rule.on_shapes(numbered.data());
  }

  bool dilates = false;
  bool reshapes = false;
  Bindings values;
  std::vector<DynShape> named;
  std::vector<DynShape> numbered;
};

/// Whether each name that the result has gives the actual size. A formula that would be negative gives none, and a name
/// that is 1 gives none where a `?` would stretch it. Nor does an empty axis that is dilated.
enum class Verdict : std::uint8_t { agrees, must_be_refused, differs };

Verdict compared(const DynShape& named, const DynShape& numbered, const Trial& trial) {
  Verdict verdict = named.rank() == numbered.rank() ? Verdict::agrees : Verdict::differs;
  for (std::int64_t i = 0; i < named.elements().size(); ++i)
    verdict = std::max(verdict, compared(named.elements()[i], numbered.elements()[i], trial));
  bool has_dyn = false;
  for (const DynShape& operand : trial.named) has_dyn = has_dyn || operand.dims().contains(dyn);
  const bool pairs_in_order = trial.reshapes && has_dyn;  // which a `?` that was given a number need not do
  const bool dilates_nothing = trial.dilates && trial.numbered[0].dims().contains(0);
  for (std::int64_t i = 0; i < named.rank() && verdict != Verdict::differs; ++i) {
    const xs::Dim size = trial.values.value_of(named.dim(i));
    if (!named.dim(i).is_named() ? has_dyn || xs::detail::same_but_for_marks(size, numbered.dim(i))
                                 : size == numbered.dim(i))
      continue;
    verdict = size == dyn || (size == 1 && has_dyn) || dilates_nothing || pairs_in_order ? Verdict::must_be_refused
                                                                                         : Verdict::differs;
  }
  return verdict;
}

TEST_CASE("names give the sizes that numbers give") {
  std::mt19937 random(7);
  for (const Case& rule : cases) {
    INFO(std::string(rule.call));
    int agreed = 0;
    for (int round = 0; round < 200; ++round) {
      const Trial trial(rule, random);
      const Result<DynShape> named = rule.on_shapes(trial.named.data());
      if (!named) continue;
      const Result<DynShape> numbered = trial.by_numbers(rule);
      INFO(DynShape::tuple(trial.named), " gives ", outcome(named));
      INFO(DynShape::tuple(trial.numbered), " gives ", outcome(numbered));
      const Verdict verdict = numbered ? compared(*named, *numbered, trial) : Verdict::must_be_refused;
      REQUIRE(verdict != Verdict::differs);
      agreed += verdict == Verdict::agrees ? 1 : 0;
      if (rule.on_values == nullptr || (verdict == Verdict::agrees && round % 4 != 0)) continue;
      const Result<xs::Literal> ran = trial.run(rule);
      INFO("the run gives ", ran ? outcome(ran->shape()) : outcome(ran.error()));
      REQUIRE(ran.ok() == (verdict == Verdict::agrees));
      if (ran) REQUIRE(ran->shape() == *numbered);
    }
    CHECK(agreed >= 3);
  }
}

}  // namespace law
