// Formulas whose derivative is better taken as a whole. An export has lost the rule that JAX had for each.
#pragma once

#include "xshape/derivative/tangents.hpp"
#include "xshape/graph/array_flow.hpp"

namespace xshape::detail::derivative {

/// It looks at a function that is being swept. Arrays are known by their numbers in `flow`.
template <class V>
class Idioms {
 public:
  Idioms(const Module& module, std::int64_t function, const ArrayFlow::OfFunction& flow, const WithTangents& arrays)
      : module_(module), function_(function), flow_(flow), arrays_(arrays) {}

  /// That of the array `y`, whose primal is there already, if it ends one of the formulas.
  [[gnu::cold]] V tangent_of(std::int64_t y) const {
    if (!is_floating(flow_.arrays[y].type)) return {};
    if (const Dims parts = operands_of(y, Opcode::divide); !parts.empty()) return of_logistic(y, parts[0], parts[1]);
    const Dims terms = operands_of(y, Opcode::add);
    if (terms.empty()) return {};
    const V tangent = of_log_add_exp(terms[0], terms[1]);
    return exists(tangent) ? tangent : of_log_add_exp(terms[1], terms[0]);
  }

  /// The tangent of the matrix that geqrf gave these reflectors and scales for.
  V tangent_before_reflectors(std::int64_t scales) const {
    const Instruction& maker = maker_of(scales);
    if (!is_factorisation(maker) || lapack_of(maker.attributes).routine != Routine::geqrf) return {};
    return arrays_.tangents[flow_.read_by(maker)[0]];
  }

 private:
  static constexpr std::int64_t none = -1;

  /// a / (1 + exp(u)). Op by op, a large u gives infinity times 0.
  V of_logistic(std::int64_t y, std::int64_t a, std::int64_t denominator) const {
    const Dims terms = operands_of(denominator, Opcode::add);
    if (terms.empty() || (!is_uniformly(terms[0], 1) && !is_uniformly(terms[1], 1))) return {};
    const std::int64_t u = inside(terms[is_uniformly(terms[0], 1) ? 1 : 0], {Opcode::exponential});
    if (u == none || !exists(arrays_.tangents[u])) return {};
    return plus(scaled(a, [&] { return 1 / primal(denominator); }),
                scaled(u, [&] { return -(primal(y) * xshape::logistic(primal(u))); }));
  }

  /// max(a, b) + log1p(exp(-|a - b|)), which is softplus where b is 0. Op by op, its two kinks hide the second
  /// derivative where a equals b.
  V of_log_add_exp(std::int64_t larger_one, std::int64_t rest) const {
    using enum Opcode;
    const Dims both = operands_of(larger_one, maximum);
    const std::int64_t gap = inside(rest, {log_plus_one, exponential, negate, abs});
    if (both.empty() || gap == none || meaning_of(maker_of(larger_one)) != Meaning::none) return {};
    const bool is_in_order = is_difference(gap, both[0], both[1]);
    if (!is_in_order && !is_difference(gap, both[1], both[0])) return {};
    const V known_gap = xshape::select(xshape::eq(primal(gap), primal(gap)), primal(gap), 0);  // of equal infinities
    return plus(scaled(both[is_in_order ? 0 : 1], [&] { return xshape::logistic(known_gap); }),
                scaled(both[is_in_order ? 1 : 0], [&] { return xshape::logistic(-known_gap); }));
  }

  bool is_difference(std::int64_t gap, std::int64_t a, std::int64_t b) const {
    if (gap == a) return is_uniformly(b, 0);
    const Dims terms = operands_of(gap, Opcode::subtract);
    const auto are_equal = [&](std::int64_t x, std::int64_t y) {
      return x == y || (is_uniformly(x, 0) && is_uniformly(y, 0));
    };
    return !terms.empty() && are_equal(terms[0], a) && are_equal(terms[1], b);
  }

  V primal(std::int64_t array) const { return arrays_.primals[array]; }

  V scaled(std::int64_t array, const auto& slope) const {
    const V& tangent = arrays_.tangents[array];
    return exists(tangent) ? V(tangent * slope()) : V();
  }

  const Instruction& maker_of(std::int64_t array) const {
    return module_.functions[function_].instructions[flow_.arrays[array].maker];
  }

  /// None unless that op made the array, from operands of its type.
  Dims operands_of(std::int64_t array, Opcode opcode) const {
    if (maker_of(array).opcode != opcode) return {};
    Dims operands = flow_.read_by(maker_of(array));
    for (const std::int64_t operand : operands)
      if (flow_.arrays[operand].type != flow_.arrays[array].type) return {};
    return operands;
  }

  /// The x of f(g(...(x))).
  std::int64_t inside(std::int64_t array, std::initializer_list<Opcode> functions) const {
    for (const Opcode function : functions) {
      const Dims operands = operands_of(array, function);
      if (operands.empty()) return none;
      array = operands[0];
    }
    return array;
  }

  bool is_uniformly(std::int64_t array, double value) const {
    while (maker_of(array).opcode == Opcode::broadcast || maker_of(array).opcode == Opcode::convert)
      array = flow_.read_by(maker_of(array))[0];
    const std::byte* const element = known_element(primal(array));
    return element != nullptr && load(flow_.arrays[array].type, element).as_double() == value;
  }

  const Module& module_;
  std::int64_t function_;
  const ArrayFlow::OfFunction& flow_;
  const WithTangents& arrays_;
};

}  // namespace xshape::detail::derivative
