#include <gmock/gmock.h>

#include "model/source.h"
#include "simulation/memory_files.h"
#include "simulation/simulation.h"
#include "simulation/unreliable_files.h"
#include "trailkeep/base/log.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::test {
namespace {

// All have one header, and transactions of one size.
std::string file_with_csns(const std::vector<int>& csns) {
  MemoryFiles files;
  trail::Writer writer(files, {.trail = kSimulatedTrail, .created = Instant(std::chrono::hours(490'000))});
  for (const int csn : csns) {
    write_whole(writer, {.csn = static_cast<uint64_t>(csn),
                         .id = "1",
                         .changes = {{trail::NewChange::Layout::Insert, {}, ItemImage{csn, csn}}}});
  }
  writer.sync();
  return files.named.begin()->second->bytes;
}

TEST(Overwriting, BetweenAnyTwoReadsHidesNoTransaction) {
  log::set_level(log::Level::Error);
  const std::string path = std::string(kSimulatedTrail) + "000000000";
  for (int reads_before = 0; reads_before < 4; ++reads_before) {
    MemoryFiles files;
    files.replace_durably(path, file_with_csns({1}));
    Fate fate(0);
    fate.calm_down();
    Life life(fate);
    int reads_left = -1;
    UnreliableFiles watched(files, life, [&] {
      if (reads_left-- == 0) files.named.at(path)->assign(file_with_csns({2, 3}));
    });
    trail::Reader reader(watched, {.trail = kSimulatedTrail});
    ASSERT_NE(reader.next_transaction(), nullptr);

    reads_left = reads_before;
    std::vector<std::string> csns;
    for (int call = 0; call < 6; ++call) {
      if (const trail::Transaction* next = reader.next_transaction()) csns.push_back(next->csn->text());
    }
    EXPECT_THAT(csns, testing::ElementsAre("2", "3")) << "after " << reads_before << " reads";
  }
}

}  // namespace
}  // namespace trailkeep::test
