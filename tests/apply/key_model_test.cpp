// Seeded changes to one table, through every shape of key, kind of image, filter and batch size. The target
// equals the model at the last transaction that was committed, whether the group finishes or stops.
#include <fmt/format.h>

#include <algorithm>

#include "apply/in_process.h"
#include "model/dice.h"

namespace trailkeep::test {
namespace {

struct SourceRow {
  int id = 0;
  int code = 0;   // unique
  int grade = 0;  // one of a few
  int note = 0;

  Row cells() const { return {id, code, grade, note}; }
};
using SourceRows = std::vector<SourceRow>;

enum class ImageKind { Whole, WholeInTwoRecords, NewRowOnly, ChangedOnly };

struct Shape {
  const char* columns;
  const char* options;
  const char* shown;      // the columns to compare; any that is missing as 0
  bool copies_id = true;  // so no update or delete of a plain replica is in doubt
  bool source_has_key = true;
};

constexpr Shape kShapes[] = {
    {"id int primary key, code int, grade int, note int", "", "id, code, grade, note"},
    {"id int, code int, grade int, note int", "", "id, code, grade, note"},
    {"id int, code int, grade int, note int", ", keycols: [grade]", "id, code, grade, note"},
    {"id int primary key, code int, grade int, note int", ", keycols: [grade]", "id, code, grade, note"},
    {"id int, code int primary key, grade int, note int", "", "id, code, grade, note"},
    {"id int, k int primary key, grade int, note int", ", colmap: {k: code * 2}", "id, k - 0, grade, note"},
    {"k int primary key, code int, grade int, note int", ", colmap: {k: 0 - id}", "-k, code, grade, note",
     false},
    {"code int primary key, grade int, note int", ", exclude_columns: [id]", "0, code, grade, note", false},
    {"code int, grade int, note int", ", exclude_columns: [id], keycols: [grade]", "0, code, grade, note",
     false},
    {"id int, code int, grade int, note int", ", keycols: [grade]", "id, code, grade, note", false, false},
};

class Source {
 public:
  Source(Fixture& fixture, uint64_t seed, const Shape& shape, ImageKind images)
      : fixture_(fixture), dice_(seed), images_(images) {
    for (const char* name : {"ID", "CODE", "GRADE", "NOTE"}) {
      table_.columns.push_back(trail::number_column(name, 9, 0));
      table_.columns.back().key = table_.columns.size() == 1 || !shape.source_has_key;
    }
  }

  // Returns the rows after each transaction.
  std::vector<SourceRows> write(uint64_t transactions) {
    std::vector<SourceRows> states(1);
    for (uint64_t csn = 1; csn <= transactions; ++csn) {
      edits_.clear();
      for (size_t left = csn == 1 ? 3 : dice_.one_in(8) ? 40 : dice_.from(1, 3); left > 0; --left) change();
      // These pass through states that break a key, as one statement can.
      if (csn > transactions / 2 && rows_.size() > 1 && dice_.one_in(5))
        dice_.one_in(2) ? swap_codes() : renumber();
      fixture_.commit(csn, edits_);
      states.push_back(rows_);
    }
    return states;
  }

 private:
  int few(size_t limit) { return static_cast<int>(dice_.below(limit)); }
  int unused(int SourceRow::*column) {
    for (;;) {
      if (const int value = few(60); std::ranges::count(rows_, value, column) == 0) return value;
    }
  }

  void change() {
    if (rows_.size() < 3 || (rows_.size() < 30 && dice_.one_in(3))) {
      rows_.push_back({unused(&SourceRow::id), unused(&SourceRow::code), few(3), few(100)});
      edits_.push_back(insert(table_, rows_.back().cells()));
      return;
    }
    const size_t index = dice_.below(rows_.size());
    SourceRow row = rows_[index];
    if (dice_.one_in(5)) {
      edits_.push_back(erase(table_, has_before_images() ? row.cells() : key_of(row)));
      rows_.erase(rows_.begin() + static_cast<ptrdiff_t>(index));
      return;
    }
    row.note = few(100);
    if (dice_.one_in(4)) row.grade = few(3);
    if (dice_.one_in(12)) row.code = unused(&SourceRow::code);
    if (dice_.one_in(20)) row.id = unused(&SourceRow::id);
    set(index, row);
  }

  void swap_codes() {
    SourceRow first = rows_.front();
    SourceRow last = rows_.back();
    std::swap(first.code, last.code);
    set(0, first);
    set(rows_.size() - 1, last);
  }

  void renumber() {
    for (size_t i = 0; i < rows_.size(); ++i)
      set(i, {rows_[i].id + 1, rows_[i].code, rows_[i].grade, rows_[i].note});
  }

  bool has_before_images() const {
    return images_ == ImageKind::Whole || images_ == ImageKind::WholeInTwoRecords;
  }
  static Row key_of(const SourceRow& row) { return {row.id, kAbsent, kAbsent, kAbsent}; }

  void set(size_t index, const SourceRow& row) {
    const SourceRow old = std::exchange(rows_[index], row);
    Row after = row.cells();
    for (size_t i = 1; i < after.size() && images_ == ImageKind::ChangedOnly; ++i) {
      if (after[i].text == old.cells()[i].text) after[i] = kAbsent;
    }
    const bool keeps_key = row.id == old.id && !table_.columns[1].key;
    if (has_before_images()) {
      const bool is_pair = images_ == ImageKind::WholeInTwoRecords && keeps_key;
      edits_.push_back(update(table_, old.cells(), after, is_pair ? Layout::Update : Layout::UnifiedUpdate));
    } else {
      edits_.push_back(keeps_key ? update(table_, after)
                                 : update(table_, key_of(old), after, Layout::KeyUpdate));
    }
  }

  Fixture& fixture_;
  Dice dice_;
  ImageKind images_;
  trail::TableDef table_{"S.T"};
  SourceRows rows_;
  std::vector<Edit> edits_;
};

struct Trial {
  uint64_t seed = 0;
  const Shape& shape;
  ImageKind images = ImageKind::Whole;
  bool is_filtered = false;
  bool is_history = false;
};

Lines expected(const SourceRows& rows, const Trial& trial) {
  const std::string_view shown = trial.shape.shown;
  Lines lines;
  for (const SourceRow& row : rows) {
    if (trial.is_filtered && row.grade == 0) continue;
    lines.push_back(fmt::format("{}|{}|{}|{}", shown.starts_with('0') ? 0 : row.id,
                                shown.find(" k ") != shown.npos ? row.code * 2 : row.code, row.grade,
                                row.note));
  }
  std::ranges::sort(lines);
  return lines;
}

// Returns the error that stopped the group, and after which transaction.
std::pair<std::string, size_t> run_trial(Engine engine, const Trial& trial,
                                         std::optional<uint64_t> batch_changes) {
  constexpr uint64_t kTransactions = 24;
  Fixture fixture(engine);
  const std::string where = trial.is_filtered ? ", where: grade > 0" : "";
  if (!trial.is_history) fixture.db.exec(fmt::format("create table t ({})", trial.shape.columns));
  fixture.yaml(trial.is_history ? "maps: [{source: S.T, history: h" + where + "}]"
                                : "maps: [{source: S.T, target: t" + where + trial.shape.options + "}]");
  const std::vector<SourceRows> states =
      Source(fixture, trial.seed, trial.shape, trial.images).write(kTransactions);
  params::ReplicatSpec group = load_group(fixture);
  group.batch_changes = batch_changes;
  if (trial.is_history) {
    // The views are made after the first commit, which only inserts.
    params::ReplicatSpec start = group;
    start.end_time = at("2026-01-01 00:00:01");
    apply::Applier starter(start, {}, {});
    EXPECT_EQ(apply_all(starter), "");
  }
  apply::Applier applier(group, {}, {});
  const std::string error = apply_all(applier);

  const size_t committed = applier.progress().checkpoint().totals[mapping::Count::Transactions];
  EXPECT_EQ(committed == kTransactions, error.empty()) << error;
  Lines rows =
      fixture.rows(fmt::format("select {} from {}", trial.shape.shown, trial.is_history ? "h_current" : "t"));
  std::ranges::sort(rows);
  EXPECT_EQ(rows, expected(states.at(committed), trial))
      << "after " << committed << " transactions; " << error;
  return {error, committed};
}

class KeyModel : public testing::TestWithParam<Engine> {
 protected:
  // SQLite tries every combination, and a server one in five. TRAILKEEP_SEEDS asks for a longer search.
  static void try_all(std::span<const Shape> shapes, const Trial& base) {
    const char* asked = std::getenv("TRAILKEEP_SEEDS");
    const uint64_t combinations = shapes.size() * 8;
    const uint64_t step = GetParam() == Engine::Sqlite ? 1 : 5;
    for (uint64_t seed = 0; seed < combinations * (asked != nullptr ? std::stoul(asked) : 1); seed += step) {
      const Trial trial{seed, shapes[seed / 8 % shapes.size()], static_cast<ImageKind>(seed % 4),
                        seed / 4 % 2 == 1, base.is_history};
      const bool is_whole = trial.images == ImageKind::Whole || trial.images == ImageKind::WholeInTwoRecords;
      // A source with no key logs whole rows.
      if (!trial.shape.source_has_key && !is_whole) continue;
      SCOPED_TRACE(fmt::format("seed {}: {}{}", seed, trial.shape.columns, trial.shape.options));
      const auto [error, committed] = run_trial(GetParam(), trial, std::nullopt);
      EXPECT_EQ(run_trial(GetParam(), trial, seed % 3 == 0 ? 7 : 1).second, committed) << error;
      if (is_whole) {
        EXPECT_EQ(error, "");
      } else if (trial.shape.copies_id && !trial.is_filtered) {
        EXPECT_GE(committed, 12) << error;
      }
    }
  }
};
RUN_ON_EACH_ENGINE(KeyModel);

TEST_P(KeyModel, AReplicaHasTheModelsRows) { try_all(kShapes, {.shape = kShapes[0]}); }

TEST_P(KeyModel, HistoryHasTheModelsRows) {
  const std::array shapes = {kShapes[0], kShapes[std::size(kShapes) - 1]};
  try_all(shapes, {.shape = kShapes[0], .is_history = true});
}

}  // namespace
}  // namespace trailkeep::test
