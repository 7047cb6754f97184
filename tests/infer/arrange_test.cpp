// The rules of ops that move elements.
#include "rows.hpp"

TEST_CASE("a broadcast adds dimensions in front, or where it is told") {
  check([](Shapes x) { return infer::broadcast(x[0], {4, xs::dyn}); }, {{"f32[2]", "f32[4,?,2]"}});
  check(
      [](Shapes x) { return infer::broadcast_in_dim(x[0], {2, 3, 4}, {2, 0}); },
      {{"f32[4,1]", "f32[2,3,4]"},
       {"f32[3,2]", "broadcast: operand f32[3,2] dimension 0 has size 3, but result f32[2,3,4] dimension 2 has size 4"},
       {"f32[4]", "broadcast: dimensions {2,0} has length 2, but f32[4] has rank 1"}});
  CHECK(outcome(infer::broadcast(shape("f32[1]"), xs::Sizes::filled(64, 1))) ==
        "broadcast: rank 65 is above the limit of 64");
}

TEST_CASE("a reshape keeps the count, and works out one unknown size") {
  check([](Shapes x) { return infer::reshape(x[0], {6, 4}); },
        {{"f32[2,3,4]", "f32[6,4]"},
         {"f32[<=2,3,4]", "f32[<=6,4]"},
         {"f32[25]", "reshape: operand f32[25] has 25 elements, but result f32[6,4] has 24"},
         {"f32[?,5]", "reshape: operand f32[?,5] has a multiple of 5 elements, but result f32[6,4] has 24"}});
  check([](Shapes x) { return infer::reshape(x[0], {xs::dyn, 4}); },
        {{"f32[2,6]", "f32[3,4]"},
         {"f32[?,6]", "f32[?,4]"},
         {"f32[<=2,6]", "f32[<=3,4]"},
         {"f32[6]", "reshape: operand f32[6] has 6 elements, but result f32[?,4] has a multiple of 4"}});
  check([](Shapes x) { return infer::reshape(x[0], {1, 0}, {3, 2}); },
        {{"f32[2,3]", "f32[3,2]"},
         {"f32[2,<=3]", "f32[<=3,2]"},
         {"f32[6]", "reshape: {1,0} is not a permutation of the 1 dimensions of f32[6]"}});
  CHECK(!infer::reshape(shape("f32[4]"), {xs::dyn, xs::dyn}).ok());
  CHECK(!infer::reshape(shape("f32[0]"), {0, xs::dyn}).ok());
  CHECK(!infer::reshape(shape("f32[0]"), {4294967296, 4294967296}).ok());
}

TEST_CASE("transpose, reverse and iota check their dimension numbers") {
  check([](Shapes x) { return infer::transpose(x[0], {2, 0, 1}); },
        {{"f32[2,3,4]", "f32[4,2,3]"},
         {"f32[?,<=3,4]", "f32[4,?,<=3]"},
         {"f32[2,3]", "transpose: {2,0,1} is not a permutation of the 2 dimensions of f32[2,3]"}});
  check(
      [](Shapes x) { return infer::reverse(x[0], {1}); },
      {{"f32[2,3]{0,1}", "f32[2,3]"}, {"f32[2]", "reverse: dimensions {1} names dimension 1, but f32[2] has rank 1"}});
  check([](Shapes x) { return infer::iota(x[0], 1); },
        {{"s32[2,3]", "s32[2,3]"},
         {"s32[2]", "iota: s32[2] has rank 1, so it has no dimension 1"},
         {"pred[2,3]", "iota: result pred[2,3] must have numeric elements"}});
  CHECK(outcome(infer::reverse(shape("f32[2]"), {0, 0})) ==
        "reverse: dimensions {0,0} names dimension 0 of f32[2] twice");
}

TEST_CASE("a bitcast keeps the count of bytes, and its result's layout") {
  CHECK(*infer::bitcast(shape("f32[2,3]"), shape("s16[4,3]{0,1}")) == shape("s16[4,3]{0,1}"));
  CHECK(outcome(infer::bitcast(shape("f32[2]"), shape("f32[3]"))) ==
        "bitcast: operand f32[2] has 8 bytes, but result f32[3] has 12");
}

TEST_CASE("a slice lies inside its operand") {
  check([](Shapes x) { return infer::slice(x[0], {{1}, {8}, {3}}); },
        {{"f32[8]", "f32[3]"},
         {"f32[<=8]", "f32[<=3]"},
         {"f32[7]", "slice: limit 8 is past the end of f32[7] dimension 0, which has size 7"},
         {"f32[8,8]", "slice: starts {1} has length 1, but f32[8,8] has rank 2"}});
  for (const xs::Slice& bad : {xs::Slice{{-1}, {1}}, xs::Slice{{2}, {1}}, xs::Slice{{0}, {1}, {0}}})
    CHECK(!infer::slice(shape("f32[8]"), bad).ok());
}

TEST_CASE("dynamic slices take scalar starts or one vector of them") {
  check([](Shapes x) { return infer::dynamic_slice(x[0], x.subspan(1), {2, 3}); },
        {{"f32[4,3], s32[], s32[]", "f32[2,3]"},
         {"f32[4,3], u8[2]", "f32[2,3]"},
         {"f32[<=4,<=3], u8[2]", "f32[2,<=3]"},
         {"f32[4,3], s32[]", "dynamic-slice: f32[4,3] has rank 2, but the number of starts is 1"},
         {"f32[4,3], s32[3]", "dynamic-slice: start vector s32[3] needs size 2, the rank of f32[4,3]"},
         {"f32[4,3], f32[2]", "dynamic-slice: start f32[2] must have integer elements"},
         {"f32[4,2], s32[2]", "dynamic-slice: slice size 3 is larger than f32[4,2] dimension 1, which has size 2"}});
  check([](Shapes x) { return infer::dynamic_update_slice(x[0], x[1], x.subspan(2)); },
        {{"f32[4,3], f32[2,3], s32[], s32[]", "f32[4,3]"},
         {"f32[4], f32[4], s32[1]", "f32[4]"},
         {"f32[4], f32[5], s32[]",
          "dynamic-update-slice: update f32[5] dimension 0 has size 5, but operand f32[4] has only 4 there"}});
}

TEST_CASE("padding and concatenation add sizes without overflow") {
  check([](Shapes x) { return infer::pad(x[0], x[1], {{-3}, {1}, {2}}); },
        {{"f32[4], f32[]", "f32[8]"},
         {"f32[<=4], f32[]", "f32[<=8]"},
         {"f32[1], f32[]", "pad: low -3 and high 1 leave f32[1] dimension 0 with size -1"},
         {"f32[4], f32[1]", "pad: padding value f32[1] is not a scalar"},
         {"u8[4611686018427387904], u8[]",
          "pad: the padded size of u8[4611686018427387904] dimension 0 overflows 64 bits"}});
  check([](Shapes x) { return infer::concatenate(x, 0); },
        {{"f16[1,3], f64[2,3], f32[4,3]", "f64[7,3]"},
         {"f32[1,?], f32[<=2,3]", "f32[<=3,3]"},
         {"", "concatenate: needs at least one operand"},
         {"f32[1,?], f32[1,3], f32[1,4]",
          "concatenate: operand f32[1,3] dimension 1 has size 3, but operand f32[1,4] dimension 1 has size 4"},
         {"u8[9223372036854775807], u8[1]", "concatenate: the size of dimension 0 overflows 64 bits at u8[1]"}});
}

TEST_CASE("a size is read and set as an s32") {
  check([](Shapes x) { return infer::get_dimension_size(x[0], 0); },
        {{"f32[3]", "s32[]"},
         {"u8[2147483648]", "get-dimension-size: the size of dimension 0 of u8[2147483648] does not fit in s32"}});
  check([](Shapes x) { return infer::set_dimension_size(x[0], x[1], 1); },
        {{"f32[2,3], s32[]", "f32[2,<=3]"}, {"f32[2,3], s64[]", "set-dimension-size: size s64[] must be s32[]"}});
}

TEST_CASE("a gather puts the slice's sizes among those of the indices") {
  const xs::GatherDims rows_of{{1}, {0}, {0}, 1, {1, 4}};
  check([&](Shapes x) { return infer::gather(x[0], x[1], rows_of); },
        {{"f32[10,4], s32[7,1]", "f32[7,4]"},
         {"f32[10,4], s32[7]", "f32[7,4]"},
         {"f32[10,<=4], s32[<=7,1,2]", "f32[<=7,<=4,2]"},
         {"f32[10,4], f32[7]", "gather: indices f32[7] must have integer elements"},
         {"f32[10,4], s32[]", "gather: index_vector_dim is 1, but must be from 0 to 0, the rank of indices s32[]"},
         {"f32[10,3], s32[7]", "gather: slice size 4 is larger than f32[10,3] dimension 1, which has size 3"},
         {"f32[10,4], s32[7,2]",
          "gather: the index vectors in dimension 1 of s32[7,2] have length 2, but start_index_map {0} has length 1"}});
  const xs::GatherDims batched{{}, {1}, {1}, 2, {1, 1}, {0}, {1}};
  check([&](Shapes x) { return infer::gather(x[0], x[1], batched); },
        {{"f32[3,9], s32[5,3]", "f32[5,3]"},
         {"f32[3,9], s32[5,4]",
          "gather: operand f32[3,9] dimension 0 has size 3, but indices s32[5,4] dimension 1 has size 4"}});
  for (const xs::GatherDims& bad : {xs::GatherDims{{2}, {0}, {0}, 1, {1, 4}}, xs::GatherDims{{1}, {0}, {0}, 1, {2, 4}},
                                    xs::GatherDims{{1}, {}, {0}, 1, {1, 4}}, xs::GatherDims{{2, 1}, {}, {0}, 1, {1, 4}},
                                    xs::GatherDims{{1}, {}, {0}, 1, {1, 4}, {0}, {0}}})
    CHECK(!infer::gather(shape("f32[7,4]"), shape("s32[7,1]"), bad).ok());
}

TEST_CASE("a scatter's updates are laid out as a gather's result") {
  const xs::ScatterDims rows_of{{1}, {0}, {0}, 1};
  const xs::ProgramShape add = function("f32[], f32[]", "f32[]");
  check([&](Shapes x) { return infer::scatter(x.first(1), x[1], x.subspan(2), add, rows_of); },
        {{"f32[10,4], s32[7,1], f32[7,3]", "f32[10,4]"},
         {"f32[10,4], s32[7,1], f32[7,5]",
          "scatter: update f32[7,5] dimension 1 has size 5, but operand f32[10,4] dimension 1 has only 4"},
         {"f32[10,4], s32[7,1], f32[6,4]",
          "scatter: update f32[6,4] dimension 0 has size 6, but indices s32[7,1] dimension 0 has size 7"},
         {"f32[10,4], s32[7,1], f32[7]",
          "scatter: update f32[7] has rank 1, but indices s32[7,1] and update_window_dims {1} call for rank 2"}});
  const xs::ProgramShape both = function("f32[], s8[], f32[], s8[]", "(f32[], s8[])");
  check([&](Shapes x) { return infer::scatter(x.first(2), x[2], x.subspan(3), both, rows_of); },
        {{"f32[9,4], s8[9,4], s32[7], f32[7,4], s8[7,4]", "(f32[9,4], s8[9,4])"},
         {"f32[9,4], s8[9,4], s32[7], f32[7,4]", "scatter: 2 operands need as many updates, not 1"}});
}
