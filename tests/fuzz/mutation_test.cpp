#include <doctest/doctest.h>

#include <random>

#include "fuzz/mutate.hpp"
#include "fuzz/targets.hpp"

namespace {

std::string mutated(std::string input, const std::string& donor, std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !input.empty(); --edits) {
    const std::size_t at = random() % input.size();
    switch (random() % 12) {
      case 0: input[at] = static_cast<char>(random()); break;
      case 1: input.erase(at, 1 + random() % 8); break;
      case 2: input.insert(at, donor.substr(random() % donor.size(), 12)); break;
      case 3: input.resize(at); break;
      default: fuzz::mutate_word(input, random);
    }
  }
  return input;
}

void try_mutants(const fuzz::Target& target, int count) {
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) {
    CAPTURE(seed);
    REQUIRE(target.check(seed));
  }
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < count; ++i) {
    const std::string& seed = seeds[random() % seeds.size()];
    const std::string& donor = seeds[random() % seeds.size()];
    const std::string input = mutated(seed, donor, random);
    CAPTURE(input);
    REQUIRE_NOTHROW(accepted += target.check(input) ? 1 : 0);
  }
  CHECK(accepted > count / 50);
  CHECK(accepted < count);
}

}  // namespace

TEST_CASE("mutated shape text is refused or survives a round trip") { try_mutants(fuzz::shape_text, 20'000); }
TEST_CASE("a mutated proto is refused or survives a round trip") { try_mutants(fuzz::proto, 20'000); }
TEST_CASE("a mutated npy or npz file is refused or survives a round trip") { try_mutants(fuzz::npy, 20'000); }
TEST_CASE("mutated HLO text is refused or survives a round trip and a run") { try_mutants(fuzz::hlo, 4'000); }
TEST_CASE("a mutated compressed archive is refused or inflated") { try_mutants(fuzz::deflated, 5'000); }
TEST_CASE("a mutated safetensors file is refused or survives a round trip") { try_mutants(fuzz::safetensors, 10'000); }
TEST_CASE("mutated StableHLO text is refused or survives a round trip and a run") {
  try_mutants(fuzz::stablehlo, 2'000);
}
