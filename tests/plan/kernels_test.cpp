// The kernels that the planner reaches by recognising a function, an option or the form of an operand.
#include <doctest/doctest.h>

#include <cstdlib>

#include "exec/support.hpp"
#include "plan/random_op.hpp"

namespace kernel_tests {
namespace {

namespace xs = xshape;
using random_program::OpWriter;
using random_program::text;
using support::difference;

struct ThreeShares final : xs::ParallelFor {
  int thread_count() const override { return 3; }
  void for_each(int count, Task task) override {
    while (count > 0) task(--count);
  }
};

xs::Vector<xs::Literal> arguments_by(OpWriter& writer, const xs::Computation& computation) {
  xs::Vector<xs::Literal> arguments;
  for (const xs::DynShape& shape : computation.program_shape().parameters)
    writer.fill(arguments.push_back(xs::Literal(shape)).view());
  return arguments;
}

/// Returns the result on the last set. Threads must change no bit.
xs::Literal check_everywhere(const xs::Computation& computation, const xs::Vector<xs::Literal>& arguments,
                             const xs::Literal& want, double tolerance, xs::CompileOptions options = {}) {
  using enum xs::InstructionSet;
  xs::Literal got;
  for (const xs::InstructionSet set : {portable, sse2, avx2, avx512, neon}) {
    if (!xs::is_available(set)) continue;
    CAPTURE(std::string(xs::name_of(set)));
    xs::cap_instruction_set(set);
    const xs::Executable executable = xs::compile(computation, options).value();
    xs::uncap_instruction_set();
    got = executable.run(arguments).value();
    REQUIRE(difference(got, want, tolerance) == "");
  }
  ThreeShares shares;
  options.threads = &shares;
  REQUIRE(difference(xs::compile(computation, options).value().run(arguments).value(), got) == "");
  return got;
}

// Set XSHAPE_RANDOM_PROGRAMS for a longer search.
TEST_CASE("a random op has a kernel, which gives the reference walk's values on every instruction set") {
  const char* requested = std::getenv("XSHAPE_RANDOM_PROGRAMS");
  const unsigned long programs = requested != nullptr ? std::strtoul(requested, nullptr, 10) : 600;
  const auto writers = {&OpWriter::gather,
                        &OpWriter::scatter,
                        &OpWriter::sort,
                        &OpWriter::topk,
                        &OpWriter::select_and_scatter,
                        &OpWriter::fft,
                        &OpWriter::complex_arithmetic,
                        &OpWriter::complex_choice,
                        &OpWriter::complex_dot,
                        &OpWriter::choices,
                        &OpWriter::polynomial,
                        &OpWriter::triangular,
                        &OpWriter::integer_product,
                        &OpWriter::narrow_dot,
                        &OpWriter::hash};
  for (unsigned seed = 0; seed < programs; ++seed) {
    OpWriter writer(seed);
    (writer.*writers.begin()[seed % writers.size()])();
    const std::string module = writer.text_of_module();
    CAPTURE(seed);
    CAPTURE(module);
    const xs::Computation computation = xs::parse_hlo(module).value();
    const auto arguments = arguments_by(writer, computation);
    check_everywhere(computation, arguments, xs::evaluate(computation, arguments).value(), writer.tolerance);
    REQUIRE(support::steps_of(xs::compile(computation).value()).find("no kernel") == std::string::npos);
  }
}

TEST_CASE("a few rows times narrow weights widen none of them in memory") {
  for (const char* type : {"bf16", "f16", "s8"}) {
    const auto executable =
        support::compiled(text(R"(ENTRY main { x = f32[2,300] parameter(0)  w = {}[300,500] parameter(1)
        wide = f32[300,500] convert(w)  ROOT y = f32[2,500] dot(x, wide), lhs_contracting_dims={1}, rhs_contracting_dims={0} })",
                               type));
    CHECK(support::steps_of(executable) == "y: dot f32[2,500]\n");
  }
}

TEST_CASE("a fast convolution is within its stated error, and is used only when asked for") {
  const struct {
    int images, height, width, inputs, outputs, pad;
  } layers[] = {{1, 14, 14, 32, 64, 1}, {2, 7, 7, 48, 128, 1}, {1, 7, 7, 64, 32, 1}, {1, 23, 18, 32, 48, 0}};
  for (const auto [images, height, width, inputs, outputs, pad] : layers) {
    const std::string result = text("f32[{},{},{},{}]", images, height + 2 * pad - 2, width + 2 * pad - 2, outputs);
    const xs::Computation computation = support::parsed(text(
        "ENTRY main { x = f32[{},{},{},{}] parameter(0)  w = f32[3,3,{},{}] parameter(1)  y = {} convolution(x, w), "
        "window={size=3x3 pad={}_{}x{}_{}}, dim_labels=b01f_01io->b01f  ROOT z = {} negate(y) }",
        images, height, width, inputs, inputs, outputs, result, pad, pad, pad, pad, result));
    OpWriter writer(1);
    writer.data = random_program::Data::fractions;
    const auto arguments = arguments_by(writer, computation);
    const xs::Literal want = xs::evaluate(computation, arguments).value();
    xs::CompileOptions options{.fixed = {{1, arguments[1].view()}}};
    const double typical = std::sqrt(9.0 * inputs) / 3;  // the root mean square of the results
    const xs::Literal direct = check_everywhere(computation, {arguments[0]}, want, 3e-6 * typical, options);
    options.fast_convolution = true;
    CHECK(check_everywhere(computation, {arguments[0]}, want, 3e-5 * typical, options) != direct);
  }
}

TEST_CASE("and takes a batch norm into its weights, unless something else reads the product") {
  for (const std::string last : {"tanh(d)", "add(d, a)"}) {
    const xs::Computation computation =
        support::parsed(R"(ENTRY main { x = f32[2,5,6] parameter(0)  w = f32[1,6,5] parameter(1)
        v = f32[5] parameter(2)  y = f32[2,5,5] convolution(x, w), window={size=1}, dim_labels=b0f_0io->b0f
        by_feature = f32[2,5,5] broadcast(v), dimensions={2}  by_place = f32[2,5,5] broadcast(v), dimensions={1}
        a = f32[2,5,5] subtract(y, by_feature)  b = f32[2,5,5] multiply(by_feature, a)  c = f32[2,5,5] add(b, by_feature)
        d = f32[2,5,5] multiply(c, by_place)  ROOT z = f32[2,5,5] )" +
                        last + "}");
    const auto arguments = support::arguments_for(computation.program_shape());
    const xs::CompileOptions options{.fixed = {{1, arguments[1].view()}, {2, arguments[2].view()}},
                                     .fast_convolution = true};
    check_everywhere(computation, {arguments[0]}, xs::evaluate(computation, arguments).value(), 1e-6, options);
    CHECK(support::steps_of(xs::compile(computation, options).value())
              .find(last[0] == 't' ? "with 3 fused" : "with 5 fused") != std::string::npos);
  }
}

TEST_CASE("a fast convolution reads a transposed input of any width") {
  for (const char* type : {"f32", "bf16", "f16"}) {
    const xs::Computation computation = support::parsed(
        text("ENTRY main { x = {}[1,14,14,32] parameter(0)  w = {}[3,3,32,64] parameter(1)  "
             "t = {}[1,32,14,14] transpose(x), dimensions={0,3,1,2}  "
             "ROOT y = f32[1,14,14,64] convolution(t, w), window={size=3x3 pad=1_1x1_1}, dim_labels=bf01_01io->b01f }",
             type, type, type));
    OpWriter writer(1);
    writer.data = random_program::Data::fractions;
    const auto arguments = arguments_by(writer, computation);
    const xs::CompileOptions options{.fixed = {{1, arguments[1].view()}}, .fast_convolution = true};
    check_everywhere(computation, {arguments[0]}, xs::evaluate(computation, arguments).value(), 2e-4, options);
  }
}

TEST_CASE("a long reduction to one value takes its initial value once") {
  for (const char* reducer : {"sum", "largest"}) {
    const xs::Computation computation =
        support::parsed(support::reducers + text(R"(ENTRY main { x = f32[1,510,601] parameter(0)
        first = f32[] constant(3)  ROOT y = f32[1] reduce(x, first), dimensions={1,2}, to_apply={} })",
                                                 reducer));
    const auto arguments = support::arguments_for(computation.program_shape());
    check_everywhere(computation, arguments, xs::evaluate(computation, arguments).value(), 0);
    CHECK(support::steps_of(xs::compile(computation).value()).find("f32[15]") != std::string::npos);
  }
}

TEST_CASE("state that is input and output is updated with no copy") {
  const xs::Computation computation =
      support::parsed(R"(ENTRY main { row = f32[1,9] parameter(0)  cache = f32[50,9] parameter(1)
      i = s32[] parameter(2)  zero = s32[] constant(0)  old = f32[1,9] dynamic-slice(cache, i, zero), dynamic_slice_sizes={1,9}
      next = f32[50,9] dynamic-update-slice(cache, row, i, zero)  ROOT y = (f32[50,9], f32[1,9]) tuple(next, old) })");
  const auto arguments = support::arguments_for(computation.program_shape());
  const xs::Literal want = xs::evaluate(computation, arguments).value();
  const xs::Executable executable = xs::compile(computation, {.in_place = {{1, 0}}}).value();
  CHECK(support::steps_of(executable).find("copy") == std::string::npos);
  CHECK(executable.run(arguments).value() == want);
  const xs::Literal old(want.elements()[1].shape());
  executable.run(support::views_of(arguments), {arguments[1].view(), old.view()}).value();
  CHECK(xs::Literal::tuple({arguments[1], old}) == want);

  CHECK(support::error(xs::compile(computation, {.in_place = {{3, 0}}})) ==
        "compile: in_place pairs input 3 with output 0, but a run has 3 inputs and 2 outputs");
  CHECK(support::error(xs::compile(computation, {.in_place = {{0, 0}}})).starts_with("compile: input 0 is f32[1,9]"));
  CHECK(support::error(xs::compile(computation, {.in_place = {{1, 0}, {1, 0}}})) ==
        "compile: in_place names input 1 or output 0 twice");
}

TEST_CASE("long sums of equal terms do not drift") {
  for (const char* sum : {"f32[] dot(line, line), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
                          "f32[9] dot(line, matrix), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
                          "f32[9,9] dot(matrix, matrix), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
                          "f32[1,9] reduce-window(squares, zero), window={size=1000000x1}, to_apply=sum",
                          "f32[1,9] slice(running), slice={[999999:1000000],[0:9]}"}) {
    CAPTURE(std::string(sum));
    const auto executable = support::compiled(support::reducers + text(R"(ENTRY main {
        x = f32[] parameter(0)  zero = f32[] constant(0)  line = f32[1000000] broadcast(x), dimensions={}
        matrix = f32[1000000,9] broadcast(x), dimensions={}  squares = f32[1000000,9] multiply(matrix, matrix)
        running = f32[1000000,9] reduce-window(squares, zero), window={size=1000000x1 pad=999999_0x0_0}, to_apply=sum
        ROOT y = {} })",
                                                                       xs::Dims{}, xs::Dims{}, sum));
    const xs::Literal total = executable.run({xs::Literal(xs::LiteralView(xs::Tensor<float>::from({0.3F})))}).value();
    xs::detail::for_each_element(
        [](const std::byte* element) {
          CHECK(xs::detail::read_element<float>(element) == doctest::Approx(90000).epsilon(3e-5));
        },
        total.view());
  }
}

TEST_CASE("a running fold by any function takes each result from its neighbour") {
  for (const std::string padding : {"29999_0", "0_29999"}) {
    const auto executable = support::compiled(R"(
      count { a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] negate(b)  ROOT r = s32[] subtract(a, c) }
      ENTRY main { one = s32[] constant(1)  zero = s32[] constant(0)  ones = s32[30000] broadcast(one), dimensions={}
        all = s32[30000] reduce-window(ones, zero), window={size=30000 pad=)" +
                                              padding + R"(}, to_apply=count
        ROOT some = s32[1] slice(all), slice={[100:101]} })");
    CHECK(xs::detail::read_element<int>(executable.run({}).value().view().data) == (padding[0] == '0' ? 29900 : 101));
  }
}

/// A loop over a counter and two arrays of 256 KB, whose body ends with the lines given.
std::string loop_with(const std::string& functions, const std::string& body) {
  const std::string state = "(s32[], f32[512,128], f32[512,128])";
  return functions + text(R"(
    goes_on { s = {} parameter(0)  i = s32[] get-tuple-element(s), index=0  n = s32[] constant(4)  ROOT p = pred[] compare(i, n), direction=LT }
    step { s = {} parameter(0)  i = s32[] get-tuple-element(s), index=0  x = f32[512,128] get-tuple-element(s), index=1
      y = f32[512,128] get-tuple-element(s), index=2  zero = s32[] constant(0)  one = s32[] constant(1)  next = s32[] add(i, one)
      row = f32[1,128] slice(x), slice={[7:8],[0:128]}  {}  ROOT t = {} tuple(next, new_x, new_y) }
    ENTRY main { x = f32[512,128] parameter(0)  y = f32[512,128] parameter(1)  zero = s32[] constant(0)
      first = {} tuple(zero, x, y)  ROOT last = {} while(first), condition=goes_on, body=step })",
                          state, state, body, state, state, state);
}

TEST_CASE("a loop that changes one row of its state needs no second copy of it") {
  const std::string update = "f32[512,128] dynamic-update-slice(x, row, i, zero)";
  const std::string programs[] = {
      loop_with("", "new_x = " + update + "  new_y = f32[512,128] opt-barrier(y)"),
      loop_with(
          text(
              R"(same { s = (f32[512,128], f32[1,128], s32[]) parameter(0)  ROOT x = f32[512,128] get-tuple-element(s), index=0 }
          changed { s = (f32[512,128], f32[1,128], s32[]) parameter(0)  x = f32[512,128] get-tuple-element(s), index=0
            row = f32[1,128] get-tuple-element(s), index=1  i = s32[] get-tuple-element(s), index=2  zero = s32[] constant(0)  ROOT y = {} })",
              update),
          R"(odd = s32[] and(i, one)  given = (f32[512,128], f32[1,128], s32[]) tuple(x, row, i)  new_y = f32[512,128] opt-barrier(y)
                   new_x = f32[512,128] conditional(odd, given, given), branch_computations={same, changed})"),
      loop_with(
          R"(crossed { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] parameter(2)  d = f32[] parameter(3)  ROOT r = (f32[], f32[]) tuple(b, c) })",
          R"(at = s32[1,1] reshape(i)  both = (f32[512,128], f32[512,128]) scatter(x, y, at, row, row), update_window_dims={1}, inserted_window_dims={0},
                     scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=crossed
                   new_x = f32[512,128] get-tuple-element(both), index=0  new_y = f32[512,128] get-tuple-element(both), index=1)")};
  const auto idle =
      support::compiled(loop_with("", "new_x = f32[512,128] opt-barrier(x)  new_y = f32[512,128] opt-barrier(y)"));
  for (const std::string& program : programs) {
    CAPTURE(program);
    CHECK(support::difference_from_walk(program) == "");
    CHECK(support::compiled(program).workspace_bytes() < idle.workspace_bytes() + 100000);
  }
}

TEST_CASE("what a loop would repeat unchanged comes before it") {
  const std::string program =
      loop_with("", R"(turned = f32[512,128] reverse(y), dimensions={0}  same = f32[512,128] multiply(turned, y)
      new_x = f32[512,128] add(x, same)  new_y = f32[512,128] get-tuple-element(s), index=2)");
  CHECK(support::difference_from_walk(program) == "");
  const std::string steps = support::steps_of(support::compiled(program));
  CHECK(steps.find("same: multiply") < steps.find("jump"));
}

TEST_CASE("results that read the same array are computed in one pass") {
  const auto executable =
      support::compiled(R"(ENTRY main { x = f32[900] parameter(0)  a = negate(x)  b = abs(x)  ROOT t = tuple(a, b) })");
  CHECK(support::steps_of(executable) == "b: abs f32[900] with 1 fused op\n");
}

TEST_CASE("a layer of stacked weights is read where it lies") {
  const std::string program =
      R"(ENTRY main { stack = f32[5,200,300] parameter(0)  i = s32[] parameter(1)  zero = s32[] constant(0)
      x = f32[200] parameter(2)  layer = f32[1,200,300] dynamic-slice(stack, i, zero, zero), dynamic_slice_sizes={1,200,300}
      ROOT y = f32[1,300] dot(x, layer), lhs_contracting_dims={0}, rhs_contracting_dims={1} })";
  const xs::Computation computation = support::parsed(program);
  for (unsigned seed = 0; seed < 6; ++seed)
    CHECK(support::difference_from_walk(computation, support::arguments_for(computation.program_shape(), seed)) == "");
  CHECK(support::compiled(program).workspace_bytes() < 20000);
}

TEST_CASE("a row of each of many large arrays does not keep them all alive") {
  std::string lines = "v0 = f32[400,400] parameter(0)\n";
  std::string rows;
  for (int i = 1; i <= 10; ++i) {
    lines +=
        text("v{} = f32[400,400] negate(v{})  r{} = f32[1,400] slice(v{}), slice={[3:4],[0:400]}\n", i, i - 1, i, i);
    rows += text("{}r{}", i == 1 ? "" : ", ", i);
  }
  const std::string program =
      text("ENTRY main { {} ROOT y = f32[10,400] concatenate({}), dimensions={0} }", lines, rows);
  CHECK(support::difference_from_walk(program) == "");
  CHECK(support::compiled(program).workspace_bytes() < 3 * 640000);
}

TEST_CASE("fixed weights are kept once, and not at all if they are borrowed") {
  const xs::Computation computation =
      support::parsed(R"(ENTRY main { x = f32[16,512] parameter(0)  w = f32[512,512] parameter(1)
      ROOT y = f32[16,512] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} })");
  const auto arguments = support::arguments_for(computation.program_shape());
  const xs::Literal want = xs::evaluate(computation, arguments).value();
  const auto compile = [&](std::int64_t budget, bool borrows) {
    return xs::compile(
        computation,
        {.fixed = {{1, xs::Literal(arguments[1].view())}}, .memory_budget = budget, .borrow_fixed = borrows});
  };
  CHECK(compile(1300000, false).value().run({arguments[0]}).value() == want);
  CHECK_FALSE(compile(300000, false).ok());
  CHECK(compile(300000, true).value().run({arguments[0]}).value() == want);
}

TEST_CASE("the bits of floats are summed as the integers that they are cast to") {
  CHECK(
      support::difference_from_walk(R"(sum { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT r = s32[] add(a, b) }
      ENTRY main { x = f32[3,200] parameter(0)  y = f32[3,200] add(x, x)  bits = s32[3,200] bitcast-convert(y)  zero = s32[] constant(0)
        ROOT z = s32[3] reduce(bits, zero), dimensions={1}, to_apply=sum })") == "");
}

TEST_CASE("a select of floats or zero under broadcast conditions keeps every bit that it selects") {
  for (const char* type : {"f32", "f64"}) {
    for (const char* condition : {"and(rows, columns)", "copy(rows)", "copy(columns)", "or(rows, columns)"}) {
      const xs::Computation computation = support::parsed(text(R"(ENTRY main { x = {}[37,70] parameter(0)
          p = pred[37] parameter(1)  q = pred[70] parameter(2)  rows = pred[37,70] broadcast(p), dimensions={0}
          columns = pred[37,70] broadcast(q), dimensions={1}  zero = {}[] constant(0)  zeros = {}[37,70] broadcast(zero)
          ratio = divide(x, zeros)  keep = {}  a = select(keep, x, zeros)  b = select(keep, ratio, zeros)
          ROOT both = tuple(a, b) })",
                                                               type, type, type, condition));
      const auto arguments = support::arguments_for(computation.program_shape());
      CAPTURE(condition);
      check_everywhere(computation, arguments, xs::evaluate(computation, arguments).value(), 0);
    }
  }
}

/// Returns its steps, once it agrees with the walk.
std::string checked_steps(const std::string& lines) {
  CAPTURE(lines);
  const xs::Computation computation = support::parsed("ENTRY main { " + lines + " }");
  const auto arguments = support::arguments_for(computation.program_shape());
  check_everywhere(computation, arguments, xs::evaluate(computation, arguments).value(), 0);
  return support::steps_of(xs::compile(computation).value());
}

TEST_CASE("a map reads a roll of its own operand with no copy") {
  for (const char* type : {"f32", "s8", "f64", "bf16"}) {
    for (const int cut : {1, 40, 130}) {
      const std::string steps = checked_steps(text(R"(p = {}[131,157] parameter(0)  x = add(p, p)
          top = slice(x), slice={[0:{}],[0:157]}  bottom = slice(x), slice={[{}:131],[0:157]}
          left = slice(x), slice={[0:131],[0:{}]}  right = slice(x), slice={[0:131],[{}:157]}
          up = concatenate(bottom, top), dimensions={0}  round = concatenate(right, left), dimensions={1}
          a = maximum(up, round)  ROOT b = subtract(a, x))",
                                                   type, cut, cut, cut, cut));
      CHECK(steps.find("concatenate") == std::string::npos);
    }
  }
  CHECK(checked_steps(R"(x = f32[70,70] parameter(0)  t = transpose(x), dimensions={1,0}
      c = concatenate(x, t), dimensions={1}  ROOT y = negate(c))")
            .find("concatenate") != std::string::npos);
}

TEST_CASE("the rounds of a hash, and near misses") {
  for (const char* last : {"xor(r, s)", "xor(r, y)", "add(r, s)"})
    for (const char* kept : {"s", "x"})
      checked_steps(
          text(R"(p = u32[1003] parameter(0)  y = u32[1003] parameter(1)  a = u32[] constant(13)  b = u32[] constant(19)
          by = u32[1003] broadcast(a)  rest = u32[1003] broadcast(b)  x = multiply(p, y)  s = add(y, x)
          high = shift-left(x, by)  low = shift-right-logical(x, rest)  r = or(high, low)  m = {}  ROOT z = subtract(m, {}))",
               last, kept));
}

TEST_CASE("the sign of an index is tested only if it may have one") {
  const auto tests_sign = [](const char* index) {
    return checked_steps(text(R"(x = s32[5000] parameter(0)  i = s32[5000] iota(), iota_dimension=0
        zero = s32[] constant(0)  zeros = s32[5000] broadcast(zero)  large = s32[] constant(100000000)  n = s32[5000] broadcast(large)
        tiny = s8[5000] convert(i)  k = s32[5000] {}  below = compare(k, zeros), direction=LT  ROOT y = select(below, n, k))",
                              index))
               .find("select") != std::string::npos;
  };
  for (const char* index : {"maximum(x, zeros)", "clamp(zeros, x, n)", "add(i, n)", "minimum(i, n)"})
    CHECK(!tests_sign(index));
  for (const char* index : {"minimum(x, zeros)", "clamp(x, x, n)", "multiply(i, n)", "convert(tiny)", "subtract(i, n)"})
    CHECK(tests_sign(index));
  for (const int count : {8, 9, 64})
    CHECK((checked_steps(
               text(R"(i = u64[5000] iota(), iota_dimension=0  c = u64[] constant({})  by = u64[5000] broadcast(c)
        ROOT y = shift-right-logical(i, by))",
                    count + 4))
               .find("shift-right") == std::string::npos) == (count > 8));
}

TEST_CASE("a few elementwise steps on a large state are written out, and no other loop") {
  const auto jumps = [](int start, int limit, int stride, const char* direction, const char* update) {
    const std::string program = text(R"(
      test { s = (f32[5000], s32[]) parameter(0)  i = get-tuple-element(s), index=1  n = s32[] constant({})  ROOT p = compare(i, n), direction={} }
      body { s = (f32[5000], s32[]) parameter(0)  i = get-tuple-element(s), index=1  x = get-tuple-element(s), index=0
        d = s32[] constant({})  j = add(i, d)  f = f32[] convert(i)  all = f32[5000] broadcast(f)  y = {}  z = add(y, all)  ROOT t = tuple(z, j) }
      ENTRY main { x = f32[5000] parameter(0)  i = s32[] constant({})  s = tuple(x, i)  ROOT w = while(s), condition=test, body=body })",
                                     limit, direction, stride, update, start);
    CHECK(support::difference_from_walk(program) == "");
    return support::steps_of(support::compiled(program)).find("jump") != std::string::npos;
  };
  CHECK((!jumps(2, 7, 1, "LT", "negate(x)") && !jumps(-1, 2, 1, "LT", "negate(x)")));
  CHECK((!jumps(2, 7, 2, "LT", "negate(x)") && !jumps(2, 7, 1, "LE", "negate(x)")));
  CHECK((jumps(2, 11, 1, "LT", "negate(x)") && jumps(7, 2, 1, "LT", "negate(x)")));
  CHECK(jumps(2, 7, 1, "LT", "reverse(x), dimensions={0}"));
}

}  // namespace
}  // namespace kernel_tests
