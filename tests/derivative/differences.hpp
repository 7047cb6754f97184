// Holds the derivatives of a computation on f64 and c128 arrays against finite differences, and against each other.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <vector>

#include "xshape/xshape.hpp"

namespace differences {

namespace xs = xshape;

/// The real numbers of the floating arrays, in order.
inline std::vector<double*> numbers_in(const std::vector<xs::Literal>& literals) {
  std::vector<double*> numbers;
  for (const xs::Literal& literal : literals)
    for (const xs::LiteralView& array : literal.leaves())
      for (std::int64_t i = 0;
           xs::real_type(array.type) == xs::ElementType::f64 && i < array.size() * xs::byte_width(array.type) / 8; ++i)
        numbers.push_back(reinterpret_cast<double*>(array.data) + i);
  return numbers;
}

inline std::vector<xs::Literal> drawn(xs::Span<const xs::DynShape> shapes, std::mt19937& random) {
  std::vector<xs::Literal> literals(shapes.begin(), shapes.end());
  for (double* each : numbers_in(literals)) *each = std::uniform_real_distribution(-0.9, 0.9)(random);
  return literals;
}

inline std::vector<xs::Literal> moved(std::vector<xs::Literal> x, const std::vector<xs::Literal>& direction,
                                      double step) {
  const std::vector<double*> to = numbers_in(x), along = numbers_in(direction);
  for (std::size_t i = 0; i < to.size(); ++i) *to[i] += step * *along[i];
  return x;
}

/// The real part of the sum of products, with no conjugate.
inline xs::DynValue paired(xs::Builder& builder, const xs::DynValue& a, const xs::DynValue& b) {
  const xs::DynShape shape = a.shape().value();
  if (xs::real_type(shape.element_type()) == xs::ElementType::f64) return xs::sum(xs::real(a * b));
  xs::DynValue total = builder.constant(0.0);
  for (std::int64_t i = 0; i < shape.elements().size(); ++i)
    total = total + paired(builder, a.element(i), b.element(i));
  return total;
}

/// The computation's result, paired with `weights`.
inline xs::Computation weighed(const xs::Computation& computation, const xs::Literal& weights) {
  xs::Builder builder;
  std::vector<xs::DynValue> x;
  for (const xs::DynShape& shape : computation.program_shape().parameters) x.push_back(builder.parameter(shape));
  return builder.build(paired(builder, builder.call(computation, x), builder.constant(weights))).value();
}

inline double number(const xs::Computation& computation, const std::vector<xs::Literal>& x) {
  return xs::evaluate(computation, x).value().get<double>();
}

/// With an `order` of 2, its gradient is then held in the same way.
inline void check(const xs::Computation& computation, std::mt19937& random, int order = 2) {
  const xs::ProgramShape program = computation.program_shape();
  const xs::Computation loss = weighed(computation, drawn({program.result}, random)[0]);
  const auto x = drawn(program.parameters, random), direction = drawn(program.parameters, random);
  const auto at = [&](double step) { return number(loss, moved(x, direction, step)); };
  constexpr double step = 1e-6;
  const double measured = (at(step) - at(-step)) / (2 * step);

  std::vector<xs::Literal> both = x;
  both.insert(both.end(), direction.begin(), direction.end());
  const xs::Literal forward = xs::evaluate(xs::jvp(loss).value(), both).value();
  CAPTURE(order);
  CHECK(forward.elements()[0].get<double>() == at(0));
  CHECK(forward.elements()[1].get<double>() == doctest::Approx(measured).epsilon(1e-5));

  const xs::Computation gradient = xs::grad(loss, xs::detail::range(0, program.parameters.size())).value();
  const xs::Literal slope = xs::compile(gradient).value().run(x).value();
  xs::Vector<xs::Literal> members;
  for (const xs::Literal& each : direction) members.push_back(each);
  const xs::Computation pairing =
      weighed(xs::trace(xs::copy, slope).value(), members.size() == 1 ? members[0] : xs::Literal::tuple(members));
  CHECK(number(pairing, {slope}) == doctest::Approx(forward.elements()[1].get<double>()).epsilon(1e-9));
  if (order > 1) check(gradient, random, order - 1);
}

}  // namespace differences
