// libFuzzer's entry points for the target that FUZZ_TARGET names. tools/fuzz builds and runs this.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/mutate.hpp"
#include "fuzz/targets.hpp"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET hlo
#endif

/// Writes the seeds to the folder that FUZZ_SEEDS names.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* const folder = std::getenv("FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : fuzz::FUZZ_TARGET.seeds())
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
  fuzz::FUZZ_TARGET.check({reinterpret_cast<const char*>(data), size});
  return 0;
}
