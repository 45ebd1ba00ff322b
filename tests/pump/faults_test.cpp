// A disk or a peer that fails or hangs.
#include <sys/stat.h>

#include <csignal>

#include "fixture/notify_socket.h"
#include "pump_fixture.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// As a power cut may leave it: the lock file's note is old, and a page far from the end was never written.
TEST_F(Pump, WhatACollectorHadNotSyncedIsSentAgain) {
  const auto is_delivered = [&] {
    return eventually([&] {
      return contains(run_trailkeep({"info", folder / "p.yaml", "--json"}).out,
                      fmt::format("\"rba\":{},", std::filesystem::file_size(fixture.trail_file(0))));
    });
  };
  commit(1);
  const Process sending(pump_command());
  ASSERT_TRUE(is_delivered());
  const std::string note = contents_of(folder / "in/rt.lock");
  const trail::TableDef wide{"SHOP.DOC", {trail::varchar_column("TEXT", 60000)}};
  fixture.commit(2, std::vector(3, insert(wide, {std::string(60000, 'a')})));
  ASSERT_TRUE(is_delivered());
  collector.reset();
  folder.write("in/rt.lock", note);
  folder.write("in/rt000000000", contents_of(folder / "in/rt000000000").replace(4096, 4096, 4096, '\0'));
  start_collector();
  EXPECT_TRUE(arrives("000000000"));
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
  EXPECT_TRUE(eventually([&] { return contains(sending.err_so_far(), errors::kPeerUnavailable.name); },
                         std::chrono::seconds(50)));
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
