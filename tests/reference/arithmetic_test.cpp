#include "reference/cases.hpp"

namespace {

TEST_CASE("integers wrap, and division is total") {
  cases::check({
      {"add(a, b)", {"s8[2] {127, -128}", "s8[2] {1, -1}"}, "s8[2] {-128, 127}"},
      {"subtract(a, b)", {"u16[] 1", "u16[] 2"}, "u16[] 65535"},
      {"multiply(a, a)", {"s32[2] {65536, 46341}"}, "s32[2] {0, -2147479015}"},
      {"divide(a, b)", {"s32[4] {7, -7, 5, -2147483648}", "s32[4] {2, 2, 0, -1}"}, "s32[4] {3, -3, -1, -2147483648}"},
      {"divide(a, b)", {"s64[] -9223372036854775808", "s64[] -1"}, "s64[] -9223372036854775808"},
      {"divide(a, b)", {"u8[2] {200, 9}", "u8[2] {3, 0}"}, "u8[2] {66, 255}"},
      {"remainder(a, b)", {"s64[3] {-7, 5, -9223372036854775808}", "s64[3] {2, 0, -1}"}, "s64[3] {-1, 5, 0}"},
      {"abs(a)", {"s8[2] {-128, -3}"}, "s8[2] {-128, 3}"},
      {"negate(a)", {"u8[2] {0, 1}"}, "u8[2] {0, 255}"},
      {"sign(a)", {"s16[3] {-9, 0, 4}"}, "s16[3] {-1, 0, 1}"},
      {"power(a, b)", {"s8[6] {3, 0, 2, -1, -1, 2}", "s8[6] {5, 0, -1, -3, -2, 64}"}, "s8[6] {-13, 1, 0, -1, 1, 0}"},
      {"maximum(a, b)", {"u64[] 18446744073709551615", "u64[] 1"}, "u64[] 18446744073709551615"},
      {"mulhi(a, b)", {"s8[2] {-128, 100}", "s8[2] {3, 100}"}, "s8[2] {-2, 39}"},
      {"mulhi(a, a)", {"u64[] 18446744073709551615"}, "u64[] 18446744073709551614"},
      {"mulhi(a, b)", {"s64[2] {-1, -4294967296}", "s64[2] {-1, 8589934592}"}, "s64[2] {0, -2}"},
  });
}

TEST_CASE("bits are counted and shifted within the element's width") {
  cases::check({
      {"shift-left(a, b)", {"s8[4] {1, 1, 1, 1}", "s8[4] {7, 8, 65, -1}"}, "s8[4] {-128, 0, 0, 0}"},
      {"shift-right-logical(a, b)", {"s8[2] {-128, -1}", "s8[2] {1, 8}"}, "s8[2] {64, 0}"},
      {"shift-right-arithmetic(a, b)", {"u8[3] {128, 128, 127}", "u8[3] {1, 200, 8}"}, "u8[3] {192, 255, 0}"},
      {"count-leading-zeros(a)", {"s16[3] {0, 1, -1}"}, "s16[3] {16, 15, 0}"},
      {"popcnt(a)", {"s8[2] {-1, 5}"}, "s8[2] {8, 2}"},
      {"not(a)", {"u8[] 5"}, "u8[] 250"},
      {"not(a)", {"pred[2] {true, false}"}, "pred[2] {false, true}"},
      {"add(a, b)", {"pred[3] {true, true, false}", "pred[3] {true, false, false}"}, "pred[3] {true, true, false}"},
      {"xor(a, b)", {"s32[] 12", "s32[] -2"}, "s32[] -14"},
  });
}

TEST_CASE("floats keep NaN and the sign of zero") {
  const char* halves = "f32[6] {-2.5, -0.5, 0.5, 1.5, 0.49999997, 1e30}";
  cases::check({
      {"maximum(a, b)", {"f32[3] {nan, 1, -0.0}", "f32[3] {1, nan, 0}"}, "f32[3] {nan, nan, 0}"},
      {"minimum(a, b)", {"bf16[3] {nan, 1, 0}", "bf16[3] {1, nan, -0.0}"}, "bf16[3] {nan, nan, -0.0}"},
      {"clamp(a, b, c)", {"f32[] 0", "f32[4] {-1, 0.5, 9, nan}", "f32[] 1"}, "f32[4] {0, 0.5, 1, nan}"},
      {"clamp(a, b, c)", {"s32[] 5", "s32[] 0", "s32[] 2"}, "s32[] 2"},
      {"sign(a)", {"f16[4] {-3, -0.0, inf, nan}"}, "f16[4] {-1, -0.0, 1, nan}"},
      {"round-nearest-even(a)", {halves}, "f32[6] {-2, -0.0, 0, 2, 0, 1e30}"},
      {"round-nearest-afz(a)", {halves}, "f32[6] {-3, -1, 1, 2, 0, 1e30}"},
      {"ceil(a)", {halves}, "f32[6] {-2, -0.0, 1, 2, 1, 1e30}"},
      {"floor(a)", {halves}, "f32[6] {-3, -1, 0, 1, 0, 1e30}"},
      {"remainder(a, b)", {"f64[3] {-7.5, 1, 3}", "f64[3] {2, 0, inf}"}, "f64[3] {-1.5, nan, 3}"},
      {"rsqrt(a)", {"f32[3] {4, -0.0, -1}"}, "f32[3] {0.5, -inf, nan}"},
      {"is-finite(a)", {"f8e5m2[3] {1, inf, nan}"}, "pred[3] {true, false, false}"},
      {"add(a, b)", {"f8e4m3fn[2] {448, 16}", "f8e4m3fn[2] {32, 1}"}, "f8e4m3fn[2] {nan, 16}"},
      {"logistic(a)", {"f64[3] {-720, 0, 800}"}, "f64[3] {2.0322308024e-313, 0.5, 1}", 1e-9},
  });
}

TEST_CASE("each transcendental op is its own function") {
  const std::pair<const char*, const char*> at_a_half[] = {
      {"acos", "1.0471975511965976"},     {"asin", "0.5235987755982989"},
      {"asinh", "0.48121182505960347"},   {"atan", "0.4636476090008061"},
      {"exp2", "1.4142135623730951"},     {"log2", "-1"},
      {"atanh", "0.5493061443340548"},    {"cosh", "1.1276259652063807"},
      {"cosine", "0.8775825618903728"},   {"exponential", "1.6487212707001282"},
      {"log", "-0.6931471805599453"},     {"sine", "0.479425538604203"},
      {"sinh", "0.5210953054937474"},     {"log-plus-one", "0.4054651081081644"},
      {"tan", "0.5463024898437905"},      {"tanh", "0.46211715726000974"},
      {"logistic", "0.6224593312018546"}, {"sqrt", "0.7071067811865476"},
      {"rsqrt", "1.4142135623730951"},    {"exponential-minus-one", "0.6487212707001282"},
  };
  for (const auto& [name, value] : at_a_half) {
    const std::string op = std::string(name) + "(a)";
    cases::check({{op, {"f64[] 0.5"}, "f64[] " + std::string(value), 1e-15},
                  {op, {"c128[] (0.5, 0)"}, "c128[] (" + std::string(value) + ", 0)", 1e-15}});
  }
  cases::check({
      {"cbrt(a)", {"f64[] -0.5"}, "f64[] -0.7937005259840998", 1e-15},
      {"erf(a)", {"f64[] 0.5"}, "f64[] 0.5204998778130465", 1e-15},
      {"acosh(a)", {"f64[2] {2, 0}"}, "f64[2] {1.3169578969248166, nan}", 1e-15},
      {"atan2(a, b)", {"f64[] 1", "f64[] -1"}, "f64[] 2.356194490192345", 1e-15},
      {"power(a, b)", {"f32[3] {-2, -2, nan}", "f32[3] {3, 0.5, 0}"}, "f32[3] {-8, nan, 1}"},
  });
}

TEST_CASE("complex functions neither overflow early nor lose small values") {
  cases::check({
      {"multiply(a, b)", {"c64[] (1, 2)", "c64[] (3, -1)"}, "c64[] (5, 5)"},
      {"divide(a, b)", {"c128[] (5e300, 5e300)", "c128[] (3e300, -1e300)"}, "c128[] (1, 2)", 1e-15},
      {"divide(a, b)", {"c64[2] {(1, -1), (1, 1)}", "c64[2] {(0, 0), (inf, inf)}"}, "c64[2] {(inf, -inf), (0, 0)}"},
      {"abs(a)", {"c128[] (3e300, 4e300)"}, "f64[] 5e300", 1e-15},
      {"sign(a)", {"c64[2] {(3, -4), (0, 0)}"}, "c64[2] {(0.6, -0.8), (0, 0)}"},
      {"sqrt(a)", {"c64[2] {(-4, 0), (3, -4)}"}, "c64[2] {(0, 2), (2, -1)}"},
      {"exponential-minus-one(a)", {"c128[] (0, 1e-10)"}, "c128[] (-5e-21, 1e-10)", 1e-15},
      {"log-plus-one(a)", {"c128[] (0, 1e-10)"}, "c128[] (5e-21, 1e-10)", 1e-15},
      {"exp2(a)", {"c128[] (1, 1)"}, "c128[] (1.5384778027279442, 1.2779225526272695)", 1e-15},
      {"log2(a)", {"c128[] (-8, 0)"}, "c128[] (3, 4.532360141827194)", 1e-15},
      {"tanh(a)", {"c128[] (1000, 1)"}, "c128[] (1, 0)", 1e-15},
      {"power(a, a)", {"c128[2] {(0, 1), (0, 0)}"}, "c128[2] {(0.20787957635076193, 0), (1, 0)}", 1e-15},
      {"power(a, b)", {"c128[2] {(1, 1), (0, 0)}", "c128[2] {(3, 0), (2, 0)}"}, "c128[2] {(-2, 2), (0, 0)}", 1e-15},
      {"atan2(a, a)", {"c128[] (2, 1)"}, "c128[] (0.7853981633974483, 0)", 1e-15},
      {"maximum(a, b)", {"c64[2] {(1, 9), (1, 2)}", "c64[2] {(2, 0), (1, 1)}"}, "c64[2] {(2, 0), (1, 2)}"},
      {"complex(a, b)", {"f32[] 1", "f32[] -0.0"}, "c64[] (1, -0.0)"},
      {"imag(a)", {"c64[] (1, 2)"}, "f32[] 2"},
  });
}

TEST_CASE("comparisons are IEEE's unless the total order is asked for") {
  const char* lhs = "f32[4] {-0.0, nan, inf, -nan}";
  const char* rhs = "f32[4] {0, nan, nan, -inf}";
  cases::check({
      {"compare(a, b), direction=EQ", {lhs, rhs}, "pred[4] {true, false, false, false}"},
      {"compare(a, b), direction=NE", {lhs, rhs}, "pred[4] {false, true, true, true}"},
      {"compare(a, b), direction=LT, type=TOTALORDER", {lhs, rhs}, "pred[4] {true, false, true, true}"},
      {"compare(a, b), direction=GT", {"u64[] 9223372036854775808", "u64[] 1"}, "pred[] true"},
      {"compare(a, b), direction=EQ", {"c64[2] {(1, 2), (1, 2)}", "c64[2] {(1, 2), (1, 3)}"}, "pred[2] {true, false}"},
      {"select(a, b, c)", {"pred[2] {true, false}", "s8[2] {1, 2}", "s8[2] {3, 4}"}, "s8[2] {1, 4}"},
      {"select(a, b, c)", {"pred[] false", "s8[2] {1, 2}", "s8[2] {3, 4}"}, "s8[2] {3, 4}"},
  });
}

TEST_CASE("conversions saturate from floats and wrap from integers") {
  cases::check({
      {"convert(a)", {"f32[5] {-1e9, -1.9, 127.9, inf, nan}"}, "s8[5] {-128, -1, 127, 127, 0}"},
      {"convert(a)", {"f64[2] {-1, 1e20}"}, "u64[2] {0, 18446744073709551615}"},
      {"convert(a)", {"s32[2] {-1, 300}"}, "u8[2] {255, 44}"},
      {"convert(a)", {"f32[3] {0.5, -0.0, nan}"}, "pred[3] {true, false, true}"},
      {"convert(a)", {"c64[] (2.5, 1)"}, "f16[] 2.5"},
      {"convert(a)", {"u64[] 9223372586610589697"}, "f32[] 9223373136366403584.0"},
      {"reduce-precision(a), exponent_bits=5, mantissa_bits=2",
       {"f32[6] {1.125, 1.375, -1e5, -1e-5, 6.2e-5, nan}"},
       "f32[6] {1, 1.5, -inf, -0.0, 6.103515625e-5, nan}"},
      {"bitcast-convert(a)", {"f32[] 1"}, "u8[4] {0, 0, 128, 63}"},
      {"bitcast-convert(a)", {"u16[2,2] {{1, 2}, {3, 0}}"}, "s32[2] {131073, 3}"},
  });
}

TEST_CASE("an op that XLA's rules accept but nothing defines is refused") {
  cases::check_refusal(cases::run({"remainder(a, a)", {"c64[] (1, 1)"}, "c64[] (0, 0)"}), "no meaning on c64");
}

}  // namespace
