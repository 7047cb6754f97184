// Holds a call to JAX's shape and values: on static shapes, on run-time shapes, on tensors, and traced and compiled.
#pragma once

#include <sstream>
#include <vector>

#include "samples.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/xshape.hpp"

inline const auto cube = sample<2, 3, 4>();
inline const auto square = sample<2, 4, 4>();

struct Expected {
  explicit Expected(const std::string& name) {
    static const std::string table =
#include "expected.inc"
        ;
    const std::size_t start = table.find('\n' + name + '|') + name.size() + 2;
    REQUIRE(start > name.size() + 1);
    const std::size_t bar = table.find('|', start);
    shape = xs::parse_shape(table.substr(start, bar - start)).value();
    std::istringstream numbers(table.substr(bar + 1, table.find('\n', bar) - bar));
    std::vector<double> all;
    for (double number = 0; numbers >> number;) all.push_back(number);
    values = xs::Literal::from<double>(shape.sizes(), all);
  }

  void check(const xs::Literal& actual) const {
    CHECK(actual.shape() == shape);
    const double tolerance = xs::detail::is_one_of(shape.element_type(), xs::detail::inexact_kinds) ? 2e-5 : 0;
    CHECK_MESSAGE(xs::all_close(actual, values, tolerance, tolerance), actual, " is not ", values);
  }

  DynShape shape;
  xs::Literal values;
};

inline void check_compiled(const Expected& expected, const Result<xs::Computation>& traced,
                           xs::Span<const xs::Literal> arguments) {
  expected.check(xs::evaluate(traced.value(), arguments).value());
  expected.check(xs::compile(traced).value().run(arguments).value());
}

inline DynShape with_open_front(const DynShape& shape) {
  xs::Sizes sizes = shape.dims();
  sizes[0] = dyn;
  return shape.with_dims(sizes);
}

template <class... Tensors>
void agrees(const char* name, const auto& function, const Tensors&... tensors) {
  INFO(std::string(name));
  const Expected expected(name);
  constexpr xs::static_shape auto checked = decltype(function(typename Tensors::shape_type{}...)){};
  CHECK(DynShape(checked) == expected.shape);
  CHECK(function(tensors.shape()...) == expected.shape);
  expected.check(xs::Literal(xs::LiteralView(function(tensors...))));
  expected.check(Result<xs::Literal>(function(xs::Literal(xs::LiteralView(tensors))...)).value());
  check_compiled(expected, xs::trace(function, tensors...), {xs::Literal(xs::LiteralView(tensors))...});

  // These stand for DynValues. They share the steps that the trace above has compiled.
  using Untyped = xs::detail::ValueAmong<(xs::detail::bringing::types_in<typename Tensors::shape_type> | ...)>;
  const auto untyped = [&](const auto& first, const auto&... rest) {
    xs::detail::bringing::bring_everything<xs::detail::simd::BuildFlags>(first.recorder()->module);
    return function(Untyped(first), Untyped(rest)...);
  };
  check_compiled(expected, xs::trace(untyped, with_open_front(tensors.shape())...),
                 {xs::Literal(xs::LiteralView(tensors))...});
}

/// The same, and also on tensors whose first size is `dyn`.
template <class... Tensors>
void agrees_when_open(const char* name, const auto& function, const Tensors&... tensors) {
  agrees(name, function, tensors...);
  INFO(std::string(name));
  constexpr auto open = []<class T, xs::Dim first, xs::Dim... others>(const Tensor<T, first, others...>& tensor) {
    return Tensor<T, dyn, others...>::from(tensor);
  };
  Expected(name).check(xs::Literal(xs::LiteralView(function(open(tensors)...))));
}
