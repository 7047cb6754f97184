// Sums of products in Einstein's notation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/ops/algebra.hpp"
#include "xshape/ops/everyday/reductions.hpp"

namespace xshape {
namespace detail::rules {

/// A label is a letter's code. The axes under `...` get the labels -1, -2, ..., from the last one back.
struct Equation {
  static constexpr std::int64_t ellipsis = 0;

  Vector<Dims> inputs;
  Dims output;

  static constexpr Text letter(std::int64_t label) {
    const char c = static_cast<char>(label);
    return label > 0 ? std::string_view(&c, 1) : "...";
  }

  constexpr std::int64_t uses(std::int64_t label) const {
    std::int64_t count = 0;
    for (const Dims& input : inputs)
      for (const std::int64_t each : input) count += each == label ? 1 : 0;
    return count;
  }

  static constexpr Result<Equation> parse(std::string_view text) {
    const Text whole = text;
    Equation equation;
    Dims* term = &equation.inputs.push_back({});
    bool has_output = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
        term->push_back(c);
      } else if (text.substr(i, 3) == "..." && !term->contains(ellipsis)) {
        term->push_back(ellipsis);
        i += 2;
      } else if (c == ',' && !has_output) {
        term = &equation.inputs.push_back({});
      } else if (text.substr(i, 2) == "->" && !has_output) {
        term = &equation.output;
        has_output = true;
        ++i;
      } else if (c != ' ') {
        return refusal("einsum: {} has an unexpected {} at position {}",
                       {whole, letter(c), static_cast<std::int64_t>(i)});
      }
    }
    // Without an arrow, the output is the letters that appear once, in alphabetical order.
    for (std::int64_t label = ellipsis; !has_output && label <= 'z'; ++label)
      if (label == ellipsis || equation.uses(label) == 1) equation.output.push_back(label);
    for (std::int64_t i = 0; i < equation.output.size(); ++i) {
      const std::int64_t label = equation.output[i];
      if (equation.output.index_of(label) != i)
        return refusal("einsum: {} has {} twice in its output", {whole, letter(label)});
      if (label != ellipsis && equation.uses(label) == 0)
        return refusal("einsum: {} has {} in its output, but in no operand", {whole, letter(label)});
    }
    return equation;
  }

  /// `labels` with `count` axes in place of its ellipsis.
  static constexpr Dims spelled_out(const Dims& labels, std::int64_t count) {
    Dims result;
    for (const std::int64_t label : labels)
      result.append(range(label == ellipsis ? -count : label, label == ellipsis ? 0 : label + 1));
    return result;
  }

  /// With a label for each axis of these operands and of the result.
  constexpr Result<Equation> bound_to(Shapes x) const {
    Equation result;
    std::int64_t most = 0;
    for (std::int64_t i = 0; i < x.size(); ++i) {
      const bool is_open = inputs[i].contains(ellipsis);
      const std::int64_t count = x[i].rank() - inputs[i].size() + (is_open ? 1 : 0);
      if (is_open ? count < 0 : count != 0) {
        Text term;
        for (const std::int64_t label : inputs[i]) term += letter(label);
        return refusal("einsum: {} names {} axes, but operand {} is {}", {term, x[i].rank() - count, i, x[i]});
      }
      result.inputs.push_back(spelled_out(inputs[i], count));
      most = larger(most, count);
    }
    if (most > 0 && !output.contains(ellipsis))
      return refusal("einsum: the operands have axes under ..., but the output has no ...");
    result.output = spelled_out(output, most);
    if (auto agree = result.check_sizes(x); !agree) return agree.error();
    return result;
  }

  /// Only under `...` does a size of 1 stretch.
  constexpr Result<void> check_sizes(Shapes x) const {
    for (std::int64_t i = 0; i < x.size(); ++i) {
      if (!same_but_for_precision(x[0].element_type(), x[i].element_type()))
        return types_differ("einsum", "operand", x[0], "operand", x[i]);
      for (std::int64_t axis = 0; axis < x[i].rank(); ++axis) {
        const std::int64_t label = inputs[i][axis];
        for (std::int64_t j = 0; j <= i; ++j) {
          if (!inputs[j].contains(label)) continue;
          const Dim first = x[j].dims()[inputs[j].index_of(label)];
          const Dim second = x[i].dims()[axis];
          if (!same_but_for_marks(first, second) && (label > 0 || (first != 1 && second != 1)))
            return refusal("einsum: {} has size {} in operand {}, {}, but size {} in operand {}, {}",
                           {letter(label), first, j, x[j], second, i, x[i]});
        }
      }
    }
    return {};
  }
};

template <FixedText text>
struct Einsum : Composite<variadic> {
  static constexpr const char* name = "einsum";

  static constexpr bool takes(int operands, int) {
    const Result<Equation> equation = Equation::parse(text.view());
    return equation.ok() && equation->inputs.size() == operands;
  }
  static constexpr Error why_not(std::int64_t operands) {
    const Result<Equation> equation = Equation::parse(text.view());
    if (!equation) return equation.error();
    return refusal("einsum: {} has {} operands, but {} were given",
                   {Text(text.view()), equation->inputs.size(), operands});
  }

  constexpr Result<void> check(Shapes x) const {
    if (const auto bound = Equation::parse(text.view())->bound_to(x); !bound) return bound.error();
    return {};
  }

  /// Multiplies the operands in the order given, and sums over a letter as soon as nothing later needs it.
  template <class First, class... Others>
  constexpr dynamic_t<First> compose(const First& first, const Others&... others) const {
    const DynShape shapes[] = {shape_now(first), shape_now(others)...};
    Equation equation = *Equation::parse(text.view())->bound_to(shapes);
    dynamic_t<First> result = simplified(dynamic(first), equation, 0, shapes);
    [[maybe_unused]] std::int64_t i = 0;
    ((++i, result = product(result, simplified(dynamic(others), equation, i, shapes), equation, i)), ...);

    Dims order;
    for (const std::int64_t label : equation.output) order.push_back(equation.inputs.back().index_of(label));
    if (order == range(0, order.size())) return result;
    return xshape::transpose<>(result, order);
  }

  /// Operand i without repeated letters, letters that only it has, and stretched axes. Its labels follow.
  template <class X>
  static constexpr X simplified(X x, Equation& equation, std::int64_t i, Shapes shapes) {
    Dims& labels = equation.inputs[i];
    for (std::int64_t axis = labels.size() - 1; axis >= 0; --axis) {
      const std::int64_t label = labels[axis];
      const std::int64_t twin = labels.index_of(label);
      if (twin != axis) x = xshape::select(xshape::eq(indices_like(x, twin), indices_like(x, axis)), x, 0);
      const bool is_alone = equation.uses(label) == 1;
      const bool stretches = label < 0 && !is_alone && shapes[i].dims()[axis] == 1;
      if (twin == axis && !stretches && !(is_alone && !equation.output.contains(label))) continue;
      x = xshape::reduce<>(x, 0, xshape::add, Dims{axis});
      labels.erase(axis);
    }
    return x;
  }

  /// Of the product so far, whose labels are those of operand i - 1, and operand i. It takes the place of both.
  template <class X>
  static constexpr X product(const X& lhs, const X& rhs, Equation& equation, std::int64_t i) {
    Dims& left = equation.inputs[i - 1];
    Dims& right = equation.inputs[i];
    DotDims dims;
    for (std::int64_t axis = 0; axis < left.size(); ++axis) {
      if (!right.contains(left[axis])) continue;
      const bool is_needed = equation.uses(left[axis]) > 2 || equation.output.contains(left[axis]);
      (is_needed ? dims.lhs_batch : dims.lhs_contracting).push_back(axis);
      (is_needed ? dims.rhs_batch : dims.rhs_contracting).push_back(right.index_of(left[axis]));
    }
    const Dims left_free = complement(joined(dims.lhs_batch, dims.lhs_contracting), left.size());
    const Dims right_free = complement(joined(dims.rhs_batch, dims.rhs_contracting), right.size());
    right = joined(permute(left, joined(dims.lhs_batch, left_free)), permute(right, right_free));
    left.clear();
    return xshape::dot_general<>(lhs, rhs, dims);
  }
};

}  // namespace detail::rules

/// NumPy's notation, for any number of operands: einsum<"qhd,khd->hqk">(q, k).
template <FixedText equation>
inline constexpr Op<detail::rules::Einsum<equation>> einsum{};

}  // namespace xshape
