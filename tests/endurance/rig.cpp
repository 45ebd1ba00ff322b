#include "endurance/rig.h"

#include <algorithm>
#include <csignal>
#include <thread>

namespace trailkeep::test {
namespace {

// Small, so that many transactions span two files.
constexpr uint64_t kTrailFileBytes = 50'000;
constexpr std::chrono::seconds kPatience(300);

}  // namespace

Rig::Rig(Fixture& fixture, const std::string& settings, size_t batch_changes)
    : fixture_(fixture),
      setup_{.batch_changes = batch_changes},
      source_(1, {.odds_of_bad_change = 60, .adds_column_after = 300}),
      model_(setup_),
      comparison_(
          model_, [this](const std::string& sql) { return query(sql); }, fixture_.own_table("")) {
  fixture_.db.exec(kItemSchema);
  fixture_.yaml(settings + setup_.yaml());
  fixture_.writer({.file_bytes = kTrailFileBytes});
}

void Rig::write(size_t transactions) {
  for (; transactions > 0; --transactions) {
    const SourceTransaction transaction = source_.next();
    model_.add(transaction);
    write_whole(fixture_.writer(), transaction);
  }
  fixture_.writer().flush();
}

bool Rig::write_until(const std::function<bool()>& condition, size_t most) {
  const size_t limit = written() + most;
  return eventually(
      [&] {
        if (written() < limit) write(1);
        return condition();
      },
      kPatience);
}

Process& Rig::start_daemon(const std::string& url) {
  std::vector<std::string> command = fixture_.command({"run"});
  if (!url.empty()) std::ranges::replace(command, fixture_.db.url(), url);
  return daemon_.emplace(command);
}

size_t Rig::times_logged(std::string_view piece) const {
  const std::string log = daemon_->err_so_far();
  size_t times = 0;
  for (size_t at = log.find(piece); at != std::string::npos; at = log.find(piece, at + 1)) ++times;
  return times;
}

std::vector<std::string> Rig::query(const std::string& sql) const {
  try {
    return fixture_.rows(sql);
  } catch (const std::runtime_error& error) {
    if (!testing::Value(error.what(), testing::ContainsRegex("no such table|does(n't| not) exist"))) throw;
    return {};
  }
}

void Rig::catch_up() {
  const auto is_over = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return !daemon_->running() || applied() == written();
  };
  if (!eventually(is_over, kPatience) || !daemon_->running())
    throw Violation("the daemon has not caught up:\n" + daemon_->err_so_far());
  comparison_.of_all_rows();
}

void Rig::finish() {
  catch_up();
  daemon_->signal(SIGTERM);
  EXPECT_THAT(daemon_->wait(), succeeds());
  EXPECT_THAT(fixture_.call({"verify"}),
              succeeds({fmt::format("verified {} rows", model_.after(written()).history_rows)}));
}

}  // namespace trailkeep::test
