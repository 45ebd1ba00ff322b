// The simulations must be able to fail. Each sabotage makes the product act as it would with one mistake: the
// applier through a wrapped target, and the others through their disk or their source.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "apply/forwarding_target.h"
#include "simulation/disk_simulations.h"
#include "simulation/memory_files.h"
#include "simulation/simulation.h"
#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::test {
namespace {

using apply::Checkpoint;
using TargetPointer = std::unique_ptr<target::Target>;

constexpr uint64_t kMostSeedsToCatch = 3'000;

bool is_checkpoint(const TableSchema& table) { return table.name.name == "trailkeep_checkpoint"; }

class CheckpointInLaterCommit final : public ForwardingTarget {
 public:
  using ForwardingTarget::ForwardingTarget;
  bool write(const RowWrite& row) override {
    if (is_checkpoint(*row.table)) {
      real().commit();
      real().begin();
    }
    return real().write(row);
  }
};

class RevisionNotCompared final : public ForwardingTarget {
 public:
  using ForwardingTarget::ForwardingTarget;
  bool write(const RowWrite& row) override {
    RowWrite blind = row;
    if (is_checkpoint(*row.table) && row.key != nullptr) blind.key = &group_alone_;
    return real().write(blind);
  }

 private:
  RowKey group_alone_{{0}, true};
};

class FailedCommitTakenAsDone final : public ForwardingTarget {
 public:
  using ForwardingTarget::ForwardingTarget;
  void commit() override {
    try {
      real().commit();
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
  }
};

// The row stays right, so only the harm that follows from misreading it can give the mistake away.
class CheckpointMisread final : public ForwardingTarget {
 public:
  using Misreading = std::function<void(Checkpoint&, FileSystem&)>;

  CheckpointMisread(TargetPointer wrapped, FileSystem& files, Misreading mistake)
      : ForwardingTarget(std::move(wrapped)), files_(files), mistake_(std::move(mistake)) {}

  void find_rows(const TableSchema& table, const ColumnList& key, std::span<const Value> key_values,
                 const target::RowVisitor& visit) override {
    real().find_rows(table, key, key_values, [&](auto names, std::span<const Value> row) {
      if (!is_checkpoint(table)) return visit(names, row);
      std::vector<Value> values(row.begin(), row.end());
      Value& state = values.at(std::ranges::find(names, "state") - names.begin());
      const std::string text = misread(state.view());
      state = Value::text(text);
      return visit(names, values);
    });
  }

 private:
  // The file and the row hold the same text.
  std::string misread(std::string_view state) const {
    MemoryFiles scratch;
    scratch.replace_durably("/row", state);
    Checkpoint checkpoint = apply::read_checkpoint_file(scratch, "/row").value();
    mistake_(checkpoint, files_);
    apply::write_checkpoint_file(scratch, "/row", checkpoint);
    return scratch.named.at("/row")->bytes;
  }

  FileSystem& files_;
  Misreading mistake_;
};

struct Sabotage {
  const char* name;
  std::function<SimulationResult(uint64_t seed)> spoiled;
  std::function<SimulationResult(uint64_t seed)> sound;

  Sabotage(const char* its_name, const decltype(SimulationOptions::wrap_target)& wrap_target)
      : name(its_name),
        spoiled([=](uint64_t seed) { return simulate(seed, {.wrap_target = wrap_target}); }),
        sound([](uint64_t seed) { return simulate(seed); }) {}
  Sabotage(const char* its_name, SimulationResult (*run)(uint64_t, Mistake), Mistake mistake)
      : name(its_name),
        spoiled([=](uint64_t seed) { return run(seed, mistake); }),
        sound([=](uint64_t seed) { return run(seed, Mistake::None); }) {}
};

void PrintTo(const Sabotage& sabotage, std::ostream* out) { *out << sabotage.name; }

template <typename Wrapper>
TargetPointer wrapped_in(TargetPointer target, FileSystem& /*files*/) {
  return std::make_unique<Wrapper>(std::move(target));
}

auto misreading(const CheckpointMisread::Misreading& mistake) {
  return [mistake](TargetPointer target, FileSystem& files) {
    return std::make_unique<CheckpointMisread>(std::move(target), files, mistake);
  };
}

void trust_file(Checkpoint& checkpoint, FileSystem& files) {
  checkpoint = apply::read_checkpoint_file(files, apply::checkpoint_path(kSimulatedStateFolder, "g"))
                   .value_or(checkpoint);
}

void go_back_to_start_of_transaction(Checkpoint& checkpoint, FileSystem& files) {
  trail::Reader reader(files, {.trail = kSimulatedTrail});
  while (const trail::Transaction* transaction = reader.next_transaction()) {
    if (transaction->end != checkpoint.cursor) continue;
    checkpoint.cursor = {transaction->begin};
    return;
  }
}

const std::vector<Sabotage> kSabotages = {
    {"CheckpointInALaterCommit", wrapped_in<CheckpointInLaterCommit>},
    {"RevisionNotCompared", wrapped_in<RevisionNotCompared>},
    {"FailedCommitTakenAsDone", wrapped_in<FailedCommitTakenAsDone>},
    {"FileTrustedOverRow", misreading(trust_file)},
    {"PositionOfTheTransactionsStart", misreading(go_back_to_start_of_transaction)},
    {"RepeatFilterOff", misreading([](Checkpoint& read, FileSystem&) { read.csn.reset(); })},
    {"IdsAtTheCsnForgotten", misreading([](Checkpoint& read, FileSystem&) { read.ids_at_csn.clear(); })},
    {"RestartForgotten", misreading([](Checkpoint& read, FileSystem&) { read.expects_repeats = false; })},
    {"FileNotRecognised",
     misreading([](Checkpoint& read, FileSystem&) { read.cursor = {read.cursor->position}; })},
    {"HistoryCounterForgotten", misreading([](Checkpoint& read, FileSystem&) { read.next_history_seq = 1; })},
    {"ExtractFileNotSynced", simulate_extract, Mistake::FileNotSynced},
    {"ExtractFolderNotSynced", simulate_extract, Mistake::FolderNotSynced},
    {"ExtractFailedSyncIgnored", simulate_extract, Mistake::FailedSyncIgnored},
    {"ExtractNotWrittenAgain", simulate_extract, Mistake::NotWrittenAgain},
    {"ExtractConfirmedBeforeDurable", simulate_extract, Mistake::ConfirmedBeforeDurable},
    {"ExtractRepeatsNotSkipped", simulate_extract, Mistake::RepeatsNotSkipped},
    {"PumpFileNotSynced", simulate_pump, Mistake::FileNotSynced},
    {"PumpFolderNotSynced", simulate_pump, Mistake::FolderNotSynced},
    {"PumpFailedSyncIgnored", simulate_pump, Mistake::FailedSyncIgnored},
    {"PumpNotWrittenAgain", simulate_pump, Mistake::NotWrittenAgain},
    {"PumpNameKeptAfterFailedSync", simulate_pump, Mistake::NameKeptAfterFailedSync},
    {"PumpSentBeforeSynced", simulate_pump, Mistake::SentBeforeSynced},
    {"PumpSyncedPositionForgotten", simulate_pump, Mistake::SyncedPositionForgotten},
};

class Sabotaged : public testing::TestWithParam<Sabotage> {};
INSTANTIATE_TEST_SUITE_P(By, Sabotaged, testing::ValuesIn(kSabotages), testing::PrintToStringParamName());

TEST_P(Sabotaged, TheSimulationCatchesIt) {
  log::set_level(log::Level::Error);
  for (uint64_t seed = 0; seed < kMostSeedsToCatch; ++seed) {
    const std::string violation = GetParam().spoiled(seed).violation;
    if (violation.empty()) continue;
    fmt::print("{}, at seed {}: {:.150}\n", GetParam().name, seed, violation.substr(0, violation.find('\n')));
    EXPECT_EQ(GetParam().sound(seed).violation, "") << "the seed fails with no sabotage too";
    return;
  }
  FAIL() << "no seed caught it";
}

}  // namespace
}  // namespace trailkeep::test
