// Inputs that once ended in a crash, each made again from a seed.
#include <gmock/gmock.h>

#include <algorithm>

#include "fuzz/target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::fuzz {
namespace {

using namespace std::string_literals;

struct Damage {
  std::string piece;
  std::string replacement;
};

void expect_refused(std::string_view name, const std::vector<Damage>& damages) {
  const Target& target = *std::ranges::find(targets(), name, &Target::name);
  const std::vector<std::string> seeds = target.seeds();
  for (const Damage& damage : damages) {
    const auto seed =
        std::ranges::find_if(seeds, [&](const std::string& it) { return it.find(damage.piece) != it.npos; });
    ASSERT_NE(seed, seeds.end()) << printable(damage.piece);
    std::string input = *seed;
    input.replace(input.find(damage.piece), damage.piece.size(), damage.replacement);
    EXPECT_FALSE(target.accepts(input)) << printable(damage.replacement);
  }
}

TEST(FuzzFinds, ValuesThatNoServerSendsAreRefused) {
  expect_refused("pgoutput", {{"\6\\x00ff", "\0"s},
                              {"\6\\x00ff", "\1\\"},
                              {"\x0A"
                               "10:00:00.5",
                               "\x13"
                               "10:00:00.5000000001"}});
}

TEST(FuzzFinds, MessagesOutOfOrderOrWithTheWrongImageAreRefused) {
  const std::string next(kNextPart);
  expect_refused("pgoutput", {{next + "C", next + "B"}, {next + "I", next + "D"}});
}

TEST(FuzzFinds, AStatusWithHalfAPositionIsRefused) { expect_refused("control", {{R"("rba":2,)", ""}}); }

}  // namespace
}  // namespace trailkeep::fuzz
