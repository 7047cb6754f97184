// What stands behind an op object: a struct that holds the op's attributes as run-time values.
//
// A Primitive is one HLO instruction. It has `infer(operands[, functions])`, which calls the rule in infer/, and
// `describe(map, operands)`, which lists its attributes.
//
// A Composite is made of other ops. Its `compose(operands...)` is written once and serves every use: a static result
// type comes from running it on shapes in constant evaluation, and tensors keep their types through it.
// It may have a `check(operands)`, which runs first, or an `infer` of its own.
//
// One with an `indexed_axis` has indices along that axis of its first operand as its second. On data they are checked.
//
// A rule whose attributes hold sizes has `resolve(declared, actual)`. Given the shape of an operand's type and that of
// its data, it puts numbers for its own open sizes, and says whether they all follow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "xshape/infer/checks.hpp"
#include "xshape/infer/opcode.hpp"
#include "xshape/ops/operand.hpp"
#include "xshape/shape/message.hpp"
#include "xshape/shape/program_shape.hpp"

namespace xshape::detail {

using Shapes = Span<const DynShape>;
using Signatures = Span<const ProgramShape>;

struct RuleDefaults {
  /// How many functions the op takes, and how many of its last run-time arguments are integer attributes.
  static constexpr int function_count = 0;
  static constexpr int integer_attributes = 0;

  /// What a braced run-time attribute makes.
  using Braced = Dims;

  /// Whether the op cannot be recorded until its operands' `dyn` sizes are known.
  static constexpr bool needs_sizes = false;
  /// Whether a run must repeat `check` on the first operand, once a bounded size of it has its actual value.
  static constexpr bool checks_actual_sizes = false;

  /// Of a composite: whether its steps are elementwise ops, moves and reductions, which on tensors run as fused loops.
  static constexpr bool is_fused = false;
  /// And whether they may be on f64, whatever floats it is given.
  static constexpr bool works_in_f64 = false;

  /// Whether `result_form` tells all of a static result, and the rule need see only one array of each tuple. A model's
  /// weights are then never taken through constant evaluation.
  static constexpr bool passes_trees_on = false;

  /// For a variadic op: whether it can take this many operands and functions.
  static constexpr bool takes(int operands, int /*functions*/) { return operands > 0; }
  static constexpr const char* usage = "at least one operand";

  /// A C++ scalar takes the element type of the other operands in its group.
  static constexpr int type_group(int position, int /*operands*/) { return position; }

  /// How many parameters each function has; which operand gives one its shape; and whether it is a scalar of that
  /// operand's type, rather than the whole operand.
  static constexpr int parameter_count(int operands) { return operands; }
  static constexpr int parameter_source(int /*function*/, int parameter, int /*operands*/) { return parameter; }
  static constexpr bool calls_on_scalars = true;

  /// How the result's tuples nest, from the forms of the operands and of the functions' results.
  template <class Operands, class Functions>
  static constexpr Unknown result_form(Operands, Functions) {
    return {};
  }

  constexpr void describe(auto& /*map*/, Shapes /*operands*/) const {}
};

template <Opcode code>
struct Primitive : RuleDefaults {
  static constexpr Opcode opcode = code;
  static constexpr const char* name = info(code).name;
  static constexpr int arity = info(code).arity;
};

template <int its_arity>
struct Composite : RuleDefaults {
  static constexpr int arity = its_arity;
  static constexpr bool needs_sizes = true;

  constexpr Result<void> check(Shapes /*operands*/) const { return {}; }
};

template <int arity>
struct FusedComposite : Composite<arity> {
  static constexpr bool is_fused = true;
};

template <class Rule>
concept primitive = requires { Rule::opcode; };

template <std::size_t count>
constexpr auto flat_tuple_form() {
  return []<std::size_t... i>(std::index_sequence<i...>) {
    return Nest<decltype(erased(i))...>{};
  }(std::make_index_sequence<count>{});
}

/// The form of a result that is one array, or a flat tuple of several.
template <std::size_t count>
constexpr auto results_form() {
  if constexpr (count == 1) {
    return Unknown{};
  } else {
    return flat_tuple_form<count>();
  }
}

/// A list in a template argument, of any length.
template <auto... values>
struct List {
  template <class T>
  constexpr operator SmallVector<T>() const {
    return {T(values)...};
  }
};

/// A size or a bound as a caller gives it. A negative one is kept, so that the op can use it or say what is wrong.
struct GivenSize {
  constexpr GivenSize(const Dim& size = {}, std::int64_t below_zero = 0) : dim(size), negative(below_zero) {}
  constexpr GivenSize(const char* formula) : dim(formula) {}
  template <class Integer>
    requires(std::is_convertible_v<Integer, std::int64_t> && !std::is_floating_point_v<Integer>)
  constexpr GivenSize(Integer size)
      : dim(larger(static_cast<std::int64_t>(size), 0)), negative(smaller(static_cast<std::int64_t>(size), 0)) {}

  /// Of one that is static.
  constexpr std::int64_t number() const { return dim.size() + negative; }

  Dim dim;
  std::int64_t negative = 0;
};

template <std::int64_t least>
struct NegativeSize {};

constexpr std::int64_t least_of(std::initializer_list<std::int64_t> numbers) {
  std::int64_t least = 0;
  for (const std::int64_t number : numbers) least = smaller(least, number);
  return least;
}

/// The static attribute for those sizes.
template <GivenSize... sizes>
using sizes_t =
    std::conditional_t<((sizes.negative == 0) && ...), List<sizes.dim...>, NegativeSize<least_of({sizes.negative...})>>;

struct GivenSizes {
  constexpr void append(const auto& range) {
    for (const auto& each : range) {
      const GivenSize given = each;
      sizes.push_back(given.dim);
      negative = smaller(negative, given.negative);
    }
  }

  constexpr GivenSizes() = default;
  constexpr GivenSizes(std::initializer_list<GivenSize> given) { append(given); }
  template <auto... values>
  constexpr GivenSizes(List<values...>) : sizes{values...} {}
  template <std::int64_t least>
  constexpr GivenSizes(NegativeSize<least>) : negative(least) {}
  template <class Range>
    requires requires(const Range& range) { GivenSize(*range.begin()); }
  constexpr GivenSizes(const Range& range) {
    append(range);
  }

  constexpr Error complaint(const char* op) const {
    return error("{}: size {} is negative; xs::dyn stands for an unknown size", {op, negative});
  }

  Sizes sizes;
  std::int64_t negative = 0;
};

/// RuleDefaults::type_group.
using TypeGroup = int (*)(int position, int operands);

/// Gives each C++ scalar the element type of its group.
XSHAPE_NOINLINE constexpr Result<void> adopt_scalar_types(const char* op, TypeGroup group, Span<DynShape> shapes,
                                                          Span<const Use> uses) {
  Dims groups;
  Dims scalars;
  for (const Use use : uses) {
    if (use == Use::scalar) scalars.push_back(groups.size());
    groups.push_back(group(static_cast<int>(groups.size()), static_cast<int>(uses.size())));
  }
  for (const std::int64_t i : scalars) {
    // The first array of the group decides; among scalars alone, the first of the widest kind.
    const auto width = [&](std::int64_t j) {
      const ElementType type = shapes[j].element_type();
      if (!scalars.contains(j)) return 4;
      if (is_complex(type)) return 3;
      if (is_floating(type)) return 2;
      return is_integer(type) ? 1 : 0;
    };
    std::int64_t peer = -1;
    for (std::int64_t j = 0; j < shapes.size(); ++j)
      if (groups[j] == groups[i] && shapes[j].is_array() && (peer < 0 || width(j) > width(peer))) peer = j;
    if (peer < 0) continue;
    const ElementType own = shapes[i].element_type();
    const ElementType wanted = shapes[peer].element_type();
    if ((is_floating(own) && !is_one_of(wanted, inexact_kinds)) || (is_complex(own) && !is_complex(wanted)))
      return error("{}: a {} scalar cannot take the element type of {}; convert the array first",
                   {op, is_complex(own) ? "complex" : "floating", shapes[peer]});
    shapes[i] = DynShape(wanted);
  }
  return {};
}

/// Whether the op stretches its operands to the sizes of its result.
constexpr bool broadcasts(Opcode opcode) { return is_elementwise(opcode) && info(opcode).arity > 1; }

/// `failure` under another op's name.
constexpr Error renamed(const char* op, const Error& failure) {
  const std::size_t colon = failure.message().find(": ");
  return error("{}: {}", {op, failure.message().substr(colon == Text::npos ? 0 : colon + 2)});
}

/// Runs any rule on `count` operands.
template <std::size_t count, class Rule>
constexpr Result<DynShape> infer_with(const Rule& rule, Shapes operands, Signatures functions) {
  if constexpr (Rule::function_count != 0) {
    return rule.infer(operands, functions);
  } else if constexpr (requires { rule.infer(operands); }) {
    return rule.infer(operands);
  } else {
    for (const DynShape& each : operands)
      if (!each.is_array()) return error("{}: operand {} is not an array", {Rule::name, each});
    const Result<void> checked = rule.check(operands);
    if (!checked) return renamed(Rule::name, checked.error());
    Result<DynShape> result = [&]<std::size_t... i>(std::index_sequence<i...>) -> Result<DynShape> {
      return rule.compose(Result<DynShape>(operands[i].with_default_layout())...);
    }(std::make_index_sequence<count>{});
    if (!result.ok()) return renamed(Rule::name, result.error());
    return result;
  }
}

template <class Rule>
concept holds_sizes = requires { &Rule::resolve; };

/// Data has no trace around it to tell a size, so each must follow from the operand.
template <holds_sizes Rule>
constexpr Result<DynShape> infer_for_data(Rule rule, const DynShape& operand) {
  Result<DynShape> result = infer_with<1>(rule, {&operand, 1}, {});
  if (!result || result->is_static()) return result;
  Sizes sample = operand.dims();
  for (Dim& size : sample) size = size == dyn || size.is_bounded() ? 1 : size;
  if (rule.resolve(operand, operand.with_dims(sample))) return result;
  return error("{}: the sizes of {} do not follow from those of a tensor {}", {Rule::name, *result, operand});
}

/// A rule whose attributes have names, which on data take their values from the operands.
template <class Rule>
concept takes_names = requires { &Rule::take_names; };

/// The type of what ops give when they are applied to a T with run-time attributes.
template <class T>
using dynamic_t = decltype(Backend<use_of<T>>::erase(std::declval<const T&>()));

/// Any operand as that type.
template <class T>
constexpr dynamic_t<T> dynamic(const T& value) {
  return Backend<use_of<T>>::erase(value);
}

}  // namespace xshape::detail
