// libFuzzer's entry points for the target that the variable FUZZ_TARGET names. tools/fuzz builds and runs this.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "fuzz/mutate.hpp"
#include "fuzz/targets.hpp"

namespace {

const fuzz::Target& chosen_target() {
  static const std::map<std::string, const fuzz::Target*> targets = {
      {"shape_text", &fuzz::shape_text},   {"proto", &fuzz::proto}, {"npy", &fuzz::npy},
      {"deflated", &fuzz::deflated},       {"hlo", &fuzz::hlo},     {"stablehlo", &fuzz::stablehlo},
      {"safetensors", &fuzz::safetensors},
  };
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const fuzz::Target& target = *targets.at(name == nullptr ? "hlo" : name);
  return target;
}

}  // namespace

/// Writes the seeds to the folder that FUZZ_SEEDS names.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* const folder = std::getenv("FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : chosen_target().seeds())
    std::ofstream(folder + ("/seed-" + std::to_string(number++)), std::ios::binary) << seed;
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// Half of the edits are libFuzzer's own.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  if (seed % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  static std::mt19937 random(seed);
  std::string text(reinterpret_cast<const char*>(data), size);
  fuzz::mutate_word(text, random);
  return text.copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target().check({reinterpret_cast<const char*>(data), size});
  return 0;
}
