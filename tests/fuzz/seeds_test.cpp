#include <gmock/gmock.h>

#include <random>

#include "fuzz/target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::fuzz {
namespace {

TEST(Fuzz, EachTargetAcceptsItsSeedsAndRefusesOrAcceptsThemDamaged) {
  constexpr int kRounds = 100;
  ASSERT_FALSE(targets().empty());
  for (const Target& target : targets()) {
    std::mt19937 random(1);
    for (const std::string& seed : target.seeds()) {
      SCOPED_TRACE(target.name + ": " + printable(seed));
      EXPECT_NO_THROW(target.read(seed));
      for (int round = 0; round < kRounds; ++round) {
        std::string input = seed.substr(0, round % 4 == 0 ? 1 + random() % seed.size() : seed.size());
        input[random() % input.size()] = static_cast<char>(random());
        EXPECT_NO_THROW(target.accepts(input)) << printable(input);
      }
    }
  }
}

}  // namespace
}  // namespace trailkeep::fuzz
