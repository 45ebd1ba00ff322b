#include "simulation/simulation.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "model/comparison.h"
#include "simulation/connection_pool.h"
#include "simulation/extract.h"
#include "simulation/scenario.h"
#include "simulation/simulated_clock.h"
#include "simulation/sqlite_file.h"
#include "simulation/unreliable_files.h"
#include "simulation/unreliable_target.h"
#include "trailkeep/apply/applier.h"
#include "trailkeep/history/verify.h"
#include "trailkeep/params/load.h"

namespace trailkeep::test {
namespace {

constexpr size_t kMostStepsToFinish = 500;

// The checkpoint's file has been replaced, and a lower one ends in a transaction that is new to the group.
// Whether its writer gave that up or finished it in the new file, the group leaves to a person.
struct LeftToAPerson {};

struct SimulatedDaemon {
  SimulatedDaemon(Fate& fate, FileSystem& real, std::function<void()> meanwhile)
      : life(fate), files(real, life, std::move(meanwhile)) {}

  Life life;
  UnreliableFiles files;
  std::optional<apply::Applier> applier;
  bool is_overtaken = false;  // another has committed since this one connected
  size_t crashes_at_connection = 0;
  size_t disguised_rewrites_at_start = 0;
};

class Simulation {
 public:
  Simulation(uint64_t seed, const SimulationOptions& options)
      : options_(options),
        fate_(seed, kApplierFaults),
        scenario_(fate_.dice),
        model_(scenario_.setup),
        database_(kItemSchema),
        comparison_(
            model_, [this](const std::string& sql) { return database_.rows(sql); }, "trailkeep_"),
        host_{[this] { after_commit(); }, scenario_.honours_locks},
        extract_(fate_, files_, scenario_.transactions),
        daemons_(scenario_.daemons) {
    for (const SourceTransaction& transaction : scenario_.transactions) model_.add(transaction);
    if (options.kill_at) fate_.kill_only_at(*options.kill_at);
    fate_.note(scenario_.description());
    load_group();
  }

  SimulationResult run() {
    try {
      while (!extract_.is_done()) move();
      finish();
    } catch (const LeftToAPerson&) {
      fate_.note("the run ends there");
    } catch (const std::exception& error) {
      violation_ = error.what();
    }
    return {violation_, fmt::format("{}", fmt::join(fate_.events(), "\n")), fate_.counts(), comparisons_};
  }

 private:
  void load_group() {
    files_.replace_durably("/g.yaml", "group: g\n" + scenario_.setup.yaml());
    group_ =
        params::load_replicat(files_, "/g.yaml", {kSimulatedTrail, database_.url(), kSimulatedStateFolder});
  }

  void move() {
    if (fate_.dice.below(10) < scenario_.writers_share) return extract_.move();
    disturb();
    step(daemons_[fate_.dice.below(daemons_.size())]);
  }

  // Faults continue for a while, on the backlog that the writer has left.
  void finish() {
    for (size_t steps = 0; steps < kMostStepsToFinish; ++steps) {
      if (steps == kMostStepsToFinish / 5 && !options_.kill_at) fate_.calm_down();
      disturb();
      while (!extract_.is_done()) extract_.move();
      const bool is_idle = step(daemons_[fate_.dice.below(daemons_.size())]);
      if (is_idle && standing_.transactions == model_.transactions() && extract_.is_done())
        return verify_seals();
    }
    throw Violation(fmt::format("the group is stuck after {} transactions", standing_.transactions));
  }

  void disturb() {
    clock_.advance(std::chrono::milliseconds(fate_.dice.below(700)));
    if (fate_.strikes(Fault::ClockJump)) clock_.jump(std::chrono::hours(fate_.dice.one_in(2) ? 30 : -30));
    if (fate_.strikes(Fault::StateFolderLost))
      std::erase_if(files_.named,
                    [](const auto& file) { return file.first.starts_with(kSimulatedStateFolder); });
    // As a server does that does not sync its log, or a standby that is promoted.
    if (copied_revision_ && standing_.revision > copied_revision_ && fate_.strikes(Fault::CommitsDropped)) {
      host_.crash();
      database_.go_back_to_copy();
      standing_ = {};
      compare();
    }
  }

  void start(std::unique_ptr<SimulatedDaemon>& slot) {
    slot = std::make_unique<SimulatedDaemon>(fate_, files_, [this] {
      if (!extract_.is_done() && fate_.dice.one_in(25)) extract_.move();
    });
    SimulatedDaemon& daemon = *slot;
    daemon.disguised_rewrites_at_start = extract_.disguised_rewrites();
    const apply::Services services{
        daemon.files, clock_, [this, &daemon](const target::Login& login) { return connect(daemon, login); },
        [this](std::function<void()> task) { return start_task(std::move(task)); }};
    daemon.applier.emplace(
        group_, services,
        apply::Applier::Options{.stop = daemon.life.stop_token(), .batch_bytes = scenario_.batch_bytes});
  }

  std::unique_ptr<target::Target> connect(SimulatedDaemon& daemon, const target::Login& login) {
    daemon.life.step();
    if (fate_.strikes(Fault::ConnectionRefused)) fail(errors::kTargetUnavailable, "connection refused");
    daemon.is_overtaken = false;
    daemon.crashes_at_connection = host_.crashes;
    auto target = std::make_unique<UnreliableTarget>(pool_.lend(login), host_, daemon.life);
    if (options_.wrap_target) return options_.wrap_target(std::move(target), files_);
    return target;
  }

  // The sender's thread is either as quick or as slow as it can be.
  std::future<void> start_task(std::function<void()> task) {
    std::future<void> future = std::async(std::launch::deferred, std::move(task));
    if (fate_.dice.one_in(2)) future.wait();
    return future;
  }

  // True if the daemon has nothing to do.
  bool step(std::unique_ptr<SimulatedDaemon>& daemon) {
    std::optional<apply::Step::Kind> outcome;
    std::optional<Error> abend;
    try {
      if (!daemon) start(daemon);
      stepping_ = daemon.get();
      outcome = daemon->applier->step().kind;
      if (outcome == apply::Step::Kind::Ended) daemon->applier->save_checkpoint_file();
    } catch (const Killed&) {
      outcome.reset();
    } catch (const Error& error) {
      if (!error.is_temporary() && !daemon->life.is_killed()) abend = error;
    }
    if (!violation_.empty()) throw Violation(violation_);
    // One that is no longer the writer, or whose file changed under the same header, may stop at what it
    // takes for bad data. A restart must fix that.
    const bool is_misled =
        daemon->is_overtaken || daemon->disguised_rewrites_at_start != extract_.disguised_rewrites();
    // An idle applier probes its connection by the host's time, which a run does not wait for.
    const bool needs_probe =
        outcome == apply::Step::Kind::Idle && daemon->crashes_at_connection != host_.crashes;
    if (abend || daemon->life.is_killed() || outcome == apply::Step::Kind::Ended || needs_probe) {
      daemon.reset();
      compare();
    }
    if (abend && (!is_misled || abend->category() != ErrorCategory::Data)) repair(*abend);
    return outcome == apply::Step::Kind::Idle;
  }

  // As the operator would. A stop with no cause is a violation.
  void repair(const Error& error) {
    fate_.note(error.what());
    const auto says = [&](const char* words) { return std::strstr(error.what(), words) != nullptr; };
    if (scenario_.setup.policy == Setup::Policy::Stop && model_.first_refusal() == standing_.transactions &&
        says("cannot apply")) {
      fate_.count(Fault::StoppedAtBadRow);
      for (auto& daemon : daemons_) daemon.reset();
      scenario_.setup.policy = Setup::Policy::Discard;
      load_group();
    } else if (says("truncated") && extract_.restore_file_named_in(error.what())) {
      fate_.count(Fault::StoppedAtLostTail);
    } else if (says("begun again") &&
               extract_.has_begun_below(standing_.position.seqno, standing_.transactions)) {
      throw LeftToAPerson();
    } else {
      throw Violation(fmt::format("the group stopped for no cause: {}", error.what()));
    }
  }

  // The product is on the stack, and must not get to handle a violation.
  void after_commit() {
    try {
      compare();
    } catch (const std::exception& error) {
      if (violation_.empty()) violation_ = error.what();
    }
    for (const auto& daemon : daemons_) {
      if (!daemon || daemon.get() == stepping_ || host_.honours_locks) continue;
      if (!std::exchange(daemon->is_overtaken, true)) fate_.count(Fault::SecondWriterOvertook);
    }
    if (standing_.revision > 0 && fate_.is_possible(Fault::CommitsDropped) && fate_.dice.one_in(3)) {
      database_.keep_copy();
      copied_revision_ = standing_.revision;
    }
  }

  void compare() {
    const Standing before = std::exchange(standing_, comparison_.of_all_rows());
    ++comparisons_;
    const auto [count, revision, position] = standing_;
    fate_.note(fmt::format("revision {} has {} transactions, in file {} up to RBA {}", revision, count,
                           position.seqno, position.rba));
    if (count < before.transactions) throw Violation("the checkpoint has gone back");
    if (revision > 0 && !extract_.has_written_end(position, count))
      throw Violation("the checkpoint's position is not the end of a transaction that it accounts for");
    if (scenario_.setup.policy == Setup::Policy::Stop && count > model_.first_refusal().value_or(count))
      throw Violation("the group has gone past a bad row");
    // A purge may go by the file.
    const auto copy =
        apply::read_checkpoint_file(files_, apply::checkpoint_path(group_.state_dir, group_.name));
    if (copy && copy->revision > revision && host_.crashes == 0)
      throw Violation("the checkpoint file is ahead of the target");
  }

  void verify_seals() {
    compare();
    if (!scenario_.setup.has_managed_history) return;
    history::Evidence evidence(group_, files_, {});
    // A head that was kept outside rightly shows that the target has dropped commits.
    if (host_.crashes > 0) evidence.witnesses.clear();
    const auto target = pool_.lend(apply::login_for(group_));
    history::Snapshot snapshot(*target, group_.name);
    const history::Verification result = history::verify(snapshot, evidence);
    if (result.faults.count > 0) throw Violation("history does not verify: " + result.faults.first.front());
    if (result.sealed_rows != model_.after(model_.transactions()).history_rows)
      throw Violation(fmt::format("{} rows of history are sealed", result.sealed_rows));
  }

  const SimulationOptions& options_;
  Fate fate_;
  Scenario scenario_;
  Model model_;
  SqliteFile database_;
  ConnectionPool pool_{database_};
  Comparison comparison_;
  TargetHost host_;
  MemoryFiles files_;
  SimulatedClock clock_;
  Extract extract_;
  params::ReplicatSpec group_;

  Standing standing_;
  std::optional<uint64_t> copied_revision_;
  uint64_t comparisons_ = 0;
  std::string violation_;
  const SimulatedDaemon* stepping_ = nullptr;
  std::vector<std::unique_ptr<SimulatedDaemon>> daemons_;
};

}  // namespace

SimulationResult simulate(uint64_t seed, const SimulationOptions& options) {
  return Simulation(seed, options).run();
}

}  // namespace trailkeep::test
