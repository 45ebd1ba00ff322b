#include <gmock/gmock.h>

#include "model/source.h"
#include "simulation/memory_files.h"
#include "simulation/simulation.h"
#include "simulation/unreliable_files.h"
#include "trailkeep/base/log.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::test {
namespace {

// Those of one hour have one header. All have transactions of one size.
std::string file_with_csns(const std::vector<int>& csns, int hour = 490'000) {
  MemoryFiles files;
  trail::Writer writer(files, {.trail = kSimulatedTrail, .created = Instant(std::chrono::hours(hour))});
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
    Fate fate(0, kApplierFaults);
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

TEST(Overwriting, ByAShorterFileWhileAReaderResumesIsNoTruncation) {
  log::set_level(log::Level::Error);
  const std::string path = std::string(kSimulatedTrail) + "000000000";
  for (int reads_before = 0; reads_before < 3; ++reads_before) {
    MemoryFiles files;
    files.replace_durably(path, file_with_csns({1, 2}));
    trail::Reader earlier(files, {.trail = kSimulatedTrail});
    earlier.next_transaction();
    const trail::Cursor end = earlier.next_transaction()->end;
    Fate fate(0, kApplierFaults);
    fate.calm_down();
    Life life(fate);
    int reads_left = reads_before;
    UnreliableFiles watched(files, life, [&] {
      if (reads_left-- == 0) files.named.at(path)->assign(file_with_csns({3}, 490'001));
    });
    trail::Reader reader(watched, {.trail = kSimulatedTrail});
    reader.seek(end);
    const trail::Transaction* next = nullptr;
    for (int call = 0; call < 6 && next == nullptr; ++call) next = reader.next_transaction();
    ASSERT_NE(next, nullptr) << "after " << reads_before << " reads";
    EXPECT_EQ(next->csn->text(), "3");
  }
}

}  // namespace
}  // namespace trailkeep::test
