#include <doctest/doctest.h>

#include <array>
#include <vector>

#include "exec/support.hpp"

namespace executable_test {

using namespace support;
using Floats = std::vector<float>;

const std::string product_and_sum = R"(
  ENTRY main {
    a = f32[2,2] parameter(0)
    b = f32[2,2] parameter(1)
    product = f32[2,2] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    total = f32[2,2] add(a, b)
    ROOT both = (f32[2,2], f32[2,2]) tuple(product, total)
  })";

struct Matrices {
  Floats a{1, 2, 3, 4};
  Floats b{5, 6, 7, 8};
  Floats product = Floats(4);
  Floats total = Floats(4);
  const Floats right_product{19, 22, 43, 50};
  const Floats right_total{6, 8, 10, 12};
  xs::Executable executable = compiled(product_and_sum);

  static xs::LiteralView square(Floats& values) { return view_of(values, {2, 2}); }
  std::array<xs::LiteralView, 2> inputs() { return {square(a), square(b)}; }
  std::array<xs::LiteralView, 2> outputs() { return {square(product), square(total)}; }
};

TEST_CASE_FIXTURE(Matrices, "a run writes each array of the result") {
  executable.run(inputs(), outputs()).value();
  CHECK(product == right_product);
  CHECK(total == right_total);
}

TEST_CASE_FIXTURE(Matrices, "outputs may be the inputs, in either order") {
  executable.run(inputs(), {square(b), square(a)}).value();
  CHECK(b == right_product);
  CHECK(a == right_total);
}

TEST_CASE("a wide value is never kept in an output that is aligned only for narrow ones") {
  const xs::Executable executable = compiled(R"(ENTRY m {
    x = f32[2] parameter(0)
    wide = f64[1] custom-call(x), custom_call_target="fill"
    narrow = f32[1] convert(wide)
    ROOT y = concatenate(narrow, narrow), dimensions={0}
  })");
  const auto fill = [](const xs::CustomCall& call) {
    REQUIRE(reinterpret_cast<std::uintptr_t>(call.outputs[0].data) % 8 == 0);
    *reinterpret_cast<double*>(call.outputs[0].data) = 3;
  };
  std::vector<float> x(2), memory(3);
  executable.run({view_of(x, {2})}, {view_of(memory, {2}, 1)}, {.custom_calls = {{"fill", fill}}}).value();
  CHECK(memory == std::vector<float>{0, 3, 3});
}

TEST_CASE_FIXTURE(Matrices, "an output may overlap parts of two inputs") {
  Floats both{1, 2, 3, 4, 5, 6, 7, 8};
  executable.run({view_of(both, {2, 2}), view_of(both, {2, 2}, 4)}, {square(product), view_of(both, {2, 2}, 1)})
      .value();
  CHECK(product == right_product);
  CHECK(both == Floats{1, 6, 8, 10, 12, 6, 7, 8});
}

TEST_CASE_FIXTURE(Matrices, "views may be transposed, reversed or spaced out") {
  Floats transposed{1, 3, 2, 4};
  Floats reversed{8, 7, 6, 5};
  Floats spaced(8, -1);
  executable
      .run({view_of(transposed, {2, 2}, 0, {1, 2}), view_of(reversed, {2, 2}, 3, {-2, -1})},
           {view_of(spaced, {2, 2}, 0, {4, 2}), square(transposed)})
      .value();
  CHECK(spaced == Floats{19, -1, 22, -1, 43, -1, 50, -1});
  CHECK(transposed == right_total);
}

TEST_CASE_FIXTURE(Matrices, "views need not be aligned") {
  alignas(8) std::byte bytes[17];
  std::memcpy(bytes + 1, a.data(), 16);
  const auto odd = xs::LiteralView::row_major(xs::ElementType::f32, bytes + 1, {2, 2});
  executable.run({odd, square(b)}, {odd, square(total)}).value();
  std::memcpy(product.data(), bytes + 1, 16);
  CHECK(product == right_product);
}

TEST_CASE_FIXTURE(Matrices, "wrong views are refused by name, and nothing is written") {
  xs::LiteralView integers = square(b);
  integers.type = xs::ElementType::s32;
  xs::LiteralView null = square(b);
  null.data = nullptr;
  CHECK(error(executable.run({square(a)}, outputs())) == "run: the computation has 2 inputs, but 1 were given");
  CHECK(error(executable.run({square(a), integers}, outputs())) ==
        "run: input 1 is s32[2,2], but the computation needs f32[2,2]");
  CHECK(error(executable.run(inputs(), {square(product), view_of(total, {4})})) ==
        "run: output 1 is f32[4], but the computation needs f32[2,2]");
  CHECK(error(executable.run({square(a), null}, outputs())) == "run: input 1 has no data");
  CHECK(error(executable.run({square(a), view_of(b, {2, 2}, 0, {1})}, outputs())) ==
        "run: input 1 has 2 sizes but 1 strides");
  CHECK(error(executable.run(inputs(), {square(total), square(total)})) == "run: outputs 0 and 1 overlap");
  CHECK(error(executable.run(inputs(), {square(product), view_of(total, {2, 2}, 0, {0, 1})})) ==
        "run: output 1 has the strides {0,1}, so its elements overlap");
  CHECK(error(executable.run(inputs(), {square(product), view_of(total, {2, 2}, 0, {1, 1})})) ==
        "run: output 1 has the strides {1,1}, so its elements overlap");
  CHECK(error(executable.run(inputs(), {square(total), view_of(total, {2, 2}, 0, {1, 2})})) ==
        "run: outputs 0 and 1 overlap");
  CHECK(product == Floats(4));
  CHECK(total == Floats(4));
}

TEST_CASE_FIXTURE(Matrices, "wrong literals are refused by name") {
  const xs::Literal matrix(square(a));
  CHECK(error(executable.run({matrix})) == "run: the computation has 2 parameters, but 1 arguments were given");
  CHECK(error(executable.run({matrix, xs::Literal::tuple({matrix})})) ==
        "run: argument 1 is (f32[2,2]), but the computation needs f32[2,2]");
}

TEST_CASE_FIXTURE(Matrices, "the caller's workspace may start anywhere and hold anything, but must be large enough") {
  const std::int64_t size = executable.workspace_bytes();
  for (const std::int64_t start : {0, 1, 63}) {
    std::vector<std::byte> memory(static_cast<std::size_t>(start + size), std::byte{0xFF});
    Floats state = a;
    executable.run({square(state), square(b)}, {square(state), square(total)}, {memory.data() + start, size}).value();
    CHECK(state == right_product);
  }
  std::vector<std::byte> small(10);
  CHECK(error(executable.run(inputs(), outputs(), small)).starts_with("run: the workspace has 10 bytes"));
}

TEST_CASE_FIXTURE(Matrices, "a copy outlives the original, and an empty Executable refuses to run") {
  const xs::Executable copy = executable;
  executable = xs::Executable();
  copy.run(inputs(), outputs()).value();
  CHECK(product == right_product);
  CHECK(error(executable.run(inputs(), outputs())) == "the Executable is empty: get one from compile");
  CHECK(error(xs::compile(xs::Computation())) == "compile: the computation is empty");
  CHECK(error(xs::compile(xs::Result<xs::Computation>(xs::Error("earlier")))) == "earlier");
}

TEST_CASE_FIXTURE(Matrices, "a fixed parameter is copied, and leaves the program shape") {
  executable = compiled(product_and_sum, {.fixed = {{0, square(a)}}});
  a = Floats(4);
  CHECK(xs::to_string(executable.program_shape()) == "(b: f32[2,2]) -> (f32[2,2], f32[2,2])");
  executable.run({square(b)}, outputs()).value();
  CHECK(product == right_product);
}

TEST_CASE_FIXTURE(Matrices, "a wrong fixed parameter is refused") {
  const xs::Computation computation = parsed(product_and_sum);
  CHECK(error(xs::compile(computation, {.fixed = {{2, square(a)}}})) ==
        "compile: parameter 2 cannot be fixed: the computation has 2");
  CHECK(error(xs::compile(computation, {.fixed = {{1, square(a)}, {1, square(a)}}})) ==
        "compile: parameter 1 is fixed twice");
  CHECK(error(xs::compile(computation, {.fixed = {{0, view_of(a, {4})}}})) ==
        "compile: parameter 0 is f32[2,2], and cannot be fixed to this view of f32[4]");
}

TEST_CASE("many outputs may be the inputs, in any order") {
  constexpr std::int64_t count = 101;
  std::string text = "ENTRY main {\n";
  std::string results;
  for (std::int64_t i = 0; i < count; ++i) {
    text += xs::detail::format("x{} = f32[] parameter({})  y{} = f32[] negate(x{})\n", i, i, i, i);
    results += xs::detail::format("{}y{}", i == 0 ? "" : ", ", i);
  }
  Floats values(count);
  Floats want(count);
  xs::Vector<xs::LiteralView> inputs;
  xs::Vector<xs::LiteralView> outputs;
  for (std::size_t i = 0; i < count; ++i) {
    want[i * 17 % count] = -(values[i * 40 % count] = static_cast<float>(i));
    inputs.push_back(view_of(values, {}, static_cast<std::int64_t>(i * 40 % count)));
    outputs.push_back(view_of(values, {}, static_cast<std::int64_t>(i * 17 % count)));
  }
  const xs::Executable executable = compiled(text + "ROOT all = tuple(" + results + ") }");
  executable.run(inputs, outputs).value();
  CHECK(values == want);
  outputs[90] = outputs[7];
  CHECK(error(executable.run(inputs, outputs)) == "run: outputs 7 and 90 overlap");
}

TEST_CASE("a result may be a parameter, a constant, empty, or the same value twice") {
  CHECK(difference_from_walk(R"(
    ENTRY main {
      p = (f32[3], (s8[0,2], token[])) parameter(0)
      x = f32[3] get-tuple-element(p), index=0
      rest = (s8[0,2], token[]) get-tuple-element(p), index=1
      c = f32[3] constant({1, 2, 3})
      y = f32[3] add(x, c)
      ROOT all = (f32[3], f32[3], f32[3], (s8[0,2], token[]), f32[3]) tuple(x, c, y, rest, y)
    })") == "");
}

TEST_CASE("memory beyond the budget is refused before it is allocated") {
  const auto outer_product = [](const char* size) {
    return parsed(xs::detail::format(R"(
      ENTRY main {
        x = f32[{},1] parameter(0)
        all = f32[{},{}] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}
        ROOT one = f32[1,1] slice(all), slice={[0:1], [0:1]}
      })",
                                     size, size, size));
  };
  CHECK(xs::compile(outer_product("1000"), {.memory_budget = 5'000'000}).ok());
  CHECK(error(xs::compile(outer_product("1000"), {.memory_budget = 3'000'000}))
            .ends_with("but the memory budget is 3000000 bytes"));
  CHECK(xs::Text(error(xs::compile(outer_product("1000000000")))).contains("memory budget"));

  const xs::Executable executable = xs::compile(outer_product("1000")).value();
  CHECK(error(executable.run(arguments_for(executable.program_shape()), {.memory_budget = 1000}))
            .ends_with("but the memory budget is 1000 bytes"));
}

}  // namespace executable_test
