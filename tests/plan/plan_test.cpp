#include <doctest/doctest.h>

#include <string>

#include "exec/support.hpp"

namespace plan_test {

using namespace support;
using xs::detail::format;

/// The steps of a program, once its values have been checked.
std::string checked_steps(const std::string& functions, double tolerance = 0) {
  CHECK(difference_from_walk(functions, tolerance) == "");
  return steps_of(compiled(functions));
}

TEST_CASE("views are not copied, and elementwise ops fuse") {
  CHECK(checked_steps(R"(
    ENTRY main {
      x = f32[4,6] parameter(0)
      v = f32[3] parameter(1)
      turned = f32[6,4] transpose(x), dimensions={1,0}
      odd = f32[3,4] slice(turned), slice={[1:6:2], [0:4]}
      back = f32[3,4] reverse(odd), dimensions={1}
      split = f32[3,2,2] reshape(back)
      wide = f32[3,2,2] broadcast(v), dimensions={0}
      total = f32[3,2,2] add(split, wide)
      ROOT y = s32[3,2,2] convert(total)
    })") == "y: convert s32[3,2,2] with 1 fused op\n");
}

TEST_CASE("calls are inlined, repeated work is shared, constants are folded and dead code is dropped") {
  CHECK(checked_steps(R"(
    square {
      m = f32[2,2] parameter(0)
      ROOT s = f32[2,2] dot(m, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    }
    ENTRY main {
      x = f32[2,2] parameter(0)
      c = f32[2,2] constant({{1, 2}, {3, 4}})
      known = f32[2,2] call(c), to_apply=square
      once = f32[2,2] call(x), to_apply=square
      again = f32[2,2] call(x), to_apply=square
      unused = f32[2,2] call(again), to_apply=square
      total = f32[2,2] add(once, known)
      ROOT y = f32[2,2] multiply(total, again)
    })") == "s: dot f32[2,2]\ny: multiply f32[2,2] with 1 fused op\n");
}

TEST_CASE("elementwise ops fuse into a convolution and into a reduction") {
  const std::string steps = checked_steps(network, 1e-4);
  CHECK(steps.starts_with("conv: convolution f32[2,30,30,40] with 2 fused ops\npooled: reduce-window maximum"));
  CHECK(checked_steps(reducers + R"(
    ENTRY main {
      x = f32[5,7] parameter(0)
      squares = f32[5,7] multiply(x, x)
      zero = f32[] constant(0)
      ROOT y = f32[7] reduce(squares, zero), dimensions={0}, to_apply=sum
    })") == "y: reduce add f32[7] with 1 fused op\n");
}

std::string argmax(const char* wins, const char* wins_tie) {
  return format(R"(
    better {
      a = f32[] parameter(0)  i = s32[] parameter(1)  b = f32[] parameter(2)  j = s32[] parameter(3)
      wins = pred[] compare(a, b), direction={}
      nan = pred[] compare(a, a), direction=NE
      first = pred[] or(wins, nan)
      tie = pred[] compare(a, b), direction=EQ
      earlier = pred[] compare(i, j), direction={}
      wins_tie = pred[] and(tie, earlier)
      first_index = pred[] or(first, wins_tie)
      value = f32[] select(first, a, b)
      index = s32[] select(first_index, i, j)
      ROOT both = (f32[], s32[]) tuple(value, index)
    }
    ENTRY main {
      x = f32[9,40] parameter(0)
      places = s32[9,40] iota(), iota_dimension=1
      lowest = f32[] constant(-inf)
      zero = s32[] constant(0)
      ROOT y = (f32[9], s32[9]) reduce(x, places, lowest, zero), dimensions={1}, to_apply=better
    })",
                wins, wins_tie);
}

TEST_CASE("an argmax is known by what its reducer does, and a lookalike is not taken for one") {
  CHECK(checked_steps(argmax("GT", "LT")) == "y: reduce maximum f32[9] s32[9]\n");
  CHECK(checked_steps(argmax("GT", "GT")).ends_with("(no kernel)\n"));
  CHECK(checked_steps(argmax("LT", "LT")).ends_with("(no kernel)\n"));
}

/// A batch of outer products, less the sums of the rows of the view `source` of them.
std::string centred(int batch, int size, const char* source) {
  const std::string all = format("f32[{},{},{}]", batch, size, size);
  const std::string rows = format("f32[{},{}]", batch, size);
  constexpr const char* pattern = R"(
    ENTRY main {
      x = {} parameter(0)
      zero = f32[] constant(0)
      products = {} dot(x, x), lhs_batch_dims={0}, rhs_batch_dims={0}
      source = {} {}
      total = {} reduce(source, zero), dimensions={2}, to_apply=sum
      totals = {} broadcast(total), dimensions={0,1}
      y = {} subtract(products, totals)
      ROOT both = ({}, {}) tuple(y, total)
    })";
  return reducers + format(pattern, rows, all, all, source, rows, all, all, all, rows).c_str();
}

TEST_CASE("steps that keep to their rows run band by band, at any number of rows") {
  CHECK(checked_steps(centred(64, 32, "copy(products)")).ends_with("in 4 bands\n"));
  CHECK(checked_steps(centred(43, 41, "reverse(products), dimensions={1,2}")).ends_with("in 5 bands\n"));
  CHECK(checked_steps(centred(2, 190, "copy(products)")).ends_with("in 2 bands\n"));
  CHECK(!checked_steps(centred(4, 4, "copy(products)")).ends_with("bands\n"));
}

TEST_CASE("a step that reads other rows waits for all of them") {
  CHECK(difference_from_walk(centred(41, 41, "reverse(products), dimensions={0}")) == "");
  CHECK(difference_from_walk(centred(41, 41, "transpose(products), dimensions={1,0,2}")) == "");
}

TEST_CASE("passes over an array that no cache holds run band by band") {
  const xs::Executable executable = compiled(reducers + R"(
    ENTRY main {
      row = f32[1031] parameter(0)
      x = f32[4099,1031] broadcast(row), dimensions={1}
      places = f32[4099,1031] iota(), iota_dimension=0
      grid = f32[4099,1031] maximum(x, places)
      zero = f32[] constant(0)
      top = f32[4099] reduce(grid, zero), dimensions={1}, to_apply=largest
      tops = f32[4099,1031] broadcast(top), dimensions={0}
      both = f32[4099,1031] add(grid, tops)
      ROOT y = f32[4099] reduce(both, zero), dimensions={1}, to_apply=sum
    })");
  CHECK(steps_of(executable).ends_with("bands\n"));
  CHECK(executable.workspace_bytes() < 200'000);
  const xs::Literal y = executable.run({xs::Literal(executable.program_shape().parameters[0])}).value();
  for (const int row : {0, 1, 15, 2000, 4098}) CHECK(y.get<float>({row}) == static_cast<float>(2 * 1031 * row));
}

TEST_CASE("a convolution that has no kernel runs on the reference evaluator") {
  const std::string steps = checked_steps(R"(
    ENTRY main {
      x = f32[1,2,3] parameter(0)
      w = f32[2,3,2] parameter(1)
      far = f32[1,2,2] convolution(x, w), window={size=2 stride=1000000000000 pad=0_1000000000000},
                                          dim_labels=b0f_0io->b0f
      ROOT y = f32[1,2,2] negate(far)
    })");
  CHECK(steps == "far: convolution f32[1,2,2] (no kernel)\ny: negate f32[1,2,2] (scalar ops: 4)\n");
}

TEST_CASE("the total order tells zeros and NaNs apart in every float type") {
  constexpr const char* pattern = R"(
    ENTRY main {
      line = {}[8] constant({-nan, -inf, -1, -0, 0, 1, inf, nan})
      a = {}[8,8] broadcast(line), dimensions={0}
      b = {}[8,8] broadcast(line), dimensions={1}
      ROOT less = pred[8,8] compare(a, b), direction=LT, type=TOTALORDER
    })";
  for (const char* type : {"f16", "bf16", "f32", "f64"}) {
    const xs::Literal less = compiled(format(pattern, type, type, type)).run(xs::Vector<xs::Literal>()).value();
    for (int i = 0; i < 64; ++i) CHECK(less.get<bool>({i / 8, i % 8}) == (i / 8 < i % 8));
  }
}

TEST_CASE("an attention runs head by head, and never holds all its scores") {
  const xs::Computation computation = parsed(attention);
  const xs::Executable executable = xs::compile(computation).value();
  CHECK(executable.workspace_bytes() < 2 * 3 * 150 * 150 * 4 / 2);
  CHECK(difference_from_walk(computation, arguments_for(computation.program_shape(), 1, 0.25), 1e-5) == "");
}

TEST_CASE("the workspace is not much more than what is alive at once") {
  // Each block of a residual network keeps three arrays alive; `sum` is written in the output.
  std::string blocks = "ENTRY main {\n w = f32[3,3,16,16] parameter(0)\n sum0 = f32[1,96,96,16] parameter(1)\n";
  for (int i = 0; i < 8; ++i) {
    constexpr const char* filter = "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f";
    blocks += format("a{} = f32[1,96,96,16] convolution(sum{}, w), {}\n", i, i, filter);
    blocks += format("b{} = f32[1,96,96,16] tanh(a{})\n", i, i);
    blocks += format("c{} = f32[1,96,96,16] convolution(b{}, w), {}\n", i, i, filter);
    blocks += format("sum{} = f32[1,96,96,16] add(c{}, sum{})\n", i + 1, i, i);
  }
  constexpr std::int64_t array = std::int64_t{96} * 96 * 16 * 4;
  CHECK(compiled(blocks + "}").workspace_bytes() <= 3 * array * 3 / 2);
}

TEST_CASE("a loop updates its state in place") {
  const std::string scan = R"(
    test {
      s = (s32[], f32[50,1000]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] constant(50)
      ROOT p = pred[] compare(i, n), direction=LT
    }
    step {
      s = (s32[], f32[50,1000]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      rows = f32[50,1000] get-tuple-element(s), index=1
      zero = s32[] constant(0)
      one = s32[] constant(1)
      row = f32[1,1000] dynamic-slice(rows, i, zero), dynamic_slice_sizes={1,1000}
      negated = f32[1,1000] negate(row)
      updated = f32[50,1000] dynamic-update-slice(rows, negated, i, zero)
      j = s32[] add(i, one)
      ROOT next = (s32[], f32[50,1000]) tuple(j, updated)
    }
    ENTRY main {
      x = f32[50,1000] parameter(0)
      zero = s32[] constant(0)
      start = (s32[], f32[50,1000]) tuple(zero, x)
      end = (s32[], f32[50,1000]) while(start), condition=test, body=step
      ROOT y = f32[50,1000] get-tuple-element(end), index=1
    })";
  const std::string steps = checked_steps(scan);
  CHECK(steps.find("copy f32[50,1000]") == steps.rfind("copy f32[50,1000]"));  // only that of the argument
  CHECK(compiled(scan).workspace_bytes() < 220'000);                           // a stand-in for the output, and a row
}

TEST_CASE("a long chain is planned without deep recursion") {
  using xs::detail::Instruction;
  constexpr std::int64_t length = 200'000;
  xs::detail::Module module = parsed("ENTRY main { x = s32[2] parameter(0)  ROOT y = s32[2] add(x, x) }").module();
  xs::detail::Function& main = module.functions[module.entry];
  Instruction next = main.instructions[main.root];
  main.instructions.reserve(length + 1);
  while (main.root < length) {
    next.operands[0] = main.root++;
    main.instructions.push_back(next);
  }
  const xs::Executable executable = xs::compile(xs::Computation(xs::detail::move(module))).value();
  CHECK(executable.run({xs::Literal::from<int>({2}, {1, -2})}).value() ==
        xs::Literal::from<int>({2}, {200'001, -400'002}));
}

TEST_CASE("calls that would multiply when inlined still run") {
  std::string functions = "f0 { x = s32[] parameter(0)  ROOT y = s32[] negate(x) }\n";
  for (int i = 1; i <= 40; ++i)
    functions += format(
        "f{} { x = s32[] parameter(0)  y = s32[] call(x), to_apply=f{}\n"
        "  ROOT z = s32[] call(y), to_apply=f{} }\n",
        i, i - 1, i - 1);
  const xs::Executable executable = compiled(functions + R"(
    ENTRY main {
      p = pred[] parameter(0)
      x = s32[] constant(3)
      ROOT y = s32[] conditional(p, x, x), true_computation=f0, false_computation=f40
    })");
  CHECK(executable.run({xs::Literal::scalar(true)})->get<int>() == -3);
}

}  // namespace plan_test
