// Signatures, such as "T[...,d], f32[d,e] -> T[...,e]", and the values that their variables take in one call.
//
//   signature = shape {"," shape} ["->" shape]
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "xshape/infer/checks.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape::detail {

/// A parameter or the result. Only the result can be a tuple that has variables.
struct ShapePattern {
  DynShape shape{};
  SmallVector<Variables> variables{};  // of each array, depth first

  constexpr bool has_variables() const {
    for (const Variables& each : variables)
      if (each.any()) return true;
    return false;
  }
};

struct CallPattern {
  Vector<ShapePattern> parameters{};
  ShapePattern result{};
};

/// Of a parameter, as it was written.
constexpr Text text_of(const ShapePattern& pattern) {
  if (!pattern.has_variables()) return format("{}", pattern.shape);
  const auto [type, ellipsis] = pattern.variables[0];
  Vector<Text> sizes;
  for (std::int64_t i = 0; i <= pattern.shape.rank(); ++i) {
    if (i == ellipsis) sizes.push_back("...");
    if (i < pattern.shape.rank()) sizes.push_back(format("{}", pattern.shape.dims()[i]));
  }
  Writer out;
  type != '\0' ? out << type : out << pattern.shape.element_type();
  write_joined(out << '[', sizes, ",") << ']';
  return detail::move(out.text);
}

/// Null if nothing is wrong with it.
constexpr const char* fault_of_parameter(const ShapePattern& pattern) {
  if (pattern.shape != pattern.shape.with_default_layout()) return "an argument cannot have a layout";
  return pattern.shape.is_tuple() && pattern.has_variables() ? "a tuple argument cannot have a type variable or ..."
                                                             : nullptr;
}

constexpr const char* fault_of_result(const CallPattern& signature) {
  const DynShape& shape = signature.result.shape;
  if (signature.result.has_variables() && shape != shape.with_default_layout())
    return "a result with a type variable or ... cannot have a layout";
  for (const Variables& wanted : signature.result.variables) {
    bool has_type = wanted.type == '\0';
    bool has_axes = wanted.ellipsis < 0;
    for (const ShapePattern& parameter : signature.parameters) {
      for (const Variables& given : parameter.variables) {
        has_type = has_type || given.type == wanted.type;
        has_axes = has_axes || given.ellipsis >= 0;
      }
    }
    if (!has_type || !has_axes) return "the result has a type variable or ... that no argument has";
  }
  return nullptr;
}

constexpr Result<CallPattern> parse_signature(std::string_view text, const char* op = "match") {
  Scanner in(text);
  const auto refused = [&](Quoted why) {
    return error("{}: signature {}, column {}: {}",
                 {op, Text(text), static_cast<std::int64_t>(in.position()) + 1, why});
  };
  CallPattern signature;
  for (bool is_result = false; !is_result || !in.at_end(); is_result = !in.accept(',')) {
    if (is_result && !in.accept("->")) return refused("expected a comma, -> or the end");
    Vector<Variables> variables;
    const Result<DynShape> shape = read_shape(in, &variables);
    if (!shape) return refused(shape.error());
    if (is_result && !in.at_end()) return refused("expected the end");
    ShapePattern& pattern = is_result ? signature.result : signature.parameters.push_back({});
    pattern = {*shape, variables};
    const char* const fault = is_result ? fault_of_result(signature) : fault_of_parameter(pattern);
    if (fault != nullptr) return refused(fault);
  }
  return signature;
}

/// Whether some value of shape `given` may be one of shape `wanted`, whatever the names of that stand for.
constexpr bool may_match(const DynShape& wanted, const DynShape& given) {
  return sizes_agree(wanted, given, [](const Dim& room, const Dim& size) {
    return room.is_static() ? !size.is_named() && size.admits(room.size())
                            : !size.is_static() || room.admits(size.size());
  });
}

XSHAPE_NOINLINE constexpr Result<void> match_argument(const char* op, Bindings& names, const DynShape& wanted,
                                                      const DynShape& given, std::int64_t place) {
  if (!may_match(wanted, given)) return error("{}: argument {} is {}, but must be {}", {op, place, given, wanted});
  const Result<void> agrees = names.learn(wanted, given, place);
  if (!agrees) return rules::prefixed(op, agrees.error());
  return {};
}

/// What the arguments of one call make of a signature's names, type variables and `...`.
class Matcher {
 public:
  constexpr explicit Matcher(const char* op) : op_(op) {}

  XSHAPE_NOINLINE constexpr Result<void> take(const ShapePattern& wanted, const DynShape& given, std::int64_t place) {
    if (!wanted.has_variables()) return match_argument(op_, names_, wanted.shape, given, place);
    const auto [type, ellipsis] = wanted.variables[0];
    const std::int64_t extra = ellipsis < 0 ? 0 : larger(given.rank() - wanted.shape.rank(), 0);
    const Dims open = range(ellipsis, ellipsis + extra);
    const DynShape rest(type != '\0' ? wanted.shape.element_type() : given.element_type(),
                        permute(given.dims(), complement(open, given.rank())));
    if (!given.is_array() || !may_match(wanted.shape, rest))
      return error("{}: argument {} is {}, but must be {}", {op_, place, given, text_of(wanted)});
    if (type != '\0') XSHAPE_RETURN_IF_ERROR(learn_type(type, given.element_type(), place));
    if (ellipsis >= 0) XSHAPE_RETURN_IF_ERROR(learn_axes(permute(given.dims(), open), place));
    return match_argument(op_, names_, wanted.shape, rest, place);
  }

  constexpr const Bindings& names() const { return names_; }

  /// For a pattern whose type variables and `...` have been learnt.
  constexpr DynShape value_of(const ShapePattern& pattern) const {
    const Variables* next = pattern.variables.data();
    return completed(names_.value_of(pattern.shape), next);
  }

 private:
  struct TypeVariable {
    char name = '\0';
    ElementType value = ElementType::invalid;
    std::int64_t place = 0;
  };

  constexpr Result<void> learn_type(char name, ElementType value, std::int64_t place) {
    for (const TypeVariable& known : types_)
      if (known.name == name && known.value != value)
        return error("{}: {} is {} in argument {}, but {} in argument {}",
                     {op_, name, known.value, known.place, value, place});
    types_.push_back({name, value, place});
    return {};
  }

  constexpr Result<void> learn_axes(const Sizes& axes, std::int64_t place) {
    if (axes_place_ < 0) {
      axes_ = axes;
      axes_place_ = place;
    }
    if (!compatible(DynShape(ElementType::f32, axes_), DynShape(ElementType::f32, axes)))
      return error("{}: ... is {} in argument {}, but {} in argument {}", {op_, axes_, axes_place_, axes, place});
    for (std::int64_t i = 0; i < axes.size(); ++i) axes_[i] = rules::merged(axes_[i], axes[i]);
    return {};
  }

  constexpr DynShape completed(const DynShape& shape, const Variables*& next) const {
    if (shape.is_tuple()) {
      Vector<DynShape> members;
      for (const DynShape& member : shape.elements()) members.push_back(completed(member, next));
      return DynShape::tuple_of(detail::move(members));
    }
    const Variables own = *next++;
    if (!own.any()) return shape;
    ElementType type = shape.element_type();
    for (const TypeVariable& known : types_)
      if (known.name == own.type) type = known.value;
    Sizes sizes = shape.dims();
    for (std::int64_t i = 0; own.ellipsis >= 0 && i < axes_.size(); ++i) sizes.insert(own.ellipsis + i, axes_[i]);
    return {type, sizes};
  }

  const char* op_;
  Bindings names_{"argument"};
  SmallVector<TypeVariable> types_;
  Sizes axes_;
  std::int64_t axes_place_ = -1;
};

/// Whether the names of the result follow from those of the parameters.
constexpr Result<void> check_result_follows(const char* op, std::string_view text, const CallPattern& signature) {
  Bindings all;
  for (const ShapePattern& each : signature.parameters) static_cast<void>(all.learn(each.shape, each.shape, 0));
  const DynShape& result = signature.result.shape;
  if (all.value_of(result) == result) return {};
  return error("{}: the result {} does not follow from the arguments of {}", {op, result, Text(text)});
}

/// A Source for the shape of parameter i of a valid signature, or of its result for an i of -1.
template <FixedText text, std::int64_t i>
struct SignaturePart {
  static constexpr ShapePattern pattern() {
    const Result<CallPattern> signature = parse_signature(text.view());
    if (i < 0) return signature->result;
    return signature->parameters[i];
  }
  static constexpr Result<DynShape> get() { return pattern().shape; }

  static constexpr std::size_t array_count = static_cast<std::size_t>(pattern().variables.size());
  template <std::size_t k>
  static constexpr Variables variables = [] {
    const ShapePattern whole = pattern();
    return whole.variables[k];
  }();

  /// `pattern()`, for a run, which reads no text.
  static constexpr ShapePattern ready() {
    return []<std::size_t... k>(std::index_sequence<k...>) {
      return ShapePattern{expand_t<SignaturePart>{}, {variables<k>...}};
    }(std::make_index_sequence<array_count>{});
  }
};

}  // namespace xshape::detail
