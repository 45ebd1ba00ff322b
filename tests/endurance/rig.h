#pragma once

#include <fmt/core.h>

#include <optional>

#include "fixture/fixture.h"
#include "model/comparison.h"

namespace trailkeep::test {

// The real program between a growing trail and a database. It keeps a replica, an own
// history table and managed history, and discards the changes that the replica refuses.
class Rig {
 public:
  // `settings` are more lines for the group's file.
  explicit Rig(Fixture& fixture, const std::string& settings = "", size_t batch_changes = 20);

  // Adds transactions to the trail.
  void write(size_t transactions);
  size_t written() const { return model_.transactions(); }
  // Adds one every few milliseconds, up to `most`. False if the condition does not come to hold.
  bool write_until(const std::function<bool()>& condition, size_t most = 2'000);

  // In place of the one before, which is killed.
  Process& start_daemon(const std::string& url = "");
  Process& daemon() { return *daemon_; }
  size_t times_logged(std::string_view piece) const;

  // How many transactions the checkpoint names. Throws a Violation if a table has too few or too many rows.
  size_t applied() const { return comparison_.of_counts().transactions; }
  // Waits for the daemon to apply all, and compares each cell with the model.
  void catch_up();
  // The same; then the daemon must stop in good order, and history must verify.
  void finish();

 private:
  std::vector<std::string> query(const std::string& sql) const;

  Fixture& fixture_;
  Setup setup_;
  Source source_;
  Model model_;
  Comparison comparison_;
  std::optional<Process> daemon_;
};

}  // namespace trailkeep::test
