#include <doctest/doctest.h>

#include "exec/allocations.hpp"
#include "exec/support.hpp"
#include "plan/random_program.hpp"

namespace allocation_test {

using namespace support;

long allocations_in_first_run(const xs::Executable& executable) {
  const auto arguments = arguments_for(executable.program_shape());
  const xs::Literal result(executable.program_shape().result);
  const auto inputs = views_of(arguments);
  const auto outputs = result.leaves();
  return allocations::during([&] { executable.run(inputs, outputs).value(); });
}

TEST_CASE("allocations are counted") {
  const xs::Executable executable = compiled(network);
  const auto arguments = arguments_for(executable.program_shape());
  CHECK(allocations::during([&] { executable.run(arguments).value(); }) > 0);
}

TEST_CASE("a run allocates nothing, not even the first") {
  CHECK(allocations_in_first_run(compiled(network)) == 0);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    CHECK(allocations_in_first_run(xs::compile(xs::parse_hlo(random_program::Writer(seed).module())).value()) == 0);
  }
}

TEST_CASE("ops that have no kernel allocate nothing either") {
  CHECK(allocations_in_first_run(compiled(reducers + R"(
    less { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = pred[] compare(a, b), direction=LT }
    ENTRY main {
      x = f32[30,30] parameter(0)
      i = s32[5,1] parameter(1)
      sorted = f32[30,30] sort(x), dimensions={1}, to_apply=less
      rows = f32[5,30] gather(sorted, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
                                          index_vector_dim=1, slice_sizes={1,30}
      added = f32[30,30] scatter(x, i, rows), update_window_dims={1}, inserted_window_dims={0},
                                              scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
      factor = f32[30,30] cholesky(added), lower=true
      solved = f32[30,30] triangular-solve(factor, x), left_side=true, lower=true, transpose_a=NO_TRANSPOSE
      ROOT spectrum = c64[30,16] fft(solved), fft_type=RFFT, fft_length={30}
    })")) == 0);
}

TEST_CASE("a run in place, or at a size that was seen before, allocates nothing") {
  const xs::Executable executable = compiled("ENTRY main { x = f32[?] parameter(0)  ROOT y = f32[?] negate(x) }");
  std::vector<float> values{1, 2, 3};
  const xs::LiteralView two = view_of(values, {2});
  const xs::LiteralView three = view_of(values, {3});
  const auto run_both = [&] {
    executable.run({two}, {two}).value();
    executable.run({three}, {three}).value();
  };
  run_both();
  CHECK(allocations::during(run_both) == 0);
}

}  // namespace allocation_test
