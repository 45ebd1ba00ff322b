#include <csignal>
#include <filesystem>
#include <thread>
#include <utility>

#include "endurance/rig.h"
#include "model/scale.h"

namespace trailkeep::test {
namespace {

std::filesystem::file_time_type time_of(const std::string& path) {
  std::error_code is_missing;
  return std::filesystem::last_write_time(path, is_missing);
}

class Kills : public OnEachEngine {};
RUN_ON_EACH_ENGINE(Kills);

// A process writes the checkpoint file as soon as its first batch is on its way. A kill counts if it comes
// after that, and leaves whole transactions unapplied. Others are aimed at the start, with its DDL.
TEST_P(Kills, InTheMiddleOfWorkLoseAndDoubleNothing) {
  const size_t wanted = scale("TRAILKEEP_KILLS", 12);
  constexpr size_t kBacklog = 200;
  Rig rig(fixture);
  const std::string checkpoint_file = fixture.folder / "state/g.checkpoint";
  Dice dice(scale("TRAILKEEP_FIRST_SEED", 0));
  std::chrono::nanoseconds time_to_start = std::chrono::milliseconds(100);
  size_t in_work = 0;
  size_t after_own_commit = 0;
  size_t kills = 0;
  for (size_t applied = 0; in_work < wanted || after_own_commit <= wanted / 20; ++kills) {
    ASSERT_LT(kills, 3 * wanted + 150) << "the kills miss the work";
    rig.write(kBacklog - std::min(kBacklog, rig.written() - applied));
    const auto last_written = time_of(checkpoint_file);
    const auto has_begun_work = [&] { return time_of(checkpoint_file) != last_written; };
    const auto started = std::chrono::steady_clock::now();
    Process& daemon = rig.start_daemon();
    if (kills >= 4 && !dice.one_in(10)) {
      ASSERT_TRUE(rig.write_until([&] { return has_begun_work() || !daemon.running(); }, 5));
      time_to_start = std::chrono::steady_clock::now() - started;
    }
    // In step with the machine's speed.
    std::this_thread::sleep_for(time_to_start * dice.below(1'000) / 1'000);
    daemon.signal(SIGKILL);
    ASSERT_THAT(daemon.wait(), exits(128 + SIGKILL));

    const size_t before = std::exchange(applied, rig.applied());
    ASSERT_GE(applied, before);
    if (!has_begun_work() || applied == rig.written()) continue;
    ++in_work;
    after_own_commit += applied > before ? 1 : 0;
  }
  rig.start_daemon();
  rig.write(1);
  rig.finish();
  fmt::print(
      "{} kills: {} in the middle of work, {} of those after the process had committed; {} transactions\n",
      kills, in_work, after_own_commit, rig.written());
}

}  // namespace
}  // namespace trailkeep::test
