#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/target/target.h"

// The views and functions over a history table (docs/history.md).
namespace trailkeep::target {

// Their names are a stem, as a rule the table's name, and one of these.
inline constexpr std::string_view kCurrent = "_current";
inline constexpr std::string_view kVersions = "_versions";
inline constexpr std::string_view kAsOfCsn = "_asof_csn";
inline constexpr std::string_view kAsOfTime = "_asof_time";  // the longest

inline TableName with_suffix(const TableName& stem, std::string_view suffix) {
  return {stem.schema, stem.name + std::string(suffix)};
}

// What _versions has beside the source's columns.
inline constexpr auto kVersionColumns = std::to_array<std::string_view>(
    {"_row", "_valid_from", "_valid_to", "_from_csn", "_to_csn", "_from_seq", "_to_seq", "_unknown"});

// `verify` must know the views of an earlier release, until the group has rebuilt them.
enum class ViewEdition { First, Latest };

// All that the views of a table are built from.
struct ViewedTable {
  struct Column {
    std::string name;
    ColumnType type;              // at the source
    size_t slot = 0;              // its index in `slots`
    bool may_fall_short = false;  // a part of its value may be in _exact
  };
  struct Definition {
    uint64_t first_seq = 0;
    std::vector<Column> columns;
    std::vector<size_t> key;  // slots
  };

  TableName name;
  std::string stored_name;
  const TableSchema* schema = nullptr;
  std::vector<Definition> definitions;  // oldest first; at least one
  std::vector<std::string> slots;       // the history table's data columns: each that any definition has
  std::string pruned_csn;               // of the last transaction that was pruned; may be empty
  bool may_have_outages = false;
  bool is_distributed = false;  // its views then answer no query

  // Under the latest definition.
  std::vector<size_t> matched_by;  // the slots by which rows are matched
  bool keys_may_repeat = false;
  bool goes_by_spelling = false;  // 1.0 and 1.00 tell rows apart
};

// One view or function.
struct View {
  TableName name;
  std::string_view argument;  // a function's type of argument; empty for a view
  std::string text;           // a view's query, or a function's body

  bool is_function() const { return !argument.empty(); }
  bool operator==(const View&) const = default;
};

// It holds no state, and works outside a transaction.
class HistoryViews {
 public:
  enum class Building {
    Create,
    Replace,  // in place, which keeps grants and whatever is built on them. It needs can_replace()
    DropAndCreate,
  };

  virtual ~HistoryViews() = default;

  virtual bool has_functions() const = 0;
  virtual bool can_replace() const = 0;
  // If not, a build that fails may leave some of its views standing.
  virtual bool builds_all_or_none() const = 0;

  // In the order of their creation. `verify` compares the database with this, so a change needs a new
  // edition.
  virtual std::vector<View> define(const Target& target, const ViewedTable& table, const TableName& stem,
                                   ViewEdition edition) const = 0;
  virtual void build(Target& target, const ViewedTable& table, const TableName& stem,
                     Building building) const = 0;
  virtual void drop(Target& target, const TableName& stem) const = 0;

  // Whether any table or view has this name.
  virtual bool exists(Target& target, const TableName& name) const = 0;
  // Also if there is nothing of that name. It leaves nothing behind, and runs no query that it finds in the
  // database. Throws if this server or user cannot tell.
  virtual bool stands_as_written(Target& target, const View& ours) const = 0;
  // What a user can run so that the group builds a table's views again at its next start.
  virtual std::string rebuild_advice(const Target& target, const std::string& stored_name) const = 0;
};

}  // namespace trailkeep::target
