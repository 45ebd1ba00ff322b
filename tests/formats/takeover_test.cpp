// A new group takes over from one that release 0.1 last ran.
#include <fstream>

#include "saved_group.h"

namespace trailkeep::test {
namespace {

class SavedGroupTakenOver : public SavedGroup {};

TEST_P(SavedGroupTakenOver, HandsOnTheDefinitionsAtItsCheckpoint) {
  rows("DELETE FROM " + own("exceptions"));
  std::ofstream(sample / "heir.yaml")
      << "group: heir\ntrail: dirdat/tr\nmaps: [{source: public.item, target: item}]\n";
  ASSERT_THAT(run_trailkeep({"takeover", "heir.yaml", "shop", "--yes", "--target", url, "--state-dir", state},
                            {.folder = sample.path()}),
              succeeds());
  EXPECT_EQ(rows("SELECT group_name, source_table FROM " + own("bindings") + " WHERE definition IS NOT NULL"),
            Lines{"heir|public.item"});
}

RUN_ON_EACH_ENGINE(SavedGroupTakenOver);

}  // namespace
}  // namespace trailkeep::test
