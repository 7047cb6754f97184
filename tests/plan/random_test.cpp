#include <doctest/doctest.h>

#include <cstdlib>

#include "exec/support.hpp"
#include "plan/random_program.hpp"

namespace xs = xshape;

// Set XSHAPE_RANDOM_PROGRAMS for a longer search.
TEST_CASE(
    "a random program gives the reference walk's values on every instruction set, with fixed parameters and in place "
    "too") {
  const char* requested = std::getenv("XSHAPE_RANDOM_PROGRAMS");
  const unsigned long programs = requested != nullptr ? std::strtoul(requested, nullptr, 10) : 300;
  for (unsigned seed = 0; seed < programs; ++seed) {
    const std::string text = random_program::Writer(seed).module();
    CAPTURE(seed);
    CAPTURE(text);
    const xs::Computation computation = xs::parse_hlo(text).value();
    const auto arguments = support::arguments_for(computation.program_shape(), seed);
    const xs::Literal want = xs::evaluate(computation, arguments).value();

    using enum xs::InstructionSet;
    for (const xs::InstructionSet set : {portable, sse2, avx2, avx512, neon}) {
      if (!xs::is_available(set)) continue;
      CAPTURE(std::string(xs::name_of(set)));
      xs::cap_instruction_set(set);
      const xs::Executable executable = xs::compile(computation).value();
      xs::uncap_instruction_set();
      REQUIRE(support::difference(executable.run(arguments).value(), want) == "");
    }

    xs::CompileOptions options;
    const auto outputs = want.leaves();
    for (std::int64_t input = 0, output = 0; output < outputs.size() && input < 3; ++output)
      for (std::int64_t i = input; i < 3; ++i)
        if (outputs[output].shape() == arguments[i].view().shape()) {
          options.in_place.push_back({i, output});
          input = i + 1;
          break;
        }
    REQUIRE(support::difference(xs::compile(computation, options).value().run(arguments).value(), want) == "");

    const xs::Executable bound = xs::compile(computation, {.fixed = {{1, arguments[1].view()}}}).value();
    for (int run = 0; run < 2; ++run)
      REQUIRE(support::difference(bound.run({arguments[0], arguments[2]}).value(), want) == "");
  }
}
