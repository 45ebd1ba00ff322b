// A disk or a peer that fails or hangs.
#include <sys/stat.h>

#include <csignal>

#include "failing_sync/failing_sync.h"
#include "fixture/notify_socket.h"
#include "pump_fixture.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(Pump, WhatACollectorFailedToSyncIsSentAgain) {
  const Process sending(pump_command());
  int csn = 0;
  for (const auto cache : {FailingSync::Cache::Dropped, FailingSync::Cache::Kept}) {
    const FailingSync disk(folder / "in/rt000000000", cache);
    start_collector("", "", disk.launch());
    const auto is_delivered = [&] {
      const auto size = std::filesystem::file_size(fixture.trail_file(0));
      return eventually([&] {
        return contains(run_trailkeep({"info", folder / "p.yaml", "--json"}).out,
                        fmt::format("\"rba\":{},", size));
      });
    };
    commit(++csn);
    ASSERT_TRUE(is_delivered()) << sending.err_so_far();
    disk.arm();
    commit(++csn);
    ASSERT_TRUE(disk.strikes());
    ASSERT_TRUE(is_delivered()) << sending.err_so_far();
    EXPECT_EQ(contents_of(folder / "in/rt000000000"), contents_of(fixture.trail_file(0)));
  }
}

TEST_F(Pump, AFileWhoseNameWasNotSyncedIsMadeAgain) {
  const FailingSync disk(folder / "in", FailingSync::Cache::Kept);
  start_collector("", "", disk.launch());
  disk.arm();
  commit(1);
  fixture.writer().roll_over();
  commit(2);
  const Process sending(pump_command());
  ASSERT_TRUE(disk.strikes());
  ASSERT_TRUE(arrives("000000001"));
  EXPECT_EQ(contents_of(folder / "in/rt000000000"), contents_of(fixture.trail_file(0)));
}

// Opening a pipe with no writer hangs, as opening a file on a dead network file system does.
TEST_F(Pump, TheWatchdogStarvesWhenTheDiskHangsAPumpOrACollector) {
  commit(1);
  const NotifySocket at_collector;
  start_collector("", "", at_collector.launch());
  const NotifySocket at_pump;
  {
    const Process sending(pump_command(), at_pump.launch());
    ASSERT_TRUE(arrives("000000000"));
    at_pump.until("WATCHDOG=1");
    at_collector.until("WATCHDOG=1");
    ASSERT_EQ(mkfifo(fixture.trail_file(1).c_str(), 0600), 0);
    at_pump.until("No progress for 2 seconds");
    EXPECT_THAT(at_pump.until("No progress for 3 seconds"), Not(HasSubstr("WATCHDOG")));
  }
  ASSERT_EQ(mkfifo((folder / "in/rt000000001").c_str(), 0600), 0);
  const Process sending(pump_command());
  at_collector.until("No progress for 2 seconds");
  EXPECT_THAT(at_collector.until("No progress for 3 seconds"), Not(HasSubstr("WATCHDOG")));
}

TEST_F(Pump, AFrozenCollectorIsNoticed) {
  commit(1);
  const Process sending(pump_command());
  ASSERT_TRUE(arrives("000000000"));
  collector->signal(SIGSTOP);
  commit(2);
  EXPECT_TRUE(
      eventually([&] { return contains(sending.err_so_far(), "no answer"); }, std::chrono::seconds(50)));
  EXPECT_THAT(run_trailkeep({"info", folder / "p.yaml"}).out, HasSubstr("WAITING"));
  collector->signal(SIGCONT);
  EXPECT_TRUE(arrives("000000000"));
}

TEST_F(Pump, ACollectorTellsWhyItCannotWriteATrail) {
  commit(1);
  start_collector("", "keep_free_megabytes: 1000000000");
  const Process sending(pump_command());
  EXPECT_TRUE(eventually([&] {
    return contains(run_trailkeep({"info", folder / "c.yaml"}).out, "keep_free_megabytes");
  }));
}

}  // namespace
}  // namespace trailkeep::test
