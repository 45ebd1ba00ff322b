// What libFuzzer calls, in a program that has one target.
#include <fmt/core.h>

#include <cstdint>
#include <fstream>

#include "fuzz/target.h"

using trailkeep::fuzz::targets;

// libFuzzer skips options with two dashes. --seeds=FOLDER writes the seeds there before it looks.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  constexpr std::string_view kOption = "--seeds=";
  for (const std::string_view argument : std::span(*arguments, static_cast<size_t>(*count))) {
    if (!argument.starts_with(kOption)) continue;
    int number = 0;
    for (const std::string& seed : targets().at(0).seeds())
      std::ofstream(fmt::format("{}/seed-{}", argument.substr(kOption.size()), ++number)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  targets().at(0).accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
