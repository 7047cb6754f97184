// Small modules that between them hold every opcode and every form of attribute.
#pragma once

#include <initializer_list>

#include "xshape/core/format.hpp"

namespace samples {

using xshape::Text;
using xshape::detail::format;

inline constexpr const char* reducers = R"(
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = add(a, b)
}
greater {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = compare(a, b), direction=GT, type=TOTALORDER
}
)";

/// A module whose entry has these lines, and may call `sum` and `greater`.
constexpr Text module(const Text& lines) { return format("HloModule m{}ENTRY main {{}}\n", reducers, lines); }

/// Applies each op to x, as often as it has operands, and returns all the results.
constexpr Text each_of(const char* shape, const char* operands, std::initializer_list<const char*> ops) {
  Text lines = format("\n  x = {} parameter(0)\n", shape);
  Text names;
  for (const char* op : ops) {
    lines += format("  {}.1 = {}{}\n", op, op, operands);
    names += format("{}{}.1", names.empty() ? "" : ", ", op);
  }
  return module(format("{}  ROOT all = tuple({})\n", lines, names));
}

constexpr xshape::Vector<Text> modules() {
  return {
      each_of(
          "f32[3]", "(x)",
          {"abs", "acos", "acosh", "asin", "asinh", "atanh", "atan", "exp2", "log2", "cbrt", "ceil", "cosh", "cosine"}),
      each_of("f64[3]", "(x)", {"erf", "exponential", "exponential-minus-one", "floor", "is-finite", "log", "copy"}),
      each_of("bf16[3]", "(x)", {"log-plus-one", "logistic", "round-nearest-afz", "round-nearest-even", "rsqrt"}),
      each_of("c64[3]", "(x)", {"imag", "real", "negate", "sign", "sine", "sinh", "sqrt", "tan", "tanh"}),
      each_of("u16[3]", "(x)", {"count-leading-zeros", "not", "popcnt", "opt-barrier"}),
      each_of("f32[2,9]", "(x, x)", {"add", "atan2", "complex", "divide", "maximum", "minimum", "multiply", "power"}),
      each_of("s32[5]", "(x, x)", {"and", "or", "xor", "mulhi", "remainder", "subtract", "divide"}),
      each_of("s8[5]", "(x, x)", {"shift-left", "shift-right-arithmetic", "shift-right-logical"}),
      module(R"(
  x = f32[2,3]{0,1} parameter(0), metadata={op_type="in" op_name="a \"b\"\n" source_file="é.py" source_line=7}
  low = f32[] constant(-1.5)
  high = f32[2,3] constant({{1, 2e3, inf}, {-0.0, nan, 1e-45}})
  clamped = clamp(low, x, high)
  less = compare(x, high), direction=LT
  chosen = select(less, clamped, x), sharding={replicated}, frontend_attributes={note="}"}
  coarse = reduce-precision(chosen), exponent_bits=5, mantissa_bits=2
  bytes = u8[2,3,4] bitcast-convert(coarse)
  flat = f32[6] bitcast(x)
  narrow = f8e5m2[2,3] convert(x)
  pair = (s64[2], (pred[], c128[])) constant(({-9223372036854775808, 7}, (true, (1, -2))))
  ROOT all = tuple(bytes, flat, narrow, pair)
)"),
      module(R"(
  x = f32[4,6] parameter(0)
  i = s32[] parameter(1)
  zero = f32[] constant(0)
  part = slice(x), slice={[1:3], [0:6:2]}
  padded = pad(part, zero), padding=1_-1x0_2_1
  turned = transpose(padded), dimensions={1,0}
  reversed = reverse(turned), dimensions={0}
  flat = f32[14] reshape(reversed)
  wide = f32[3,14] broadcast(flat), dimensions={1}
  counts = f32[2,14] iota(), iota_dimension=1
  joined = concatenate(wide, counts), dimensions={0}
  window = dynamic-slice(joined, i, i), dynamic_slice_sizes={2,3}
  ROOT updated = dynamic-update-slice(x, window, i, i)
)"),
      module(R"(
  x = f32[2,5,3] parameter(0)
  at = s32[2,4,1] parameter(1)
  rows = gather(x, at), offset_dims={2}, collapsed_slice_dims={1}, start_index_map={1}, operand_batching_dims={0},
      start_indices_batching_dims={0}, index_vector_dim=2, slice_sizes={1,1,3}, indices_are_sorted=false
  ROOT back = scatter(x, at, rows), update_window_dims={2}, inserted_window_dims={1}, scatter_dims_to_operand_dims={1},
      input_batching_dims={0}, scatter_indices_batching_dims={0}, index_vector_dim=2, to_apply=sum
)"),
      module(R"(
  x = f32[4,6] parameter(0)
  zero = f32[] constant(0)
  rows = reduce(x, zero), dimensions={1}, to_apply=sum
  pooled = reduce-window(x, zero), window={size=2x3 stride=2x2 pad=0_0x1_1}, to_apply=sum
  spread = select-and-scatter(x, pooled, zero), window={size=2x3 stride=2x2 pad=0_0x1_1}, select=greater, scatter=sum
  mapped = map(x, spread), dimensions={0,1}, to_apply=sum
  sorted = sort(mapped), dimensions={1}, is_stable=true, to_apply=greater
  least = topk(sorted), k=2, largest=false
  ROOT all = tuple(rows, least)
)"),
      module(R"(
  x = f32[2,6,5,4] parameter(0)
  w = f32[3,2,2,6] parameter(1)
  y = convolution(x, w), window={size=3x2 stride=2x1 pad=1_0x0_1 lhs_dilate=1x2 rhs_dilate=2x1 rhs_reversal=0x1},
      dim_labels=b01f_01io->bf01, feature_group_count=2
  ROOT z = dot(x, y), lhs_batch_dims={0}, lhs_contracting_dims={1}, rhs_batch_dims={0}, rhs_contracting_dims={1},
      operand_precision={highest,highest}
)"),
      module(R"(
  a = f32[3,3] parameter(0)
  v = f32[3] parameter(1)
  state = u64[2] parameter(2)
  factor = cholesky(a), lower=true
  solved = triangular-solve(factor, a), left_side=true, lower=true, unit_diagonal=true, transpose_a=TRANSPOSE
  spectrum = fft(a), fft_type=RFFT, fft_length={3}
  normal = batch-norm-inference(a, v, v, v, v), epsilon=1e-05, feature_index=1
  trained = batch-norm-training(a, v, v), epsilon=0.001, feature_index=0
  gradient = batch-norm-grad(a, v, v, v, a), epsilon=0.5, feature_index=1
  bits = (u64[2], u32[5]) rng-bit-generator(state), algorithm=rng_three_fry
  ROOT all = tuple(solved, spectrum, normal, trained, gradient, bits)
)"),
      module(R"(
  x = f32[4] parameter(0)
  total = all-reduce(x), replica_groups={{0}}, to_apply=sum
  gathered = f32[4] all-gather(total), replica_groups=[1,1]<=[1], dimensions={0}
  dealt = all-to-all(gathered), replica_groups=mesh['x'=1,'y'=1] {'x'}, dimensions={0}
  share = f32[4] reduce-scatter(dealt), replica_groups={{0}}, dimensions={0}, to_apply=sum
  moved = collective-permute(share), source_target_pairs={{0,0}}
  replica = u32[] replica-id()
  partition = u32[] partition-id()
  ROOT all = tuple(moved, replica, partition)
)"),
      module(R"(
  x = f32[8] parameter(0)
  count = s32[] constant(5)
  zero = f32[] constant(0)
  some = set-dimension-size(x, count), dimensions={0}
  size = get-dimension-size(some), dimensions={0}
  total = reduce(some, zero), dimensions={0}, to_apply=sum
  ROOT all = tuple(size, total)
)"),
      module(R"(
  start = token[] after-all()
  fed = (f32[2], token[]) infeed(start)
  x = get-tuple-element(fed), index=0
  next = get-tuple-element(fed), index=1
  done = token[] outfeed(x, next), outfeed_shape=f32[2]{0}
  ROOT y = f32[2] custom-call(x), custom_call_target="Sharding", backend_config={"a": [1]}, sharding={replicated}
)"),
      R"(HloModule flow, entry_computation_layout={(f32[2,2]{0,1}, s32[])->f32[2,2]{0,1}}
%twice (x: f32[2,2]) -> f32[2,2] {
  %x = f32[2,2]{1,0} parameter(0)
  ROOT %y = f32[2,2]{1,0} add(f32[2,2]{1,0} %x, f32[2,2]{1,0} %x)
}
fused {
  x = f32[2,2] parameter(0)
  ROOT y = negate(x)
}
more {
  state = (s32[], f32[2,2]) parameter(0)
  i = get-tuple-element(state), index=0
  end = s32[] constant(3)
  ROOT go = compare(i, end), direction=LT
}
step {
  state = (s32[], f32[2,2]) parameter(0)
  i = get-tuple-element(state), index=0
  x = get-tuple-element(state), index=1
  one = s32[] constant(1)
  j = add(i, one)
  y = call(x), to_apply=twice
  ROOT next = tuple(j, y)
}
ENTRY main {
  x = f32[2,2] parameter(0)
  i = s32[] parameter(1)
  state = tuple(i, x)
  loop = while(state), condition=more, body=step
  y = get-tuple-element(loop), index=1
  z = f32[2,2] fusion(y), kind=kLoop, calls=fused
  yes = pred[] constant(true)
  either = conditional(yes, y, z), true_computation=twice, false_computation=twice
  ROOT any = conditional(i, x, either), branch_computations={twice, twice}
})",
  };
}

}  // namespace samples
