// What the tests of Executable share: made-up arguments, and comparison with the reference walk.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "difference.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/hlo/parse.hpp"

namespace support {

namespace xs = xshape;

/// Whole numbers from -4 to 4 (from 0 if unsigned), times `scale` if they are floats.
inline xs::Vector<xs::Literal> arguments_for(const xs::ProgramShape& program, unsigned seed = 1, double scale = 1) {
  std::mt19937 random(seed);
  xs::Vector<xs::Literal> arguments;
  for (const xs::DynShape& shape : program.parameters) {
    for (const xs::LiteralView& leaf : arguments.push_back(xs::Literal(shape)).leaves()) {
      const auto fill = [&](std::byte* element) {
        const double value = (static_cast<double>(random() % 9) - 4) * (xs::is_floating(leaf.type) ? scale : 1);
        xs::detail::store(leaf.type, element, xs::detail::Number::of_double(value));
      };
      xs::detail::for_each_element(fill, leaf);
    }
  }
  return arguments;
}

inline xs::Vector<xs::LiteralView> views_of(const xs::Vector<xs::Literal>& literals) {
  xs::Vector<xs::LiteralView> views;
  for (const xs::Literal& literal : literals) views.append(literal.leaves());
  return views;
}

/// Row-major unless `strides` are given.
inline xs::LiteralView view_of(std::vector<float>& values, const xs::Dims& sizes, std::int64_t first = 0,
                               const xs::Dims& strides = {}) {
  return {xs::ElementType::f32, reinterpret_cast<std::byte*>(values.data() + first), sizes,
          strides.empty() ? xs::detail::row_major_strides(sizes) : strides};
}

template <class T>
std::string error(const xs::Result<T>& result) {
  return result.error().message();
}

inline xs::Computation parsed(const std::string& functions) {
  return xs::parse_hlo("HloModule m\n" + functions).value();
}

inline xs::Executable compiled(const std::string& functions, const xs::CompileOptions& options = {}) {
  return xs::compile(parsed(functions), options).value();
}

/// Runs twice, so that what the first run leaves in the workspace would show.
inline std::string difference_from_walk(const xs::Computation& computation, const xs::Vector<xs::Literal>& arguments,
                                        double tolerance = 0) {
  const xs::Literal want = xs::evaluate(computation, arguments).value();
  const xs::Executable executable = xs::compile(computation).value();
  const std::string first = difference(executable.run(arguments).value(), want, tolerance);
  return first.empty() ? difference(executable.run(arguments).value(), want, tolerance) : first;
}

inline std::string difference_from_walk(const std::string& functions, double tolerance = 0) {
  const xs::Computation computation = parsed(functions);
  return difference_from_walk(computation, arguments_for(computation.program_shape()), tolerance);
}

/// The names of the steps, one a line.
inline std::string steps_of(const xs::Executable& executable, const xs::RunOptions& options = {}) {
  const auto arguments = arguments_for(executable.program_shape());
  const xs::Literal result(executable.program_shape().result);
  std::string names;
  for (const xs::StepTime& step : executable.profile(views_of(arguments), result.leaves(), options).value())
    names += std::string(step.name) + "\n";
  return names;
}

inline const std::string reducers = R"(
  sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }
  largest { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] maximum(b, a) }
)";

/// Every kind of kernel, at sizes that threads share.
inline const std::string network = reducers + R"(
  ENTRY main {
    image = f32[2,30,30,8] parameter(0)
    filters = f32[3,3,8,40] parameter(1)
    bias = f32[40] parameter(2)
    weights = f32[40,150] parameter(3)
    zero = f32[] constant(0)
    lowest = f32[] constant(-inf)
    conv = f32[2,30,30,40] convolution(image, filters), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
    biases = f32[2,30,30,40] broadcast(bias), dimensions={3}
    biased = f32[2,30,30,40] add(conv, biases)
    active = f32[2,30,30,40] tanh(biased)
    pooled = f32[2,15,15,40] reduce-window(active, lowest), window={size=1x2x2x1 stride=1x2x2x1}, to_apply=largest
    rows = f32[450,40] reshape(pooled)
    logits = f32[450,150] dot(rows, weights), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    top = f32[450] reduce(logits, lowest), dimensions={1}, to_apply=largest
    tops = f32[450,150] broadcast(top), dimensions={0}
    shifted = f32[450,150] subtract(logits, tops)
    powers = f32[450,150] exponential(shifted)
    total = f32[450] reduce(powers, zero), dimensions={1}, to_apply=sum
    totals = f32[450,150] broadcast(total), dimensions={0}
    shares = f32[450,150] divide(powers, totals)
    ROOT turned = f32[150,450] transpose(shares), dimensions={1,0}
  })";

/// Causal, with 2 sequences of 150 positions and 3 heads.
inline const std::string attention = reducers + R"(
  ENTRY main {
    q = f32[2,150,3,4] parameter(0)
    k = f32[2,150,3,4] parameter(1)
    v = f32[2,150,3,4] parameter(2)
    zero = f32[] constant(0)
    lowest = f32[] constant(-inf)
    scores = f32[2,3,150,150] dot(q, k), lhs_batch_dims={0,2}, lhs_contracting_dims={3},
                                         rhs_batch_dims={0,2}, rhs_contracting_dims={3}
    query = s32[2,3,150,150] iota(), iota_dimension=2
    key = s32[2,3,150,150] iota(), iota_dimension=3
    visible = pred[2,3,150,150] compare(key, query), direction=LE
    hidden = f32[2,3,150,150] broadcast(lowest), dimensions={}
    masked = f32[2,3,150,150] select(visible, scores, hidden)
    top = f32[2,3,150] reduce(masked, lowest), dimensions={3}, to_apply=largest
    tops = f32[2,3,150,150] broadcast(top), dimensions={0,1,2}
    shifted = f32[2,3,150,150] subtract(masked, tops)
    powers = f32[2,3,150,150] exponential(shifted)
    total = f32[2,3,150] reduce(powers, zero), dimensions={3}, to_apply=sum
    totals = f32[2,3,150,150] broadcast(total), dimensions={0,1,2}
    shares = f32[2,3,150,150] divide(powers, totals)
    heads = f32[2,3,150,4] dot(shares, v), lhs_batch_dims={0,1}, lhs_contracting_dims={3},
                                           rhs_batch_dims={0,2}, rhs_contracting_dims={1}
    ROOT y = f32[2,150,3,4] transpose(heads), dimensions={0,2,1,3}
  })";

/// Sums whose rounding would show a change of order.
inline const std::string long_sums = reducers + R"(
  ENTRY main {
    x = f32[301,707] parameter(0)
    v = f32[301] parameter(1)
    zero = f32[] constant(0)
    all = f32[] reduce(x, zero), dimensions={0,1}, to_apply=sum
    rows = f32[301] reduce(x, zero), dimensions={1}, to_apply=sum
    columns = f32[707] reduce(x, zero), dimensions={0}, to_apply=sum
    weighted = f32[707] dot(v, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    again = f32[301] dot(x, weighted), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT sums = (f32[], f32[301], f32[707], f32[301]) tuple(all, rows, columns, again)
  })";

}  // namespace support
