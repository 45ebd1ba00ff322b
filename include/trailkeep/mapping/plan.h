#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/base/error.h"
#include "trailkeep/mapping/counts.h"
#include "trailkeep/mapping/expression.h"
#include "trailkeep/value/owned_row.h"
#include "trailkeep/value/row_write.h"

namespace trailkeep::mapping {

struct MappedRow {
  RowWrite write;
  bool changes_key = false;
  // The new key may still belong to another row, which the same transaction moves later. That does not matter
  // where the key is the whole row and need not be unique: equal rows can stand in for each other.
  bool may_have_to_wait = false;
  // A unique index will refuse the new key if it is taken. None does where part of it is NULL.
  bool new_key_is_guarded = false;
  // A column of the source's key is NULL, as it also is when the source did not log it.
  bool key_in_doubt = false;
};

// What to tell someone whose trail does not identify its rows.
inline constexpr std::string_view kLogTheKey =
    "turn on supplemental logging for the key at the source (ADD TRANDATA)";

// The first row that a SQLEXEC returned; no columns if there was none.
struct LookupRow {
  std::vector<std::string> names;
  OwnedRow values;
};

// Where a plan's work goes.
class Output {
 public:
  virtual ~Output() = default;
  // For the values of the next write.
  virtual Arena& arena() = 0;
  virtual void write(const MappedRow& row) = 0;
  // Runs after every write so far. The result is valid until this lookup runs again. Throws RowError.
  virtual const LookupRow& look_up(const params::Lookup& lookup, std::span<const Value> parameters) = 0;
};

// One map, bound to one source definition and one target table.
class Plan {
 public:
  virtual ~Plan() = default;

  struct Input {
    const trail::Change& change;
    const trail::Transaction& transaction;
    const LastError* last_error = nullptr;  // for an exception map
  };

  // Returns what became of the change, and adds to `counts` the values that it altered. After a RowError the
  // caller undoes this call's writes.
  virtual Count run(const Input& input, Output& output, Counts& counts) = 0;
};

// The count of a change of this kind that was applied.
Count applied(trail::Change::Kind kind);

// Whether the map only ever inserts.
bool only_inserts(const params::MapSpec& map);

// Whether the map adds rows for updates or deletes. Such a table has no key, and a truncate only marks it.
bool gathers_versions(const params::MapSpec& map);

// How a map was resolved, for the log and for `check`.
struct PlanOutline {
  std::vector<std::string> by_name;        // target columns that take the source column of their name
  std::vector<std::string> by_expression;  // those that COLMAP sets
  std::vector<std::string> key;
  std::vector<std::string> unread;    // source columns that go nowhere
  std::vector<std::string> warnings;  // what some change may run into
  std::vector<std::string> faults;    // what `check` refuses, though `run` can stop safely when it meets it
  std::vector<RowWrite::Kind> writes;
};

struct BoundPlan {
  std::unique_ptr<Plan> plan;
  PlanOutline outline;
};

// For a table that the user owns. The arguments must outlive the plan. Throws Error(Config).
BoundPlan bind_plan(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source,
                    const TableSchema& target);

}  // namespace trailkeep::mapping
