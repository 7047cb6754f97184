// An equation in Einstein's notation, and the sums and products that compute it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/everyday/common.hpp"
#include "xshape/ops/algebra.hpp"

namespace xshape::detail::rules {

/// A label is a letter's code. The axes under `...` get the labels -1, -2, ..., from the last one back.
struct Equation {
  static constexpr std::int64_t ellipsis = 0;

  Vector<Dims> inputs;
  Dims output;

  static constexpr Text letter(std::int64_t label) {
    const char c = static_cast<char>(label);
    return label > 0 ? view_of(&c, 1) : "...";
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
        return error("einsum: {} has an unexpected {} at position {}",
                     {whole, letter(c), static_cast<std::int64_t>(i)});
      }
    }
    // Without an arrow, the output is the letters that appear once, in alphabetical order.
    for (std::int64_t label = ellipsis; !has_output && label <= 'z'; ++label)
      if (label == ellipsis || equation.uses(label) == 1) equation.output.push_back(label);
    for (std::int64_t i = 0; i < equation.output.size(); ++i) {
      const std::int64_t label = equation.output[i];
      if (equation.output.index_of(label) != i)
        return error("einsum: {} has {} twice in its output", {whole, letter(label)});
      if (label != ellipsis && equation.uses(label) == 0)
        return error("einsum: {} has {} in its output, but in no operand", {whole, letter(label)});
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
        return error("einsum: {} names {} axes, but operand {} is {}", {term, x[i].rank() - count, i, x[i]});
      }
      result.inputs.push_back(spelled_out(inputs[i], count));
      most = larger(most, count);
    }
    if (most > 0 && !output.contains(ellipsis))
      return error("einsum: the operands have axes under ..., but the output has no ...");
    result.output = spelled_out(output, most);
    XSHAPE_RETURN_IF_ERROR(result.check_sizes(x));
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
            return error("einsum: {} has size {} in operand {}, {}, but size {} in operand {}, {}",
                         {letter(label), first, j, x[j], second, i, x[i]});
        }
      }
    }
    return {};
  }
};

/// The values are numbered: the operands first, and then each product.
struct Recipe {
  struct Product {
    std::int64_t lhs = 0;
    std::int64_t rhs = 0;
    DotDims dims{};
  };

  Dims order;  // of the last value's axes in the result

  constexpr Recipe() = default;

  /// `equation` is bound to the shapes.
  constexpr Recipe(Equation equation, Shapes x) : equation_(detail::move(equation)) {
    for (std::int64_t i = 0; i < x.size(); ++i) simplify(i, x[i]);
    for (Dims left = range(0, x.size()); left.size() > 1; left.push_back(equation_.inputs.size() - 1))
      multiply_best(left);
    for (const std::int64_t label : equation_.output) order.push_back(equation_.inputs.back().index_of(label));
  }

  // An operand that holds an error leaves the recipe empty.
  constexpr Iota counting(std::int64_t i, std::int64_t twin) const {
    return {{}, twins_.empty() ? 0 : twins_[i][twin], ElementType::s32};
  }
  constexpr Reduce sum(std::int64_t i) const {
    if (summed_.empty()) return {};
    return {{}, summed_[i]};
  }
  constexpr Product product(std::int64_t k) const {
    if (products_.empty()) return {};
    return products_[k];
  }

 private:
  /// Drops repeated letters, letters that only this operand has, and axes that stretch.
  constexpr void simplify(std::int64_t i, const DynShape& x) {
    Dims& labels = equation_.inputs[i];
    twins_.push_back({});
    summed_.push_back({});
    for (std::int64_t axis = labels.size() - 1; axis >= 0; --axis) {
      const std::int64_t label = labels[axis];
      const std::int64_t twin = labels.index_of(label);
      if (twin != axis) twins_[i].append(Dims{twin, axis});
      const bool is_alone = equation_.uses(label) == 1;
      const bool stretches = label < 0 && !is_alone && x.dims()[axis] == 1;
      if (twin == axis && !stretches && !(is_alone && !equation_.output.contains(label))) {
        labels_.push_back(label);
        sizes_.push_back(x.dims()[axis].is_unbounded() ? 256 : x.dims()[axis].size());
      } else {
        summed_[i].insert(0, axis);
        labels.erase(axis);
      }
    }
  }

  constexpr double elements(const Dims& labels) const {
    double count = 1;
    for (const std::int64_t label : labels)
      count *= count < 1e100 ? static_cast<double>(sizes_[labels_.index_of(label)]) : 1;
    return count;
  }

  /// Sums over each shared letter that nothing else needs, and gives the labels that remain.
  constexpr Dims contract(Product& product) const {
    const Dims& left = equation_.inputs[product.lhs];
    const Dims& right = equation_.inputs[product.rhs];
    DotDims& dims = product.dims;
    for (std::int64_t axis = 0; axis < left.size(); ++axis) {
      if (!right.contains(left[axis])) continue;
      const bool is_needed = equation_.uses(left[axis]) > 2 || equation_.output.contains(left[axis]);
      (is_needed ? dims.lhs_batch : dims.lhs_contracting).push_back(axis);
      (is_needed ? dims.rhs_batch : dims.rhs_contracting).push_back(right.index_of(left[axis]));
    }
    const Dims left_free = complement(joined(dims.lhs_batch, dims.lhs_contracting), left.size());
    const Dims right_free = complement(joined(dims.rhs_batch, dims.rhs_contracting), right.size());
    return joined(permute(left, joined(dims.lhs_batch, left_free)), permute(right, right_free));
  }

  /// Takes from `left` the two values whose product leaves the fewest elements in all.
  constexpr void multiply_best(Dims& left) {
    Product best;
    Dims labels;
    double least = 1e300;
    for (const std::int64_t rhs : left) {
      for (std::int64_t i = 0; left[i] != rhs; ++i) {
        Product product{left[i], rhs};
        const Dims result = contract(product);
        const double growth = elements(result) - elements(equation_.inputs[left[i]]) - elements(equation_.inputs[rhs]);
        if (growth >= least) continue;
        least = growth;
        best = product;
        labels = result;
      }
    }
    for (const std::int64_t used : {best.lhs, best.rhs}) {
      equation_.inputs[used].clear();
      left.erase(left.index_of(used));
    }
    equation_.inputs.push_back(labels);
    products_.push_back(best);
  }

  Equation equation_;
  Vector<Dims> twins_;   // of each operand: pairs of axes that have one letter
  Vector<Dims> summed_;  // of each operand: the axes that are dropped before any product
  Vector<Product> products_;
  Dims labels_;  // and their sizes
  Dims sizes_;
};

}  // namespace xshape::detail::rules
