// Holds a function that `xshape print --cpp` wrote against the reference evaluator on its module.
#pragma once

#include <doctest/doctest.h>

#include <complex>

#include "exec/support.hpp"
#include "xshape/xshape.hpp"

namespace xs = xshape;

long allocations_so_far();

inline xs::Computation parsed(std::string_view text) {
  return (xs::is_stablehlo(text) ? xs::parse_stablehlo(text) : xs::parse_hlo(text)).value();
}

inline xs::Literal arrays_in(const xs::Literal& value) {
  xs::Vector<xs::Literal> arrays;
  for (const xs::LiteralView& array : value.leaves()) arrays.push_back(xs::Literal(array));
  return xs::Literal::tuple(arrays);
}

xs::Literal as_literal(const auto& value) { return arrays_in(xs::detail::to_literal(value).value()); }

/// Calls `check(the module's arguments, their tensors...)` for a few seeds.
template <class... Shapes>
void for_each_seed(const xs::Computation& module, xs::Tuple<Shapes...>, const auto& check) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    const xs::Vector<xs::Literal> arguments = support::arguments_for(module.program_shape(), seed);
    const xs::Vector<xs::LiteralView> arrays = support::views_of(arguments);
    [&]<int... i>(std::integer_sequence<int, i...>) {
      check(arguments, xs::tensor_t<Shapes>::from(arrays[i])...);
    }(std::make_integer_sequence<int, sizeof...(Shapes)>{});
  }
}

inline void check_same(const xs::Literal& got, const xs::Result<xs::Literal>& want) {
  CHECK(support::difference(got, arrays_in(want.value()), 1e-5) == "");
}

void agrees_on_tensors(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto& arguments, const auto&... x) {
    check_same(as_literal(run(x...)), xs::evaluate(module, arguments));
  });
}

void agrees_to_the_bit(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto& arguments, const auto&... x) {
    CHECK(bool(as_literal(run(x...)) == arrays_in(xs::evaluate(module, arguments).value())));
  });
}

/// They are column-major.
void agrees_on_views(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto& arguments, const auto&... x) {
    check_same(as_literal(run(xs::transpose<>(x).transposed()...)), xs::evaluate(module, arguments));
  });
}

void agrees_when_traced(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto& arguments, const auto&... x) {
    check_same(arrays_in(xs::evaluate(xs::trace(run, xs::shape_of_t<decltype(x)>{}...).value(), arguments).value()),
               xs::evaluate(module, arguments));
  });
}

void has_the_jacobian(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto& arguments, const auto&... x) {
    check_same(as_literal(xs::jacobian(run)(x...)), xs::evaluate(xs::jacobian(module, {0}).value(), arguments));
  });
}

void allocates_nothing(const xs::Computation& module, auto parameters, const auto& run) {
  for_each_seed(module, parameters, [&](const auto&, const auto&... x) {
    const long before = allocations_so_far();
    static_cast<void>(run(x...));
    CHECK(allocations_so_far() == before);
  });
}
