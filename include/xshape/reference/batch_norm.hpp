// Batch normalization, one feature at a time.
#pragma once

#include "xshape/reference/real_math.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// The elements of one feature in a call's operands and results.
class Feature {
 public:
  constexpr Feature(const Call& call, Index number)
      : call_(call), dimension_(call.attributes.get(Key::feature_index)), number_(number), x_(of(call.operands[0])) {}

  static constexpr Index count(const Call& call) { return call.operands[1].sizes[0]; }

  /// For operands and results that have one number for each feature.
  constexpr double operand(Index i) const { return value_at(call_.operands[i], {number_}).real; }
  constexpr void set_result(Index i, double value) const {
    store_float(call_.results[i].type, call_.results[i].at({number_}), value);
  }

  constexpr double size() const { return static_cast<double>(x_.size()); }
  constexpr double deviation(double variance) const {
    return square_root(variance + call_.attributes.get<float>(Key::epsilon));
  }

  /// Of term(x, y), for the elements x of operand 0 and y of operand `other`.
  template <class Term>
  constexpr double sum(Index other, Term term) const {
    const View y = of(call_.operands[other]);
    double total = 0;
    const auto add = [&](const std::byte* a, const std::byte* b) {
      total += term(load_float(x_.type, a), load_float(y.type, b));
    };
    for_each_element(add, x_, y);
    return total;
  }

  /// Sets result 0 to (x - mean) * x_factor + y * y_factor + offset. There is no y if `other` is 0.
  constexpr void combine(double mean, double x_factor, double offset, Index other = 0, double y_factor = 0) const {
    const View y = of(call_.operands[other]);
    const View result = of(call_.results[0]);
    const auto compute = [&](std::byte* to, const std::byte* a, const std::byte* b) {
      const double rest = other == 0 ? offset : load_float(y.type, b) * y_factor + offset;
      store_float(result.type, to, (load_float(x_.type, a) - mean) * x_factor + rest);
    };
    for_each_element(compute, result, x_, y);
  }

 private:
  constexpr View of(const View& array) const { return part(array, dimension_, {number_}); }

  const Call& call_;
  Index dimension_;
  Index number_;
  View x_;
};

/// (operand, scale, offset, mean, variance).
[[gnu::cold]] constexpr Result<void> batch_norm_inference(const Call& call) {
  for (Index i = 0; i < Feature::count(call); ++i) {
    const Feature feature(call, i);
    feature.combine(feature.operand(3), quotient(feature.operand(1), feature.deviation(feature.operand(4))),
                    feature.operand(2));
  }
  return {};
}

/// (operand, scale, offset) gives (output, mean, variance).
[[gnu::cold]] constexpr Result<void> batch_norm_training(const Call& call) {
  for (Index i = 0; i < Feature::count(call); ++i) {
    const Feature feature(call, i);
    const double mean = quotient(feature.sum(0, [](double x, double) { return x; }), feature.size());
    const double variance =
        quotient(feature.sum(0, [mean](double x, double) { return (x - mean) * (x - mean); }), feature.size());
    feature.combine(mean, quotient(feature.operand(1), feature.deviation(variance)), feature.operand(2));
    feature.set_result(1, mean);
    feature.set_result(2, variance);
  }
  return {};
}

/// (operand, scale, mean, variance, the output's gradient) gives the gradients of (operand, scale, offset).
[[gnu::cold]] constexpr Result<void> batch_norm_grad(const Call& call) {
  for (Index i = 0; i < Feature::count(call); ++i) {
    const Feature feature(call, i);
    const double mean = feature.operand(2);
    const double inverse = quotient(1, feature.deviation(feature.operand(3)));
    const double of_offset = feature.sum(4, [](double, double gradient) { return gradient; });
    const double of_scale =
        inverse * feature.sum(4, [mean](double x, double gradient) { return gradient * (x - mean); });
    const double gain = feature.operand(1) * inverse;
    const double share = quotient(gain, feature.size());
    feature.combine(mean, -share * of_scale * inverse, -share * of_offset, 4, gain);
    feature.set_result(1, of_scale);
    feature.set_result(2, of_offset);
  }
  return {};
}

}  // namespace xshape::detail::reference
