// The time of one run of programs so small that the interpreter's own overhead is most of it.
#include <cstdio>
#include <string_view>

#include "timing.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/hlo/parse.hpp"

namespace xs = xshape;

namespace {

constexpr std::string_view chain = R"(HloModule chain
ENTRY main {
  x = f32[16] parameter(0)
  y = f32[16] parameter(1)
  a = f32[16] multiply(x, y)
  b = f32[16] add(a, x)
  c = f32[16] tanh(b)
  d = f32[16] subtract(c, y)
  e = f32[16] abs(d)
  f = f32[16] sqrt(e)
  g = f32[16] maximum(f, x)
  h = f32[16] negate(g)
  i = f32[16] exponential(h)
  ROOT j = f32[16] divide(a, i)
})";

constexpr std::string_view classifier = R"(HloModule classifier
sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }
largest { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] maximum(a, b) }
ENTRY main {
  x = f32[16] parameter(0)
  w = f32[16,16] parameter(1)
  zero = f32[] constant(0)
  lowest = f32[] constant(-inf)
  product = f32[16] dot(x, w), lhs_contracting_dims={0}, rhs_contracting_dims={0}
  total = f32[16] add(product, x)
  logits = f32[16] tanh(total)
  top = f32[] reduce(logits, lowest), dimensions={0}, to_apply=largest
  tops = f32[16] broadcast(top), dimensions={}
  shifted = f32[16] subtract(logits, tops)
  powers = f32[16] exponential(shifted)
  whole = f32[] reduce(powers, zero), dimensions={0}, to_apply=sum
  wholes = f32[16] broadcast(whole), dimensions={}
  ROOT shares = f32[16] divide(powers, wholes)
})";

void time_runs(const char* title, std::string_view text) {
  const xs::Executable executable = xs::compile(xs::parse_hlo(text)).value();
  xs::Vector<xs::Literal> arguments;
  xs::Vector<xs::LiteralView> inputs;
  for (const xs::DynShape& shape : executable.program_shape().parameters) {
    const xs::Literal quarter = xs::Literal::scalar(0.25F);
    const xs::LiteralView all{shape.element_type(), quarter.view().data, shape.sizes(),
                              xs::Dims::filled(shape.rank(), 0)};
    inputs.push_back(arguments.push_back(xs::Literal(all)).view());
  }
  const xs::Literal result(executable.program_shape().result);
  const xs::Vector<xs::LiteralView> outputs = result.leaves();
  const xs::RunOptions options;

  const auto run = benchmarks::repeated([&] { executable.run(inputs, outputs, options).value(); });
  std::printf("%-52s %6.0f ns\n", title, 1e9 * benchmarks::best_seconds({run}, 0.3)[0]);
}

}  // namespace

int main() {
  time_runs("ten elementwise ops on f32[16]", chain);
  time_runs("ten ops on f32[16]: a dense layer and a softmax", classifier);
}
