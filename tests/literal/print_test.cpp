// The expected texts are what NumPy's `print` gives.
#include <doctest/doctest.h>

#include <complex>
#include <sstream>
#include <string>
#include <xshape/literal/print.hpp>

namespace {

template <class T>
std::string printed(const xshape::Dims& sizes, std::initializer_list<T> values) {
  return to_string(xshape::Literal::from<T>(sizes, values));
}

std::string counting(const xshape::Dims& sizes) {
  xshape::Vector<int> values;
  while (values.size() < xshape::detail::product(sizes)) values.push_back(static_cast<int>(values.size()));
  return to_string(xshape::Literal::from<int>(sizes, values));
}

TEST_CASE("columns line up") {
  CHECK(printed<int>({2, 2}, {1, -20, 300, 4}) == "[[  1 -20]\n [300   4]]");
  CHECK(printed<float>({3}, {1, -0.25F, 10.1F}) == "[ 1.   -0.25 10.1 ]");
  CHECK(printed<bool>({2}, {true, false}) == "[ True False]");
  CHECK(printed<double>({3}, {1, __builtin_nan(""), -__builtin_inf()}) == "[  1.  nan -inf]");
  CHECK(printed<xshape::c64>({2}, {{1, 2}, {-0.5F, -0.25F}}) == "[ 1. +2.j   -0.5-0.25j]");
  CHECK(counting({2, 1, 2}) == "[[[0 1]]\n\n [[2 3]]]");
}

TEST_CASE("floats have the fewest digits, up to eight, and exponents when they are far apart") {
  CHECK(printed<double>({1}, {1.0 / 3}) == "[0.33333333]");
  CHECK(printed<xshape::f16>({2}, {xshape::f16(0.1), xshape::f16(3.14159)}) == "[0.1  3.14]");
  CHECK(printed<float>({2}, {1.1970673e-6F, 6.495806e-8F}) == "[1.1970673e-06 6.4958058e-08]");
  CHECK(printed<float>({2}, {1, 2500}) == "[1.0e+00 2.5e+03]");
  CHECK(printed<double>({2}, {1e-5, -1e100}) == "[ 1.e-005 -1.e+100]");
}

TEST_CASE("long rows wrap, and large arrays lose their middle") {
  CHECK(counting({26}) == "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  CHECK(counting({1001}) == "[   0    1    2 ...  998  999 1000]");
  CHECK(counting({501, 2}) ==
        "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [ 996  997]\n [ 998  999]\n [1000 1001]]");
}

TEST_CASE("scalars, empty arrays and tuples print too") {
  using xshape::Literal;
  std::ostringstream out;
  out << Literal::tuple({Literal::scalar(true), Literal::from<float>({0, 2}, {}), Literal::scalar(-1.5)});
  CHECK(out.str() == "(True, [], -1.5)");
  CHECK(printed<float>({}, {3}) == "3.0");
  CHECK(printed<double>({}, {1e-5 / 3}) == "3.3333333333333337e-06");
  CHECK(printed<xshape::c64>({}, {{1, -0.5F}}) == "(1-0.5j)");
}

}  // namespace
