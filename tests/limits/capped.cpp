#include "limits/capped.h"

#include <fmt/core.h>

#include "trailkeep/base/text.h"

namespace trailkeep::test {

// The kernel would count this program's own peak towards that of a direct child, so `time` measures it.
Capped::Capped(Lines command, const std::string& folder) {
  if (kBuildType != "Sanitized") {
    command.insert(command.begin(),
                   {"prlimit", "--data=400000000", kBuildType == "Release" ? "--cpu=30" : "--cpu=90", "time",
                    "-qf", "%M %U+%S", "-o", notes_ / "usage", "setpriv", "--pdeathsig=KILL"});
  }
  process_.emplace(command, Launch{.folder = folder});
}

Outcome Capped::wait() {
  Outcome outcome = process_->wait(std::chrono::minutes(10));
  if (kBuildType == "Sanitized") return outcome;
  const std::string usage(trim(contents_of(notes_ / "usage")));
  EXPECT_LT(std::stol(usage), 128 * 1024) << outcome.err;
  if (std::getenv("TRAILKEEP_SHOW_USAGE") != nullptr)
    fmt::print("kB and CPU seconds: {}; exit code {}\n", usage, outcome.exit_code);
  return outcome;
}

std::string times(size_t count, std::string_view text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string numbered(size_t count, std::string_view pattern) {
  std::string all;
  for (size_t i = 0; i < count; ++i) all += fmt::format(fmt::runtime(pattern), i, i + 1);
  return all;
}

}  // namespace trailkeep::test
