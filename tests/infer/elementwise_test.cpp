// The rules of elementwise ops.
#include "rows.hpp"

TEST_CASE("a unary op keeps the sizes, and takes its own kinds of element") {
  check([](Shapes x) { return infer::unary(Opcode::abs, x[0]); },
        {{"c64[2,3]{0,1}", "f32[2,3]"},
         {"s8[<=2,?]", "s8[<=2,?]"},
         {"u8[2]", "abs: operand u8[2] must have signed integer, floating-point or complex elements"}});
  check([](Shapes x) { return infer::unary(Opcode::is_finite, x[0]); },
        {{"bf16[2]", "pred[2]"}, {"token[]", "is-finite: operand token[] is not an array"}});
  CHECK(!infer::unary(Opcode::add, shape("f32[]")).ok());
}

TEST_CASE("a binary op stretches scalars and sizes of 1, and merges dynamic sizes") {
  check(
      [](Shapes x) { return infer::binary(Opcode::add, x[0], x[1]); },
      {{"f32[2,3], f32[]", "f32[2,3]"},
       {"f32[2,1], f32[1,3]", "f32[2,3]"},
       {"f32[1], f32[0]", "f32[0]"},
       {"f32[?,?,?], f32[5,1,<=4]", "f32[5,?,<=4]"},
       {"f32[4,1], f32[<=4,<=3]", "f32[<=4,<=3]"},
       {"f16[2], bf16[2]", "bf16[2]"},
       {"f32[<=4], f32[<=5]", "add: lhs f32[<=4] dimension 0 has size <=4, but rhs f32[<=5] dimension 0 has size <=5"},
       {"c64[2], c128[2]", "add: lhs c64[2] and rhs c128[2] have different element types; convert one of them"},
       {"f32[2,3], f32[3]",
        "add: lhs f32[2,3] has rank 2, but rhs f32[3] has rank 1; broadcast one, or give broadcast dimensions"},
       {"u8[4294967296,1], u8[1,4294967296]",
        "add: u8[4294967296,4294967296] is too large: its size in bytes overflows 64 bits"}});
  check([](Shapes x) { return infer::binary(Opcode::complex, x[0], x[1]); },
        {{"f64[2], f64[2]", "c128[2]"},
         {"f16[2], f16[2]", "complex: lhs f16[2] and rhs f16[2] must both be f32 or both be f64"}});
  check([](Shapes x) { return infer::binary(Opcode::shift_left, x[0], x[1]); },
        {{"u8[2], u8[]", "u8[2]"}, {"f32[], f32[]", "shift-left: lhs f32[] must have integer elements"}});
}

TEST_CASE("broadcast dimensions place the operand of lower rank") {
  const auto along = [](const xs::Dims& dims) {
    return [dims](Shapes x) { return infer::binary(Opcode::add, x[0], x[1], dims); };
  };
  check(
      along({0, 2}),
      {{"f32[2,3,1], f32[2,4]", "f32[2,3,4]"},
       {"f32[2,4], f32[2,3,4]", "f32[2,3,4]"},
       {"f32[2,5], f32[2,3,4]", "add: lhs f32[2,5] dimension 1 has size 5, but rhs f32[2,3,4] dimension 2 has size 4"},
       {"f32[2,3,4], f32[2]", "add: broadcast_dimensions {0,2} has length 2, but f32[2] has rank 1"},
       {"f32[2,3], f32[2,3]", "add: broadcast_dimensions {0,2} names dimension 2, but f32[2,3] has rank 2"}});
  check(along({1, 0}), {{"f32[2,2,2], f32[2,2]", "add: broadcast_dimensions {1,0} must be in increasing order"}});
}

TEST_CASE("a comparison gives pred, and complex numbers have no order") {
  check([](Shapes x) { return infer::compare(x[0], x[1], xs::Direction::lt); },
        {{"s32[2], s32[]", "pred[2]"},
         {"c64[], c64[]", "compare: c64[] and c64[] are complex and so have no order; only eq and ne apply"}});
  check([](Shapes x) { return infer::compare(x[0], x[1], xs::Direction::eq, {}, xs::Ordering::total); },
        {{"f32[2], f32[2]", "pred[2]"},
         {"s32[], s32[]", "compare: the comparison type does not suit the elements of s32[]"}});
}

TEST_CASE("select and clamp stretch scalars only") {
  check([](Shapes x) { return infer::select(x[0], x[1], x[2]); },
        {{"pred[], f32[2], f32[2]", "f32[2]"},
         {"pred[2], f16[], f32[]", "f32[2]"},
         {"s32[2], f32[2], f32[2]", "select: predicate s32[2] must have pred elements"},
         {"pred[1], f32[2], f32[2]",
          "select: predicate pred[1] dimension 0 has size 1, but on_true f32[2] dimension 0 has size 2"}});
  check([](Shapes x) { return infer::clamp(x[0], x[1], x[2]); },
        {{"f32[], f32[2,3], f32[2,3]", "f32[2,3]"},
         {"s32[], f32[2], f32[]",
          "clamp: min s32[] and operand f32[2] have different element types; convert one of them"},
         {"f32[], f32[2], f32[2,2]", "clamp: operand f32[2] has rank 1, but max f32[2,2] has rank 2"}});
}

TEST_CASE("conversions keep the sizes, or trade a last dimension for width") {
  check([](Shapes x) { return infer::convert(x[0], ElementType::f64); },
        {{"s4[2]", "f64[2]"},
         {"u8[1152921504606846976]",
          "convert: f64[1152921504606846976] is too large: its size in bytes overflows 64 bits"}});
  check([](Shapes x) { return infer::bitcast_convert(x[0], ElementType::u16); },
        {{"f16[3]", "u16[3]"},
         {"f64[3]", "u16[3,4]"},
         {"pred[3,2]", "u16[3]"},
         {"u8[3]", "bitcast-convert: u8[3] needs a last dimension of size 2 to become u16"},
         {"c64[3]", "bitcast-convert: c64[3] cannot become u16, since only one of them is complex"}});
  check([](Shapes x) { return infer::reduce_precision(x[0], 5, 0); },
        {{"f32[2]", "f32[2]"}, {"s32[2]", "reduce-precision: operand s32[2] must have floating-point elements"}});
  CHECK(!infer::convert(shape("f32[]"), ElementType::token).ok());
  CHECK(!infer::reduce_precision(shape("f32[]"), 0, 1).ok());
  CHECK(!infer::reduce_precision(shape("f32[]"), 1, -1).ok());
}
